"""Reducing a failure to the few causes without which it would not happen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.parameters import Randomness
from realgap.tasks import Event, Policy, Scenario, Task, run_episodes
from realgap.tasks.cases import Cases, draw_cases
from realgap.tasks.stamps import fingerprint
from realgap.worlds import Twin

_DRAWS = 4000
_CHOICES = 16  # a cause with so few values is a choice, and nothing lies between two of them
_TIED = 0.1  # a weaker correlation between two parameters is taken for chance
_PULLS = np.linspace(1, 0, 16, endpoint=False)


@dataclass(frozen=True)
class Cause:
    kind: str  # "parameter", "start" or "event"
    name: str
    value: float  # an event's size
    usual: float | None
    message: str


@dataclass(frozen=True)
class Failure:
    causes: tuple[Cause, ...]  # none if the policy fails in the usual world from the usual start
    seconds: float  # until it fails, or until the end if it misses its goal
    surprise: float  # the sum of the causes' squared scores; the lower, the likelier
    scenario: Scenario


def shrink(policy: Policy, task: Task, twin: Twin, case: Cases) -> Failure | None:
    """Drop each cause that the failure can do without, then bring the rest nearer to the usual.

    There is none if it failed only on another device, by its rounding.
    """
    options = _Options(task, twin, case)
    kept = np.ones(len(options.scores), bool)

    def fails(rows: Array, pulls: Array | float = 1.0) -> Array:
        return ~run_episodes(policy, task, twin, options.cases(rows, pulls)).success

    order = np.lexsort((options.scores, ~options.follows))  # an inertia must not stand for its mass
    while kept.any():
        # In one batch: without each cause alone, and without ever more of the least unusual.
        left = order[kept[order]]
        alone = np.eye(len(kept), dtype=bool)[left]
        rows = kept & ~np.vstack([alone, np.logical_or.accumulate(alone)])
        failing = fails(rows)
        if len(spare := alone[failing[: len(left)]]) > 1:
            more = kept & ~np.logical_or.accumulate(spare)
            rows, failing = np.vstack([rows, more]), np.concatenate([failing, fails(more)])
        if not failing.any():
            break
        kept = min(rows[failing], key=np.count_nonzero)
    still = np.logical_and.accumulate(fails(np.tile(kept, (len(_PULLS), 1)), _PULLS))
    pull = _PULLS[max(still.sum() - 2, 0)]  # not the very edge, so that it fails on any machine
    final = options.cases(kept[None], pull)
    if (outcome := run_episodes(policy, task, twin, final)).success[0]:
        return None
    causes = options.causes(kept, final)
    about = marks = "; ".join(cause.message for cause in causes)
    if task.smooth_starts:
        about = marks = about or "the usual world, from the usual start"
    else:  # its start was kept as it was, and may be the cause
        about = f"{about or 'the usual world'}, from the start that it drew"
        marks += fingerprint(final.start)
    scenario = Scenario.of(final, 0, "", about)
    return Failure(
        causes,
        float(outcome.seconds[0]),
        float((options.scores * np.where(options.numbers, pull**2, 1))[kept].sum()),
        replace(scenario, name=f"failure-{fingerprint(marks)[:8]}"),
    )


class _Options:
    """The possible causes of one case: its parameters, its start, and then its events."""

    def __init__(self, task: Task, twin: Twin, case: Cases) -> None:
        self._twin, self._case, self._given_units = twin, case, task.given
        drawn, centre = (
            draw_cases(task, twin, Randomness.seeded(0, _DRAWS, "usual")),
            twin.spread.centre(),
        )
        self._names = [
            (kind, name)
            for kind, of in (("parameter", drawn.values), ("start", drawn.start))
            for name, values in of.items()
            if np.ptp(values) > 1e-9 * np.abs(values).max()
            if kind == "parameter" or task.smooth_starts
        ]
        table, own = self._table(drawn), self._table(case)[0]
        self._usual, self._size = np.median(table, axis=0), table.std(axis=0)
        for i, (kind, name) in enumerate(self._names):
            self._usual[i] = (
                centre.get(name, self._usual[i]) if kind == "parameter" else self._usual[i]
            )
        self._levels = [np.unique(column) for column in table.T]
        self._seen = np.minimum(table.min(axis=0), own), np.maximum(table.max(axis=0), own)
        self._off = (own - self._usual) / self._size
        standard = (table - table.mean(axis=0)) / self._size
        self._ties = standard.T @ standard / _DRAWS
        self._events = [i for i, incident in enumerate(case.incidents) if incident.happens[0]]
        self._sizes = {i: np.median(drawn.incidents[i].size) for i in self._events}
        chances = [task.events[i].chance for i in self._events]
        self.scores = np.concatenate([self._off**2, [1 - 2 * math.log(c) for c in chances]])
        followers = [
            k == "parameter" and bool(twin.spread.parameters[n].follows) for k, n in self._names
        ]
        self.follows = np.array(followers + [False] * len(chances), bool)
        self.numbers = np.arange(len(self.scores)) < len(self._names)

    def cases(self, kept: Array, pulls: Array | float) -> Cases:
        """One for each row of `kept`, (case, cause), with those causes times their `pulls`."""
        cases, count = self._case[np.zeros(len(kept), int)], len(self._names)
        pulls = np.broadcast_to(pulls, len(kept))
        off = np.array([self._given(row[:count]) for row in kept]) * pulls[:, None]
        parts = {"parameter": dict(cases.values), "start": dict(cases.start)}
        moved = (self._usual + self._size * off).clip(*self._seen)  # a tie knows of no bounds
        for (kind, name), values, levels in zip(self._names, moved.T, self._levels, strict=True):
            if len(levels) <= _CHOICES:
                values = levels[np.abs(values[:, None] - levels).argmin(axis=1)]
            parts[kind][name] = values
        incidents = list(cases.incidents)
        for i, happens in zip(self._events, kept[:, count:].T, strict=True):
            size = incidents[i].size + (1 - pulls) * (self._sizes[i] - incidents[i].size)
            incidents[i] = replace(incidents[i], happens=happens, size=size)
        return Cases(parts["parameter"], parts["start"], tuple(incidents), cases.noise)

    def causes(self, kept: Array, final: Cases) -> tuple[Cause, ...]:
        values, found = self._table(final)[0], []
        for i in sorted(np.flatnonzero(kept), key=lambda i: -self.scores[i]):
            if not self.numbers[i]:
                event = final.incidents[self._events[i - len(values)]].fixed(0)
                found.append(Cause("event", str(event), event.size, None, described(event)))
                continue
            kind, name = self._names[i]
            starts = kind == "start"
            if not starts:
                unit = self._twin.spread.parameters[name].unit
            else:
                unit = (
                    self._given_units.get(name, "")
                    if name.startswith("goal.")
                    else self._twin.robot.unit(name)
                )
            amount = f"{values[i]:.4g} {unit}".strip()
            message = f"{name} {'starts at' if starts else 'is'} {amount}"
            if starts or self._twin.spread.parameters[name].swept:  # a seed has no usual value
                message += f" (usually {self._usual[i]:.4g})"
            found.append(Cause(kind, name, float(values[i]), float(self._usual[i]), message))
        return tuple(found)

    def _given(self, kept: Array) -> Array:
        """The other numbers at their likeliest, given those kept. Logs tie parameters together, so
        putting each back to its own centre would make a world that contradicts them."""
        ties = np.where(np.abs(self._ties) > _TIED, self._ties, 0)[:, kept]
        own = self._ties[np.ix_(kept, kept)] + 0.02 * np.eye(kept.sum())
        return np.where(kept, self._off, ties @ np.linalg.solve(own, self._off[kept]))

    def _table(self, cases: Cases) -> Array:
        columns: Sequence[Array] = [
            (cases.start if kind == "start" else cases.values)[name] for kind, name in self._names
        ]
        return np.reshape(columns, (-1, len(cases))).T


def described(event: Event) -> str:
    """An event with fixed numbers, in words."""
    size = f" of size {event.size:.3g}" * (
        event.kind not in ("frozen_sensor", "stuck_motor", "lost_link")
    )
    return f"a {event}{size} at {event.time:.3g} s" + (
        f" for {event.lasts:.3g} s" if event.lasts else ""
    )
