"""Poses and shapes in URDF's terms."""

import hashlib
import xml.etree.ElementTree as ET
from collections.abc import Iterator

import mujoco
import numpy as np
import scipy
from numpy.typing import ArrayLike

from realgap.arrays import Array
from realgap.worlds.links import hull_of, turned
from realgap.worlds.storing import ASSETS

_GEOM = mujoco.mjtGeom
ENDLESS = (int(_GEOM.mjGEOM_PLANE), int(_GEOM.mjGEOM_HFIELD))  # URDF has neither
_HIDDEN = 3  # the first group that MuJoCo does not draw


def spelled(numbers: ArrayLike) -> str:
    """With every digit."""
    return " ".join(repr(float(number) + 0.0) for number in np.ravel(numbers))


def matrix_of(quat: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def add_origin(parent: ET.Element, pos: Array, quat: Array) -> None:
    turn = matrix_of(quat)
    yaw = np.arctan2(turn[1, 0], turn[0, 0])
    pitch = np.arctan2(-turn[2, 0], np.hypot(turn[0, 0], turn[1, 0]))
    # The roll is found with the yaw undone, which holds at a pitch of 90° too.
    across = np.cos(yaw) * turn[1] - np.sin(yaw) * turn[0]
    roll = np.arctan2(-across[2], across[1])
    ET.SubElement(parent, "origin", xyz=spelled(pos), rpy=spelled([roll, pitch, yaw]))


def collides(model: mujoco.MjModel) -> Array:
    """Which geoms can touch anything."""
    found = (model.geom_contype | model.geom_conaffinity) > 0
    found[model.pair_geom1] = found[model.pair_geom2] = True
    return found & (not model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT))


def add_shapes(
    link: ET.Element, model: mujoco.MjModel, body: int, assets: dict[str, bytes]
) -> None:
    """Give a link its body's shapes, and put their meshes into `assets`."""
    solid = collides(model)
    for geom in np.flatnonzero((model.geom_bodyid == body) & ~np.isin(model.geom_type, ENDLESS)):
        material = model.geom_matid[geom]
        colour = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
        tags = ["visual"] * bool(model.geom_group[geom] < _HIDDEN) + ["collision"] * int(
            solid[geom]
        )
        for kind, sizes, lift in _solids(model, int(geom), assets) if tags else ():
            quat = model.geom_quat[geom]
            for tag in tags:
                shape = ET.SubElement(link, tag)
                add_origin(shape, model.geom_pos[geom] + turned(quat, np.r_[0.0, 0, lift]), quat)
                ET.SubElement(ET.SubElement(shape, "geometry"), kind, sizes)
                if tag == "visual":
                    name = "colour_" + bytes(np.uint8(255 * colour.clip(0, 1))).hex()
                    paint = ET.SubElement(shape, "material", name=name)
                    ET.SubElement(paint, "color", rgba=spelled(colour.astype(float).round(4)))


def _solids(
    model: mujoco.MjModel, geom: int, assets: dict[str, bytes]
) -> Iterator[tuple[str, dict[str, str], float]]:
    """What makes up a geom: each part's tag, its sizes, and its place along the geom's z."""
    kind, size = model.geom_type[geom], model.geom_size[geom]
    radius = {"radius": spelled(size[0])}
    if kind == _GEOM.mjGEOM_BOX:
        yield "box", {"size": spelled(2 * size)}, 0.0
    elif kind == _GEOM.mjGEOM_SPHERE:
        yield "sphere", radius, 0.0
    elif kind == _GEOM.mjGEOM_CYLINDER or kind == _GEOM.mjGEOM_CAPSULE:
        yield "cylinder", radius | {"length": spelled(2 * size[1])}, 0.0
        if kind == _GEOM.mjGEOM_CAPSULE:
            yield from (("sphere", radius, end * size[1]) for end in (-1, 1))
    else:
        content = _mesh(model, geom)
        name = f"{ASSETS}/{hashlib.sha256(content).hexdigest()[:16]}.obj"
        assets[name] = content
        yield "mesh", {"filename": name}, 0.0


def _mesh(model: mujoco.MjModel, geom: int) -> bytes:
    """The compiled mesh as OBJ: scaled, and in the geom's frame, whatever file it came from."""
    points = hull_of(model, geom)
    if model.geom_type[geom] == _GEOM.mjGEOM_ELLIPSOID:
        faces = scipy.spatial.ConvexHull(points).simplices
        faces = np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1])
    else:
        mesh = model.geom_dataid[geom]
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    lines = [f"v {x:.8g} {y:.8g} {z:.8g}\n" for x, y, z in points.tolist()]
    return "".join(lines + [f"f {a} {b} {c}\n" for a, b, c in (faces + 1).tolist()]).encode()
