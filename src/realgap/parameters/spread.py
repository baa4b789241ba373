"""A distribution over named parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters.parameter import Parameter, carried
from realgap.parameters.randomness import Randomness
from realgap.parameters.rules import Rule, resolve


@dataclass(frozen=True, eq=False)
class Spread:
    """What a robot's parameters may be.

    A draw takes one row of the joint `samples` (nominal values where there are none) and then
    applies the `rules`. It never starts from an earlier draw, so factors cannot compound.
    """

    parameters: Mapping[str, Parameter] = field(repr=False)
    samples: Named = field(default_factory=dict, repr=False)  # (sample,); a row is one whole world
    best: Mapping[str, float] = field(default_factory=dict)  # the likeliest world, before rules
    rules: Mapping[str, tuple[str, Rule]] = field(default_factory=dict)  # name: (pattern, rule)

    def randomized(self, entries: Mapping[str, Any]) -> "Spread":
        """This spread with entries as in `[randomize]`. They supersede its earlier rules."""
        return replace(self, rules={**self.rules, **resolve(entries, self.parameters)})

    def draw(self, count: int, *, seed: int = 0) -> dict[str, Array]:
        """Values for `count` worlds, (world,) by name. Parameters left out are nominal."""
        return self.draw_with(Randomness.seeded(seed, count))

    def draw_with(self, randomness: Randomness) -> dict[str, Array]:
        """Values for one world per key."""
        values = {name: np.full(len(randomness.keys), value) for name, value in self.best.items()}
        share = randomness.uniform("sample")
        values |= {
            name: rows[(share * len(rows)).astype(int)] for name, rows in self.samples.items()
        }
        scores = {
            name: randomness.normal(pattern if rule.shared else name)
            for name, (pattern, rule) in self.rules.items()
        }
        return self._ruled(values, scores)

    def centre(self) -> dict[str, float]:
        """The best world, with every rule at its median."""
        best = {name: np.array([value]) for name, value in self.best.items()}
        values = self._ruled(best, dict.fromkeys(self.rules, np.zeros(1)))
        return {name: float(value[0]) for name, value in values.items()}

    def completed(self, values: Mapping[str, float]) -> dict[str, float]:
        """One world's `values`, with the nominal value of each parameter that they leave out."""
        return {name: p.nominal for name, p in self.parameters.items()} | dict(values)

    def _ruled(self, values: dict[str, Array], scores: Named) -> dict[str, Array]:
        # Leaders go first, so that a rule on an inertia acts on what its new mass carried along.
        for following in (False, True):
            changed = {}
            for name, (_, rule) in self.rules.items():
                parameter = self.parameters[name]
                if bool(parameter.follows) == following:
                    drawn = rule.apply(values.get(name, parameter.nominal), scores[name])
                    changed[name] = np.clip(drawn, parameter.low, parameter.high)
            values = carried(self.parameters, values, changed)
        return values
