"""One named number of a robot."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from realgap.arrays import Array, Named
from realgap.parameters.distributions import Distribution


@dataclass(frozen=True)
class Parameter:
    """A named number, in SI units."""

    name: str
    nominal: float
    unit: str = ""
    low: float = -math.inf  # the range that makes physical sense; draws are clipped to it
    high: float = math.inf
    _: KW_ONLY
    prior: Distribution | None = None  # with a prior, `fit` estimates it without being asked
    follows: str | None = None  # a parameter that this one scales with, as inertia does with mass
    swept: bool = True  # false for a label, or for a value that follows from other parameters


def carried(parameters: Mapping[str, Parameter], before: Named, changed: Named) -> dict[str, Array]:
    """`before` with `changed` put in, and every follower of a changed parameter scaled along."""
    after = {**before, **changed}
    for name, parameter in parameters.items():
        leader = parameter.follows
        if leader and leader in changed and name not in changed:
            was = before.get(leader, parameters[leader].nominal)
            after[name] = before.get(name, parameter.nominal) * changed[leader] / was
    return after
