import copy
import functools
import gc
import importlib.util
import json
import os
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import realgap as rg
from realgap.cli import main
from realgap.logs import Log, Series, Stretch
from realgap.parameters import Randomness

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Two workers share two cores. The longest files go first, so that neither is left alone at the end.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["REALGAP_THREADS"] = "1"
    threadpool_limits(1)
LONGEST = (
    "test_demos.py",
    "test_studies.py",
    "test_devices.py",
    "test_checks.py",
    "test_fitting.py",
    "test_drafting.py",
    "test_repairing.py",
    "test_explaining.py",
    "test_learning.py",
    "test_docs.py",
    "test_commands.py",
    "test_page.py",
    "examples",
    "vision",
    "camera",
    "people",
    "training",
    "monitoring",
    "identification",
)

# With every library loaded, a full pass of the garbage collector takes a third of a second.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    def place(item):
        parts = item.nodeid.partition("::")[0].split("/")
        return next((i for i, name in enumerate(LONGEST) if name in parts), len(LONGEST))

    items.sort(key=place)
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    folder = os.environ.get("REALGAP_DATA")
    if not folder:
        pytest.skip("REALGAP_DATA is unset, so the real recordings are not available")
    return Path(folder).resolve()


ARM = """
<mujoco model="arm">
  <option timestep="0.004"/>
  <worldbody>
    <body name="upper">
      <joint name="shoulder" axis="0 1 0"/>
      <inertial pos="0 0 -0.15" mass="0.8" diaginertia="0.008 0.008 0.0004"/>
      <body name="lower" pos="0 0 -0.3">
        <joint name="elbow" axis="0 1 0"/>
        <inertial pos="0 0 -0.12" mass="0.4" diaginertia="0.003 0.003 0.0002"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""
POLE = """
<mujoco model="pole">
  <option timestep="0.005"/>
  <worldbody>
    <body name="pole">
      <joint name="hinge" axis="0 1 0"/>
      <inertial pos="0 0 -0.25" mass="0.5" diaginertia="0.01 0.01 0.0001"/>
    </body>
  </worldbody>
</mujoco>
"""
WHEEL = """
<robot name="reaction-wheel">
  <link name="stand"/>
  <link name="arm"><inertial><origin xyz="0 0 -0.1"/><mass value="0.2"/>
    <inertia ixx="6e-4" iyy="6e-4" izz="2e-5" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <link name="disc"><inertial><mass value="0.15"/>
    <inertia ixx="3e-4" iyy="6e-4" izz="3e-4" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="pivot" type="continuous"><parent link="stand"/><child link="arm"/>
    <axis xyz="0 1 0"/><dynamics damping="0.001"/></joint>
  <joint name="wheel" type="continuous"><parent link="arm"/><child link="disc"/>
    <origin xyz="0 0 -0.16"/><axis xyz="0 1 0"/><limit effort="0.25" velocity="40"/></joint>
</robot>
"""
POLE_PROJECT = """
model = "pole.xml"

[logs]
fit = ["logs/fit-*.csv"]
holdout = ["logs/held.csv"]

[commands]
"joint.hinge.torque" = "tau"

[measurements]
"joint.hinge.position" = "angle"
"joint.hinge.velocity" = "speed"

[record]
seconds = 4
rate = 200

[stand_in]
"joint.hinge.damping" = 0.03
"joint.hinge.friction" = 0.05
"actuator.hinge.delay" = 0.015
"sensor.*.position.noise" = 0.0005
"sensor.*.velocity.noise" = 0.02
"""
BALANCE = """
[task]
name = "balance"
rate = 100
seconds = 1.5
pose = { "joint.hinge.position" = 3.1416 }
limit = 2

[train]
candidates = 24
kept = 6
rounds = 6
attempts = 3

[stress]
rarest = 1
"""


@pytest.fixture(scope="session")
def model_of(tmp_path_factory):
    """Imports a model from its text."""

    def load(text, name="model.xml"):
        path = tmp_path_factory.mktemp("model") / name
        path.write_text(text)
        return rg.read_model(path)

    return load


@pytest.fixture(scope="session")
def pole(model_of):
    signals = ["joint.hinge.position", "joint.hinge.velocity"]
    return rg.Robot(model_of(POLE), ["joint.hinge.torque"], signals)


@pytest.fixture(scope="session")
def arm(model_of):
    joints = ("shoulder", "elbow")
    signals = [f"joint.{j}.{q}" for q in ("position", "velocity") for j in joints]
    return rg.Robot(model_of(ARM), [f"joint.{j}.torque" for j in joints], signals)


@pytest.fixture(scope="session")
def wheel(model_of):
    """A reaction-wheel pendulum, whose driven joint logs only its speed."""
    signals = ["joint.pivot.position", "joint.pivot.velocity", "joint.wheel.velocity"]
    return rg.Robot(model_of(WHEEL, "wheel.urdf"), ["joint.wheel.torque"], signals)


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A pole's project, with the logs of its simulated stand-in. Do not change it."""
    folder = tmp_path_factory.mktemp("recorded")
    (folder / "pole.xml").write_text(POLE)
    (folder / "realgap.toml").write_text(POLE_PROJECT + BALANCE)
    assert main(["record", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def fitted_pole(recorded):
    project = rg.load(recorded)
    return rg.fit(project.robot, project.logs)


@pytest.fixture
def folder(recorded, tmp_path):
    """A copy of that project to change."""
    return shutil.copytree(recorded, tmp_path / "project")


@pytest.fixture
def edit(folder):
    """Replaces text in a file of the copy."""

    def replace(old, new, name="realgap.toml"):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))

    return replace


@pytest.fixture(scope="session")
def unprinted():
    """Gives the keys that a command's JSON lacks, of those that users are promised."""
    promises = runpy.run_path(str(Path(__file__).parent / "surface/promises.py"))
    promised = promises["parsed"](promises["FILE"].read_text("utf-8"))
    return functools.partial(promises["unprinted"], promised)


@pytest.fixture
def cli(capsys, unprinted):
    """Runs a command. Gives its status, output (parsed after --json) and standard error."""

    def run(*arguments):
        capsys.readouterr()
        status = main(words := [str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        if "--json" in words and out:
            out = json.loads(out)
            assert not unprinted(words, out), "This would break users' work."
        return status, out, err

    return run


@pytest.fixture(scope="session")
def simulate():
    """Logs of a simulated robot with these values, driven by sums of sines."""

    def logs(robot, values, size=1.0, count=2, seconds=5.0, seed=0, start=None, level=0.0):
        worlds = rg.Worlds(robot, values, randomness=Randomness.seeded(seed, count))
        time = worlds.timestep * np.arange(round(seconds / worlds.timestep))
        generator, sent = np.random.default_rng(seed), {}
        sizes = np.broadcast_to(size, len(robot.commands))
        for name, amplitude in zip(robot.command_names, sizes, strict=True):
            pitches, phases = generator.uniform([[0.3], [0]], [[3], [1]], (count, 2, 6)).swapaxes(
                0, 1
            )
            waves = np.sin(2 * np.pi * (pitches[..., None] * time + phases[..., None]))
            sent[name] = level + amplitude * waves.sum(axis=1) / 3
        first = worlds.reset(start).measured
        rest = worlds.advance(sent, len(time)).measured
        seen = {name: np.hstack([first[name], rest[name][:, :-1]]) for name in rest}
        return [
            Log(
                Path(f"log-{seed}-{i}"),
                (
                    Stretch(
                        0.0,
                        time[-1],
                        *({n: Series(time, v[i]) for n, v in of.items()} for of in (sent, seen)),
                    ),
                ),
                simulated=True,
            )
            for i in range(count)
        ]

    return logs


@pytest.fixture(scope="session")
def benchmark_module():
    """Imports a script of `benchmarks/`, whose cases the tests share."""

    def load(name):
        path = Path(__file__).parent.parent / "benchmarks" / f"{name}.py"
        specification = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        return module

    return load


@pytest.fixture(scope="session")
def studies(data):
    return Path(__file__).parent.parent / "studies"


@pytest.fixture(scope="session")
def discs():
    """A sharp picture of overlapping discs with no noise, for a seed. Do not change it."""
    import cv2

    from realgap.sensors.camera.tones import encoded, linear

    @functools.cache
    def picture(seed, width=320, height=240):
        random = np.random.default_rng(seed)
        fine = np.full((3 * height, 3 * width, 3), 100, np.uint8)
        for radius in np.sort(9 / random.uniform(0.04, 1, 350))[::-1]:
            place = random.uniform(0, (3 * width, 3 * height)).astype(int).tolist()
            colour = random.uniform(30, 190) + random.normal(0, 10, 3)
            cv2.circle(fine, place, int(radius), colour.tolist(), -1)
        return encoded(cv2.resize(linear(fine), (width, height), interpolation=cv2.INTER_AREA))

    return picture


@pytest.fixture(scope="session")
def faulty():
    """One picture through a camera with some faults."""
    from realgap.sensors.camera.calibration import Calibration
    from realgap.sensors.camera.faults.developing import develop
    from realgap.sensors.camera.frames import Frames

    def through(picture, faults, seed=0):
        camera = Calibration.ideal(*picture.shape[1::-1], 300)
        return develop(Frames(picture[None]), camera, faults, Randomness.seeded(seed, 1)).colour[0]

    return through


@pytest.fixture
def calls(monkeypatch):
    """Gives a list that fills with (object, arguments, result) as a class's method is called."""

    def of(made, name):
        found, method = [], getattr(made, name)

        def noting(self, *arguments):
            before, result = copy.deepcopy(arguments), method(self, *arguments)
            found.append((self, before, copy.deepcopy(result)))
            return result

        monkeypatch.setattr(made, name, noting)
        return found

    return of


@pytest.fixture(scope="session")
def same_compiled():
    """Asserts that JAX, compiled and in single precision, gives what NumPy gave.

    Each array may be off by `share` of its largest size, and by `least`.
    """
    import jax

    def check(function, arguments, expected, share=1e-4, least=1e-6):
        quickly = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}
        found = jax.jit(function, compiler_options=quickly)(*arguments)
        assert jax.tree.structure(found) == jax.tree.structure(expected)
        for (place, wanted), got in zip(
            jax.tree.leaves_with_path(expected), jax.tree.leaves(found), strict=True
        ):
            wanted = np.asarray(wanted) * 1.0
            assert np.abs(got - wanted).max() <= share * np.abs(wanted).max() + least, place

    return check
