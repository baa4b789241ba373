"""The renderer, against OpenCV's projection, MuJoCo's rays and closed forms."""

from dataclasses import replace

import cv2
import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from realgap.errors import InputError
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.renderer import Renderer
from realgap.sensors.camera.views import Lights, Views
from realgap.sites.scan import Scan, Splats

SHAPES = """<mujoco><asset>
<hfield name="h" nrow="3" ncol="3" size=".4 .5 .3 .01" elevation="0 0 0 0 1 .3 0 0 0"/>
<mesh name="m" vertex=".2 0 0  .7 0 0  .2 .5 0  .2 0 .6"/></asset><worldbody>
<geom type="plane" size="0 0 1"/><geom type="sphere" pos="-1 .6 .3" size=".3"/>
<geom type="capsule" pos="0 .6 .4" size=".15 .25" euler="30 60 0"/>
<geom type="ellipsoid" pos="1 .6 .3" size=".4 .2 .3" euler="0 20 40"/>
<geom type="cylinder" pos="-1.1 -.5 .3" size=".2 .3" euler="50 0 0"/>
<body pos="-.4 -.5 .3" euler="10 0 30"><geom type="box" size=".1 .3 .2"/></body>
<geom type="hfield" hfield="h" pos="1.2 -.5 .01"/>
<geom type="mesh" mesh="m" pos="-.1 -.8 .1" euler="0 0 20"/>
<geom pos="0 0 1" size=".3" group="3"/></worldbody></mujoco>"""
CARD = '<mujoco><worldbody><geom type="box" pos="0 0 1" size=".2 .2 1e-4"/></worldbody></mujoco>'
SMALL = Calibration.ideal(48, 32, 50)
AHEAD = Views(camera_position=[[0, 0, 0]], camera_rotation=np.eye(3))
ABOVE = Views(camera_position=[[0, 0, 3]], camera_rotation=np.diag([1, -1, -1]))
UNLIT = replace(AHEAD, colours=1.0, ambient=1.0, lights=Lights(direction=[0, 0, 1], colour=0))
MATRIX = np.array([[230, 0, 131.3], [0, 226, 93.6], [0, 0, 1]])


def renderer(xml=CARD, calibration=SMALL, **settings):
    return Renderer(mujoco.MjModel.from_xml_string(xml), calibration, **settings)


def test_depth_and_labels_agree_with_mujoco_on_every_shape():
    made = renderer(SHAPES)
    frames, model = made.render(ABOVE), made.model
    data, geom, groups = mujoco.MjData(model), np.zeros(1, np.int32), np.uint8([1, 1, 1, 0, 0, 0])
    mujoco.mj_forward(model, data)
    for at in np.ndindex(32, 48):
        aim = SMALL.rays(at[::-1]) * (1, -1, -1)
        depth = mujoco.mj_ray(model, data, [0, 0, 3], aim, groups, 1, -1, geom)
        assert (frames.labels[0][at], frames.depth[0][at]) == pytest.approx((*geom, depth), 1e-4)
    assert set(frames.labels.flat) == {*range(7), 8}  # the eighth is of a hidden group


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("opencv", [0] * 5),
        ("opencv", [-0.3, 0.1, 0.004, -0.003, 0]),
        ("fisheye", [0.1, -0.05, 0, 0]),
    ],
)
def test_corners_land_where_opencv_projects_them(model, terms):
    squares = np.kron(np.indices((6, 8)).sum(axis=0) % 2, np.ones((32, 32))) * 255
    turn, place = np.array([0.3, -0.25, 0.1]), np.array([0.02, -0.01, 0.5])
    lens = Calibration(256, 192, MATRIX, terms, model=model)
    pose = {"positions": place, "rotations": Rotation.from_rotvec(turn).as_matrix()}
    views = replace(UNLIT, **pose, sizes=[0.2, 0.15, 1e-5], textures=0, background=128)
    made = renderer(calibration=lens, textures=[squares.astype(np.uint8)], supersampling=3)
    found, seen = cv2.findChessboardCornersSB(made.render(views).colour[0, ..., 0].copy(), (7, 5))
    corners = np.array([[(x / 20, y / 20, 0) for y in range(-2, 3) for x in range(-3, 4)]])
    project = cv2.fisheye.projectPoints if model == "fisheye" else cv2.projectPoints
    wanted = project(corners, turn, place, MATRIX, np.array(terms, float))[0].reshape(-1, 1, 2)
    assert found
    gaps = np.linalg.norm(wanted - seen.reshape(-1, 2), axis=2).min(axis=1)
    assert gaps.max() < 0.5 and gaps.mean() < 0.15


def test_light_follows_lambert_and_casts_shadows():
    floor = '<geom type="plane" size="0 0 1"/><geom pos="0 0 .5" size=".2"/>'
    made = renderer(f"<mujoco><worldbody>{floor}</worldbody></mujoco>")
    sun = Lights(direction=[[1, 0, -1]], colour=[0.8, 0.4, 0], shadows=True)
    picture = made.render(replace(ABOVE, lights=sun, ambient=0.2, colours=0.5, specular=0)).colour
    lit = 255 * 0.5 * (0.2 + np.sqrt(0.5) * np.array([0.8, 0.4, 0]))
    assert picture[0, 16, 12] == pytest.approx(lit, abs=1)
    assert picture[0, 16, 32] == pytest.approx(255 * 0.5 * 0.2, abs=1)  # 0.5 m down the light


def test_supersampling_gives_the_share_of_a_pixel_that_is_covered():
    views = replace(UNLIT, sizes=[0.205, 0.2, 1e-5], background=0)  # 10.25 px to each side
    rough, fine = (renderer(supersampling=n).render(views) for n in (1, 4))
    assert rough.colour[0, 16, 33:36, 0].tolist() == [255, 0, 0]
    assert fine.colour[0, 16, 33:36, 0].tolist() == [255, 64, 0]
    assert np.array_equal(rough.labels, fine.labels)


def test_a_view_is_the_same_alone_and_at_any_thread_count(monkeypatch):
    made, places = renderer(SHAPES), np.c_[np.linspace(-1, 1, 7), np.zeros(7), np.full(7, 3)]
    shown = np.random.default_rng(0).random((7, 9)) < np.linspace(0, 1, 7)[:, None]
    views = replace(ABOVE, camera_position=places, shown=shown)
    monkeypatch.setenv("REALGAP_THREADS", "3")
    together = made.render(views)
    assert (together.labels[0] == -1).all()
    for k in range(7):
        alone = made.render(replace(views, camera_position=places[k], shown=shown[k]))
        for name, part in vars(alone).items():
            assert np.array_equal(part[0], getattr(together, name)[k])


def test_a_matrix_crops_the_view():
    window = SMALL.cropped(5, -3, 48, 32).matrix
    made = renderer(SHAPES)
    whole, part = (made.render(replace(ABOVE, matrix=m)).depth[0] for m in (None, window))
    assert part[3:, :-5] == pytest.approx(whole[:-3, 5:], abs=1e-4)


def test_a_splat_is_a_gaussian_that_hides_what_is_behind_it():
    turn = Rotation.from_euler("z", 90, degrees=True).as_quat(scalar_first=True)
    splat = Splats(np.array([[0.02, 0.06, 0.001]]), turn[None], np.ones(1))
    scan = Scan(np.array([[0, 0, 0.5]]), colours=np.uint8([[255, 0, 0]]), splats=splat)
    frames = renderer(backdrop=scan).render(replace(UNLIT, colours=[0, 0, 1], sizes=[1, 1, 1e-5]))
    x, y = 0.5 * SMALL.rays()[..., :2].transpose(2, 0, 1)
    cover = np.exp(-((x / 0.06) ** 2 + (y / 0.02) ** 2) / 2)
    assert frames.colour[0, ..., 0] == pytest.approx(255 * cover, abs=4)
    assert frames.colour[0, ..., 2] == pytest.approx(255 * (1 - cover), abs=4)
    assert (frames.labels[0, 16, 24], frames.labels[0, 0, 0]) == (-1, 0)
    assert (frames.depth[0, 16, 24], frames.depth[0, 0, 0]) == pytest.approx((0.5, 1), abs=1e-3)


def test_coloured_points_close_into_a_surface():
    x, y = np.mgrid[-2:2:0.05, -1.5:1.5:0.05].reshape(2, -1)
    colours = np.where(x[:, None] < 0, [200, 0, 0], [0, 200, 0]).astype(np.uint8)
    wall = Scan(np.c_[x, y, 2 + x / 2], colours=colours)
    frames = renderer(backdrop=wall).render(replace(UNLIT, shown=False))
    assert frames.depth[0] == pytest.approx(2 / (1 - SMALL.rays()[..., 0] / 2), abs=0.01)
    assert frames.colour[0, :, :20, 0].min() > 180 < frames.colour[0, :, 28:, 1].min()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"textures": 3}, "number 3 of 0 textures"),
        ({"shapes": 7, "meshes": 0}, "number 0 of 0 meshes"),
        ({"positions": np.nan}, "must be finite"),
        ({"colours": [1, 1]}, r"colours has the shape \(2,\)"),
        ({"lights": Lights(direction=np.ones((9, 3)))}, "8 lights at most"),
    ],
)
def test_views_that_cannot_be_drawn_are_refused(wrong, message):
    with pytest.raises(InputError, match=message):
        renderer().render(replace(AHEAD, **wrong))
