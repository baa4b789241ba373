"""A sensor that is not where the model has it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco
import numpy as np
import scipy

from realgap.arrays import Named
from realgap.effects.part import OnPart, OnSensor, Parts, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Near
from realgap.parameters.names import split
from realgap.robot.effect import Field
from realgap.robot.signals import components

_ASKEW = 0.03  # rad


def turn_of(effect: OnPart, parameters: Named) -> "scipy.spatial.transform.Rotation":
    """The rotation that an effect's `turn[x]`, `[y]` and `[z]` make as one vector."""
    return scipy.spatial.transform.Rotation.from_rotvec(
        np.stack([effect.value(parameters, f"turn[{a}]") for a in "xyz"], 1)
    )


@dataclass(frozen=True)
class Mounting(OnPart):
    """A mount is moved by `shift` and turned by `turn`, both in its own frame."""

    kind: ClassVar = "mount"
    suspect: ClassVar = True
    mount: str = "*"
    turn: float = quantity(0.0, "rad", low=-math.inf, axes="xyz")
    shift: float = quantity(0.0, "m", low=-math.inf, axes="xyz")

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        measured = {split(n).owner for n in parts.robot.measurements if n.startswith("mount.")}
        return [effect for effect in super().suspects(parts) if effect.mount in measured]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            "turn": Near(self.turn, _ASKEW),
            "shift": Near(self.shift, model.stat.extent / 50),
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        site = model.site(self.mount)
        own = scipy.spatial.transform.Rotation.from_quat(site.quat, scalar_first=True)
        shift = np.stack([self.value(parameters, f"shift[{axis}]") for axis in "xyz"], axis=1)
        turned = own * turn_of(self, parameters)
        yield Field("site_pos", site.id, own.apply(shift), "add")
        yield Field("site_quat", site.id, turned.as_quat(scalar_first=True))


@dataclass(frozen=True)
class Misalignment(OnSensor):
    """The axes of one measured vector or orientation are turned by `turn`."""

    suspect: ClassVar = True
    measures: ClassVar = ("gyro", "accelerometer", "velocimeter", "force", "torque", "orientation")
    turn: float = quantity(0.0, "rad", low=-math.inf, axes="xyz")

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        measured = set(parts.robot.measurements)
        return [name for name in super().targets(parts) if set(components(name)) <= measured]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"turn": Near(self.turn, _ASKEW)}

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        return state, self._turned(signals, turn_of(self, parameters))

    def undo(self, signals: Named, parameters: Named) -> Named:
        return self._turned(signals, turn_of(self, parameters).inv())

    def _turned(self, signals: Named, turn: "scipy.spatial.transform.Rotation") -> Named:
        names = components(self.signal)
        if len(names) == 3:
            matrix = turn.inv().as_matrix()
        else:  # the product q × turn, as a matrix on q
            w, x, y, z = turn.as_quat(scalar_first=True).T
            rows = [[w, -x, -y, -z], [x, w, z, -y], [y, -z, w, x], [z, y, -x, w]]
            matrix = np.array(rows).transpose(2, 0, 1)
        turned = matrix @ np.stack([signals[name] for name in names], axis=1)
        return {name: turned[:, i] for i, name in enumerate(names)}
