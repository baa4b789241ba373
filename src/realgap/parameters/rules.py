"""The entries of `[randomize]`, `[fit]` and `[stand_in]`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, choices
from realgap.parameters.distributions import (
    KINDS,
    Choice,
    Distribution,
    parse_distribution,
    spell_distribution,
)
from realgap.parameters.names import select
from realgap.parameters.parameter import Parameter


@dataclass(frozen=True)
class Rule:
    """Replace a parameter's value with a draw, or scale it by one, or add one to it."""

    distribution: Distribution
    mode: Literal["replace", "scale", "add"] = "replace"
    shared: bool = False  # one draw for all the matches of a wildcard

    def apply(self, value: Array | float, score: Array) -> Array:
        drawn = self.distribution.at(score)
        if self.mode == "replace":
            return drawn
        return value * drawn if self.mode == "scale" else value + drawn

    @property
    def fixed(self) -> bool:
        """Whether every draw is the same."""
        return bool(np.ptp(self.distribution.at(np.array([-5.0, 5.0]))) == 0)


def parse_rule(entry: Any) -> Rule:
    """A rule from a number, a distribution, or a table as in the project file."""
    if isinstance(entry, Rule):
        return entry
    if not isinstance(entry, dict):
        return Rule(parse_distribution(entry))
    entry = dict(entry)
    shared = entry.pop("shared", False)
    if not isinstance(shared, bool):
        raise InputError(f"shared must be true or false, not {shared!r}.")
    valid = (*KINDS, "scale", "add")
    if len(entry) != 1:
        strange = next((key for key in entry if key not in valid), "")
        raise InputError(f"needs exactly one rule. {choices(strange, (*valid, 'shared'), 'Keys')}")
    for mode in ("scale", "add"):
        if mode in entry:
            return Rule(parse_distribution(entry[mode]), mode, shared)
    return Rule(parse_distribution(entry), "replace", shared)


def spell_rule(rule: Rule) -> dict[str, Any]:
    """The inverse of `parse_rule`."""
    drawn = spell_distribution(rule.distribution)
    return {**(drawn if rule.mode == "replace" else {rule.mode: drawn}), "shared": rule.shared}


def resolve(
    entries: Mapping[str, Any], parameters: Mapping[str, Parameter]
) -> dict[str, tuple[str, Rule]]:
    """The pattern and rule that govern each parameter. Of two patterns, the narrower wins."""
    covered = []
    for pattern, entry in entries.items():
        with at(f'"{pattern}"'):
            covered.append((pattern, parse_rule(entry), select(pattern, parameters)))
    covered.sort(key=lambda item: (-len(item[2]), "*" not in item[0]))
    rules = {name: (pattern, rule) for pattern, rule, names in covered for name in names}
    for name, (pattern, rule) in rules.items():
        with at(f'"{pattern}"'):
            _check_range(parameters[name], rule)
    return rules


def _check_range(parameter: Parameter, rule: Rule) -> None:
    """Refuse values that make no sense. The mere tail of a range is clipped when it is drawn."""
    if rule.mode == "add":
        return
    score = 8.0 if isinstance(rule.distribution, Choice) else 0.0
    for value in rule.apply(parameter.nominal, np.array([-score, score])):
        if not parameter.low <= value <= parameter.high:
            bound = (
                f"below {parameter.low:g}" if value < parameter.low else f"above {parameter.high:g}"
            )
            raise InputError(f"gives {parameter.name} = {value:g}, which cannot be {bound}.")
