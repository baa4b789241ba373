"""The runner that goes to the robot."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import realgap as rg
from realgap.deployment import export
from realgap.deployment.runner import Refused, Runner, main
from realgap.robot import Command
from realgap.tasks import LinearPolicy

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
AT_REST = {ANGLE: 0.1, SPEED: 0.0}


class Still(rg.Task):
    def reward(self, state, commands):
        return 1.0


class Swinging(Still):
    def observe(self, measured, previous):
        turned = measured[ANGLE] - previous[ANGLE]
        return {"angle": np.sqrt(measured[ANGLE] + 9), "speed": measured[SPEED], "turned": turned}


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now

    def tick(self, seconds=0.01):
        self.now += seconds
        return self.now


@pytest.fixture(scope="module")
def exported(pole, tmp_path_factory):
    weights, task = np.array([[-1, 0.01, -1]]), Swinging(rate=100, seconds=0.2, limit=1)
    policy = LinearPolicy(("angle", "speed", "turned"), {TORQUE: (-1, 1)}, 100, weights, np.r_[3.3])
    return export(policy, task, pole, tmp_path_factory.mktemp("export"))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def runner(exported, clock):
    return Runner(exported.policy, clock=clock)


def torque(angle, speed, before):
    return pytest.approx({TORQUE: 3.3 - (angle + 9) ** 0.5 + 0.01 * speed - (angle - before)})


def test_order_of_a_messages_names_makes_no_difference(runner, clock):
    message = zip([SPEED, "joint.other.position", ANGLE], [2.0, np.nan, 0.25], strict=True)
    assert runner.step(message, clock.tick()) == torque(0.25, 2, 0.25)
    assert runner.step({ANGLE: 0.5, SPEED: 1}, clock.tick()) == torque(0.5, 1, 0.25)
    runner.reset()
    assert runner.step({ANGLE: 1, SPEED: 1}, clock.now) == torque(1, 1, 1)


@pytest.mark.parametrize(
    ("measured", "age", "said"),
    [
        ({ANGLE: 1}, 0, f"missing: the value of {SPEED}"),
        ({ANGLE: 1, SPEED: np.nan}, 0, "not a finite"),
        ({ANGLE: 1, SPEED: 1e39}, 0, "not a finite"),
        ({ANGLE: 1, SPEED: None}, 0, "not a finite"),
        ([(ANGLE, 1), (SPEED, 0), (ANGLE, 2)], 0, "twice"),
        ({ANGLE: -10, SPEED: 0}, 0, "gives NaN"),
        ({ANGLE: 1, SPEED: 0}, 0.021, "stale"),
        ({ANGLE: 1, SPEED: 0}, 1 / 64, "repeated"),
        ({ANGLE: 1, SPEED: 0}, -1e9, "future.*clock"),
        ({ANGLE: 1, SPEED: 0}, np.nan, "time stamp"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_state(runner, clock, measured, age, said):
    runner.step(AT_REST, clock.now)
    now = clock.tick(1 / 64)
    with pytest.raises(Refused, match=said):
        runner.step(measured, {ANGLE: now, SPEED: now - age})
    assert runner.step({ANGLE: 0.2, SPEED: 0}, now) == torque(0.2, 0, 0.1)


def test_a_slow_sensor_may_repeat_for_its_own_period(exported, clock):
    runner, taken = Runner(exported.policy, clock=clock, slow={SPEED: 0.045}), clock.now
    for _ in range(6):
        runner.step(AT_REST, {ANGLE: clock.tick(), SPEED: taken})
    with pytest.raises(Refused, match=f"{SPEED} is stale"):
        runner.step(AT_REST, {ANGLE: clock.tick(), SPEED: taken})


@pytest.mark.parametrize("rate", [50, 200])
def test_a_wrong_rate_is_refused_and_jitter_is_not(runner, clock, rate):
    for gap in [0.01] * 12 + [0.2] + [0.01] * 12 + [0.004, 0.016] * 12:
        runner.step(AT_REST, clock.tick(gap))
    runner.reset()
    for _ in range(10):
        runner.step(AT_REST, clock.tick(1 / rate))
    with pytest.raises(Refused, match=f"called at {rate} Hz, but the policy is for 100"):
        runner.step(AT_REST, clock.tick(1 / rate))


def test_realgap_maps_the_log_and_replays_it(exported, pole, clock, tmp_path, cli):
    log, model, worlds = tmp_path / "run.csv", tmp_path / "pole.xml", rg.Worlds(pole)
    model.write_text(pole.model.xml)
    with Runner(exported.policy, log, clock=clock) as runner:
        for start in (0.5, -1.0):
            runner.reset()
            trace = worlds.reset({ANGLE: start})
            for _ in range(150):
                measured = {name: values[0, -1] for name, values in trace.measured.items()}
                trace = worlds.advance(runner.step(measured, clock.tick()), 2)
    with pytest.raises(FileExistsError):
        Runner(exported.policy, log)
    assert cli("init", model, log, "--out", tmp_path)[0] == 0
    for name in (ANGLE, SPEED, TORQUE):
        assert f'"{name}" = "{name}"' in (tmp_path / "realgap.toml").read_text()
    project = rg.load(tmp_path / "realgap.toml")
    comparison = rg.compare(project.robot, project.logs)
    assert comparison.windows >= 4
    assert comparison.overall[ANGLE] < 0.02 * max(
        gap.baseline for gap in comparison.gaps if gap.signal == ANGLE
    )


def test_its_log_is_read_by_a_project_that_maps_other_columns(exported, clock, folder, edit):
    edit('= "angle"', '= { column = "angle", unit = "deg", scale = -1 }')
    edit("[logs]", '[logs]\ntime = "millis"\ntime_unit = "ms"')
    with Runner(exported.policy, folder / "run.csv", clock=clock) as runner:
        for step in range(20):
            runner.step({ANGLE: step / 100, SPEED: 1.0}, clock.tick())
    (stretch,) = rg.load(folder).read_log(folder / "run.csv").stretches
    angle = stretch.measurements[ANGLE]
    assert angle.values == pytest.approx(angle.time) and len(angle.time) == 20


def test_a_loops_gains_reach_the_project_through_the_log(arm, clock, tmp_path, cli):
    loops = (
        Command("joint.shoulder.target", kp=12, kd=0.5),
        Command("joint.elbow.target", kp=7, kd=0.25),
    )
    robot, ranges = rg.Robot(arm.model, loops, arm.measurements), {c.name: (-1, 1) for c in loops}
    policy = LinearPolicy(arm.measurements, ranges, 100, 0.1 * np.eye(2, 4), np.r_[0.3, -0.2])
    task, worlds = Still(rate=100, seconds=0.05, limit=1), rg.Worlds(robot, timestep=0.005)
    with Runner(
        export(policy, task, robot, tmp_path).policy, tmp_path / "run.csv", clock=clock
    ) as runner:
        trace = worlds.reset()
        for _ in range(100):
            measured = {name: values[0, -1] for name, values in trace.measured.items()}
            trace = worlds.advance(runner.step(measured, clock.tick()), 2)
    (tmp_path / "arm.xml").write_text(arm.model.xml)
    assert cli("init", tmp_path / "arm.xml", tmp_path / "run.csv", "--out", tmp_path)[0] == 0
    assert rg.load(tmp_path / "realgap.toml").robot.commands == loops


KILLED = """
import os, runpy, sys
sys.modules.update(realgap=None, onnx=None, scipy=None, mujoco=None)
script = runpy.run_path(sys.argv[1])
assert script["main"]([]) == 0
sys.stdout.flush()
runner = script["Runner"](log="run.csv", clock=iter([0, 0.01, 0.02]).__next__)
for stamp in (0, 0.01, 0.02):
    runner.step(dict.fromkeys(runner.inputs, 0.5), stamp)
os._exit(9)
"""


def test_the_copy_runs_without_realgap_and_its_log_survives_a_kill(exported, tmp_path):
    command = [sys.executable, "-c", KILLED, exported.runner]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 9, done.stderr
    assert re.search(f"100 Hz.*{SPEED}  rad/s.*equals the trainer", done.stdout, re.DOTALL)
    rows = np.loadtxt(tmp_path / "run.csv", delimiter=",", skiprows=1)
    assert rows[:, 0].tolist() == [0, 0.01, 0.02]


def test_the_self_check_fails_on_other_commands_and_on_a_newer_file(exported, tmp_path, capsys):
    model, path = onnx.load(exported.policy), tmp_path / "changed.onnx"
    entries = {entry.key: entry for entry in model.metadata_props}
    reference = json.loads(entries["reference"].value)
    reference["commands"][-1][0] += 2e-5
    for key, value, status, said in (
        ("reference", reference, 1, "FAILED"),
        ("version", 2, 2, "newer"),
    ):
        entries[key].value = json.dumps(value)
        onnx.save(model, path)
        assert main([str(path)]) == status
        assert said in capsys.readouterr().err


def test_the_manuals_loop_runs(exported, monkeypatch, tmp_path):
    page = (Path(__file__).parents[2] / "docs/how-to/export.md").read_text()
    loop = next(b for b in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "Runner" in b)
    clock, sent = Clock(), []
    monkeypatch.chdir(tmp_path)
    Path("policy.onnx").write_bytes(exported.policy.read_bytes())
    monkeypatch.setitem(sys.modules, "runner", sys.modules[Runner.__module__])
    monkeypatch.setitem(Runner.__init__.__kwdefaults__, "clock", clock)

    class Robot:
        send, stop, set_gains = sent.append, staticmethod(lambda: sent.append("stop")), dict

        def read(self):
            return AT_REST if len(sent) < 3 else {}, clock.tick()

    with pytest.raises(Refused):
        exec(loop, {"robot": Robot()})
    assert sent == [torque(0.1, 0, 0.1)] * 3 + ["stop"]
