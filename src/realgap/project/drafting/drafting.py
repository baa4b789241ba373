"""Writing the draft."""

import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from realgap import files
from realgap.errors import InputError, listed
from realgap.identification import Finding, check
from realgap.logs import Recording, read_recording
from realgap.logs.mapping import map_recording
from realgap.project.drafting.guess import Guess
from realgap.project.drafting.matching import Matcher
from realgap.project.drafting.words import role_of, words
from realgap.project.loading import NAME, is_bag, open_model
from realgap.project.mending import mended_entries, spelled
from realgap.project.signals import parse_signals
from realgap.robot import Robot
from realgap.robot.model import independent

_CHECKED_LOGS = 5
_WRAPPING: dict[str, Any] = {
    "subsequent_indent": "  ",
    "break_long_words": False,
    "break_on_hyphens": False,
}


@dataclass(frozen=True)
class Draft:
    path: Path
    commands: Mapping[str, Any]  # the entries, by name
    measurements: Mapping[str, Any]
    notes: tuple[str, ...]  # what is left for the user to do
    text: str = field(metadata={"stored": False})
    model: Path | None = field(metadata={"stored": False})  # if it was taken out of a bag


def init(
    model_path: Path,
    paths: Sequence[Path],
    folder: Path,
    time: str | None = None,
    time_unit: str | None = None,
    rate: float | None = None,
) -> Draft:
    """Write `realgap.toml` into `folder`, and beside it the URDF if the model is in a bag."""
    target, urdf = folder / NAME, folder / "robot.urdf" if is_bag(model_path) else None
    for path in filter(None, (target, urdf)):
        if os.path.lexists(path):
            raise InputError(
                f"{path} exists, and stays. Move it, or give another folder with --out."
            )
    model, paths = open_model(model_path), list(paths) or [model_path] * bool(urdf)
    if not paths:
        raise InputError("give one or more logs after the model.")
    options: dict[str, Any] = {"time": time, "time_unit": time_unit, "rate": rate}
    recordings = [read_recording(path, **options) for path in paths[:_CHECKED_LOGS]]
    together = _recorded_together(recordings)
    if together:
        recordings = [read_recording(paths, **options)]
    matcher = Matcher(model, recordings[0])
    if not matcher.measurements:
        columns = listed(recordings[0].episodes[0].columns)
        matcher.notes.append(
            f"No measurement was recognised. Map some by hand; the log has {columns}."
        )
    elif unseen := [
        j for j in independent(model.compiled) if f"joint.{j}.position" not in matcher.measurements
    ]:
        matcher.notes.append(f"No position was found for {listed(unseen)}.")
    if matcher.measurements and not matcher.commands:
        matcher.notes.append(
            "No command was recognised. A fit needs them, unless the robot moves by itself."
        )
    if recordings[0].duration is None:
        matcher.notes.append(
            "The log has no clock. Set rate in [logs], or run init again with --rate HZ."
        )
    elif matcher.measurements:
        _mend(matcher, recordings)
        matcher.notes += _counted(matcher.measurements, recordings[0])
    shown = [_relative(path, folder) for path in paths]
    logs = {"fit": [shown] if together else shown} | _clock(recordings, options)
    text = _text(_relative(urdf or model_path, folder), logs, matcher, guessed_time=time is None)
    with files.together(folder):
        if urdf:
            files.write(urdf, read_recording(model_path, columns=()).robot_description or "")
        files.write(target, text)
    return Draft(
        target,
        _entries(matcher.commands),
        _entries(matcher.measurements),
        tuple(matcher.notes),
        text,
        urdf,
    )


def _recorded_together(recordings: Sequence[Recording]) -> bool:
    """Whether the files hold different signals of one run, and not several runs."""
    if len(recordings) < 2 or any(len(r.episodes) > 1 for r in recordings):
        return False
    first, *others = (set(recording.episodes[0].columns) for recording in recordings)
    roles = {role_of(words(recording.path.stem))[0] for recording in recordings}
    by_role = None not in roles and len(roles) == len(recordings)
    return by_role or all(2 * len(first & other) < min(len(first), len(other)) for other in others)


def _mend(matcher: Matcher, recordings: Sequence[Recording]) -> None:
    """Take over the units that `check` finds, and what else it is sure of."""
    guesses = {**matcher.commands, **matcher.measurements}
    signals = parse_signals(
        matcher.model, _entries(matcher.commands), _entries(matcher.measurements)
    )
    try:
        logs = [
            map_recording(r, signals.command_sources, signals.measurement_sources)
            for r in recordings
        ]
    except InputError as error:
        matcher.notes.append(f"The guesses could not be tried, so the units are open: {error}")
        return
    findings = check(Robot(matcher.model, signals.commands, signals.measurement_sources), logs)
    normalised = [f for f in findings if "normalised" in f.message.partition(". ")[0]]
    preferred = normalised if recordings[0].format == "LeRobot" else []  # its own convention
    # Swaps build on each other, so some of them alone could give two joints one column.
    reorders = all(_is_sure(found) for found in findings if found.kind == "order")
    moved = {name for found in findings if found.kind == "order" for name in found.remaps}
    done: set[str] = set()
    doubted: dict[str, dict[str, None]] = {}
    for finding in dict.fromkeys(f.message for f in (*preferred, *findings)):
        found = next(f for f in findings if f.message == finding)
        if not found.remaps or (done & set(found.remaps) and found.kind != "order"):
            continue
        if not _is_sure(found) or (not reorders and moved & set(found.remaps)):
            doubted.setdefault(found.kind, {})[found.name] = None
            continue
        done |= set(found.remaps)
        doubt = ", though the logs leave a doubt" * ("cannot tell" in found.message)
        for name, entry in mended_entries(signals, found.remaps, found.frames).items():
            guesses[name].entry = {"column": entry} if isinstance(entry, str) else entry
            guesses[name].reasons.append(_claim(found) + doubt)
    matcher.notes += [
        f"`realgap check` doubts the {kind} of {listed(names)}." for kind, names in doubted.items()
    ]


def _counted(measurements: Mapping[str, Guess], recording: Recording) -> Iterator[str]:
    """An encoder's counts pass for any small unit, unless something else tells their size."""
    for name, guess in measurements.items():
        column = recording.episodes[0].columns[guess.columns[0]]
        in_doubt = guess.entry.keys() & {"unit", "scale"} and guess.reasons[-1].endswith("a doubt")
        if in_doubt and name.endswith(".position") and not (column.values % 1 > 0).any():
            yield (
                f'"{guess.columns[0]}" holds only whole numbers. If they are counts, put scale = '
                "(the radians or metres in one count) in place of the guess."
            )


def _claim(found: Finding) -> str:
    return found.message.partition(". ")[0].rpartition(": ")[2]


def _is_sure(found: Finding) -> bool:
    """A unit with a name is worth guessing. A bare factor in doubt may be a weak loop's sag."""
    named = found.kind == "unit" and "to be another" not in _claim(found)
    return found.severity == "error" and (named or "cannot tell" not in found.message)


def _entries(guesses: Mapping[str, Guess]) -> dict[str, Any]:
    return {
        name: guess.entry["column"] if list(guess.entry) == ["column"] else guess.entry
        for name, guess in guesses.items()
    }


def _clock(recordings: Sequence[Recording], options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as given; and the clock that was found, where it is one plain column."""
    given = {key: value for key, value in options.items() if value is not None}
    clocks = {
        c.clock for r in recordings for episode in r.episodes for c in episode.columns.values()
    }
    if (
        given.keys() & {"time", "rate"}
        or len(clocks) != 1
        or recordings[0].format.startswith(("ROS", "LeRobot", "PX4", "ULog"))
    ):
        return given
    clock = clocks.pop()
    return given | ({"time": clock} if clock and "+" not in clock else {})


def _relative(path: Path, folder: Path) -> str:
    """Relative where the two lie close together, so that the project can be moved."""
    path, folder = Path(os.path.abspath(path)), folder.resolve()  # noqa: PTH100 (links stay links)
    near = any(
        path.is_relative_to(home) and home != home.parent for home in (folder, folder.parent)
    )
    return Path(os.path.relpath(path, folder) if near else path).as_posix()


def _text(model: str, logs: Mapping[str, Any], matcher: Matcher, guessed_time: bool) -> str:
    lines = [
        "# Drafted by `realgap init`. Read each line marked `guess`, then run `realgap check`."
    ]
    for note in dict.fromkeys(matcher.notes):
        lines += map(_comment, textwrap.wrap(f"To do: {note}", 98, **_WRAPPING))
    lines += ["", f"model = {spelled(model)}", "", "[logs]", "fit = ["]
    lines += [*(f"    {spelled(entry)}," for entry in logs["fit"]), "]"]
    lines += ["# holdout = []  # logs to score on; without any, the last quarter of each is used"]
    for key in ("time", "time_unit", "rate"):
        if key in logs:
            lines.append(
                f"{key} = {spelled(logs[key])}" + "  # guess" * (key == "time" and guessed_time)
            )
    for table, guesses in (("commands", matcher.commands), ("measurements", matcher.measurements)):
        lines += ["", f"[{table}]"]
        for name, entry in _entries(guesses).items():
            reasons = "; ".join(guesses[name].reasons[:4])
            lines.append(f"{spelled(name)} = {spelled(entry)}  {_comment(f'guess: {reasons}')}")
    return "\n".join(lines) + "\n"


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)
