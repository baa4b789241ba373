"""The LiDAR in worlds, against MuJoCo's own rays and closed forms."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import realgap as rg
from realgap.errors import InputError
from realgap.parameters import Parameter, Randomness
from realgap.sensors import Lidar, sweeps
from realgap.sensors.beams import Motion
from realgap.sensors.ranging import measure
from realgap.sensors.scenery import Scenery
from realgap.sites.site import Site

STEM = "sensor.top.range"
SCENE = """<mujoco><option timestep="0.01" gravity="0 0 0"/><asset>
<material name="glass"/><material name="site/dark"/><material name="puddle"/>
<hfield name="h" nrow="3" ncol="3" size="1 1.5 0.8 0.2" elevation="0 .3 1 .6 .1 0 .2 .9 .5"/>
<mesh name="m" vertex="0 0 0  1 0 0  0 1 0  0 0 1.5"/></asset><worldbody>{}
<body name="cart" pos="0 0 0.5"><joint name="x" type="slide" axis="1 0 0"/><joint name="yaw"/>
<geom size="0.1" contype="0" conaffinity="0" group="4"/><site name="top"/></body>
</worldbody></mujoco>"""
OBJECTS = """
<body name="object.a" mocap="true" pos="-1 -1 .3" euler="0 0 20"><geom type="box" size=".2 .4 .3"/>
</body><body name="object.b" mocap="true" pos="1 1 .2"><geom type="cylinder" size=".3 .2"/>
</body>"""
SHAPES = """<geom type="plane" size="0 0 1"/><geom type="sphere" pos="2 0 .5" size=".5"/>
<geom type="capsule" pos="2 2 .7" size=".3 .5" euler="30 20 0"/>
<geom type="ellipsoid" pos="0 2.5 .5" size=".7 .3 .5" euler="0 20 40"/>
<geom type="cylinder" pos="-2 2 .5" size=".4 .5" euler="50 0 0"/>
<body pos="-2.5 0 0" euler="0 0 30"><geom type="box" pos="0 0 .5" size=".2 .5 .5"/></body>
<geom type="hfield" hfield="h" pos="0 -3 .2"/><geom type="mesh" mesh="m" pos="2 -2 0"/>"""
WALL = '<geom type="box" pos="4.1 0 0" size=".1 50 50"/>'


class Placing(rg.Effect):
    def parameters(self, model):
        return [Parameter("object.b.position[x]", 1.0), Parameter("object.b.size[x]", 0.3)]


@pytest.fixture(scope="module")
def worlds_of(model_of):
    def build(geoms, values=None, count=None, seed=0, **settings):
        effects = [Lidar("top", **settings), Placing()]
        robot = rg.Robot(model_of(SCENE.format(geoms)), [], ["joint.x.position"], effects=effects)
        values = {n if "." in n else f"{STEM}.{n}": np.array(v) for n, v in (values or {}).items()}
        count = count or max(map(np.size, values.values()), default=1)
        return rg.Worlds(robot, values, randomness=Randomness.seeded(seed, count))

    return build


def ranges(trace):
    """(world, tick, beam)"""
    return np.stack([v for name, v in trace.measured.items() if ".range[" in name], -1)


def by_mujoco(model, origin, aims, most):
    data, groups = mujoco.MjData(model), np.array([1, 1, 1, 1, 0, 1], np.uint8)
    mujoco.mj_forward(model, data)
    found = np.array([mujoco.mj_ray(model, data, origin, a, groups, 1, -1, None) for a in aims])
    return np.where(found < 0, most, found.clip(max=most))


def test_an_ideal_lidar_agrees_with_mujoco_on_every_shape(worlds_of):
    worlds = worlds_of(SHAPES + OBJECTS, beams=181, rings=5, lowest=-0.35, highest=0.1)
    got = ranges(worlds.reset({"joint.yaw.position": 0.3}))[0, 0]
    around, up = np.meshgrid(
        0.3 - np.pi + 2 * np.pi * np.arange(181) / 181, np.linspace(-0.35, 0.1, 5)
    )
    aims = np.stack([np.cos(around), np.sin(around), np.tan(up)], -1) * np.cos(up)[..., None]
    true = by_mujoco(worlds.robot.model.compiled, [0, 0, 0.5], aims.reshape(-1, 3), 30)
    assert np.mean(np.abs(got - true) < 0.005) > 0.995
    assert 0.2 < np.mean(true == 30) < 0.6


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_objects_agree_with_mujoco_from_anywhere(seed):
    generator, spec = np.random.default_rng(seed), mujoco.MjSpec()
    for i, kind in enumerate([mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER] * 2):
        half, place = generator.uniform(0, np.pi), generator.uniform(-1, 1, 3)
        quat = [np.cos(half), 0, 0, np.sin(half)]
        body = spec.worldbody.add_body(name=f"object.{i}", mocap=True, pos=place, quat=quat)
        body.add_geom(type=kind, size=generator.uniform(0.1, 0.9, 3))
    model, origin = spec.compile(), generator.uniform(-1, 1, (1, 3))
    lidar, scenery = Lidar(beams=20, rings=7, lowest=-1.2, highest=1.2), Scenery.of(model)
    motion = Motion(origin, np.eye(3)[None], 0 * origin, 0 * origin)
    faults, placed = dict.fromkeys(lidar.faults, np.zeros(1)), scenery.objects.placed({}, [0])
    got = measure(lidar.pattern, scenery, motion, faults, Randomness.seeded(0, 1), placed)
    true = by_mujoco(model, origin[0], lidar.pattern.directions.astype(float), 30)
    assert np.fmin(got[0], 30) == pytest.approx(true, abs=1e-4)


def test_objects_differ_by_world_and_move_when_changed(worlds_of):
    values = {"object.b.position[x]": [3, 5, 5], "object.b.size[x]": [0.3, 0.3, 1.0]}
    worlds = worlds_of(OBJECTS.replace("1 1 .2", "1 0 .4"), values, beams=1, arc=0.1)
    assert ranges(worlds.reset()).ravel() == pytest.approx([2.7, 4.7, 4])
    worlds.change({"object.b.position[x]": 2.0, f"{STEM}.offset": np.array([0, 0.5, 0])})
    assert ranges(worlds.advance({}, 10))[:, -1, 0] == pytest.approx([1.7, 2.2, 1])


def test_sectors_report_their_least_range_and_no_return_the_greatest(worlds_of):
    faults = {"dropout": [0.3, 1.0], "noise": [0.01, 0.01]}
    layout = {"beams": 72, "rings": 2, "highest": 0.1, "max_range": 6}
    beams = ranges(worlds_of(SHAPES, faults, **layout).reset())
    sectors = ranges(worlds_of(SHAPES, faults, **layout, sectors=24).reset())[:, 0]
    assert np.array_equal(sectors, beams.reshape(2, 2, 24, 3).min(axis=(1, 3)))
    assert sectors[0].min() < 2 and (sectors[1] == 6).all()


def test_noise_and_dropouts_grow_with_range_and_angle(worlds_of):
    noise = {"noise": 0.01, "noise_growth": 0.003, "noise_square": 5e-4, "noise_grazing": 0.02}
    lost = {"dropout": 0.1, "dropout_growth": 0.005, "dropout_grazing": 0.3}
    got = ranges(worlds_of(WALL, count=3000, beams=3, arc=2.2, **noise, **lost).reset())[:, 0]
    angles = np.array([1.1, 0, 1.1])
    true, got = 4 / np.cos(angles), np.where(got < 30, got, np.nan)
    parts = 0.01 + 0 * true, 0.003 * true, 5e-4 * true**2, 0.02 * np.tan(angles)
    assert np.nanstd(got, axis=0) == pytest.approx(np.linalg.norm(parts, axis=0), rel=0.06)
    assert np.nanmean(got, axis=0) == pytest.approx(true, abs=0.005)
    kept = 0.9 * np.exp(-0.005 * true**2 - 0.3 * (1 / np.cos(angles) - 1))
    assert np.isfinite(got).mean(axis=0) == pytest.approx(kept, abs=0.03)


@pytest.mark.parametrize(
    ("material", "fault", "instead"),
    [("glass", "glass", 4), ("site/dark", "dark", 30), ("puddle", "puddle", 30)],
)
@pytest.mark.parametrize("body", ["<body>", '<body name="object.a" mocap="true">'])
def test_surfaces_give_no_return(worlds_of, material, fault, instead, body):
    pane = f'<geom type="box" size=".1 1 1" material="{material}" contype="0" conaffinity="0"/>'
    geoms = WALL + body.replace(">", ' pos="2.1 0 0">') + pane + "</body>"
    worlds = worlds_of(geoms, {fault: [0, 1, 0.3]}, beams=1000, arc=1e-3)
    got = ranges(worlds.reset())[:, 0].round(3)
    assert set(got.ravel()) == {2, instead}
    assert (got == instead).mean(axis=1) == pytest.approx([0, 1, 0.3], abs=0.05)


def test_mixed_returns_come_only_at_edges(worlds_of):
    geoms = WALL + '<geom type="box" pos="2.1 0 0" size=".1 .5 1"/>'
    got = ranges(worlds_of(geoms, {"mixed": [0] + [0.5] * 400}, beams=60, arc=2.6).reset())[:, 0]
    changed = got[1:] != got[0]
    edges = np.flatnonzero(np.diff(got[0] < 3))
    assert np.flatnonzero(changed.any(axis=0)).tolist() == edges.tolist()
    assert changed[:, edges].mean() == pytest.approx(0.5, abs=0.06)
    assert got[1:][changed].min() > 2 and got[1:][changed].max() < 4.2


def test_dust_echoes_early_and_rain_stops_beams(worlds_of):
    worlds = worlds_of(WALL, {"dust": [0.1, 0], "rain": [0, 300]}, beams=5000, arc=1e-3)
    dust, rain = ranges(worlds.reset())[:, 0]
    assert np.mean(dust < 3.99) == pytest.approx(1 - np.exp(-0.4), abs=0.02)
    through = 10 ** (-1.076 * 300**0.67 * 0.008 / 10)  # dB/km, over 8 m
    assert np.mean(np.abs(rain - 4) < 1e-3) == pytest.approx(through, abs=0.012)
    assert rain.min() < 1 and rain.max() == 30 and dust.max() < 4.01


@pytest.mark.parametrize("skew", [0.1, -0.1])
def test_skew_and_mounting_move_each_beam(worlds_of, skew):
    faults = {"skew": skew, "turn": (0, 0, 0.05), "shift": (0.2, 0, 0)}
    worlds = worlds_of(WALL, beams=5, arc=1.0, **faults)
    got = ranges(worlds.reset({"joint.x.velocity": 2.0, "joint.yaw.velocity": 1.5}))[0, 0]
    times = np.linspace(-0.1, 0, 5)[:: 1 if skew > 0 else -1]
    angles = np.linspace(-0.5, 0.5, 5) + 0.05 + 1.5 * times
    true = (4 - 2 * times - 0.2 * np.cos(1.5 * times)) / np.cos(angles)
    assert got == pytest.approx(true, abs=0.004)


def test_each_world_keeps_its_own_clock_and_luck_through_a_restart(worlds_of):
    first = worlds_of(WALL, count=3, beams=2, arc=0.5, noise=0.01, sweep_rate=20)
    moving = {"joint.x.velocity": 1.0}

    def started(seed):
        worlds = rg.Worlds(first.robot, randomness=Randomness.seeded(seed, 3))
        worlds.reset(moving)
        return worlds

    steady, other = (ranges(started(seed).advance({}, 20)) for seed in (0, 1))
    assert np.flatnonzero(np.diff(steady[0, :, 0])).tolist() == [3, 8, 13, 18]
    worlds = started(0)
    worlds.advance({}, 7)
    worlds.restart([1], started(1), [2])
    after = np.hstack([ranges(worlds.advance({}, ticks)) for ticks in (2, 11)])
    assert np.array_equal(after[[0, 2]], steady[[0, 2], 7:])
    assert np.array_equal(after[1], other[2, :13])


def test_a_world_is_the_same_alone_as_among_worlds_with_other_faults(worlds_of):
    others = {q: [0, 0.5] for q in ("glass", "mixed", "rain", "dust", "dropout_growth", "skew")}
    alone = worlds_of(SHAPES, count=1, noise=0.02, dropout=0.2).reset()
    among = worlds_of(SHAPES, others, noise=0.02, dropout=0.2).reset()
    assert ranges(among)[0] == pytest.approx(ranges(alone)[0], abs=1e-4)


def test_virtual_sweeps_hold_the_believed_pose_and_the_true_ranges():
    site = Site(boxes=np.array([[4.1, 0, 0, 0.1, 50, 50, 1, 0, 0, 0]]))
    poses = np.tile(np.eye(4), (3, 1, 1))
    poses[:, 0, 3], poses[:, :3, :3] = [0, 1, 2], Rotation.from_rotvec([0, 0, np.pi]).as_matrix()
    lidar = Lidar(beams=2, skew=0.1, shift=(0.5, 0, 0))
    still, moving = (sweeps(lidar, site, poses, times=t)[1] for t in (None, [0, 1, 2]))
    assert still.ranges == pytest.approx([3.5, np.nan], nan_ok=True)
    assert moving.ranges[0] == pytest.approx(3.6) and moving.time == 1
    assert still.points == pytest.approx(np.array([[4.5, 0, 0]]), abs=1e-5)
    with pytest.raises(InputError, match="a time for each pose"):
        sweeps(lidar, site, poses, times=[0, 0, 1])


def test_settings_win_over_a_preset_even_at_their_default():
    lidar = Lidar("top", preset="vlp-16", noise=0.0, beams=360)
    assert (lidar.rings, lidar.max_range, lidar.noise, lidar.beams) == (16, 100, 0, 360)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"preset": "vlp16"}, 'Did you mean "vlp-16"'),
        ({"arc": 270}, "radians"),
        ({"rings": 4}, "lowest and highest"),
        ({"beams": 10**7}, "at most"),
        ({"sectors": 400}, "sectors"),
        ({"dropout": 5}, "dropout must be from 0 to 1"),
        ({"turn": 0.1}, "three numbers"),
        ({"shift": (0, np.nan, 0)}, "shift"),
    ],
)
def test_wrong_settings_are_named(wrong, message):
    with pytest.raises(InputError, match=message):
        Lidar(**wrong)
