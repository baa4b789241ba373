"""Named parameters, and distributions over them."""

from realgap.parameters.distributions import Choice, Distribution, LogUniform, Normal, Uniform
from realgap.parameters.parameter import Parameter
from realgap.parameters.randomness import Randomness
from realgap.parameters.rules import Rule
from realgap.parameters.spread import Spread

__all__ = [
    "Choice",
    "Distribution",
    "LogUniform",
    "Normal",
    "Parameter",
    "Randomness",
    "Rule",
    "Spread",
    "Uniform",
]
