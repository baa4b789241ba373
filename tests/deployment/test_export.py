"""The exported file, opened with plain ONNX Runtime as a stranger would."""

import json
from dataclasses import dataclass, replace

import numpy as np
import onnxruntime
import pytest

import realgap as rg
from realgap.deployment import Mismatch, OnnxPolicy, assembling, export
from realgap.parameters import Randomness
from realgap.robot import Command
from realgap.tasks import Balance, LinearPolicy, NeuralPolicy, SwingUp, run_episodes
from realgap.tasks.sensing import blank
from realgap.tasks.stamps import stamp
from realgap.tasks.task import command_ranges
from realgap.worlds.twin import Estimate, LogRecord

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
UPRIGHT = Balance(pose={ANGLE: np.pi}, rate=100, seconds=0.3, limit=2)
HOLDER = LinearPolicy(
    ("joint.hinge.error", "joint.hinge.speed"),
    {TORQUE: (-2, 2)},
    100,
    np.array([[-0.75, -0.5]]),
    np.zeros(1),
)
JOINTS = ("shoulder", "elbow")
SWING = SwingUp(pose={f"joint.{j}.position": np.pi for j in JOINTS}, seconds=0.4, hold=0, limit=1)
SERVOS = """<mujoco><compiler angle="radian"/><worldbody><body><joint name="a" range="0.2 1"/>
<geom size="0.1"/><body><joint name="b" range="-1 2" axis="1 0 0"/><geom size="0.1"/>
<body><joint name="c" axis="0 1 0"/><geom size="0.1"/></body></body></body></worldbody>
<actuator><position name="third" joint="c" kp="5"/><position joint="b" kp="20" kv="2"/>
<position joint="a" kp="10" kv="1"/></actuator></mujoco>"""


@dataclass(frozen=True, kw_only=True)
class Plain(rg.Task):
    seconds: float = 0.2

    def reward(self, state, commands):
        return 1.0


def network(task, robot, memory=0.0):
    """Random weights, and a normalisation that is far from doing nothing."""
    twin, generator = rg.Twin.of(robot), np.random.default_rng(0)
    signals, ranges = blank(task.prepare(twin), twin), command_ranges(task, twin)
    inputs = tuple(task.prepare(twin).observe(signals, signals))
    size = len(inputs) + 6 * bool(memory) * (len(inputs) + len(ranges))
    mean, deviation = generator.normal(0, 0.3, size), generator.uniform(0.05, 2, size)
    shapes = ((size, 16), (16, 16), (16, len(ranges)))
    layers = tuple(generator.normal(0, 0.8 * n**-0.5, (n + 1, m)) for n, m in shapes)
    stamps = stamp(task, twin)
    return NeuralPolicy(inputs, ranges, task.rate, memory, mean, deviation, layers, stamp=stamps)


def opened(result):
    session = onnxruntime.InferenceSession(result.policy)
    entries = session.get_modelmeta().custom_metadata_map
    return session, {key: json.loads(value) for key, value in entries.items()}


def commands(result, measured):
    session, about = opened(result)
    row = np.array([[measured[entry["name"]] for entry in about["inputs"]]], np.float32)
    given = session.run(None, {session.get_inputs()[0].name: row})[0][0].tolist()
    return {entry["name"]: value for entry, value in zip(about["outputs"], given, strict=True)}


@pytest.fixture(scope="module")
def blind(arm):
    """An arm whose speeds must be differenced."""
    return rg.Robot(arm.model, arm.commands, arm.measurements[:2])


@pytest.fixture(scope="module")
def servos(model_of):
    driven = ["joint.a.target", Command("joint.b.target", kd=3)]
    return rg.Robot(model_of(SERVOS), driven, ["joint.b.position", "joint.a.position"])


def test_the_file_describes_itself_and_needs_no_state(pole, tmp_path):
    logs = (LogRecord("/home/someone/run.csv", "abc", 4.0, False),)
    twin = replace(rg.Twin.ideal(pole), logs=logs, coverage={ANGLE: (0, 1), SPEED: (0, 1)})
    result = export(HOLDER, UPRIGHT, twin, tmp_path)
    session, about = opened(result)
    ends = [*session.get_inputs(), *session.get_outputs()]
    assert [(end.type, end.shape[1]) for end in ends] == [("tensor(float)", n) for n in (2, 1)]
    assert about["inputs"] == [{"name": ANGLE, "unit": "rad"}, {"name": SPEED, "unit": "rad/s"}]
    assert about["outputs"] == [{"name": TORQUE, "unit": "N·m", "low": -2, "high": 2}]
    assert (about["rate"], about["twin"]["fingerprint"]) == (100, stamp(UPRIGHT, twin)["twin"])
    assert about["twin"]["logs"] == [{"name": "run.csv", "fingerprint": "abc", "simulated": False}]
    given = commands(result, {ANGLE: 0.1 - np.pi, SPEED: 0.2})
    assert given[TORQUE] == pytest.approx(2 * (-0.75 * 0.1 / 0.2 - 0.5 * 0.1), abs=1e-5)
    assert (result.episodes, result.steps, result.notes) == (16, 480, ())
    assert "480 steps of 16 simulated episodes" in str(result)


@pytest.mark.parametrize("memory", [0.0, 5.0])
def test_a_network_equals_the_trainer_from_a_state_of_zeros(blind, tmp_path, memory):
    policy, task = network(SWING, blind, memory), SWING.prepare(rg.Twin.ideal(blind))
    session, _ = opened(export(policy, SWING, blind, tmp_path))
    walk = np.pi + np.random.default_rng(1).normal(0, 0.02, (300, 3, 2)).cumsum(axis=0)
    state, own, previous = np.zeros((3, session.get_inputs()[1].shape[1]), np.float32), None, None
    for rows in walk.astype(np.float32):
        measured = dict(zip(blind.measurements, rows.T.astype(float), strict=True))
        wanted, own = policy(task.observe(measured, previous or measured), own)
        given, state = session.run(None, {"measurements": rows, "state": state})
        assert np.abs(given.T - list(wanted.values())).max() < 1e-7
        previous = measured


def test_the_same_input_gives_the_same_bytes(blind, tmp_path):
    policy = network(SWING, blind, 1.0)
    first, second = (export(policy, SWING, blind, tmp_path / name).policy for name in "ab")
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("limit", [0.001, 0.3, 1000.1])
def test_commands_of_any_size_export_and_never_pass_their_limit(pole, tmp_path, limit):
    policy = replace(HOLDER, ranges={TORQUE: (-limit, limit)}, weights=HOLDER.weights * 3)
    result = export(policy, replace(UPRIGHT, limit=limit), pole, tmp_path)
    assert 0 < result.difference < 1.2e-7 * limit
    assert limit * (1 - 2e-7) < commands(result, {ANGLE: 2, SPEED: 0})[TORQUE] <= limit


def test_our_own_file_is_a_controller_with_no_layout(blind, tmp_path):
    policy, twin, keys = network(SWING, blind, 1.0), rg.Twin.ideal(blind), Randomness.seeded(1, 3)
    file = OnnxPolicy.load(export(policy, SWING, twin, tmp_path).policy)
    ours, its = (run_episodes(p, SWING, twin, keys, trace=True).trace for p in (policy, file))
    assert file.rate == 50
    assert its["joint.elbow.torque"] == pytest.approx(ours["joint.elbow.torque"], abs=1e-3)


def test_order_gains_follow_names_where_actuators_and_joints_differ_in_order(servos, tmp_path):
    assert opened(export(network(Plain(), servos), Plain(), servos, tmp_path))[1]["gains"] == {
        "joint.a.target": {"kp": 10, "kd": 1},
        "joint.b.target": {"kp": 20, "kd": 3},
        "actuator.third.ctrl": {"kp": 5, "kd": 0, "target": 0},
    }


def test_gains_that_the_fit_found_far_off_are_not_to_be_set(servos, tmp_path):
    def noted(gain):
        found = Estimate(gain, gain, gain, True, False, "", 1.0, 0.5, 2.0)
        names = [n for n in rg.Twin.of(servos).spread.parameters if n.endswith(".gain")]
        twin = replace(rg.Twin.of(servos), parameters=dict.fromkeys(names, found))
        return " ".join(export(network(Plain(), servos), Plain(), twin, tmp_path).notes)

    assert "joint.a.target 0.017" in noted(0.017)
    assert "gains" not in noted(1.2)


def test_order_of_the_robots_signals_makes_no_difference(arm, tmp_path):
    policy = network(SWING, arm)
    shuffled = rg.Robot(arm.model, arm.commands[::-1], arm.measurements[::-1])
    measured = dict(zip(arm.measurements, (0.1, 0.2, 0.3, 0.4), strict=True))
    first, second = (
        commands(export(policy, SWING, robot, tmp_path), measured) for robot in (arm, shuffled)
    )
    assert first == second
    assert list(first) == list(second)[::-1]


def test_action_meaning_scale_and_default_pose_are_inside_the_file(servos, tmp_path):
    ranges = command_ranges(Plain(), rg.Twin.ideal(servos))
    policy = LinearPolicy(servos.measurements, ranges, 50, np.eye(2)[::-1], np.zeros(2))
    result = export(policy, Plain(), servos, tmp_path)
    given = commands(result, {"joint.a.position": 0.5, "joint.b.position": -7})
    assert given == pytest.approx({"joint.a.target": 0.6 + 0.4 * 0.5, "joint.b.target": -1})


def test_action_meaning_an_unused_command_is_0_and_a_lowered_limit_holds(arm, tmp_path):
    task = Plain(limit={"joint.shoulder.torque": 0, "joint.elbow.torque": 0.5})
    ranges = {"joint.elbow.torque": (-2, 2)}
    policy = LinearPolicy(arm.measurements, ranges, 50, np.zeros((1, 4)), np.ones(1))
    result = export(policy, task, arm, tmp_path)
    given = commands(result, dict.fromkeys(arm.measurements, 0))
    assert given == {"joint.shoulder.torque": 0, "joint.elbow.torque": 0.5}
    assert "does not use joint.shoulder.torque" in result.notes[0]
    assert "cut off" in result.notes[1]


def test_action_meaning_another_pose_than_in_training_is_refused(pole, tmp_path):
    policy = replace(HOLDER, stamp=stamp(UPRIGHT, rg.Twin.ideal(pole)))
    with pytest.raises(rg.InputError, match="mean something else"):
        export(policy, replace(UPRIGHT, pose={ANGLE: 3}), pole, tmp_path)


def test_normalisation_left_out_of_the_file_is_caught_and_nothing_written(
    arm, tmp_path, monkeypatch
):
    policy, build = network(SWING, arm), assembling._network
    before = export(policy, SWING, arm, tmp_path).policy.read_bytes()
    bare = replace(policy, mean=0 * policy.mean, deviation=policy.deviation**0)
    monkeypatch.setattr(assembling, "_network", lambda _, features: build(bare, features))
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(Mismatch, match=r"step 0 .* joint.shoulder.torque"):
            export(policy, SWING, arm, folder)
    assert (tmp_path / "policy.onnx").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["policy.onnx", "runner.py"]


def test_layout_history_stacked_in_the_other_order_is_caught(arm, tmp_path, monkeypatch):
    def oldest_first(policy, now, history):
        width = len(policy.inputs) + len(policy.ranges)
        rest = remembered(policy, now, history).columns(3 * width, 3 * width)
        return assembling.joined([history.columns(width, 2 * width), now, rest])

    remembered = assembling._remembered
    monkeypatch.setattr(assembling, "_remembered", oldest_first)
    with pytest.raises(Mismatch, match="step 1 "):
        export(network(SWING, arm, 1.0), SWING, arm, tmp_path)


def test_a_difference_just_past_the_tolerance_is_caught(pole, tmp_path, monkeypatch):
    build = assembling._commands
    monkeypatch.setattr(assembling, "_commands", lambda *given: build(*given) + 1.2e-5)
    with pytest.raises(Mismatch):
        export(HOLDER, UPRIGHT, pole, tmp_path)


def test_layout_an_input_that_the_robot_cannot_measure_is_refused(pole, tmp_path):
    class Peeking(Plain):
        def observe(self, measured, previous):
            return {"speed": measured[SPEED]}

    robot, task = rg.Robot(pole.model, pole.commands, [ANGLE]), Peeking(limit=1)
    with pytest.raises(rg.InputError, match=f"{SPEED}, which the robot does not measure"):
        export(network(task, robot), task, robot, tmp_path)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"rate": 50}, "for 50 Hz, but the task runs at 100"),
        ({"ranges": {"joint.hing.torque": (-2, 2)}}, "does not take"),
        ({"inputs": ("a", "b")}, "trained to see a, b"),
        ({"bias": np.full(1, np.nan)}, "NaN"),
        ({"weights": np.zeros((16, 1, 2))}, "for each world"),
    ],
)
def test_a_policy_that_does_not_suit_is_refused(pole, tmp_path, change, said):
    with pytest.raises(rg.InputError, match=said):
        export(replace(HOLDER, **change), UPRIGHT, pole, tmp_path)


def test_another_twin_a_failed_task_and_coarse_inputs_are_noted(pole, tmp_path):
    class Far(Plain):
        def start(self, randomness):
            return {ANGLE: 1e6 + randomness.uniform("start")}

        def observe(self, measured, previous):
            return {"off": measured[ANGLE] - 1e6}

        def achieved(self, state):
            return False

    policy = replace(HOLDER, inputs=("off",), weights=np.ones((1, 1)), stamp={"twin": "other"})
    notes = export(policy, Far(rate=100, limit=2), pole, tmp_path).notes
    for note, said in zip(notes, ("another twin", "failed its task in 16", "float32"), strict=True):
        assert said in note
