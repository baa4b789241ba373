"""What the effects on all the rotors of one airframe have in common."""

from dataclasses import dataclass, replace
from typing import Self

import mujoco

from realgap.effects.part import OnBody, Parts
from realgap.errors import InputError, choices
from realgap.parameters.names import split
from realgap.robot.model import free_bodies


def flying(parts: Parts) -> list[str]:
    """The free bodies that the logs measure."""
    measured = {split(n).owner for n in parts.robot.measurements if n.startswith("body.")}
    return [body for body in free_bodies(parts.model) if body in measured]


def rotors_of(parts: Parts, body: str) -> tuple[str, ...]:
    """The commanded motors that push at a mount of this body, or of one that it carries."""
    model, found = parts.model, []
    for name in parts.actuators.values():
        motor = model.actuator(name)
        plain = not motor.gaintype[0] and not motor.biastype[0] and motor.gear[:3].any()
        if plain and motor.trntype[0] == mujoco.mjtTrn.mjTRN_SITE:
            carrier = model.body(model.site_bodyid[motor.trnid[0]])
            if carrier.rootid[0] == model.body(body).id:
                found.append(name)
    return tuple(found)


@dataclass(frozen=True)
class OnAirframe(OnBody):
    """Its rotors share its parameters. A project file may leave `actuators` out, to mean all."""

    actuators: tuple[str, ...] = ()

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        return [body for body in super().targets(parts) if rotors_of(parts, body)]

    def on_each(self, parts: Parts) -> list[Self]:
        if not self.targets(parts):
            raise InputError(
                "the model has no rotor. That is a commanded motor at a mount, such as "
                '<motor name="m1" site="m1" gear="0 0 4 0 0 0.05" ctrlrange="0 1"/>.'
            )
        return [
            replace(effect, actuators=effect.actuators or rotors_of(parts, effect.body))
            for effect in super().on_each(parts)
        ]

    def check(self, parts: Parts) -> None:
        if self.body in self.targets(parts):
            valid = rotors_of(parts, self.body)
            if not self.actuators or len(set(self.actuators)) < len(self.actuators):
                raise InputError(f"actuators must list each rotor once, such as {valid}.")
            for name in self.actuators:
                if name not in valid:
                    raise InputError(f'"{name}" is no rotor. {choices(name, valid, "Rotors")}')
        super().check(parts)
