"""The renderer's speed beside plain MuJoCo Warp, and its corners beside OpenCV's projection.

    uv run python benchmarks/rendering.py

It needs REALGAP_DATA. Times are CPU times. To time compiling, set WARP_CACHE_PATH to a new folder.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import mujoco
import mujoco_warp
import numpy as np
from scipy.spatial.transform import Rotation
from timing import Row

from realgap import sites, vision
from realgap.sensors import Calibration, read_calibration
from realgap.sensors.camera.renderer import Renderer
from realgap.sensors.camera.views import Lights, Views

DATA = Path(os.environ["REALGAP_DATA"])
VIEWS, SIDE, FOCAL, AWAY = 200, 96, 200, 0.6
CARD = '<mujoco><worldbody><geom type="box" size=".125 .0875 1e-5"/></worldbody></mujoco>'
AHEAD = Views(camera_position=[[0, 0, 0]], camera_rotation=np.eye(3))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def comparisons() -> Iterator[Row]:
    spec = mujoco.MjSpec()
    body = spec.worldbody.add_body(mocap=True, pos=[0, 0, AWAY])
    drill = next(DATA.glob("vision/tabletop/**/obj_000008.ply"))
    vision.read_mesh(drill, "mm").add_to(spec, body, "drill")
    fovy = np.degrees(2 * np.arctan(SIDE / 2 / FOCAL))
    spec.worldbody.add_camera(quat=[0, 1, 0, 0], fovy=fovy)
    model, turns = spec.compile(), Rotation.random(VIEWS, rng=0)
    lens = Calibration.ideal(SIDE, SIDE, FOCAL)
    seconds, renderer = timed(lambda: Renderer(model, lens))
    print(f"The first renderer takes {seconds:.1f} s to make.")
    views = replace(
        AHEAD, camera_position=np.zeros((VIEWS, 3)), rotations=turns.as_matrix()[:, None]
    )
    shadowed = replace(views, lights=Lights(direction=[[0, 1, 1]], shadows=True))
    finer = Renderer(model, lens, supersampling=2)

    def prepared() -> Callable[[], Any]:
        warped, data = mujoco_warp.put_model(model), mujoco_warp.make_data(model, nworld=VIEWS)
        data.mocap_quat.assign(turns.as_quat(scalar_first=True)[:, None])
        context = mujoco_warp.create_render_context(model, VIEWS, (SIDE, SIDE), True, True, True)

        def render() -> Any:
            for stage in mujoco_warp.kinematics, mujoco_warp.com_pos, mujoco_warp.camlight:
                stage(warped, data)
            mujoco_warp.refit_bvh(warped, data, context)
            mujoco_warp.render(warped, data, context)
            return context.seg_data.numpy()[..., 0].reshape(VIEWS, SIDE, SIDE)

        render()
        return render

    seconds, plain = timed(prepared)
    peer, labels = timed(plain)
    agree = (labels == renderer.render(views).labels).mean()
    print(f"Plain MuJoCo Warp takes {seconds:.1f} s to its first pictures.")
    print(f"The drill fills {(labels >= 0).mean():.0%}; the labels agree in {agree:.4%}.")
    for name, seconds in (
        ("Rendering 25,000 faces into 96 × 96 pixels", timed(lambda: renderer.render(views))[0]),
        ("The same, with a shadow on our side only", timed(lambda: renderer.render(shadowed))[0]),
        (
            "The same, with `supersampling = 2` on our side only",
            timed(lambda: finer.render(views))[0],
        ),
    ):
        yield Row(name, 1e3 * seconds / VIEWS, "Plain MuJoCo Warp", 1e3 * peer / VIEWS, "ms")


def backdrop() -> None:
    scan = sites.read_scan(DATA / "sites/splat/guitar.compressed.ply", up="-y", unit="0.23")
    model, lens = mujoco.MjModel.from_xml_string(CARD), Calibration.ideal(320, 240, 260)
    place, axes = (
        np.median(scan.points, axis=0) + 1.1 * np.eye(3)[0],
        [[0, 0, -1], [1, 0, 0], [0, -1, 0]],
    )
    renderer = Renderer(model, lens, backdrop=scan)
    views = Views(camera_position=place, camera_rotation=axes, shown=False)
    seconds, _ = timed(lambda: renderer.render(views))
    print(f"{len(scan.points)} splats at 320 × 240: {seconds:.2f} s")


def corners() -> None:
    """A board of 9 × 6 corners, through the lens that OpenCV's sample photos were taken with."""
    lens = read_calibration(DATA / "vision/checkerboard/left_intrinsics.yml")
    squares = np.kron(np.indices((7, 10)).sum(axis=0) % 2, np.ones((64, 64))) * 255
    model = mujoco.MjModel.from_xml_string(CARD)
    renderer = Renderer(model, lens, textures=[squares.astype(np.uint8)], supersampling=3)
    board = 0.025 * np.array([(x - 4, y - 2.5, 0) for y in range(6) for x in range(9)])
    unlit = replace(AHEAD, colours=1, textures=0, emission=1, ambient=0, background=128)
    generator, gaps = np.random.default_rng(0), []
    for _ in range(8):
        turn = generator.uniform(-0.4, 0.4, 3)
        place = generator.uniform((-0.1, -0.06, 0.42), (0.1, 0.06, 0.5))
        pose = {"positions": place, "rotations": Rotation.from_rotvec(turn).as_matrix()}
        views = replace(unlit, **pose, lights=Lights(direction=[0, 0, 1], colour=0))
        picture = renderer.render(views).colour[0, ..., 0].copy()
        seen = cv2.findChessboardCornersSB(picture, (9, 6), flags=cv2.CALIB_CB_ACCURACY)[1]
        wanted = cv2.projectPoints(board, turn, place, lens.matrix, lens.distortion)[0]
        apart = wanted.reshape(-1, 1, 2) - seen.reshape(-1, 2)
        gaps.extend(np.linalg.norm(apart, axis=2).min(axis=1))
    print(f"{len(gaps)} corners: mean {np.mean(gaps):.2f} px from OpenCV's, worst {max(gaps):.2f}")


if __name__ == "__main__":
    print(*comparisons(), sep="\n")
    backdrop()
    corners()
