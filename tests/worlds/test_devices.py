"""MuJoCo Warp with JAX, on the CPU, against the default back end.

Compiling takes nearly all of the time. So one model serves every test, in one file, and the
compilers do not optimise.
"""

import ctypes
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

import jax
import numpy as np
import pytest
import warp as wp

import realgap as rg
from realgap import effects
from realgap.parameters import Parameter, Randomness
from realgap.tasks import Balance, Episodes, Event, LinearPolicy, run_episodes
from realgap.tasks.cases import draw_cases
from realgap.worlds.devices import device_named
from realgap.worlds.warp import engine, stepper

WARP = "warp-cpu"
DEVICES = ("cpu", WARP)
# A pole whose tip meets a wall on the way down.
POLE = """<mujoco><option timestep="0.005"/><worldbody>
<body name="wall" pos="0.25 0 0" zaxis="-1 0 0"><geom type="plane" size="1 1 1"/></body>
<body name="pole"><joint name="hinge" axis="0 1 0" frictionloss="0.01" damping="0.01"/>
<geom pos="0 0 -0.25" size="0.05" mass="0.5"/></body></worldbody></mujoco>"""
ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
UPRIGHT = Balance(rate=100, seconds=0.4, pose={ANGLE: np.pi}, limit=2)
SEEN = ("joint.hinge.error", "joint.hinge.speed")
KEYS = Randomness.seeded(0, 4)


@dataclass(frozen=True)
class Wall(rg.Effect):
    def parameters(self, model):
        return [Parameter("world.wall", 0.25, "m")]

    def fields(self, model, parameters):
        yield effects.Field("body_pos", (model.body("wall").id, 0), parameters["world.wall"])


@dataclass(frozen=True)
class Kicks(rg.Effect):
    """Slower than the physics, random, with a state that comes only with its first step."""

    stage: ClassVar = "physics"
    random: ClassVar = True
    rate: ClassVar = 70.0
    gives: ClassVar = ("world.kicks",)

    def step(self, state, signals, parameters, randomness):
        kick = 0.1 * randomness.normal("kick")
        total = kick if state is None else state + kick
        return total, {"body.pole.torque[y]": kick, "world.kicks": total}


@pytest.fixture(scope="module", autouse=True)
def unoptimised():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wp.config, "optimization_level", 0)
        jax.config.update("jax_disable_most_optimizations", True)
        yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(scope="module")
def robot(model_of):
    return rg.Robot(model_of(POLE), [TORQUE], [ANGLE, SPEED])


@pytest.fixture(scope="module")
def twin(robot):
    varied = {"actuator.hinge.delay": {"uniform": [0.011, 0.014]}, "sensor.*.noise": 0.005}
    return rg.Twin.ideal(robot).randomized(varied | {"body.pole.mass": {"uniform": [0.4, 0.6]}})


def assert_alike(ours, theirs, within=1e-4):
    assert list(ours) == list(theirs)
    for name, values in theirs.items():
        assert np.asarray(ours[name]) == pytest.approx(values, abs=within, nan_ok=True), name


def test_worlds_move_as_they_do_by_default(robot):
    """With contacts, delays, noise, effects of each stage, loads, and changes on the way."""
    target = "joint.hinge.target"
    own = [Wall(), Kicks(), effects.Lag("hinge", lag=0.02), effects.Stribeck("hinge", stiction=0.1)]
    own += [effects.LoopDelay("hinge", loop_delay=0.007), effects.SensorFilter(SPEED, lag=0.01)]
    robot = replace(robot, commands=[rg.robot.Command(target, kp=2, kd=0.1)], effects=own)
    values = {
        "world.wall": np.array([0.1, 0.12, 0.14, 1.0]),
        "body.pole.com[z]": np.linspace(-0.24, -0.26, 4),
        "body.pole.mass": np.linspace(0.4, 0.6, 4),
        "actuator.hinge.delay": np.linspace(0, 0.012, 4),
        "sensor.hinge.position.noise": 0.01,
    }

    def traces(device):
        worlds = rg.Worlds(robot, values, randomness=KEYS, reads=["world.impact"], device=device)
        worlds.reset({ANGLE: 0.2})
        for part in range(6):
            sent = {target: np.sin(np.arange(20) / 9 + part) / 9 - np.ones((4, 1))}
            sent[f"{target}.kp"] = 2.0 + part
            loads = {"joint.hinge.load": np.linspace(0, 0.2, 4)}
            yield worlds.advance(sent, 20, np.arange(4) != part, loads=loads)
            if part == 2:
                worlds.change({"body.pole.mass": 0.7, "world.wall": values["world.wall"] + 0.03})
                worlds.change({"actuator.hinge.delay": 0.014})

    here, there = (list(traces(device)) for device in DEVICES)
    for ours, theirs in zip(there, here, strict=True):
        assert isinstance(ours.measured[ANGLE], jax.Array)
        assert_alike(ours.true, theirs.true, 2e-2)  # the impact is some tens of newtons
        assert_alike(ours.measured, theirs.measured)
    assert (here[-1].true["world.impact"].max(axis=1) > 1).tolist() == [True, True, True, False]


def test_a_world_that_blows_up_stands_still_and_a_reset_revives_it(robot):
    def ends(device):
        worlds = rg.Worlds(robot, count=4, device=device)
        for sent in ([0.1, np.nan, 1e12, 0.2], [0.1] * 4):
            last = worlds.advance({TORQUE: np.array(sent)}, 3).true
        assert np.asarray(worlds.diverged).tolist() == [False, True, True, False]
        worlds.reset()
        again = worlds.advance({TORQUE: np.full(4, 0.1)}, 3).true
        assert not worlds.diverged.any()
        return {**last, "again": again[SPEED]}

    assert_alike(ends(WARP), ends("cpu"))


def test_steps_that_overflow_warps_buffers_are_taken_again(robot, monkeypatch):
    def pressed(device, count=3):
        worlds = rg.Worlds(robot, count=count, device=device)
        worlds.reset({ANGLE: -0.9})
        return worlds.advance({TORQUE: -2.0}, 20).true

    monkeypatch.setattr(stepper, "_ROWS", 4)  # the friction and the contact need five
    monkeypatch.setattr(engine, "_ROOMS", {})
    assert_alike(pressed(WARP), pressed("cpu"))
    assert list(engine._ROOMS.values()) == [2]
    monkeypatch.setattr(engine, "_ROOMS", {})
    monkeypatch.setattr(engine, "_MOST_ROOM", 1)
    with pytest.raises(rg.InputError, match="more contacts or constraints than"):
        pressed(WARP)


def test_episodes_with_events_end_alike_for_a_controller_in_numpy(twin):
    events = (
        Event("push", "joint.hinge", size={"uniform": [0.0, 0.2]}),
        Event("change", "body.pole.mass", size=1.3, time=0.0),
        Event("frozen_sensor", ANGLE, time=0.1, lasts=0.07),
        Event("stuck_motor", time=0.2, lasts=0.3, chance=0.5),
        Event("slow_loop", size=3, time=0.13),
        Event("misread_sensor", SPEED, size=0.8),
    )

    def controller(measured):
        assert all(type(value) is np.ndarray for value in measured.values())
        return {TORQUE: -6 * np.sin(measured[ANGLE] - np.pi) - 0.4 * measured[SPEED]}

    task = replace(UPRIGHT, events=events, tolerance=0.03)
    here, there = (
        run_episodes(controller, task, twin, KEYS, trace=True, device=d) for d in DEVICES
    )
    assert 0 < here.success.sum() < len(here.success)
    assert_alike(there.trace, here.trace, 1e-3)
    numbers = ("success", "reward", "seconds", "margin", "effort", "diverged", "unsound")
    assert_alike(*({name: getattr(of, name) for name in numbers} for of in (there, here)), 1e-3)


@contextmanager
def copies_to_the_host():
    """Counts the shapes of the arrays that are read from JAX, but for single numbers.

    On a CPU, JAX's own guard is off, and NumPy reads its memory as a buffer. Without that slot, as
    on a GPU, every way to the host leads through `_value`.
    """
    kind, shapes = type(jax.numpy.zeros(1)), Counter()
    slot = ctypes.c_void_p.from_address(ctypes.c_void_p.from_address(id(kind) + 160).value)
    look_up = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)
    getbuffer = slot.value
    assert getbuffer == look_up(("PyType_GetSlot", ctypes.pythonapi))(kind, 1)
    value = kind._value

    def counted(array):
        shapes.update([array.shape] * (array.size > 1))
        slot.value = getbuffer
        try:
            return value.fget(array)
        finally:
            slot.value = None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, "_value", property(counted))
        slot.value = None
        try:
            yield shapes
        finally:
            slot.value = getbuffer


def test_the_count_of_copies_sees_each_way_to_the_host():
    ways = (np.asarray, np.sin, jax.device_get, lambda a: a.tolist(), lambda a: np.stack([a]))
    with copies_to_the_host() as shapes:
        for way in ways:
            way(jax.numpy.zeros(3))
    assert shapes[3,] >= len(ways)


def test_cross_entropy_learns_the_same_and_gets_back_only_each_episodes_scores(twin):
    method = rg.CrossEntropy(candidates=16, kept=4, attempts=2, rounds=3)
    with copies_to_the_host() as shapes:
        there = rg.train(UPRIGHT, twin, method, device=WARP)
    here = rg.train(UPRIGHT, twin, method)
    assert there.weights == pytest.approx(here.weights) and there.rounds[-1].success == 1
    assert shapes == {(32,): 7 * method.rounds}


def test_a_policy_that_is_changed_in_place_is_sent_again(twin):
    """It has the shapes of the cross-entropy method's, whose steps are compiled already."""
    weights, keys = np.zeros((32, 1, 2)), Randomness.seeded(0, 32)
    policy = LinearPolicy(SEEN, {TORQUE: (-2.0, 2.0)}, 100, weights, np.zeros((32, 1)))
    policy = replace(policy, trained_on=twin.origin)
    for gain in (0.0, -0.5):
        weights[:] = gain
        here, there = (
            run_episodes(policy, UPRIGHT, twin, keys, after_step=id, device=on) for on in DEVICES
        )
        assert there.reward == pytest.approx(here.reward, abs=1e-4)


def test_ppo_learns_the_same_with_its_rollouts_and_networks_on_the_device(twin, tmp_path):
    """Nothing fails in so short an episode, so both draw the same noise throughout."""
    task = replace(UPRIGHT, seconds=0.2, tolerance=3.0, start_within=0.02)
    method = rg.PPO(steps=2500, batch=640, layers=(8,), memory=0.1, checkpoint_every=1e9)
    with copies_to_the_host() as shapes:
        there = rg.train(task, twin, method, device=WARP)
    here = rg.train(task, twin, method)
    assert [r.steps for r in there.rounds] == [r.steps for r in here.rounds] == [1280, 2560]
    assert np.abs(here.layers[-1]).max() > 0.02  # it began at a third of that
    assert_alike(*(dict(enumerate((*of.layers, of.mean))) for of in (there, here)), 2e-3)
    assert shapes.pop((70,)) == 3 * len(there.rounds)  # each episode's reward, success and blow-up
    assert shapes.total() == len(there.layers) + 3  # the finished policy
    there.save(tmp_path / "policy.json")
    assert rg.tasks.TrainedPolicy.load(tmp_path / "policy.json").rounds == there.rounds


def test_the_command_stress_finds_the_same_and_says_where(folder, edit, cli):
    (folder / "pole.xml").write_text(POLE)
    edit("seconds = 1.5", "seconds = 0.5")
    weak = LinearPolicy(SEEN, {TORQUE: (-2.0, 2.0)}, 100, np.zeros((1, 2)), np.zeros(1))
    weak.save(folder / "weak.json")
    asked = (
        "stress",
        folder,
        "--ideal",
        "--policy",
        folder / "weak.json",
        "--trials",
        40,
        "--json",
    )
    (_, here, _), (status, there, _) = cli(*asked), cli(*asked, "--device", WARP)
    assert (status, there["device"], there["success"]) == (0, WARP, here["success"])
    assert 0 < here["success"]["successes"] < 40
    assert there["search"]["failures"] == here["search"]["failures"] != []
    assert "in MuJoCo Warp (warp-cpu)" in (folder / "out" / "stress.html").read_text()


@dataclass(frozen=True)
class OnHost(Kicks):
    cpu_only: ClassVar = True


@dataclass(frozen=True)
class Branching(Kicks):
    def step(self, state, signals, parameters, randomness):
        return None, {"joint.hinge.load": 1.0 if signals[ANGLE].max() > 0 else 0.0}


@dataclass(frozen=True)
class Counting(rg.Effect):
    stage: ClassVar = "commands"

    def step(self, state, signals, parameters, randomness):
        return (state or 0) + 1, {}


@dataclass(frozen=True)
class Boxed(rg.Effect):
    def fields(self, model, parameters):
        yield effects.Field("geom_type", 1, np.full(1, 6))


@pytest.mark.parametrize(
    ("effect", "said"),
    [
        (OnHost(), "the effect OnHost cannot run on the device .* Leave it out, or use"),
        (Branching(), r"Branching.step cannot .* branches .* \(test_devices.py, line \d+\)"),
        (Counting(), "the effect Counting cannot .* hold arrays in place of numbers"),
        (Boxed(), "the effect Boxed changes geom_type"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_effect_that_it_cannot_run_is_refused_by_name(robot, effect, said):
    robot = replace(robot, effects=[effect])
    rg.Worlds(robot, randomness=KEYS).advance({}, 9)
    with pytest.raises(rg.InputError, match=said):
        rg.Worlds(robot, randomness=KEYS, device=WARP).advance({}, 9)


@dataclass(frozen=True, kw_only=True)
class InNumPy(Balance):
    def observe(self, measured, previous):
        return {"height": np.cos(measured[ANGLE])}


@dataclass(frozen=True, kw_only=True)
class Planning(Balance):
    cpu_only: ClassVar = True


@pytest.mark.parametrize(
    ("kind", "said"),
    [(InNumPy, "InNumPy.observe cannot .* to NumPy"), (Planning, "the task Planning cannot")],
)
def test_so_is_a_task(twin, kind, said):
    task = kind(pose={ANGLE: np.pi}, limit=2)
    with pytest.raises(rg.InputError, match=said):
        _ = Episodes(task, twin, draw_cases(task, twin, KEYS), device=WARP).observation


def test_so_is_an_event_that_changes_parameters_in_an_area(twin):
    task = replace(UPRIGHT, events=(Event("weak_motor"),))
    cases = draw_cases(task, twin, KEYS)
    placed = (replace(own, event=replace(own.event, area="hall")) for own in cases.incidents)
    with pytest.raises(rg.InputError, match=r"weak motor.* cannot run .* Give it a time"):
        Episodes(task, twin, replace(cases, incidents=tuple(placed)), device=WARP)


def test_so_are_a_models_feature_a_prescribed_state_a_restart_and_bullet(robot, model_of):
    overriding = model_of(POLE.replace('0.005"/>', '0.005"><flag override="enable"/></option>'))
    for refused, said in (
        (lambda: rg.Worlds(replace(robot, model=overriding), device=WARP), "mjENBL_OVERRIDE"),
        (lambda: rg.Worlds(replace(robot, prescribed=[ANGLE]), device=WARP), "be prescribed"),
        (lambda: rg.Worlds(robot, device=WARP).restart([0], rg.Worlds(robot), [0]), "restart only"),
        (lambda: rg.Worlds(robot, device=WARP, engine="pybullet"), "pybullet"),
    ):
        with pytest.raises(rg.InputError, match=f'{said}.* device "cpu"'):
            refused()


@pytest.mark.parametrize(
    ("name", "gpus", "said"),
    [
        ("GPU", 0, 'no device "GPU". Did you mean "gpu"'),
        ("gpu", 0, r"Warp finds none\. With one, .* install .*jax\[cuda1\d\]=="),
        ("cuda:2", 2, 'This machine has "cuda:0" to "cuda:1"'),
        ("cuda", 1, r"needs the CUDA build of JAX, .* install .*jax\[cuda1\d\]=="),
    ],
)
def test_a_device_that_is_not_there_stops_a_command_at_once(
    cli, folder, monkeypatch, name, gpus, said
):
    def unknown(device):
        raise RuntimeError(f"Jax device corresponding to '{device}' is not available")

    monkeypatch.setattr(wp, "get_cuda_device_count", lambda: gpus)
    monkeypatch.setattr(wp, "get_cuda_device", lambda ordinal: None)
    monkeypatch.setattr(wp, "device_to_jax", unknown)
    for command in (("train", folder), ("run", folder), ("demo", "--out", folder / "out")):
        status, _, error = cli(*command, "--device", name)
        assert status == 2 and re.search(said, error)
    assert not (folder / "out").exists()


def test_a_lack_of_memory_says_what_to_lower():
    def allocate():
        raise RuntimeError("Failed to allocate 68719476736 bytes on device 'cuda:0'")

    with pytest.raises(rg.InputError, match="too little memory"):
        device_named(WARP).call(allocate)
