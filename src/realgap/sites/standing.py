"""The edits that stand a robot's model in a site."""

import itertools
import math
from dataclasses import replace

import mujoco
import numpy as np

from realgap.errors import InputError, listed
from realgap.robot import Robot
from realgap.robot.model import FREE
from realgap.sites.layout import Patch
from realgap.sites.mjcf import add_site
from realgap.sites.site import Site

GROUND = "site.ground"
"""The body that holds the ground and low pieces, so that the world body holds only obstacles."""

_GROUNDS = (mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_HFIELD)
_SHAPE = ("type", "size", "pos", "quat", "hfieldname", "material", "rgba")
_TOUCH = ("contype", "conaffinity", "condim", "friction", "solref", "solimp", "priority", "margin")
_LOOKS = {
    "glass": (0.6, 0.8, 0.9, 0.3),
    "dark": (0.05, 0.05, 0.05, 1),
    "puddle": (0.3, 0.5, 0.8, 0.6),
}
_SUNK = 0.02  # m


def freed(robot: Robot) -> Robot:
    """The robot with a free joint at its base, which a URDF fixes to the world."""
    if FREE in robot.model.compiled.jnt_type[:1]:
        return robot
    spec = robot.model.spec()
    bases = [body for body in spec.worldbody.bodies if body.find_all("joint")]
    if len(bases) != 1 or bases[0].joints:
        raise InputError(
            "free = true needs one base that is fixed to the world and carries all joints. The "
            f"world's own bodies are {listed(body.name for body in spec.worldbody.bodies)}."
        )
    for key in spec.keys:
        spec.delete(key)
    bases[0].add_freejoint(name=f"{bases[0].name}.free")
    try:
        spec.compile()
    except ValueError as error:
        raise InputError(f'"{bases[0].name}" cannot be freed: {error}') from None
    return replace(robot, model=replace(robot.model, xml=spec.to_xml()))


def outline(model: mujoco.MjModel) -> tuple[float, float]:
    """The robot's radius about its root's upright axis, and its height above the model's origin."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    moving = np.flatnonzero(model.body_weldid[model.geom_bodyid])
    if not len(moving):
        return 0.0, 0.0
    turns, half = data.geom_xmat[moving].reshape(-1, 3, 3), model.geom_aabb[moving, 3:]
    centres = data.geom_xpos[moving] + np.einsum("gij,gj->gi", turns, model.geom_aabb[moving, :3])
    centres[:, :2] -= data.xpos[model.geom_bodyid[moving].min(), :2]
    corners = np.array(np.meshgrid(*[(-1, 1)] * 3)).reshape(3, -1).T
    points = centres[:, None] + np.einsum("gij,gcj->gci", turns, corners * half[:, None])
    reach = np.linalg.norm(points[..., :2], axis=2).max(axis=1)
    kinds = model.geom_type[moving]
    upright = (kinds == mujoco.mjtGeom.mjGEOM_CYLINDER) & (abs(turns[:, 2, 2]) > 0.99)
    round_ = upright | (kinds == mujoco.mjtGeom.mjGEOM_SPHERE)
    reach = np.where(round_, np.linalg.norm(centres[:, :2], axis=1) + half[:, 0], reach)
    return float(reach.max()), float(points[..., 2].max())


def stand(spec: mujoco.MjSpec, site: Site, pose: tuple[float, ...], height: float) -> None:
    """Move all that the model holds to `pose` and add the site. Its ground takes the place of the
    model's own floor, and keeps that floor's friction, softness and pairs."""
    world, (x, y, yaw) = spec.worldbody, pose
    floors = [geom for geom in world.geoms if geom.type in _GROUNDS]
    frame = world.add_frame(pos=[x, y, height], quat=turned(yaw))
    for part in (*world.bodies, *world.geoms, *world.sites, *world.cameras, *world.frames):
        if part is not frame and part.frame is None:
            part.set_frame(frame)
    for key in spec.keys:
        spec.delete(key)
    own = len(world.geoms)
    add_site(spec, site, low=(body := world.add_body(name=GROUND)))
    grounds = [geom for geom in world.geoms[own:] if geom.type in _GROUNDS]
    for geom in world.geoms[own:] if floors else ():
        geom.contype, geom.conaffinity = floors[0].contype, floors[0].conaffinity
    for geom, key in itertools.product(body.geoms if floors else (), _TOUCH):
        setattr(geom, key, getattr(floors[0], key))
    for place, old in enumerate(grounds or floors[:1]):
        settings = {key: getattr(old, key) for key in _SHAPE}
        settings |= {key: getattr((floors or grounds)[0], key) for key in _TOUCH}
        body.add_geom(**settings, name=f"{GROUND}{place}").pos[2] += 0 if grounds else height
    names = {geom.name for geom in floors}
    for pair in spec.pairs:
        pair.geomname1, pair.geomname2 = (
            f"{GROUND}0" if name in names else name for name in (pair.geomname1, pair.geomname2)
        )
    for geom in (*floors, *grounds):
        spec.delete(geom)


def turned(yaw: float) -> list[float]:
    return [math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)]


def material(spec: mujoco.MjSpec, surface: str) -> str:
    if surface and spec.material(surface) is None:
        spec.add_material(name=surface, rgba=_LOOKS[surface])
    return surface


def cover(spec: mujoco.MjSpec, name: str, area: Patch, ground: float) -> None:
    """Give an area its surface: a film of water, or a material for the pieces that stand in it."""
    if area.surface == "puddle":
        spec.body(GROUND).add_geom(
            name=f"area.{name}", type=mujoco.mjtGeom.mjGEOM_BOX, contype=0, conaffinity=0,
            size=[area.length / 2, area.width / 2, 0.002], pos=[area.x, area.y, ground],
            quat=turned(area.yaw), material=material(spec, "puddle"),
        )  # fmt: skip
        return
    model = spec.compile()
    pieces = [g for g in spec.worldbody.geoms if g.name.startswith("site.")]
    pieces = [g for g in pieces if area.holds(model.geom(g.name).pos)]
    if not pieces:
        raise InputError(f'no piece of the site has its centre in the area "{name}".')
    for geom in pieces:
        geom.material = material(spec, area.surface)


def require_room(model: mujoco.MjModel) -> None:
    """Raise InputError if the robot starts inside a piece of the site."""
    data = mujoco.MjData(model)
    mujoco.mj_fwdPosition(model, data)
    for contact in data.contact:
        pieces = [geom for geom in contact.geom if model.geom_bodyid[geom] == 0]
        if contact.dist < -_SUNK and any(model.geom(g).name.startswith("site.") for g in pieces):
            x, y, _ = contact.pos
            raise InputError(
                f"the robot starts inside the site, at [{x:.2f}, {y:.2f}]. Give [site] another "
                "start = [x, y, yaw]; site.png shows the coordinates."
            )
