"""How far each parameter can move, alone, before a policy fails."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from realgap.parameters import Randomness
from realgap.parameters.parameter import carried
from realgap.progress import progress
from realgap.tasks import Policy, Task, run_episodes
from realgap.tasks.reaches import far_ends
from realgap.worlds import Twin

TRIALS = 10
HOLDS = 0.9  # the share of successes at which a policy still holds
_HALVINGS = 6


@dataclass(frozen=True)
class Margin:
    """One parameter's sweep, with the others at the centre of the spread."""

    name: str
    unit: str
    centre: float
    swept: tuple[float, float]
    holds: tuple[float, float]  # the lowest and highest value tried at which the policy held
    fails_below: float | None  # the nearest value tried at which it failed; None if none did
    fails_above: float | None
    trained: tuple[float, float] | None  # the range seen in training, where that is known
    points: tuple[tuple[float, float], ...]  # each value tried, and its share of successes

    @property
    def breaks(self) -> bool:
        """Whether the policy failed anywhere in the sweep."""
        return self.fails_below is not None or self.fails_above is not None

    @property
    def room(self) -> float:
        """The distance to the nearest failure, as a share of the sweep on that side."""
        sides = zip((self.fails_below, self.fails_above), self.swept, strict=True)
        shares = [(v - self.centre) / (end - self.centre) for v, end in sides if v is not None]
        return min(shares, default=math.inf)


@dataclass
class _Side:
    """A bisection between a value at which the policy holds and one at which it may not."""

    name: str
    good: float
    end: float
    bad: float | None = None
    points: list[tuple[float, float]] = field(default_factory=list)

    @property
    def next(self) -> float:
        return self.end if self.bad is None else (self.good + self.bad) / 2

    def record(self, share: float) -> None:
        self.points.append((self.next, share))
        if share >= HOLDS:
            self.good = self.next
        else:
            self.bad = self.next


def sweep(
    policy: Policy, task: Task, twin: Twin, trained: Mapping[str, tuple[float, float]], seed: int
) -> tuple[Margin, ...] | None:
    """Margins, tightest first; None if the policy does not hold even at the centre.

    Each side is tried at its far end, and bisected only if the policy fails there.
    """
    parameters, keys = twin.spread.parameters, Randomness.seeded(seed, TRIALS, "sweep")
    centre = {name: p.nominal for name, p in parameters.items()} | twin.spread.centre()
    share = float(run_episodes(policy, task, twin, keys, centre).success.mean())
    if share < HOLDS:
        return None
    drawn = twin.spread.draw(200, seed)
    sides = {}
    for name in parameters:
        seen = [centre[name], *trained.get(name, ()), *drawn.get(name, ())]
        ends = far_ends(name, centre, seen, task, twin)
        if ends:
            sides[name] = [_Side(name, centre[name], end) for end in ends]
    open_sides = [side for pair in sides.values() for side in pair if side.end != side.good]
    with progress("Sweeping", 1 + _HALVINGS, "pass") as advance:
        while open_sides:
            _try(open_sides, centre, policy, task, twin, keys)
            open_sides = [s for s in open_sides if s.bad is not None and len(s.points) <= _HALVINGS]
            advance()
    margins = [
        Margin(
            name,
            parameters[name].unit,
            centre[name],
            (low.end, high.end),
            (low.good, high.good),
            low.bad,
            high.bad,
            trained.get(name),
            tuple(sorted([*low.points, (centre[name], share), *high.points])),
        )
        for name, (low, high) in sides.items()
    ]
    return tuple(sorted(margins, key=lambda margin: margin.room))


def _try(
    sides: list[_Side],
    centre: Mapping[str, float],
    policy: Policy,
    task: Task,
    twin: Twin,
    keys: Randomness,
) -> None:
    before = {name: np.array(value) for name, value in centre.items()}
    rows = [carried(twin.spread.parameters, before, {s.name: np.array(s.next)}) for s in sides]
    values = {name: np.repeat([row[name] for row in rows], TRIALS) for name in centre}
    everyone = keys[np.tile(np.arange(TRIALS), len(sides))]
    successes = run_episodes(policy, task, twin, everyone, values).success
    for side, share in zip(sides, successes.reshape(-1, TRIALS).mean(axis=1), strict=True):
        side.record(float(share))
