"""Episodes before they are run: each one's world, start, events and noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import at
from realgap.parameters import Randomness
from realgap.tasks.events import Event, Incident
from realgap.tasks.task import Task, apart, prepared
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble


@dataclass(frozen=True)
class Cases:
    """Each array has the episodes on its first axis."""

    values: Named  # parameters that are left out are nominal
    start: Named
    incidents: tuple[Incident, ...]
    noise: Randomness

    def __len__(self) -> int:
        return len(self.noise.keys)

    def __getitem__(self, rows: Any) -> "Cases":
        values, start = (
            {name: value[rows] if np.ndim(value) else value for name, value in of.items()}
            for of in (self.values, self.start)
        )
        return Cases(values, start, tuple(i[rows] for i in self.incidents), self.noise[rows])


def draw_cases(
    task: Task,
    twin: Twin,
    randomness: Randomness,
    values: Mapping[str, Array | float] | None = None,
    *,
    practice: bool = False,
) -> Cases:
    """One for each key. `values` gives the worlds' parameters instead of a draw."""
    task, count = prepared(task, twin), len(randomness.keys)
    if values is None:
        values = twin.spread.draw_with(randomness.fold("world"))
    start = (task.practise if practice else task.start)(randomness.fold("start"))
    return Cases(
        {name: np.broadcast_to(value, count) for name, value in values.items()},
        {name: np.broadcast_to(value, count) for name, value in start.items()},
        draw_incidents(task.events, task.seconds, twin, randomness),
        Randomness(randomness.fold("noise").keys),
    )


def usual_starts(task: Task, twin: Twin) -> Named:
    """A sample of the states and goals with which the task begins."""
    return draw_cases(task, twin, Randomness.seeded(0, 200, "starts")).start


def with_goals(cases: Cases, task: Task) -> Cases:
    """The prepared task draws any of its goals that the cases lack, from each one's own key."""
    _, goals = apart(task.start(cases.noise.fold("start")))
    drawn = {name: np.broadcast_to(value, len(cases)) for name, value in goals.items()}
    return replace(cases, start={**drawn, **cases.start})


def draw_incidents(
    events: Sequence[Event], seconds: float, twin: Twin, randomness: Randomness
) -> tuple[Incident, ...]:
    incidents = []
    for place, event in enumerate(events, 1):
        with at(f"event {place}"):
            own = randomness.fold(f"event {place}")
            incidents.append(event.draw(assemble(twin.robot), seconds, own))
    return tuple(incidents)


def joined(parts: Sequence[Cases], twin: Twin) -> Cases:
    """The cases of all the parts, in their order."""
    assembly, model = assemble(twin.robot), assemble(twin.robot).model
    values = [assembly.complete(part.values, len(part)) for part in parts]

    def started(name: str, part: Cases) -> Array:
        field, slot = assembly.state.get(name, ("", 0))
        return part.start.get(name, np.full(len(part), model.qpos0[slot] if field == "qpos" else 0))

    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    row = np.concatenate([np.arange(len(part)) for part in parts])
    incidents = []
    for place, part in enumerate(parts):
        for incident in part.incidents if len(part) else ():
            spread = incident[np.where(owner == place, row, 0)]
            incidents.append(replace(spread, happens=spread.happens & (owner == place)))
    return Cases(
        {name: np.concatenate([own[name] for own in values]) for name in assembly.parameters},
        {
            name: np.concatenate([started(name, part) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.start)
        },
        tuple(incidents),
        Randomness(np.concatenate([part.noise.keys for part in parts])),
    )
