"""Ways in which reality differs from the ideal model."""

from realgap.parameters.distributions import Amount, Near, Times
from realgap.robot.effect import TIMESTEP, Effect, Field

__all__ = ["TIMESTEP", "Amount", "Effect", "Field", "Near", "Times"]
