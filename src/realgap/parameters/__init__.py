"""Named parameters, and distributions over them."""

from realgap.parameters.distributions import (
    Amount,
    Choice,
    Distribution,
    LogUniform,
    Near,
    Normal,
    Times,
    Uniform,
)
from realgap.parameters.parameter import Parameter
from realgap.parameters.randomness import Randomness
from realgap.parameters.spread import Spread

__all__ = [
    "Amount",
    "Choice",
    "Distribution",
    "LogUniform",
    "Near",
    "Normal",
    "Parameter",
    "Randomness",
    "Spread",
    "Times",
    "Uniform",
]
