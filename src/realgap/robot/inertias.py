"""Mending masses and inertias that no solid can have."""

from contextlib import suppress

import mujoco
import numpy as np

from realgap.arrays import Array

_LEAST_MASS = 1e-3  # kg, for a moving body that has none
_LEAST_GYRATION = 1e-3  # m
_ROWS, _COLUMNS = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)
COMPONENTS = ("xx", "yy", "zz", "xy", "xz", "yz")


def to_matrix(components: Array) -> Array:
    """(..., 6) in the order of COMPONENTS to (..., 3, 3)."""
    return components[..., [[0, 3, 4], [3, 1, 5], [4, 5, 2]]]


def to_components(matrix: Array) -> Array:
    return matrix[..., _ROWS, _COLUMNS]


def to_moments(inertia: Array) -> Array:
    """The second moments of the mass. An inertia is possible if they are positive semi-definite."""
    return np.trace(inertia, axis1=-2, axis2=-1)[..., None, None] / 2 * np.eye(3) - inertia


def from_moments(moments: Array) -> Array:
    return np.einsum("...ii", moments)[..., None, None] * np.eye(3) - moments


def of_points(places: Array) -> Array:
    """The COMPONENTS, (6, many), of the inertia of unit masses at `places`, (3, point, many)."""
    xx, yy, zz, *products = (places[_ROWS, :] * places[_COLUMNS, :]).sum(axis=1)
    return np.array([yy + zz, xx + zz, xx + yy, *np.negative(products)])


def made_possible(inertia: Array) -> Array:
    """(..., 3, 3) inertias, each raised just enough for a solid to have it."""
    moments = to_moments(inertia)
    with suppress(np.linalg.LinAlgError):  # the usual case, and ten times as quick to tell
        margin = 1e-9 * np.abs(moments).max(axis=(-2, -1), keepdims=True) * np.eye(3)
        np.linalg.cholesky(moments - margin)
        return inertia
    sizes, axes = np.linalg.eigh(moments)
    largest = np.abs(sizes).max(axis=-1, keepdims=True)
    mended = (axes * np.maximum(sizes, 1e-6 * largest)[..., None, :]) @ np.swapaxes(axes, -1, -2)
    impossible = (sizes[..., :1] < -1e-12 * largest) | (sizes[..., 1:2] < 1e-12 * largest)
    return np.where(impossible[..., None], from_moments(mended), inertia)


def principal(inertia: Array) -> tuple[Array, Array]:
    """The principal moments (n, 3) of inertias (n, 3, 3), and their axes as quaternions (n, 4)."""
    moments, axes = np.linalg.eigh(inertia)
    axes = axes * np.linalg.det(axes)[:, None, None]  # a rotation, not a mirror
    trace = np.trace(axes, axis1=1, axis2=2)
    # Four times the quaternion's outer product with itself. Its largest row is the most exact.
    outer = np.empty((len(axes), 4, 4))
    outer[:, 0, 0] = 1 + trace
    outer[:, 0, 1:] = outer[:, 1:, 0] = (axes - axes.mT)[:, (2, 0, 1), (1, 2, 0)]
    outer[:, 1:, 1:] = axes + axes.mT + (1 - trace)[:, None, None] * np.eye(3)
    rows = outer[np.arange(len(axes)), outer.diagonal(axis1=1, axis2=2).argmax(axis=1)]
    return moments, rows / np.linalg.norm(rows, axis=1, keepdims=True)


def mend_inertias(spec: mujoco.MjSpec) -> list[str]:
    """Edit the spec so that it compiles. Each note starts `Body "<name>"`."""
    notes = []
    for body in spec.bodies[1:]:
        full = not np.isnan(body.fullinertia[0])
        if body.joints and not _carries_mass(body):
            body.explicitinertial, body.mass = True, _LEAST_MASS
            body.ipos = np.nan_to_num(body.ipos)
            _set(body, np.eye(3) * _LEAST_MASS * _LEAST_GYRATION**2, full)
            notes.append(f'Body "{body.name}" moves but has no mass; gave it {_LEAST_MASS} kg.')
        elif body.explicitinertial and body.mass > 0:
            inertia = to_matrix(np.array(body.fullinertia)) if full else np.diag(body.inertia)
            if not inertia.any():
                _set(body, np.eye(3) * body.mass * _LEAST_GYRATION**2, full)
                notes.append(f'Body "{body.name}" has no inertia; made it a ball of about 1 mm.')
            elif not np.array_equal(mended := made_possible(inertia), inertia):
                _set(body, mended, full)
                notes.append(
                    f'Body "{body.name}" has an inertia that no solid can have (principal moments '
                    f"{_shown(inertia)} kg·m²); raised it to {_shown(mended)}."
                )
        elif body.explicitinertial and body.mass < 0:
            notes.append(f'Body "{body.name}" has a negative mass, {body.mass:g} kg; made it 0.')
            body.mass = 0
    return notes


def _shown(inertia: Array) -> str:
    return ", ".join(f"{moment:.3g}" for moment in np.linalg.eigvalsh(inertia))


def _set(body: mujoco.MjsBody, inertia: Array, full: bool) -> None:
    if full:
        body.fullinertia = to_components(inertia)
    else:
        body.inertia = np.diag(inertia)


def _carries_mass(body: mujoco.MjsBody) -> bool:
    if body.explicitinertial:
        own = body.mass > 0
    else:
        own = any(g.density > 0 if np.isnan(g.mass) else g.mass > 0 for g in body.geoms)
    return own or any(_carries_mass(child) for child in body.bodies if not child.joints)


def spell_out_masses(spec: mujoco.MjSpec) -> None:
    """Give each body the mass and inertia that it compiles to, in place of `settotalmass`."""
    model = spec.compile()
    for body in spec.bodies[1:]:
        made = model.body(body.name)
        body.explicitinertial, body.fullinertia = True, np.full(6, np.nan)
        body.mass, body.inertia = made.mass[0], made.inertia
        body.ipos, body.iquat = made.ipos, made.iquat
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    spec.compiler.settotalmass = -1
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
