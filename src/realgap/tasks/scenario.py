"""One stored episode: a world, a start and timed events."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from realgap import files
from realgap.effects.catalogue import parse_effect
from realgap.errors import InputError, at, choices, table_of
from realgap.parameters import Randomness
from realgap.parameters.distributions import is_number
from realgap.tasks.cases import Cases, draw_incidents, joined, with_goals
from realgap.tasks.events import Event, parse_event
from realgap.tasks.task import Task, apart, prepared
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble


@dataclass(frozen=True)
class Scenario:
    """A world, a start and timed events, which replay as the same episode."""

    name: str
    _: KW_ONLY
    about: str = ""
    values: Mapping[str, float] | None = None  # those left out are at the centre of the spread
    start: Mapping[str, float] | None = None  # those left out are at rest in the model's pose
    events: tuple[Event, ...] = ()
    noise: str = "0"  # the key of the sensors' noise, in hexadecimal
    effects: tuple[Mapping[str, Any], ...] = ()  # that the robot needs beyond its own, as in TOML

    @classmethod
    def of(cls, cases: Cases, row: int, name: str, about: str = "") -> "Scenario":
        return cls(
            name,
            about=about,
            values={name: float(values[row]) for name, values in cases.values.items()},
            start={name: float(values[row]) for name, values in cases.start.items()},
            events=tuple(one.fixed(row) for one in cases.incidents if one.happens[row]),
            noise=f"{int(cases.noise.keys[row]):x}",
        )

    def case(self, twin: Twin, seconds: float) -> Cases:
        noise, assembly = (
            Randomness(np.array([int(self.noise, 16)], np.uint64)),
            assemble(twin.robot),
        )
        with at(f'the scenario "{self.name}"'):
            for name in apart(self.start or {})[0].keys() - assembly.state.keys():
                raise InputError(f'"{name}" is no state. {choices(name, assembly.state, "States")}')
            for name, value in (self.values or {}).items():
                if name in assembly.parameters and value < min(assembly.parameters[name].low, 0):
                    raise InputError(f"{name} cannot be negative.")
            values = assembly.complete({**twin.spread.centre(), **(self.values or {})}, 1)
            start = {name: np.array([value]) for name, value in (self.start or {}).items()}
            return Cases(values, start, draw_incidents(self.events, seconds, twin, noise), noise)

    def save(self, path: str | Path) -> None:
        files.store(Path(path), "scenario", self)

    @classmethod
    def load(cls, path: str | Path) -> "Scenario":
        with files.stored(Path(path), "scenario") as document:
            table_of(document, ("format", "version", *(field.name for field in fields(cls))))
            values, start = (dict(document.get(key) or {}) for key in ("values", "start"))
            for name, value in (*values.items(), *start.items()):
                if not is_number(value):
                    raise InputError(f"{name} must be a finite number, not {value!r}.")
            events = []
            for place, entry in enumerate(document.get("events", ()), 1):
                with at(f"event {place}"):
                    events.append(parse_event(entry))
            return cls(
                str(document.get("name", Path(path).stem)),
                about=str(document.get("about", "")),
                values=values,
                start=start,
                events=tuple(events),
                noise=f"{int(document.get('noise', '0'), 16) % 2**64:x}",
                effects=tuple(document.get("effects", ())),
            )


def extended(twin: Twin, scenarios: Sequence[Scenario]) -> Twin:
    """The twin with the bundled effects that these scenarios need. Elsewhere they do nothing."""
    needed = (parse_effect(dict(entry), None) for own in scenarios for entry in own.effects)
    has = {(type(effect), getattr(effect, "target", "")) for effect in twin.robot.effects}
    new = {(type(e), getattr(e, "target", "")): e for e in needed}
    added = [effect for key, effect in new.items() if key not in has]
    return twin.extended(added) if added else twin


def scenario_cases(scenarios: Sequence[Scenario], task: Task, twin: Twin) -> Cases:
    """One that is handwritten, or from an earlier task, may lack this task's goals."""
    task = prepared(task, twin)
    return joined([with_goals(own.case(twin, task.seconds), task) for own in scenarios], twin)
