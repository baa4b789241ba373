"""`[task]`, `[[events]]`, `[train]`, `[stress]` and `[policy]`."""

import inspect
from dataclasses import replace
from typing import Any

from realgap import plugins
from realgap.deployment import layout
from realgap.errors import InputError, at
from realgap.project.setting import Setting
from realgap.project.tables import Table, by_name
from realgap.tasks import Task
from realgap.tasks.catalogue import BUNDLED
from realgap.tasks.events import MOST_EVENTS, parse_event
from realgap.training import PPO, CrossEntropy
from realgap.training.training import METHODS
from realgap.worlds.assembly import assemble


def parse_task(top: Table, setting: Setting) -> Task | None:
    if len(listed := top.many("events")) > MOST_EVENTS:
        raise InputError(f"it has more than the limit of {MOST_EVENTS} [[events]].")
    events = []
    for place, entry in enumerate(listed, 1):
        with at(f"[[events]] number {place}"):
            events.append(parse_event(entry))
            if not setting:  # else it is checked when it is drawn, with the site open
                events[-1].targets(assemble(setting.robot))
    if "task" not in top.entries:
        return None
    with at("[task]"):
        task = build_task(top.entries["task"], setting)
    for place, event in enumerate(events, 1):
        if isinstance(event.time, int | float) and event.time >= task.seconds:
            raise InputError(f"[[events]] number {place}: its time is past the task's seconds.")
    return replace(task, events=(*task.events, *events)) if events else task


def build_task(entries: Any, setting: Setting) -> Task:
    settings = dict(Table(entries).entries)
    if "events" in settings:
        raise InputError("give each event a table of its own, [[events]].")
    settings |= {k: by_name(v) for k, v in settings.items() if isinstance(v, dict)}
    return plugins.build(Task, settings.pop("name", None), settings, BUNDLED, setting.folder)


def parse_teacher(entries: Any, method: CrossEntropy | PPO) -> str | None:
    """What `imitate` names: "logs", or a controller."""
    teacher = Table(entries).text("imitate")
    if teacher is not None and teacher != "logs" and ":" not in teacher:
        raise InputError(f'imitate is "logs" or a controller as "module:object", not "{teacher}".')
    if teacher and not isinstance(method, PPO):
        raise InputError('imitate needs method = "ppo".')
    return teacher


def parse_training(entries: Any, task: Task | None) -> CrossEntropy | PPO:
    table = Table(entries)
    name = table.text("method", METHODS) or (task.method if task else "cross_entropy")
    settings = {
        key: value for key, value in table.entries.items() if key not in ("method", "imitate")
    }
    for key in settings.keys() - inspect.signature(METHODS[name]).parameters.keys():
        for other, method in METHODS.items():
            if key in inspect.signature(method).parameters:
                raise InputError(f'{key} is a setting of method = "{other}", not of "{name}".')
    if isinstance(settings.get("widen"), str):
        settings["widen"] = [settings["widen"]]
    plugins.check_settings(METHODS[name], settings)
    return METHODS[name](**settings)


def parse_stress(entries: Any) -> dict[str, Any]:
    table = Table(entries, ("trials", "rarest", "margins"))
    if type(table.number("trials", 1, positive=True)) is not int:
        raise InputError("trials must be a whole number.")
    if table.number("rarest", 1, positive=True) > 1:
        raise InputError("rarest must be a chance, at most 1.")
    if "margins" not in table.entries:
        return table.entries
    if not all(isinstance(name, str) for name in table.many("margins")):
        raise InputError("margins must be a list of parameters' names.")
    return {**table.entries, "margins": table.many("margins")}


def parse_policy(entries: Any) -> dict[str, Any]:
    """How to call someone else's policy. Its layout is checked with the file that it describes."""
    table = Table(entries, ("each_world", *layout.KEYS))
    if not isinstance(each := table.entries.get("each_world", False), bool):
        raise InputError(f"each_world must be true or false, not {each!r}.")
    return table.entries
