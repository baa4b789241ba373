"""Ways in which reality differs from the ideal model."""

from realgap.effects.drives.dead_zone import DeadZone
from realgap.effects.drives.lag import Lag
from realgap.effects.drives.stribeck import Stribeck
from realgap.effects.part import OnActuator, OnBody, OnJoint, OnSensor, quantity
from realgap.parameters.distributions import Amount, Near, Times
from realgap.robot.effect import TIME, TIMESTEP, Effect, Field

__all__ = [
    "TIME",
    "TIMESTEP",
    "Amount",
    "DeadZone",
    "Effect",
    "Field",
    "Lag",
    "Near",
    "OnActuator",
    "OnBody",
    "OnJoint",
    "OnSensor",
    "Stribeck",
    "Times",
    "quantity",
]
