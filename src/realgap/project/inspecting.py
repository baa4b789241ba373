"""What a log, a model or a scan holds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from realgap import extras
from realgap.errors import InputError, at
from realgap.logs import Column, Recording, gaps, read_recording
from realgap.robot import Model, read_model
from realgap.sites.readers import formats
from realgap.sites.readers.content import OpenQuestionError
from realgap.sites.readers.describing import ScanContents, describe

MODEL_SUFFIXES = (".urdf", ".xml", ".mjcf", ".xacro")
_JOINT_TYPES = ("free", "ball", "slide", "hinge")


@dataclass(frozen=True)
class SignalSummary:
    name: str
    unit: str | None
    samples: int
    missing: int  # values that are not numbers
    rate: float | None  # Hz, from the median step
    low: float | None
    high: float | None
    gaps: int
    longest_gap: float | None  # s


@dataclass(frozen=True)
class LogContents:
    path: Path
    format: str
    duration: float | None  # s, over all episodes; None with no clock
    episodes: int
    clocks: tuple[str, ...]
    signals: Mapping[str, SignalSummary]
    constants: Mapping[str, float]
    has_model: bool  # a bag's /robot_description
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    scan: ScanContents | None = None  # of a bag with a scanner, or a table of points


@dataclass(frozen=True)
class JointSummary:
    name: str
    type: str
    body: str
    limits: tuple[float, float] | None
    damping: float
    friction: float
    armature: float


@dataclass(frozen=True)
class ModelContents:
    path: Path
    timestep: float
    mass: float  # kg, of what moves
    joints: Mapping[str, JointSummary]
    masses: Mapping[str, float]  # by body
    actuators: tuple[str, ...]
    mounts: tuple[str, ...]
    notes: tuple[str, ...]  # what the import dropped or changed


def inspect(
    path: Path,
    time: str | None = None,
    time_unit: str | None = None,
    rate: float | None = None,
    **of_scan: Any,
) -> LogContents | ModelContents | ScanContents:
    """`of_scan` is as for `read_scan`."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if (path / "site.xml").is_file():
        raise InputError(f"{path} is a site, not a log. Its site.png and site.json describe it.")
    with at(path):
        evident = formats.evident_format(path)
    is_asked = any(value is not None for value in of_scan.values())
    is_timed = time is not None or rate is not None
    if evident is not formats.BAG and (evident or is_asked) and not is_timed:
        extras.require("sites", "reading a scan")
        with at(path):
            return describe(path, **of_scan)
    if path.is_file() and path.suffix.lower() in MODEL_SUFFIXES:
        return _model(path, read_model(path))
    if evident is formats.BAG:
        return _bag(path, time, time_unit, rate, of_scan)
    log = _log(read_recording(path, time=time, time_unit=time_unit, rate=rate))
    names = [name.lower() for name in log.signals][:3]
    if log.format == "text" and log.duration is None and names == ["x", "y", "z"]:
        with suppress(InputError):  # It may as well be of an accelerometer.
            return replace(log, scan=describe(path))
    return log


def _bag(
    path: Path, time: str | None, time_unit: str | None, rate: float | None, of_scan: dict[str, Any]
) -> LogContents | ScanContents:
    """A bag is a log, and may hold a scan as well, or nothing but a scan."""
    log, is_asked = None, any(value is not None for value in of_scan.values())
    try:
        log = _log(read_recording(path, time=time, time_unit=time_unit, rate=rate))
    except InputError as error:
        failure = error
    # Scanners are among the payloads, so a bag without any need not be read again.
    if log and not is_asked and not any(note.startswith("Payloads") for note in log.notes):
        return log
    try:
        extras.require("sites", "reading a bag's scans")
        scan = describe(path, **of_scan)
    except InputError as error:
        is_open = isinstance(error, OpenQuestionError)
        if is_asked or (is_open and not log):
            raise InputError(f"{path}: {error}") from None
        if not log:
            raise failure from None
        return replace(log, notes=(*log.notes, *[f"As a scan, {error}"] * is_open))
    return replace(log, scan=scan) if log else scan


def _log(recording: Recording) -> LogContents:
    parts: dict[str, list[Column]] = {}
    for episode in recording.episodes:
        for name, column in episode.columns.items():
            parts.setdefault(name, []).append(column)
    clocks = (column.clock for columns in parts.values() for column in columns)
    return LogContents(
        recording.path,
        recording.format,
        recording.duration,
        len(recording.episodes),
        tuple(dict.fromkeys(clock for clock in clocks if clock)),
        {name: _signal(name, columns) for name, columns in parts.items()},
        recording.episodes[0].constants if recording.episodes else {},
        recording.robot_description is not None,
        recording.notes,
        recording.warnings,
    )


def _signal(name: str, columns: list[Column]) -> SignalSummary:
    values = np.concatenate([column.values for column in columns])
    known = values[np.isfinite(values)]
    clocks = [column.time for column in columns if column.time is not None]
    steps = np.concatenate([[], *map(np.diff, clocks)])
    long = np.concatenate([[], *(np.diff(t)[np.diff(t) > gaps.longest_step(t)] for t in clocks)])
    return SignalSummary(
        name,
        columns[0].unit,
        len(values),
        len(values) - len(known),
        1 / float(np.median(steps[steps > 0])) if (steps > 0).any() else None,
        float(known.min()) if len(known) else None,
        float(known.max()) if len(known) else None,
        len(long),
        float(long.max()) if len(long) else None,
    )


def _model(path: Path, model: Model) -> ModelContents:
    compiled, joints = model.compiled, {}
    for joint in (compiled.joint(i) for i in range(compiled.njnt)):
        dof = joint.dofadr[0]
        joints[joint.name] = JointSummary(
            joint.name,
            _JOINT_TYPES[joint.type[0]],
            compiled.body(joint.bodyid[0]).name,
            model.limits(joint.name),
            float(compiled.dof_damping[dof]),
            float(compiled.dof_frictionloss[dof]),
            float(compiled.dof_armature[dof]),
        )
    return ModelContents(
        path,
        float(compiled.opt.timestep),
        float(compiled.body_mass[compiled.body_weldid > 0].sum()),
        joints,
        {name: float(compiled.body(name).mass[0]) for name in model.names("body")},
        tuple(model.names("actuator")),
        tuple(model.names("mount")),
        model.notes,
    )
