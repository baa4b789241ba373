"""Masses and inertias that are impossible, or that no real machine has."""

from collections.abc import Iterator

import mujoco
import numpy as np

from realgap.identification.checks.finding import Finding
from realgap.robot.model import carriers
from realgap.worlds.assembly import Assembly

_LIGHTEST = 0.01  # kg/m³ over the cube of a link's length; a 1 m rod of 10 g
_DENSEST = 23_000.0  # kg/m³
_HEAVIER = 8.0  # than the heaviest moving link that carries it


def check_masses(assembly: Assembly) -> Iterator[Finding]:
    model = assembly.robot.model.compiled
    # The diameter of the whole robot, from its bodies' places and its shapes.
    lengths = np.linalg.norm(model.body_pos, axis=1) + np.linalg.norm(model.body_ipos, axis=1)
    extent = lengths[model.body_weldid > 0].sum() + 2 * model.geom_rbound.max(initial=0)
    for body in (model.body(i) for i in range(1, model.nbody)):
        name = f"body.{body.name}"
        mended = [n for n in assembly.robot.model.notes if n.startswith(f'Body "{body.name}"')]
        if mended and (body.weldid[0] or "no solid" in mended[0]):
            yield Finding(
                "inertia", f"{name}.inertia", "warning", f"{mended[0]} Mend the model file."
            )
        elif body.weldid[0] and body.mass[0] > 0:
            for quantity, doubt in _doubts(model, body, extent):
                mass = body.mass[0]
                mend = (
                    f'[fit] "{name}.mass" = {{ log_uniform = [{mass / 30:.3g}, {mass * 30:.3g}] }}'
                )
                yield Finding(
                    "inertia",
                    f"{name}.{quantity}",
                    "warning",
                    f"{body.name} {doubt} Mend the model file.",
                    (mend,) * (quantity == "mass"),
                )


def _doubts(
    model: mujoco.MjModel, body: mujoco.MjsBody, extent: float
) -> Iterator[tuple[str, str]]:
    mass, moments = float(body.mass[0]), np.sort(body.inertia)
    gyration = float(np.sqrt(moments[-1] / mass))
    children = model.body_pos[model.body_parentid == body.id]
    length = float(np.linalg.norm(np.vstack([children, body.ipos]), axis=1).max())
    is_link = body.jntnum[0] > 0
    # The sides of the even box that has this mass and inertia.
    sides = np.sqrt(6 * np.maximum(moments.sum() - 2 * moments, 0) / mass)
    above = [model.body_mass[i] for i in carriers(model, body.id)[1:] if model.body_weldid[i]]
    if is_link and mass < _LIGHTEST * length**3:
        yield (
            "mass",
            f"is {length:.2g} m long but weighs {mass:.3g} kg, which looks like a placeholder.",
        )
    elif len(above) and mass > _HEAVIER * max(above) > 0.01 * mass and is_link and len(children):
        yield (
            "mass",
            f"weighs {mass:.3g} kg, though the heaviest link that carries it weighs "
            f"{max(above):.3g} kg.",
        )
    elif extent and gyration > 1.5 * extent:
        yield (
            "inertia",
            (
                f"has the inertia of a ring {gyration:.2g} m in radius, but the whole robot "
                "measures "
                f"about {extent:.2g} m. Its unit may be wrong."
            ),
        )
    elif len(children) and is_link and mass > 10 * _DENSEST * sides.max() ** 3:
        yield (
            "inertia",
            (
                f"has so little inertia that its {mass:.3g} kg would fit in a cube of "
                f"{1000 * sides.max():.2g} mm, denser than any metal."
            ),
        )
