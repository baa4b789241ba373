"""A body's mass, centre of mass and inertia."""

from collections.abc import Iterable
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters import Parameter
from realgap.robot.effect import Effect, Field
from realgap.robot.inertias import COMPONENTS, made_possible, principal, to_components, to_matrix


@dataclass(frozen=True)
class Body(Effect):
    """Mass, centre and inertia in the body's frame. The inertia is about the centre, as in URDF."""

    body: str

    @property
    def mass(self) -> str:
        return f"body.{self.body}.mass"

    @property
    def centre(self) -> list[str]:
        return [f"body.{self.body}.com[{axis}]" for axis in "xyz"]

    @property
    def inertia(self) -> list[str]:
        return [f"body.{self.body}.inertia[{part}]" for part in COMPONENTS]

    def edit(self, spec: mujoco.MjSpec) -> None:
        spec.body(self.body).simple = False  # or its centre could never leave its origin

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        body = model.body(self.body)
        axes = np.empty((3, 3))
        mujoco.mju_quat2Mat(axes.ravel(), body.iquat)
        inertia = to_components(axes * body.inertia @ axes.T)
        inertia[np.abs(inertia) < 1e-12 * inertia.max()] = 0
        yield Parameter(self.mass, float(body.mass[0]), "kg", low=1e-9)
        for name, value in zip(self.centre, body.ipos, strict=True):
            yield Parameter(name, float(value), "m")
        for i, name in enumerate(self.inertia):
            low = 1e-14 if i < 3 else -np.inf
            yield Parameter(name, float(inertia[i]), "kg·m²", low, follows=self.mass)

    def adjust(self, parameters: Named) -> Named:
        mended = to_components(made_possible(self._inertia(parameters)))
        return dict(zip(self.inertia, mended.T, strict=True))

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        index = model.body(self.body).id
        moments, turns = principal(self._inertia(parameters))
        yield Field("body_mass", index, parameters[self.mass])
        yield Field("body_ipos", index, np.stack([parameters[n] for n in self.centre], axis=-1))
        yield Field("body_inertia", index, moments)
        yield Field("body_iquat", index, turns)

    def _inertia(self, parameters: Named) -> Array:
        return to_matrix(np.stack([parameters[name] for name in self.inertia], axis=-1))
