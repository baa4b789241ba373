"""What a fleet's fit comes to."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

from realgap.worlds import Twin
from realgap.worlds.twin import Estimate

_ELSEWHERE = {"stored": False}  # twins have files of their own


@dataclass(frozen=True)
class Difference:
    """A parameter in which an odd unit departs from the others."""

    name: str  # with `*` where all of a kind moved together; the values are then their means
    value: float
    usual: float  # at the centre of the others
    unit: str
    rivals: tuple[str, ...]  # parameters that would explain the logs about as well

    def __str__(self) -> str:
        value, usual = (f"{number:.3g} {self.unit}".strip() for number in (self.value, self.usual))
        rivals = f" (or it is {' or '.join(self.rivals)}: the logs cannot tell)" * bool(self.rivals)
        return f"{self.name} is {value}, where the others have {usual}{rivals}"


@dataclass(frozen=True, eq=False)
class Unit:
    odd: bool
    differences: tuple[Difference, ...]  # the likeliest first; none unless it is odd
    twin: Twin = field(metadata=_ELSEWHERE, repr=False)


@dataclass(frozen=True)
class Quantity:
    """A parameter or a combination that the logs tell, across the fleet."""

    unit: str
    value: float  # at the fleet's centre
    low: float  # the 90 % interval for a unit not yet seen
    high: float
    differs: bool  # two units that are not odd are clearly apart in it
    units: Mapping[str, Estimate]


@dataclass(frozen=True, eq=False)
class Fleet:
    """Several units of one design. The spread of `twin` is that of a unit not yet seen."""

    data: str  # what it rests on, in words
    odd: tuple[str, ...]
    can_tell: bool  # whether there are units enough for one to be odd
    pooled: tuple[str, ...]  # the units behind `twin`
    units: Mapping[str, Unit]
    quantities: Mapping[str, Quantity]
    untold: tuple[str, ...]  # parameters that the logs cannot tell, one by one
    notes: tuple[str, ...]
    twin: Twin = field(metadata=_ELSEWHERE, repr=False)

    @property
    def verdict(self) -> str:
        count = len(self.units)
        if not self.can_tell:
            return "The logs cannot tell which of two units is odd."
        if not self.odd:
            return f"None of the {count} units is odd."
        return f"{len(self.odd)} of the {count} units {'are' if self.odd[1:] else 'is'} odd."

    def __str__(self) -> str:
        width = max(map(len, self.quantities), default=0)
        rows = [
            f"  {name:{width}}  {'differs' if q.differs else 'shared '}  {q.value:9.3g}  "
            f"({q.low:.3g} to {q.high:.3g}) {q.unit}".rstrip()
            for name, q in self.quantities.items()
        ]
        odd = [f"{n}: {'; '.join(map(str, self.units[n].differences))}." for n in self.odd]
        parts = (
            [_filled(f"{self.verdict} Fitted to {self.data}."), *(_filled(s, "- ") for s in odd)],
            ["The fleet's centre, and the 90 % interval for a unit not yet seen:"] * bool(rows)
            + rows,
            [_filled(note, "- ") for note in self.notes],
        )
        return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _filled(text: str, first: str = "") -> str:
    rest = " " * len(first)
    return textwrap.fill(
        text, 100, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
