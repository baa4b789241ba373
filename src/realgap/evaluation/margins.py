"""How far each parameter can move, alone, before a policy fails."""

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from realgap.parameters import Randomness
from realgap.parameters.names import matches
from realgap.parameters.parameter import carried
from realgap.progress import progress
from realgap.tasks import Policy, Task, run_episodes
from realgap.tasks.reaches import NOISE, far_ends
from realgap.worlds import Twin

TRIALS = 10
HOLDS = 0.9  # the share of successes at which a policy still holds
_HALVINGS = 6
_FURTHER = 4  # halvings of a side on which the policy has held nowhere yet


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


class Axis(NamedTuple):
    """Something to sweep, from its centre towards both ends."""

    name: str
    unit: str
    centre: float
    ends: tuple[float, float]
    moves: Callable[[float], Mapping[str, float]]

    @classmethod
    def of(cls, name: str, unit: str, centre: float, ends: tuple[float, float]) -> "Axis":
        """One that moves the parameter of its own name."""
        return cls(name, unit, centre, ends, lambda value: {name: value})


@dataclass
class _Side:
    """A bisection between a value at which the policy holds and one at which it may not."""

    moves: Callable[[float], Mapping[str, float]]  # the parameters that a value changes
    good: float
    end: float
    bad: float | None = None
    points: list[tuple[float, float]] = field(default_factory=list)

    @property
    def next(self) -> float:
        return self.end if self.bad is None else (self.good + self.bad) / 2

    @property
    def untold(self) -> bool:
        return all(share < HOLDS for _, share in self.points)

    def record(self, share: float) -> None:
        self.points.append((self.next, share))
        if share >= HOLDS:
            self.good = self.next
        else:
            self.bad = self.next


def sweep(
    policy: Policy,
    task: Task,
    twin: Twin,
    trained: Mapping[str, tuple[float, float]],
    seed: int,
    swept: Container[str],
) -> tuple[tuple[Margin, ...], dict[str, Margin]]:
    """Each parameter's margin, tightest first; and those of the whole loop's delay, gain and noise.

    There are none if the policy does not hold even at the centre.
    """
    parameters, keys = twin.spread.parameters, Randomness.seeded(seed, TRIALS, "sweep")
    centre = twin.spread.completed(twin.spread.centre())
    share = float(run_episodes(policy, task, twin, keys, centre).success.mean())
    if share < HOLDS:
        return (), {}
    drawn = twin.spread.draw(200, seed=seed)
    axes = {axis.name: axis for axis in _loop_axes(centre, task, twin)}
    for name in parameters:
        seen = [centre[name], *trained.get(name, ()), *drawn.get(name, ())]
        if name in swept and (ends := far_ends(name, centre, seen, task, twin)):
            axes[name] = Axis.of(name, parameters[name].unit, centre[name], ends)
    attempt = partial(_try, centre=centre, policy=policy, task=task, twin=twin, keys=keys)
    margins = margins_along(list(axes.values()), share, trained, attempt, further=_FURTHER)
    own = sorted((m for m in margins if m.name in parameters), key=lambda margin: margin.room)
    return tuple(own), {m.name: m for m in margins if m.name not in parameters}


def margins_along(
    axes: Sequence[Axis],
    share: float,
    trained: Mapping[str, tuple[float, float]],
    attempt: Callable[[Sequence[Mapping[str, float]]], Sequence[float]],
    halvings: int = _HALVINGS,
    further: int = 0,
) -> list[Margin]:
    """Try each side of each axis at its far end, and bisect it only if it fails there.

    `attempt` gives the share of successes for each of some moves; `share` is that at the centre.
    """
    sides = [[_Side(axis.moves, axis.centre, end) for end in axis.ends] for axis in axes]
    open_sides = [side for pair in sides for side in pair if side.end != side.good]
    with progress("Sweeping", 1 + halvings + further, "pass") as advance:
        while open_sides:
            shares = attempt([side.moves(side.next) for side in open_sides])
            for side, found in zip(open_sides, shares, strict=True):
                side.record(found)
            open_sides = [
                side
                for side in open_sides
                if side.bad is not None and len(side.points) <= halvings + further * side.untold
            ]
            advance()
    return [
        Margin(
            axis.name,
            axis.unit,
            axis.centre,
            (low.end, high.end),
            (low.good, high.good),
            low.bad,
            high.bad,
            trained.get(axis.name),
            tuple(sorted([*low.points, (axis.centre, share), *high.points])),
        )
        for axis, (low, high) in zip(axes, sides, strict=True)
    ]


def _loop_axes(centre: Mapping[str, float], task: Task, twin: Twin) -> Iterator[Axis]:
    """Every command later, every actuator stronger or weaker, and every sensor noisier."""
    delays, gains, noises = (
        {name: value for name, value in centre.items() if matches(pattern, name)}
        for pattern in ("actuator.*.delay", "actuator.*.gain", "sensor.*.noise")
    )
    longest = max(0.2, 10 / task.rate)
    yield Axis(
        "delay", "s", 0.0, (0.0, longest), lambda more: {n: v + more for n, v in delays.items()}
    )
    if gains:
        yield Axis("gain", "", 1.0, (0.1, 10.0), lambda by: {n: v * by for n, v in gains.items()})
    unit, ends = "times the twin's noise", (1.0, 33.0)
    if not any(noises.values()):
        noises = {name: NOISE.get(twin.spread.parameters[name].unit, 1.0) / 100 for name in noises}
        unit, ends = "times a slight noise (1 mrad, 40 mrad/s, 0.5 mm, 10 mm/s)", (0.0, 128.0)
    yield Axis("noise", unit, ends[0], ends, lambda by: {n: v * by for n, v in noises.items()})


def _try(
    moves: Sequence[Mapping[str, float]],
    centre: Mapping[str, float],
    policy: Policy,
    task: Task,
    twin: Twin,
    keys: Randomness,
) -> list[float]:
    before = {name: np.array(value) for name, value in centre.items()}
    moved = ({name: np.array(value) for name, value in move.items()} for move in moves)
    rows = [carried(twin.spread.parameters, before, changed) for changed in moved]
    values = {name: np.repeat([row[name] for row in rows], TRIALS) for name in centre}
    everyone = keys[np.tile(np.arange(TRIALS), len(moves))]
    successes = run_episodes(policy, task, twin, everyone, values).success
    return successes.reshape(-1, TRIALS).mean(axis=1).tolist()
