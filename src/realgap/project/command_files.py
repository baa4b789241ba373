"""Commands as a CSV file: `time` in seconds, and a column in SI units under each command's name."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from realgap import files
from realgap.arrays import Named
from realgap.errors import InputError, at, listed
from realgap.identification.excitation.experiment import Excitation
from realgap.logs import Series, read_recording
from realgap.robot import Robot

_KIND = "excitation"


@dataclass(frozen=True)
class Played:
    commands: Mapping[str, Series]
    start: Mapping[str, float]  # joint positions


def write_commands(path: Path, excitation: Excitation) -> None:
    """Write the CSV, and the rest of the result beside it as JSON."""
    with files.together(path.parent):
        files.write(path, csv_text({"time": excitation.time, **excitation.commands}))
        files.store(path.with_suffix(".json"), _KIND, excitation)


def read_commands(path: Path, robot: Robot) -> Played:
    """The commands of a file, and their start pose if `write_commands` left it beside the file."""
    files.settle(path)
    columns = read_recording(path, time="time", time_unit="s").episodes[0].columns
    commands, start = {}, {}
    with at(path):
        if lacking := [name for name in robot.command_names if name not in columns]:
            raise InputError(f"it has no column {listed(lacking)}. It has {listed(columns)}.")
        for name in robot.command_names:
            time, values = columns[name].time, columns[name].values
            if time is None or len(time) < 2 or (np.diff(time) <= 0).any():
                raise InputError("its time must rise from row to row, over two rows or more.")
            if not np.isfinite(values).all():
                raise InputError(f"{name} is no number at {time[~np.isfinite(values)][0]:g} s.")
            commands[name] = Series(time, values)
    if path.with_suffix(".json").exists():
        with files.stored(path.with_suffix(".json"), _KIND) as document:
            start = {name: float(value) for name, value in document["start"].items()}
    return Played(commands, start)


def csv_text(columns: Named) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(columns)
    np.savetxt(text, np.column_stack(list(columns.values())), "%.10g", ",")
    return text.getvalue()
