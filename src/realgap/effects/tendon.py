"""What a belt, cable or differential loses and stores, where the model has it as a tendon."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import mujoco

from realgap.arrays import Named
from realgap.effects.joint import SPRING_FACTOR, make_sticking
from realgap.parameters import Distribution, Parameter
from realgap.parameters.distributions import Amount, Times
from realgap.robot.effect import Effect, Field
from realgap.robot.model import HINGE

# quantity: (model field, unit where its length is an angle, unit where it is a length)
_QUANTITIES = {
    "damping": ("tendon_damping", "N·m·s/rad", "N·s/m"),
    "friction": ("tendon_frictionloss", "N·m", "N"),
    "armature": ("tendon_armature", "kg·m²", "kg"),
    "stiffness": ("tendon_stiffness", "N·m/rad", "N/m"),
}
_LOSSES = ("damping", "friction")
_FACTOR = 2.0


@dataclass(frozen=True)
class Tendon(Effect):
    """The quantities that the model gives it; and both losses, if a commanded motor pulls it.

    Left out of a fit, any of them would count as a known force, and fix the scale of all the rest.
    """

    tendon: str
    quantities: tuple[str, ...]
    motors: tuple[str, ...]

    def edit(self, spec: mujoco.MjSpec) -> None:
        make_sticking(spec.tendon(self.tendon), spec.option.timestep)

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        index = model.tendon(self.tendon).id
        first = model.tendon_adr[index]
        fixed = model.wrap_type[first] == mujoco.mjtWrap.mjWRAP_JOINT
        turns = fixed and model.jnt_type[model.wrap_objid[first]] == HINGE
        for quantity in self.quantities:
            field, *units = _QUANTITIES[quantity]
            nominal = float(getattr(model, field)[index])
            factor = SPRING_FACTOR if quantity == "stiffness" else _FACTOR
            prior = Times(nominal, factor) if nominal else None
            yield Parameter(self._name(quantity), nominal, units[not turns], 0.0, prior=prior)

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        if not self.motors:
            return {}
        stem, gear = f"actuator.{self.motors[0]}", abs(model.actuator(self.motors[0]).gear[0]) or 1
        force, speed = scales[f"{stem}.force"] * gear, scales[f"{stem}.velocity"] / gear
        nominal = {parameter.name: parameter.nominal for parameter in self.parameters(model)}
        # As for a joint, each is large when it alone takes half of the motor's force.
        large = dict(zip(map(self._name, _LOSSES), (force / speed / 2, force / 2), strict=True))
        return {name: Amount.around(nominal[name], size) for name, size in large.items()}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        index = model.tendon(self.tendon).id
        for quantity in self.quantities:
            yield Field(_QUANTITIES[quantity][0], index, parameters[self._name(quantity)])

    def _name(self, quantity: str) -> str:
        return f"tendon.{self.tendon}.{quantity}"


def tendons_of(model: mujoco.MjModel, commanded: Iterable[str]) -> Iterator[Tendon]:
    """One for each tendon that has anything to fit. `commanded` names actuators."""
    pulling = [
        motor
        for motor in map(model.actuator, commanded)
        if motor.trntype[0] == mujoco.mjtTrn.mjTRN_TENDON
    ]
    for index in range(model.ntendon):
        motors = tuple(motor.name for motor in pulling if motor.trnid[0] == index)
        quantities = tuple(
            quantity
            for quantity, (field, *_) in _QUANTITIES.items()
            if getattr(model, field)[index] > 0 or (motors and quantity in _LOSSES)
        )
        if quantities:
            yield Tendon(model.tendon(index).name, quantities, motors)
