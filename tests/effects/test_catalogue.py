"""What every bundled effect on a joint, drive or sensor must do. Bundling one covers it."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.effects.catalogue import bundled
from realgap.identification.scales import scales_of
from realgap.parameters import Randomness
from realgap.worlds.assembly import assemble
from realgap.worlds.storing import best_world

CHAIN = """<mujoco><worldbody><body name="a"><joint name="a" axis="0.3 1 0.2" armature="0.004"
damping="0.01" frictionloss="0.02"/><inertial pos="0 0 -0.1" mass="1" diaginertia="0.01 0.01 0.01"/>
<body name="b" pos="0.1 0 -0.2"><joint name="b" axis="1 0.2 0.5"/><site name="imu"/>
<inertial pos="0.02 0.03 -0.1" mass="0.5" diaginertia="0.004 0.005 0.003"/>
</body></body></worldbody></mujoco>"""
TICKS = np.arange(200)
SENT = {"joint.a.torque": np.sin(TICKS / 19)[None], "joint.b.target": np.sin(TICKS // 5 / 3)[None]}
# Values at which each limit binds, and each effect that is absent by default shows.
ACTIVE = {
    "saturation": 0.5, "rate_limit": 5.0, "current_limit": 0.9, "stall": 0.8, "free_speed": 3.0,
    "sample_rate": 40.0, "drops": 0.5, "heating": 500.0, "thermal_time": 1.0, "cable_rest": 0.3,
    "warming": 500.0,
}  # fmt: skip
UNSEEN = {"wear_play", "ambient"}  # without backlash, and without a logged temperature
CHANGES_THE_MODEL = {"dc_motor", "gps", "ringing"}
FAMILIES = ("drives", "timing", "sensors")
NAMES = [name for name, made in bundled().items() if made.__module__.split(".")[2] in FAMILIES]


@pytest.fixture(scope="module")
def bare(model_of):
    signals = ["joint.a.position", "joint.b.velocity", "mount.imu.accelerometer"]
    signals += ["mount.imu.orientation"]
    return rg.Robot(
        model_of(CHAIN),
        ["joint.a.torque", rg.robot.Command("joint.b.target", kp=2, kd=0.1)],
        signals,
    )


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def robot(bare, name):
    return replace(bare, effects=bundled()[name]().on_each(assemble(bare).parts)[:1])


@pytest.fixture(scope="module")
def active(robot):
    own = robot.effects[0].parameters(assemble(robot).model)
    return {p.name: ACTIVE.get(p.name.rpartition(".")[2], p.nominal or 0.02) for p in own}


def measured(robot, values, count=1):
    keys = Randomness.seeded(0, 1)[np.zeros(count, int)]
    trace = rg.Worlds(robot, values, randomness=keys).advance(SENT, len(TICKS))
    return np.hstack(list(trace.measured.values()))


def test_each_parameter_shows_and_a_world_is_the_same_alone(robot, active):
    moved = 1 - 0.3 * np.eye(len(active), len(active) + 1)
    values = {name: value * row for (name, value), row in zip(active.items(), moved, strict=True)}
    results = measured(robot, values, len(active) + 1)
    changes = np.abs(results[:-1] - results[-1]).max(axis=1)
    unseen = {n.rpartition(".")[2] for n, size in zip(active, changes, strict=True) if size < 1e-7}
    assert unseen <= UNSEEN
    assert measured(robot, active)[0] == pytest.approx(results[-1], abs=1e-8)


def test_nominal_values_leave_the_motion_alone(bare, robot, name):
    if name in CHANGES_THE_MODEL:
        assert np.abs(measured(robot, {}) - measured(bare, {})).max() > 0.001
    else:
        angles = [measured(r, {})[0, : len(TICKS)] for r in (robot, bare)]
        added_joint = name in ("backlash", "compliance")
        assert angles[0] == pytest.approx(angles[1], abs=0.01 if added_joint else 1e-9)


def test_it_survives_storing(robot, tmp_path):
    rg.Twin.ideal(robot).save(tmp_path)
    assert rg.Twin.load(tmp_path).robot.effects == robot.effects


def test_plain_mujoco_repeats_it_or_the_twin_says_what_is_lacking(robot, active):
    spec, lacking = best_world(robot, active)
    spec.compile()
    model = mujoco.MjModel.from_xml_string(spec.to_xml())
    data = mujoco.MjData(model)
    worlds = rg.Worlds(robot, active)
    for signal, value in worlds.reset().true.items():
        if signal.startswith("joint.") and signal.endswith(".position"):
            data.joint(signal[6:-9]).qpos = value[0]
    for tick in TICKS:
        data.ctrl = [values[0, tick] for values in SENT.values()]
        mujoco.mj_step(model, data)
    ours = worlds.advance(SENT, len(TICKS)).true["joint.a.position"][0, -1]
    assert lacking or data.joint("a").qpos[0] == pytest.approx(ours, abs=1e-5)
    assert set(lacking) <= set(active)


@pytest.fixture(scope="module")
def logs(bare, simulate):
    return simulate(bare, {}, count=1, seconds=1.0)


def test_its_priors_are_possible_values(robot, logs):
    assembly = assemble(robot)
    for name, prior in robot.effects[0].priors(assembly.model, scales_of(assembly, logs)).items():
        low, middle, high = prior.at(np.array([-1.0, 0.0, 1.0]))
        assert (
            assembly.parameters[name].low <= low < middle < high <= assembly.parameters[name].high
        )
