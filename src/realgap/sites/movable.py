"""A solid box that stands somewhere else in each world: the one geom of a mocap body."""

from collections.abc import Iterator, Sequence
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters import Parameter
from realgap.robot.effect import Field

AWAY = -1000.0  # m below the ground, where an absent object waits


def add_mocap(spec: mujoco.MjSpec, body: str) -> mujoco.MjsBody:
    # With an inertia of its own, the body does not take its geom to be fixed in it.
    return spec.worldbody.add_body(
        name=body, mocap=True, explicitinertial=True, mass=1, ipos=[0] * 3, inertia=[1] * 3
    )


def add_box(spec: mujoco.MjSpec, body: str, sides: Sequence[float], material: str = "") -> None:
    add_mocap(spec, body).add_geom(
        name=body, type=mujoco.mjtGeom.mjGEOM_BOX, pos=[0, 0, AWAY], size=np.array(sides) / 2,
        quat=[1, 0, 0, 1], rgba=[0.8, 0.55, 0.25, 1], material=material, contype=1, conaffinity=1,
    )  # fmt: skip


def box_parameters(body: str) -> Iterator[Parameter]:
    """They follow from other parameters, through `box_values`."""
    for part in (*(f"{q}[{a}]" for q in ("position", "size") for a in "xyz"), "yaw"):
        yield Parameter(f"{body}.{part}", 0, "rad" if part == "yaw" else "m", swept=False)


def box_values(
    body: str, foot: Sequence[Array], yaw: Any, sides: Sequence[Any], there: Any
) -> Named:
    """`foot` is the x, y and z of the middle of its underside, each (world,)."""
    x, y, z = foot
    found = {f"{body}.yaw": yaw + 0 * x}
    place = x, y, np.where(there, z + sides[2] / 2, AWAY)
    for axis, centre, side in zip("xyz", place, sides, strict=True):
        found[f"{body}.position[{axis}]"] = centre
        found[f"{body}.size[{axis}]"] = side / 2 + 0 * x
    return found


def box_fields(model: mujoco.MjModel, body: str, parameters: Named) -> Iterator[Field]:
    geom = model.geom(body).id
    for field, quantity in (("geom_pos", "position"), ("geom_size", "size")):
        for column, axis in enumerate("xyz"):
            yield Field(field, (geom, column), parameters[f"{body}.{quantity}[{axis}]"])
    yield Field("geom_quat", (geom, 0), np.cos(parameters[f"{body}.yaw"] / 2))
    yield Field("geom_quat", (geom, 3), np.sin(parameters[f"{body}.yaw"] / 2))
