"""Reading a project file."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgap import files, formats, plugins
from realgap.errors import InputError, at
from realgap.identification import Experiment
from realgap.logs import read_recording
from realgap.monitoring import Work
from realgap.parameters.rules import resolve
from realgap.project.effects import parse_effects, require_effects, require_heeded, with_effects
from realgap.project.log_files import LogFiles, parse_log_files
from realgap.project.people import parse_company
from realgap.project.project import Project
from realgap.project.setting import parse_setting, without
from realgap.project.signals import parse_signals
from realgap.project.stand_in import RECORD_KEYS, parse_stand_in
from realgap.project.tables import Table, by_name, expanded, read_toml
from realgap.project.task_tables import (
    parse_policy,
    parse_stress,
    parse_task,
    parse_teacher,
    parse_training,
)
from realgap.robot import Model, Robot, read_model
from realgap.robot.importing import parse_model
from realgap.worlds.assembly import assemble

NAME = "realgap.toml"
_TABLES = (
    "logs",
    "commands",
    "measurements",
    "fit",
    "explain",
    "randomize",
    "site",
    "people",
    "task",
    "train",
    "stress",
    "policy",
    "fleet",
    "stand_in",
    "record",
    "excite",
    "cycles",
)
_BAGS = (".bag", ".mcap", ".db3")


def load(path: str | Path = NAME, *, out: str | Path | None = None) -> Project:
    """Read and check a project file, or the `realgap.toml` in a folder.

    `out` is the folder for results; by default, `out/` beside the file.
    """
    files.settle(Path(path))
    path = Path(path) / NAME if Path(path).is_dir() else Path(path)
    if not path.exists():
        raise InputError(f"{path}: there is no such project file. `realgap init` drafts one.")
    entries = read_toml(path)
    files.settle(out := Path(out) if out else path.parent / "out")
    with at(path):
        return _project(entries, path, out)


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _BAGS


def open_model(path: Path) -> Model:
    """A model file, or the `/robot_description` of a bag."""
    if not is_bag(path):
        return read_model(path)
    description = read_recording(path, columns=()).robot_description
    with at(path):
        if description is None:
            raise InputError("it holds no /robot_description. Give the robot's URDF or MJCF file.")
        return parse_model(description, path)


def _project(entries: dict[str, Any], path: Path, out: Path) -> Project:
    formats.require_version(entries.get("version", 1), "project")
    top, folder = Table(entries, ("version", "model", "effects", "events", *_TABLES)), path.parent
    for table, key in itertools.product(_TABLES, ("model", "effects")):
        inside = isinstance(entries.get(table), dict) and key in entries[table]
        if inside and table not in ("stand_in", "task", "explain"):
            raise InputError(f"{key} is inside [{table}]. Move it above the first table.")
    if "model" not in entries:
        raise InputError('it names no model. Add model = "robot.urdf" above the first table.')
    with at("model"):
        model = open_model(folder / expanded(entries["model"]))
    signals = parse_signals(model, entries.get("commands", {}), entries.get("measurements", {}))
    robot = signals.robot(model)
    assemble(robot)  # its own faults are not those of `effects`
    effects, lidars = without("lidar", top.many("effects"))
    effects, cameras = without("camera", effects)
    with at("effects"):
        robot = with_effects(robot, effects, folder)
    require_heeded(robot)
    with at("[site]"):
        setting = parse_setting(entries.get("site"), lidars, robot, folder)
    setting = replace(setting, cameras=cameras)
    with at("[people]"):
        setting = replace(setting, people=parse_company(entries.get("people"), folder))
    rules = {}
    for table in ("fit", "randomize"):
        parameters = assemble(robot).parameters
        with at(f"[{table}]"):
            rules[table] = by_name(entries.get(table, {}))
            if table == "randomize":
                rules[table], rules["setting"] = setting.apart(robot, rules[table])
            require_effects(robot, rules[table])
            resolve(rules[table], parameters)
    with at("[explain]"):
        named = Table(entries.get("explain", {}), ("effects",)).many("effects")
        suspects = tuple(parse_effects(robot, named, folder))
    with at("[logs]"):
        log_files = parse_log_files(entries.get("logs", {}), folder)
    stand_in, task = None, parse_task(top, setting)
    with at("[record]"):
        Table(entries.get("record", {}), RECORD_KEYS)
    if "stand_in" in entries:
        stand_in = parse_stand_in(entries["stand_in"], entries.get("record", {}), setting, task)
        if not log_files.fit:
            log_files = LogFiles(
                out, ("logs/fit-*.csv",), ("logs/holdout.csv",), "time", window=log_files.window
            )
    with at("[train]"):
        training = parse_training(entries.get("train", {}), task)
        teacher = parse_teacher(entries.get("train", {}), training)
    with at("[stress]"):
        stress = parse_stress(entries.get("stress", {}))
    with at("[policy]"):
        policy = parse_policy(entries.get("policy", {}))
    return Project(
        path,
        out,
        folder / "history",
        rules["randomize"],
        task,
        training,
        replace(robot, priors=rules["fit"]),
        signals,
        log_files,
        stand_in,
        _experiment(entries.get("excite", {})),
        suspects,
        stress,
        policy,
        entries.get("fleet", {}),
        setting,
        rules["setting"],
        teacher,
        work=_work(entries["cycles"], robot) if "cycles" in entries else None,
    )


def _work(entries: Any, robot: Robot) -> Work:
    with at("[cycles]"):
        plugins.check_settings(Work, settings := Table(entries).entries)
        (work := Work(**settings)).check(robot)
        return work


def _experiment(entries: Any) -> Experiment:
    with at("[excite]"):
        settings = dict(Table(entries).entries)
        settings |= {key: by_name(v) for key, v in settings.items() if isinstance(v, dict)}
        if isinstance(settings.get("aim"), str):
            settings["aim"] = [settings["aim"]]
        plugins.check_settings(Experiment, settings)
        return Experiment(**settings)


def apart_from_logs(first: Path, rest: Sequence[Path]) -> tuple[Path, list[Path]]:
    """The project and the logs on a command line. With no project, a log lands in its place."""
    if first.suffix.lower() == ".toml" or (first / NAME).is_file():
        return first, list(rest)
    return Path(NAME), [first, *rest]
