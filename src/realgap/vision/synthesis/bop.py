"""Shots and meshes in the form of the BOP benchmark. Its lengths are in millimetres."""

import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import trimesh
from trimesh.exchange.ply import export_ply

from realgap.arrays import Array
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.synthesis.scene import Scene, Shot, Thing, numbers

FOLDER = "train/000000"  # BOP's split and scene
TABLES = ("scene_camera", "scene_gt", "scene_gt_info")
_MM = 1000
_NO_BOX = [-1, -1, -1, -1]


def picture_entries(scene: Scene, shot: Shot) -> dict[str, Any]:
    """A picture's entry in each of the `TABLES`."""
    number, towards, shown = numbers(scene), shot.camera_rotation.T, _shown(shot)
    lens = _lens(shot.calibration)
    camera = {
        "cam_K": shot.calibration.matrix.ravel(),
        **{f"cam_{key}": value for key, value in lens.items()},
        "depth_scale": _picture_scale(scene, shot),
        "cam_R_w2c": towards.ravel().round(9),
        "cam_t_w2c": (-_MM * towards @ shot.camera_position).round(5),
    }
    poses = [
        {
            "obj_id": number[thing.category],
            "cam_R_m2c": thing.rotation.ravel().round(9),
            "cam_t_m2c": (_MM * thing.position).round(5),
            **({} if thing.size is None else {"size": (_MM * thing.size).round(2)}),
            **thing.notes,
        }
        for thing, _ in shown
    ]
    counts = [_counts(thing, visible, shot.depth) for thing, visible in shown]
    return dict(zip(TABLES, (camera, poses, counts), strict=True))


def picture_files(scene: Scene, shot: Shot, picture: int) -> Iterator[tuple[str, bytes]]:
    """By their paths in the `FOLDER`."""
    name = f"{picture:06d}"
    yield f"rgb/{name}.png", png(shot.colour)
    depth = np.rint(shot.depth * (_MM / _picture_scale(scene, shot)))
    yield f"depth/{name}.png", png(depth.astype(np.uint16))
    for index, (thing, visible) in enumerate(_shown(shot)):
        yield f"mask_visib/{name}_{index:06d}.png", png(visible * np.uint8(255))
        if thing.outline is not None:
            yield f"mask/{name}_{index:06d}.png", png(thing.outline * np.uint8(255))
    if shot.classes is not None:
        yield f"classes/{name}.png", png(np.array([*numbers(scene), 0], np.uint16)[shot.classes])
    for path, content in shot.files.items():
        yield path.format(name), content


def camera_entry(scene: Scene) -> dict[str, Any]:
    """For `camera.json`."""
    camera = scene.calibration
    (fx, fy), (cx, cy) = camera.focal, camera.centre
    entry = {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "width": camera.width, "height": camera.height}
    return {**entry, "depth_scale": _depth_scale(scene.farthest), **_lens(camera)}


def model_entry(mesh: Mesh) -> dict[str, float]:
    """For `models_info.json`."""
    low, high = _MM * mesh.bounds
    sides = {"min": low, "size": high - low}
    box = {f"{key}_{axis}": side[i] for key, side in sides.items() for i, axis in enumerate("xyz")}
    return {"diameter": _MM * mesh.diameter, **box}


def model_files(mesh: Mesh, number: int) -> Iterator[tuple[str, bytes]]:
    """A PLY file, and its texture unless the colours are those of its vertices."""
    name = f"obj_{number:06d}"
    shape = trimesh.Trimesh(
        _MM * mesh.vertices, mesh.faces, vertex_colors=mesh.colours, process=False
    )
    remark = ""
    if mesh.coloured and mesh.colours is None:
        shape.unmerge_vertices()
        u, v = mesh.uv.reshape(-1, 2).T.astype(np.float32)
        shape.vertex_attributes |= {"texture_u": u, "texture_v": 1 - v}
        remark = f"comment TextureFile {name}.png\n"
        yield f"{name}.png", png(mesh.texture)
    written = export_ply(shape, vertex_normal=True)
    yield f"{name}.ply", written.replace(b"element vertex", f"{remark}element vertex".encode(), 1)


def png(picture: Array) -> bytes:
    return cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1].tobytes()


def _shown(shot: Shot) -> list[tuple[Thing, Array]]:
    """The things in the picture, even those that are wholly hidden, with their visible pixels."""
    pairs = ((thing, shot.instances == index) for index, thing in enumerate(shot.things))
    return [(t, seen) for t, seen in pairs if (seen if t.outline is None else t.outline).any()]


def _counts(thing: Thing, visible: Array, depth: Array) -> dict[str, Any]:
    seen = np.argwhere(visible)[:, ::-1]
    entry = {"bbox_visib": _box(seen), "px_count_visib": len(seen), "origin": thing.pixel}
    if thing.outline is None:
        return entry
    whole = np.argwhere(thing.outline)[:, ::-1]
    whole = whole if thing.beyond is None else np.vstack([whole, thing.beyond])
    return entry | {
        "bbox_obj": _box(whole) if len(seen) else _NO_BOX,
        "px_count_all": len(whole),
        "px_count_valid": np.count_nonzero(depth[thing.outline]),
        "visib_fract": len(seen) / len(whole),
    }


def _box(pixels: Array) -> list[int]:
    return [*pixels.min(axis=0), *(np.ptp(pixels, axis=0) + 1)] if len(pixels) else _NO_BOX


def _lens(camera: Calibration) -> dict[str, Any]:
    """BOP knows only pinholes, so these keys are our own."""
    if camera.is_pinhole:
        return {}
    return {"distortion_model": camera.model, "distortion_coefficients": camera.distortion}


def _picture_scale(scene: Scene, shot: Shot) -> float:
    return _depth_scale(max(scene.farthest, float(shot.depth.max())))


def _depth_scale(farthest: float) -> float:
    """mm for each step of a 16-bit picture: the least power of ten that reaches so far."""
    return 10.0 ** math.ceil(math.log10(_MM * farthest / 65535))
