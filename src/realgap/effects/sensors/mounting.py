"""A sensor that is not where the model has it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.effects.part import OnPart, OnSensor, Parts, quantity
from realgap.effects.vectors import composed, turned, vector
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Near
from realgap.parameters.names import split
from realgap.robot.effect import Field
from realgap.robot.signals import components

_ASKEW = 0.03  # rad


def turn_of(effect: OnPart, parameters: Named) -> list[Array]:
    """The quaternion, scalar first, of an effect's `turn[x]`, `[y]` and `[z]` as one vector."""
    x, y, z = turn = vector(parameters, f"{effect.stem}.turn")
    xp = namespace(x)
    half = xp.sqrt(x * x + y * y + z * z) / 2
    share = xp.sinc(half / math.pi) / 2
    return [xp.cos(half), *(share * part for part in turn)]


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
        shift = turned(list(site.quat), vector(parameters, f"{self.stem}.shift"))
        turn = composed(list(site.quat), turn_of(self, parameters))
        yield Field("site_pos", site.id, np.stack(shift, axis=1), "add")
        yield Field("site_quat", site.id, np.stack(turn, axis=1))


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
        return state, self._turned(signals, parameters, 1)

    def undo(self, signals: Named, parameters: Named) -> Named:
        return self._turned(signals, parameters, -1)

    def _turned(self, signals: Named, parameters: Named, way: int) -> Named:
        names, (scalar, *axis) = self.channels(signals), turn_of(self, parameters)
        turn, parts = [scalar, *(way * part for part in axis)], [signals[n].T for n in names]
        seen = turned(turn, parts, back=True) if len(parts) == 3 else composed(parts, turn)
        return {name: part.T for name, part in zip(names, seen, strict=True)}
