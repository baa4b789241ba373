"""The camera in worlds, against closed forms."""

import numpy as np
import pytest

import realgap as rg
from realgap import sites
from realgap.effects import Shape
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.people import RecordedPeople, populate
from realgap.people.tracks import Tracks
from realgap.sensors import Calibration, Camera, pictures, seen_model
from realgap.sensors.camera.calibration_files import write_calibration

# The cart's camera looks along x at a glowing bar, 2 m away and 20 px wide, that slides along y.
SCENE = """<mujoco><option timestep="0.01" gravity="0 0 0"/>
<default><geom contype="0" conaffinity="0"/></default>
<asset><material name="lit" emission="1"/></asset><worldbody>
<body name="cart"><joint name="y" type="slide" axis="0 1 0"/><geom size="0.1"/><site name="eye"/>
<site name="optical" xyaxes="0 -1 0 0 0 -1"/>
<camera name="own" xyaxes="0 -1 0 0 0 1" resolution="64 48" sensorsize=".0064 .0048"
 focalpixel="100 100" principalpixel="3 -2"/></body>
<body name="bar" pos="2 0 0"><joint name="bar" type="slide" axis="0 1 0"/>
<geom name="bar" type="box" size="1e-4 .2 5" material="lit" mass="1"/></body>{}
</worldbody></mujoco>"""
LENS = Calibration.ideal(64, 48, 100)


@pytest.fixture(scope="module")
def worlds_of(model_of):
    def build(values=None, more="", effects=(), mount="eye", lens=LENS, **settings):
        camera = Camera(mount, lens, **{"frame_rate": 100} | settings)
        model = model_of(SCENE.format(more))
        robot = rg.Robot(model, [], ["joint.bar.position"], effects=[*effects, camera])
        values = {n if "." in n else f"camera.{mount}.{n}": v for n, v in (values or {}).items()}
        count = max(map(np.size, values.values()), default=1)
        values = {name: np.array(value, float) for name, value in values.items()}
        return rg.Worlds(robot, values, randomness=Randomness.seeded(0, count))

    return build


def middles(worlds, geom="bar"):
    """The mean column of a geom's label in each row, (world, row)."""
    mask = pictures(worlds).labels == seen_model(worlds).geom(geom).id
    return mask @ np.arange(64) / mask.sum(axis=2)


def test_every_kind_of_mount_looks_its_own_way(worlds_of):
    ball = '<geom name="ball" pos="1 .2 .1" size=".03"/>'
    for settings, wanted in (
        ({"mount": "eye"}, (13.5, 11.5)),
        ({"mount": "cart"}, (13.5, 11.5)),
        ({"mount": "optical", "ahead": "z"}, (13.5, 11.5)),
        ({"mount": "own", "lens": None}, (15.5, 8.5)),
    ):
        worlds = worlds_of(more=ball, **settings)
        seen = np.argwhere(pictures(worlds).labels[0] == seen_model(worlds).geom("ball").id)
        assert seen.mean(axis=0) == pytest.approx(wanted, abs=0.3)


def test_pictures_are_held_between_frames_and_come_late(worlds_of):
    worlds = worlds_of({"delay": [0, 0.06, 0.5]}, frame_rate=10)
    worlds.reset({"joint.bar.velocity": -1})  # 50 px/s to the right
    for _ in range(9):
        worlds.advance({}, 3)
    assert middles(worlds)[:, 0] - 31.5 == pytest.approx([10, 7, 0])


def test_a_nudged_mount_moves_the_picture(worlds_of):
    worlds = worlds_of({"turn[y]": [0.05, 0], "shift[x]": [0, -0.08]})
    assert middles(worlds)[:, 0] - 31.5 == pytest.approx([-5, 4])


@pytest.mark.parametrize(("cart", "bar", "smear"), [(0, 4, 10), (4, 0, 10), (4, 4, 0)])
def test_blur_comes_from_motion_relative_to_the_camera(worlds_of, cart, bar, smear):
    worlds = worlds_of({"motion_blur": 0.05})
    worlds.reset({"joint.y.velocity": cart, "joint.bar.velocity": bar})
    worlds.advance({}, 5)
    light = (pictures(worlds).colour[0, 24, :, 0] / 255) ** 2.2
    assert ((light > 0.01) & (light < 0.99)).sum() == pytest.approx(2 * smear, abs=1)
    assert light.sum() == pytest.approx(20, abs=0.3)


def test_a_rolling_shutter_slants_what_moves_and_its_label(worlds_of):
    worlds = worlds_of({"rolling_shutter": 0.08})
    worlds.reset({"joint.bar.velocity": -4})
    worlds.advance({}, 8)
    assert middles(worlds)[0] - 31.5 == pytest.approx((np.arange(48) + 0.5) / 3, abs=0.7)
    frames = pictures(worlds)
    assert np.array_equal(frames.colour[..., 0] > 128, frames.labels >= 0)


def test_unknown_distortion_leaves_no_empty_rim(worlds_of):
    """Barrel distortion brings into view a ball that lies outside the ideal picture."""
    ball = '<geom name="ball" pos="1 .345 0" size=".02"/>'
    worlds = worlds_of({"distortion[k1]": [0, -0.9]}, ball)
    seen = pictures(worlds).labels == seen_model(worlds).geom("ball").id
    assert seen.any(axis=(1, 2)).tolist() == [False, True]


def test_it_sees_each_worlds_own_shapes_and_not_what_sensors_say(worlds_of):
    block = """<body name="block" pos="1 0 0"><freejoint/>
    <geom name="block" type="box" size=".05 .05 .05" contype="1"/></body>"""
    effects = [Shape("block"), rg.effects.SensorOffset("joint.bar.position", offset=1.0)]
    worlds = worlds_of({"body.block.size[x]": [0.1, 0.4]}, block, effects)
    depth = pictures(worlds).depth
    assert depth[:, 24, 32] == pytest.approx([0.95, 0.8], abs=1e-4)
    assert depth[:, 0, 32] == pytest.approx(2, abs=1e-3)


def test_cells_report_colour_and_depth(worlds_of):
    measured = worlds_of(cells=(4, 1)).reset().measured
    red, depth = (
        [measured[f"camera.eye.{q}[{k}]"].item() for k in range(4)] for q in ("red", "depth")
    )
    assert red == pytest.approx([0, 10 / 16, 10 / 16, 0], abs=0.01)
    assert depth == pytest.approx([0, 2, 2, 0], abs=1e-3)


def test_a_ball_joint_turns_what_it_carries(worlds_of):
    arm = """<body name="arm" pos="1 0 0"><joint type="ball"/>
    <geom name="tip" pos="0 0 .1" size=".03"/></body>"""
    worlds = worlds_of(more=arm)
    worlds.advance({}, 10, loads={"body.arm.torque[x]": np.full(1, 0.1)})
    seen = np.argwhere(pictures(worlds).labels[0] == seen_model(worlds).geom("tip").id)
    row, column = seen.mean(axis=0) - (23.5, 31.5)
    mass = 4000 / 3 * np.pi * 0.03**3
    angle = 0.1 / (mass * (0.1**2 + 0.4 * 0.03**2)) * 0.1 * 0.11 / 2
    assert np.arctan2(column, -row) == pytest.approx(angle, abs=0.05)


ROVER = """<mujoco><option timestep="0.01"/><worldbody><body name="base" pos="0 0 1.2">
<joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
<joint name="yaw"/><geom size="0.1"/></body></worldbody></mujoco>"""


def test_it_sees_people_walk_by(model_of):
    time = np.arange(0, 10, 0.1)
    walker = Tracks.of(time, np.ones(100, int), np.c_[np.full(100, 4), 0.8 - time])
    robot = rg.Robot(model_of(ROVER), effects=[Camera("base", LENS, frame_rate=10)])
    worlds, columns = rg.Worlds(populate(robot, RecordedPeople(walker)).robot), []
    for _ in range(2):
        depth = pictures(worlds).depth[0]
        columns.append(np.nonzero(depth)[1].mean() - 31.5)
        assert np.median(depth[depth > 0]) == pytest.approx(3.85, abs=0.15)
        worlds.advance({}, 120)
    assert columns == pytest.approx([-20, 10], abs=3)


@pytest.mark.parametrize("backdrop", [True, False])
def test_a_site_shows_its_coloured_points_or_else_its_pieces(model_of, backdrop):
    y, z = np.mgrid[-1.5:1.5:0.05, 0:2.4:0.05].reshape(2, -1)
    colours = np.uint8(np.where(y[:, None] > 0, [250, 0, 0], [0, 0, 250]))
    look = sites.Scan(np.c_[3 + 0 * y, y, z], colours=colours)
    site = sites.Site(floor=0.0, boxes=np.array([[3, 0, 1, 0.1, 2, 2, 1, 0, 0, 0]]), look=look)
    robot = rg.Robot(model_of(ROVER), effects=[Camera("base", LENS, backdrop=backdrop)])
    frames = pictures(rg.Worlds(sites.place(robot, site, start=[0, 0]).robot))
    left, right = frames.colour[0, 24, [10, 53], 0].astype(int)
    assert (left - right > 200) == backdrop == (frames.labels == -1).all()
    assert frames.depth == pytest.approx(3.0 if backdrop else 2.9, abs=0.01)


def test_a_project_file_declares_it(folder, edit):
    write_calibration(folder / "eye.yaml", LENS)
    entry = """effects = [{ name = "camera", mount = "pole", calibration = "eye.yaml",\
    cells = [2, 1], faults = { "turn[x]" = 0.1 } }]
    [randomize]
    "camera.pole.exposure" = { uniform = [-1, 1] }
    [logs]"""
    edit("[logs]", entry)
    edit("<inertial", '<geom size="0.1" contype="0"/><inertial', "pole.xml")
    project = rg.load(folder)
    varied = project.varied(project.robot)
    values = varied.spread.draw(50)
    assert not project.robot.effects and "camera.pole.depth[1]" in varied.robot.reported
    assert np.ptp(values["camera.pole.exposure"]) > 1.5
    assert varied.spread.parameters["camera.pole.turn[x]"].nominal == 0.1
    edit("cells", "cell")
    with pytest.raises(InputError, match=r'effects: "camera".*no setting "cell"'):
        rg.load(folder).varied(project.robot)


def test_a_restarted_world_films_as_a_fresh_one_does(worlds_of):
    values = {"delay": [0.03, 0.05], "read_noise": 0.05, "dust": 0.3}
    old = worlds_of(values, frame_rate=25)
    fresh = rg.Worlds(old.robot, old.values, randomness=Randomness.seeded(1, 2))
    for worlds in old, fresh:
        worlds.reset({"joint.bar.velocity": 1})
    old.advance({}, 7)
    old.restart([0], fresh, [1])
    for worlds in old, fresh:
        worlds.advance({}, 10)
    assert np.array_equal(pictures(old, rows=[0]).colour, pictures(fresh, "eye", rows=[1]).colour)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mount": "eyes"}, 'nothing named "eyes".*eye'),
        ({"lens": None}, "needs calibration"),
        ({"faults": {"exposur": 1}}, "exposure"),
        ({"faults": {"delay": -1}}, "delay must be from 0"),
        ({"cells": (100, 1)}, "more cells than pixels"),
        ({"ahead": "y"}, "ahead must be"),
    ],
)
def test_wrong_settings_are_named(worlds_of, settings, message):
    with pytest.raises(InputError, match=message):
        worlds_of(**settings)
