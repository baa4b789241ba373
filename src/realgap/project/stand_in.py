"""A simulated robot that plays the real one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from realgap.errors import InputError, at
from realgap.parameters import Randomness
from realgap.project.effects import require_effects, with_effects
from realgap.project.setting import Setting
from realgap.project.tables import Table, by_name
from realgap.project.task_tables import build_task
from realgap.robot import Robot
from realgap.tasks import Task
from realgap.worlds import Twin

RECORD_KEYS = ("seconds", "rate", "amplitude", "controller", "task")


@dataclass(frozen=True)
class StandIn:
    robot: Robot  # with its extra effects
    entries: Mapping[str, Any]
    seconds: float  # of each log
    rate: float  # Hz
    amplitude: float | None  # of the commands; None finds one
    setting: Setting
    in_setting: Mapping[str, Any]  # the entries for its sensors and its site
    each: Mapping[str, Any]  # what differs from trial to trial
    controller: str | None  # what drives it for its logs, in place of sums of sines
    task: Task | None  # what that controller does

    def hidden(self, seed: int) -> Twin:
        """The one robot that this seed makes. Stages see only its logs and its trials."""
        return _one(Twin.ideal(self.robot), self.entries, seed)

    def placed(self, seed: int) -> Twin:
        """That robot as a trial meets it: with its sensors, in the site, and under `each`."""
        twin = self.setting.around(self.hidden(seed), fitted=False, real=True)
        with at("[stand_in]"):
            twin = _one(twin, self.in_setting, seed)
        with at("[stand_in.each]"):
            return twin.randomized(self.each)


def _one(twin: Twin, entries: Mapping[str, Any], seed: int) -> Twin:
    varied = replace(twin.spread, rules={}).randomized(entries)
    drawn = varied.draw_with(Randomness.seeded(seed, 1, "stand-in"))
    best = {name: float(values[0]) for name, values in drawn.items()}
    return replace(twin, spread=replace(twin.spread, best=best))


def parse_stand_in(entries: Any, recording: Any, setting: Setting, task: Task | None) -> StandIn:
    with at("[stand_in]"):
        robot = with_effects(setting.robot, Table(entries).many("effects"), setting.folder)
        hidden = by_name({k: v for k, v in entries.items() if k not in ("effects", "each")})
        hidden, others = setting.apart(robot, hidden)
        require_effects(robot, hidden)
        Twin.ideal(robot).randomized(hidden)
    with at("[stand_in.each]"):
        each = by_name(entries.get("each", {}))
        require_effects(robot, own := setting.apart(robot, each)[0])
        Twin.ideal(robot).randomized(own)
    with at("[record]"):
        table = Table(recording, RECORD_KEYS)
        controller = table.text("controller")
        task = _recorded_task(table, task, setting) if controller else None
        if "task" in table.entries and not controller:
            raise InputError('its task needs controller = "module:object" to do it.')
        seconds = table.number("seconds", task.seconds if task else 10.0, positive=True)
        rate = table.number("rate", task.rate if task else 250.0, positive=True)
        if task and abs(rate / task.rate - max(round(rate / task.rate), 1)) > 1e-9:
            raise InputError(f"rate must be a whole multiple of the task's, {task.rate:g} Hz.")
        if not 10 <= seconds * rate <= 1e6:
            raise InputError("seconds × rate must be from 10 to a million rows.")
        amplitude = table.number("amplitude", positive=True)
        return StandIn(
            robot, hidden, seconds, rate, amplitude, setting, others, each, controller, task
        )


def _recorded_task(table: Table, task: Task | None, setting: Setting) -> Task:
    if "task" in table.entries:
        with at("task"):
            return build_task(table.entries["task"], setting)
    if task is None:
        raise InputError(
            "its controller needs a task to do: the project's [task], or task = {...}."
        )
    return replace(task, events=())  # no log could explain them
