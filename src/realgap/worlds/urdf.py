"""A twin's best world as URDF."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping
from dataclasses import dataclass, field

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.robot import Robot
from realgap.robot.effect import UNLIMITED
from realgap.robot.importing import unused
from realgap.robot.inertias import COMPONENTS, to_components
from realgap.robot.model import FREE, HINGE, SLIDE, speed_limit
from realgap.worlds.links import UNTURNED, Link, inertial, links_of, mimics
from realgap.worlds.storing import best_world
from realgap.worlds.twin import Twin
from realgap.worlds.urdf_notes import left_out
from realgap.worlds.urdf_shapes import add_origin, add_shapes, matrix_of, spelled

_LEAST_MOMENT = 1e-13  # kg·m²; MuJoCo refuses a tensor with much less


@dataclass(frozen=True)
class Urdf:
    text: str = field(repr=False)
    assets: Mapping[str, bytes] = field(repr=False)  # meshes, by their path from the URDF's folder
    notes: tuple[str, ...]  # what URDF cannot hold


def to_urdf(twin: Twin | Robot) -> Urdf:
    """Links and joints keep their names and frames, and a joint's position is the twin's.

    A lone floating robot is its own root link. Anything else hangs on a link named `world`.
    """
    twin = Twin.of(twin)
    model = best_world(twin.robot, twin.spread.best)[0].compile()
    own = twin.robot.model.compiled
    names = {own.joint(i).name for i in range(own.njnt)}
    # A joint that an effect added would dangle without the spring or the stops that it has here.
    welded = [i for i in range(model.njnt) if model.joint(i).name not in names]
    links = links_of(model, welded)
    floating = [link for link in links if link.joint >= 0 and model.jnt_type[link.joint] == FREE]
    alone = len(floating) == 1 and (model.body_rootid[model.jnt_bodyid] == floating[0].owner).all()
    root = ET.Element("robot", name=twin.robot.model.name.partition(".")[0] or "twin")
    assets: dict[str, bytes] = {}
    if not alone:
        add_shapes(ET.SubElement(root, "link", name="world"), model, 0, assets)
    named = {-1: "world"}
    bodies, joints = {model.body(i).name for i in range(model.nbody)}, set(names)
    for place, link in enumerate(links):
        if alone and model.body_rootid[link.owner] != floating[0].owner:
            continue
        body = model.body(link.owner).name
        joint = _joint_name(model, link, joints)
        named[place] = body if link.whole else unused(f"{joint}_link", bodies)
        bodies.add(named[place])
        element = ET.SubElement(root, "link", name=named[place])
        _add_inertial(element, model, link)
        if link.whole:
            add_shapes(element, model, link.owner, assets)
        if not (alone and link.parent < 0):
            element = ET.SubElement(root, "joint", name=joint, type="fixed")
            ET.SubElement(element, "parent", link=named[link.parent])
            ET.SubElement(element, "child", link=named[place])
            add_origin(element, link.pos, link.quat)
            if link.joint >= 0:
                _describe_joint(element, model, link)
    ET.indent(root)
    text = '<?xml version="1.0" encoding="utf-8"?>\n' + ET.tostring(root, encoding="unicode") + "\n"
    return Urdf(text, assets, tuple(left_out(twin, model, links, welded, bool(alone))))


def effort_of(model: mujoco.MjModel, joint: int) -> float:
    """The most force that a joint's actuators can put on it, in the weaker direction."""
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    total = []
    for i in np.flatnonzero(on_joint & (model.actuator_trnid[:, 0] == joint)):
        limits, slot = [UNLIMITED], model.actuator_ctrladr[i]
        if model.actuator_forcelimited[i]:
            limits.append(_reach(model.actuator_forcerange[i]))
        plain = not (model.actuator_biastype[i] or model.actuator_gaintype[i])
        if plain and model.actuator_ctrllimited[slot] and not model.actuator_actnum[i]:
            limits.append(_reach(model.actuator_ctrlrange[slot] * model.actuator_gainprm[i, 0]))
        most, gear = min(limits), abs(model.actuator_gear[model.actuator_outadr[i], 0])
        total.append(most * gear if most < UNLIMITED else most)
    limits = [UNLIMITED, sum(total) if total else UNLIMITED]
    if model.jnt_actfrclimited[joint]:
        limits.append(_reach(model.jnt_actfrcrange[joint]))
    return float(min(limits))


def _reach(ends: Array) -> float:
    """How far a range goes both ways from zero; or one way, if that is all it does."""
    return float(np.abs(ends).min() if ends[0] * ends[1] < 0 else np.abs(ends).max())


def _joint_name(model: mujoco.MjModel, link: Link, taken: set[str]) -> str:
    if link.joint >= 0 and model.jnt_type[link.joint] in (HINGE, SLIDE, FREE):
        return str(model.joint(link.joint).name)
    if link.axis is None:
        name = unused(f"{model.body(link.owner).name}_fixed", taken)
    else:
        name = unused(f"{model.joint(link.joint).name}_{'xyz'[link.axis.argmax()]}", taken)
    taken.add(name)
    return name


def _add_inertial(element: ET.Element, model: mujoco.MjModel, link: Link) -> None:
    mass, centre, axes, moments = inertial(model, link)
    moments = moments.clip(_LEAST_MOMENT if mass else 0)
    turn, element = matrix_of(axes), ET.SubElement(element, "inertial")
    add_origin(element, centre, UNTURNED)
    ET.SubElement(element, "mass", value=spelled(mass))
    parts = zip(COMPONENTS, to_components(turn * moments @ turn.T), strict=True)
    ET.SubElement(element, "inertia", {f"i{part}": spelled(value) for part, value in parts})


def _describe_joint(element: ET.Element, model: mujoco.MjModel, link: Link) -> None:
    joint, kind = link.joint, model.jnt_type[link.joint]
    if kind == FREE or link.axis is None:
        element.set("type", "floating")
        return
    limited = model.jnt_limited[joint] and kind in (HINGE, SLIDE)
    element.set("type", "prismatic" if kind == SLIDE else "revolute" if limited else "continuous")
    ET.SubElement(element, "axis", xyz=spelled(link.axis))
    speed = speed_limit(model, model.joint(joint).name) or UNLIMITED
    limit = {"effort": spelled(effort_of(model, joint)), "velocity": spelled(speed)}
    if limited or kind == SLIDE:
        low, high = model.jnt_range[joint] if limited else (-UNLIMITED, UNLIMITED)
        limit = {"lower": spelled(low), "upper": spelled(high), **limit}
    ET.SubElement(element, "limit", limit)
    dof = model.jnt_dofadr[joint]
    drives = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (
        model.actuator_trnid[:, 0] == joint
    )
    squares = model.actuator_gear[model.actuator_outadr[drives], 0] ** 2
    damping = model.dof_damping[dof] + squares @ model.actuator_damping[drives]
    friction = spelled(model.dof_frictionloss[dof])
    ET.SubElement(element, "dynamics", damping=spelled(damping), friction=friction)
    for follower, leader, factor, offset in mimics(model).values():
        if follower == joint and element.find("mimic") is None:
            copied = {"multiplier": spelled(factor), "offset": spelled(offset)}
            ET.SubElement(element, "mimic", {"joint": model.joint(leader).name, **copied})
