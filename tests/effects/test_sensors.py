"""Faults of sensors and messages, on a cart that moves at a steady 1 m/s."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import realgap as rg
from realgap import effects as fx
from realgap.parameters import Randomness

CART = """<mujoco><option timestep="0.001" gravity="0 0 -10"/><worldbody><body name="cart">
<joint name="x" type="slide" axis="1 0 0"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
<body name="tool"><site name="wrist"/><inertial pos="0 0 0" mass="0.5" diaginertia="1 1 1"/></body>
</body></worldbody></mujoco>"""
X, WORLDS, TIME = "joint.x.position", 200, np.arange(1, 1001) / 1000


@pytest.fixture
def read(model_of):
    def trace(effect, signal=X, sent=0.0, reads=(), count=2):
        robot = rg.Robot(model_of(CART), ["joint.x.force"], [signal], effects=[effect])
        worlds = rg.Worlds(robot, randomness=Randomness.seeded(0, count), reads=reads)
        worlds.reset({"joint.x.velocity": 1.0})
        found = worlds.advance({"joint.x.force": sent}, len(TIME))
        return np.squeeze(list(found.measured.values())), worlds, found

    return trace


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (fx.SensorOffset(X, offset=0.2), TIME + 0.2),
        (fx.SensorScale(X, scale=1.1), 1.1 * TIME),
        (fx.SensorFilter(X, lag=0.02), TIME - 0.02),
    ],
)
def test_a_steady_fault_and_its_undoing(read, effect, expected):
    seen, worlds, _ = read(effect)
    assert seen[0, 400:] == pytest.approx(expected[400:])
    assert worlds.undo({X: seen})[X][0, 400:] == pytest.approx(TIME[400:])


def test_rounding(read):
    assert np.unique(read(fx.Quantisation(X, resolution=0.25))[0]).tolist() == [
        0,
        0.25,
        0.5,
        0.75,
        1,
    ]


def test_a_sensor_keeps_a_rate_that_does_not_divide_the_step(read):
    assert abs((np.diff(read(fx.SampleRate(X, sample_rate=30))[0][0]) > 0).sum() - 30) <= 1


def test_drops_lose_their_share_of_whole_messages(read):
    stale = np.diff(read(fx.SensorDrops(X, drops=0.3, message_rate=50), count=WORLDS)[0]) == 0
    assert stale.mean() == pytest.approx(0.3, abs=0.015)
    assert (np.diff(stale.astype(int)) > 0).sum(axis=1).mean() == pytest.approx(50 * 0.21, rel=0.1)


def test_jitter_spreads_a_command_s_arrival_evenly(read):
    step = (TIME > 0.5)[None] * 1.5
    speed, *_ = read(fx.CommandJitter("x", jitter=0.1), "joint.x.velocity", step, count=WORLDS)
    waits = 1.5 - speed[:, -1]
    assert np.percentile(waits, [0, 50, 100]) == pytest.approx([0, 0.05, 0.1], abs=0.008)


def test_a_gps_is_late_and_slow(read):
    seen = read(fx.Gps(X, fix_rate=5, latency=0.3))[0][0]
    assert seen[[650, 750, 850]] == pytest.approx([0.3, 0.3, 0.5])


def test_drift_grows_as_stated(read):
    walked = read(fx.SensorDrift(X, walk=0.1), count=WORLDS)[0] - TIME
    assert walked[:, [249, 999]].std(axis=0) == pytest.approx([0.05, 0.1], rel=0.15)
    bound = read(fx.SensorDrift(X, instability=0.1, instability_time=0.1), count=WORLDS)[0] - TIME
    assert bound.std() == pytest.approx(0.1, rel=0.07)
    assert np.mean(bound[:, 100:] * bound[:, :-100]) / 0.01 == pytest.approx(np.exp(-1), abs=0.08)


def test_a_force_sensor_reads_its_tool_and_vibrates(read):
    force = "mount.wrist.force"
    seen = read(fx.Vibration(force, vibration=2, vibration_frequency=40), force)[0][2, 0]
    spectrum = np.abs(np.fft.rfft(seen - 5)) / 500
    assert (spectrum.argmax(), spectrum.max()) == (40, pytest.approx(2))


def test_a_force_sensor_overshoots_as_a_second_order_system(read):
    force = "mount.wrist.force"
    seen = read(fx.Ringing(force, resonance=10, ringing_damping=0.2), force, 3.0)[0][0, 0]
    assert seen.max() == pytest.approx(1 + np.exp(-np.pi * 0.2 / np.sqrt(0.96)), rel=0.002)
    assert seen[-1] == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("quantity", ["accelerometer", "orientation"])
def test_a_misaligned_signal_is_that_of_a_turned_mount(read, quantity):
    signal, turn = f"mount.wrist.{quantity}", Rotation.from_rotvec([0.2] * 3)
    mounted = read(fx.Mounting("wrist", turn=0.2), signal)[0][:, 0, -1]
    assert read(fx.Misalignment(signal, turn=0.2), signal)[0][:, 0, -1] == pytest.approx(mounted)
    if quantity == "accelerometer":
        assert mounted == pytest.approx(turn.inv().apply([0, 0, 10]))


def test_an_attitude_drifts_about_the_worlds_axes(model_of):
    signal, yaw = "body.cart.orientation", Rotation.from_euler("xz", [1.5, 1.0])
    quat = " ".join(map(str, yaw.as_quat(scalar_first=True)))
    model = model_of(CART.replace('name="cart"', f'name="cart" quat="{quat}"'))
    drift = fx.AttitudeDrift(signal, tilt_drift=0.01, heading_drift=0.03, drift_time=0.005)
    robot = rg.Robot(model, [], [signal], effects=[drift])
    seen = rg.Worlds(robot, randomness=Randomness.seeded(0, 1500)).advance({}, 6).measured
    turns = np.stack(list(seen.values()), axis=-1)
    assert np.linalg.norm(turns, axis=-1) == pytest.approx(1)
    first, last = (
        (Rotation.from_quat(turns[:, k], scalar_first=True) * yaw.inv()).as_rotvec() for k in (0, 5)
    )
    assert last.std(axis=0) == pytest.approx([0.01, 0.01, 0.03], rel=0.06)
    assert np.corrcoef(first[:, 0], last[:, 0])[0, 1] == pytest.approx(np.exp(-1), abs=0.07)


@pytest.mark.parametrize(
    ("effect", "name"),
    [
        (fx.SensorFilter(X, lag=0.05), X),
        (fx.Lag("x", lag=0.05), "actuator.x.ctrl"),
        (fx.RateLimit("x", rate_limit=1.0), "actuator.x.ctrl"),
    ],
)
def test_a_filter_keeps_its_state_whatever_becomes_of_its_output(effect, name):
    values = {
        f"{effect.stem}.{quantity}": np.full(2, getattr(effect, quantity, 0))
        for quantity in ("lag", "rate_limit")
    } | {fx.TIMESTEP: np.asarray(0.01)}
    start = effect.start({name: np.zeros(2)}, values)
    state, given = effect.steps(start, {name: np.ones((2, 5))}, values, None)
    last = given[name][:, -1].tolist()
    given[name][:] = np.nan
    assert state.ravel().tolist() == last
