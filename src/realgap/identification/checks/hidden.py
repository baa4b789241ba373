"""Motion that no log gives. A replay starts it from the model's pose in every window."""

from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from realgap.errors import listed
from realgap.identification.checks.finding import Finding
from realgap.identification.checks.reading import Axis, axes_of
from realgap.identification.footing import footings
from realgap.parameters.names import split
from realgap.robot.model import FREE, carriers, free_bodies, tied_to
from realgap.worlds.assembly import Assembly
from realgap.worlds.linkages import looped

_BURIED = 0.03  # of the robot's size
_SLIGHT = 0.15  # of the mass that a joint moves


def check_hidden(assembly: Assembly) -> Iterator[Finding]:
    robot, axes = assembly.robot, axes_of(assembly)
    model = robot.model.compiled
    if not robot.measurements:
        message = "No measurement is mapped, so nothing can be fitted. Fill in [measurements]."
        yield Finding("state", "measurements", "error", message)
    measured = [model.joint(a.joint).id for a in axes if a.having("position", "velocity")]
    felt = {other for joint in measured for other in felt_by(model, joint, axes)}
    if hidden := [j for j in sorted(felt - looped(model)) if model.jnt_type[j] != FREE]:
        names = listed(model.joint(joint).name for joint in hidden)
        message = (
            f"No log gives the position of {names}, whose motion the measured joints feel. Each "
            "window starts that from the model's pose, so unless it stays there the twin will be "
            "poor, and `watch` may miss a change. Measure it, or take it out of the model."
        )
        yield Finding("state", f"joint.{model.joint(hidden[0]).name}", "warning", message)
    signals = [split(name) for name in robot.measurements if name.startswith(("body.", "mount."))]
    standing = {footing.body: footing for footing in footings(assembly)}
    for body, footing in standing.items():
        message = (
            f"No log gives the position of {body}. Each window starts with it on the floor, at the "
            "speed at which its lowest wheels or feet do not slip. If it flew, put it clear of the "
            "floor in the model."
        )
        yield Finding("state", f"body.{body}", "note", message)
        if footing.clearance < -_BURIED * footing.size:
            message = (
                f"The model has {body} {-footing.clearance:.2g} m deep in the floor, and episodes "
                "would start there. Raise it by that: in a URDF, in its floating joint's <origin>."
            )
            yield Finding("state", f"body.{body}", "warning", message)
    for body in (body for body in free_bodies(model) if body not in standing):
        own = [s.quantity for s in signals if _root_of(model, s.kind, s.owner) == body]
        if own and "position" not in own:
            message = (
                f"No log gives the position of {body}, so each window starts where the model has "
                f"it{', at rest' * ('velocity' not in own)}. If the robot flew, put it clear of "
                "the floor in the model."
            )
            yield Finding("state", f"body.{body}", "warning", message)


def felt_by(model: mujoco.MjModel, joint: int, axes: Sequence[Axis]) -> list[int]:
    """The joints that no log places, and that carry this one or move much of its load."""
    seen = {a.joint for a in axes if "position" in a.signals or is_wheel(model, a)}
    seen |= tied_to(model, {name for axis in axes for name in axis.signals.values()})
    own, masses = model.jnt_bodyid[joint], model.body_subtreemass
    return [
        other
        for other, body in enumerate(model.jnt_bodyid)
        if model.joint(other).name not in seen
        and (
            body in carriers(model, own)
            or (own in carriers(model, body) and masses[body] > _SLIGHT * masses[own])
        )
    ]


def is_wheel(model: mujoco.MjModel, axis: Axis) -> bool:
    """Whether only its speed is logged, and is enough: it turns a last body about its centre."""
    joint = model.joint(axis.joint)
    body = model.body(joint.bodyid[0])
    off = np.linalg.norm(np.cross(body.ipos - joint.pos, joint.axis))
    return bool(
        axis.having("position", "velocity") == [f"joint.{axis.joint}.velocity"]
        and not axis.slides
        and body.mass[0] > 0.9 * body.subtreemass[0]
        and body.mass[0] * off**2 < 0.01 * body.inertia.max()
    )


def _root_of(model: mujoco.MjModel, kind: str, name: str) -> str:
    body = model.body(name).id if kind == "body" else model.site(name).bodyid[0]
    return str(model.body(model.body_rootid[body]).name)
