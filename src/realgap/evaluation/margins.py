"""How far each parameter can move, alone, before a policy fails."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from realgap.parameters import Parameter, Randomness
from realgap.parameters.names import split
from realgap.parameters.parameter import carried
from realgap.progress import progress
from realgap.robot.effect import UNLIMITED
from realgap.tasks import Policy, Task, run_episodes
from realgap.worlds import Twin

TRIALS = 10
HOLDS = 0.9  # the share of successes at which a policy still holds
_HALVINGS = 6
_FACTOR = 4.0  # what cannot be zero, such as a mass, is swept this far either way
_NOISE = {"rad": 0.1, "m": 0.05, "rad/s": 4.0, "m/s": 1.0}
_DELAY = 0.1  # s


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
    for name, parameter in parameters.items():
        seen = [centre[name], *trained.get(name, ()), *drawn.get(name, ())]
        ends = _ends(parameter, centre, min(seen), max(seen), task, twin)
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


def _ends(
    parameter: Parameter,
    centre: Mapping[str, float],
    low: float,
    high: float,
    task: Task,
    twin: Twin,
) -> tuple[float, float] | None:
    """Where a sweep ends: well past `low` to `high`, and past what is usual for its kind."""
    value, (_, owner, quantity, component) = centre[parameter.name], split(parameter.name)
    below, above = value - _FACTOR * (value - low), value + _FACTOR * (high - value)
    if low >= UNLIMITED:  # a limit that the robot is not known to have
        return None
    if quantity == "com":
        size = math.hypot(*(centre[f"body.{owner}.com[{axis}]"] for axis in "xyz"))
        size = max(
            size, math.sqrt(centre[f"body.{owner}.inertia[xx]"] / centre[f"body.{owner}.mass"])
        )
        below, above = min(below, value - size / 2), max(above, value + size / 2)
    elif quantity == "inertia" and component[0] != component[1]:
        if low == high:
            return None
    elif quantity in ("mass", "inertia", "gain") or parameter.low > 0:
        below, above = min(value / _FACTOR, low / 2), max(above, value * _FACTOR)
    elif parameter.low == 0:
        below, above = 0.0, max(above, value * _FACTOR, _usual(parameter, task, twin))
    elif low == high:
        below, above = value - (abs(value) or 1), value + (abs(value) or 1)
    below, above = max(below, parameter.low), min(above, parameter.high)
    return (below, above) if below < above else None


def _usual(parameter: Parameter, task: Task, twin: Twin) -> float:
    """A large value of something that the model may lack altogether."""
    kind, owner, quantity, _ = split(parameter.name)
    if parameter.unit == "s":
        return max(_DELAY, 5 / task.rate)
    if quantity in ("noise", "resolution", "backlash", "vibration", "instability", "wander"):
        return _NOISE.get(parameter.unit, 1.0)
    if quantity in ("drops", "wear", "load_friction", "backdrive"):
        return 1.0
    if kind == "joint" and quantity in ("armature", "damping", "friction"):
        model = twin.robot.model.compiled
        inertia = float(model.dof_M0[model.joint(owner).dofadr[0]])
        # As much again; enough to stop the joint in 0.1 s; and to do so from 1 rad/s or m/s.
        return inertia * (1 if quantity == "armature" else 10)
    return 0.0
