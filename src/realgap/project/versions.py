"""The twin's versions in `history/twins/`."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

from realgap import files
from realgap.errors import InputError
from realgap.project.project import Project
from realgap.tasks.stamps import fingerprint
from realgap.worlds import Twin


@dataclass(frozen=True)
class Version:
    number: int
    folder: Path
    stored: float  # Unix time
    reason: str
    fingerprint: str
    notes: tuple[str, ...]
    noted: float | None  # when the last of them was written


def versions(project: Project) -> list[Version]:
    found = []
    files.settle(project.history / "twins")
    for folder in sorted((project.history / "twins").glob("*/")):
        if not (folder.name.isdecimal() and any(map(Path.is_file, folder.iterdir()))):
            continue  # somebody's copy, or a number that a killed command had claimed
        notes = []
        for path in folder.glob("notes/*.json"):
            with files.stored(path, "twin-note") as note:
                notes.append((float(note["written"]), str(note["text"])))
        with files.stored(folder / "version.json", "twin-version") as entry:
            texts = tuple(text for _, text in sorted(notes))
            found.append(
                Version(
                    int(folder.name),
                    folder,
                    float(entry["stored"]),
                    entry["reason"],
                    entry["fingerprint"],
                    texts,
                    max(notes)[0] if notes else None,
                )
            )
    return sorted(found, key=lambda version: version.number)


def numbered(project: Project, number: int | None) -> Version:
    """None is the newest."""
    known = versions(project)
    for version in reversed(known):
        if number in (None, version.number):
            return version
    if not known:
        raise InputError(
            f"{project.history / 'twins'} has no version. `realgap watch --update` stores one."
        )
    raise InputError(f"there is no version {number}. They run from 1 to {known[-1].number}.")


def last_noted(project: Project) -> float:
    """The Unix time of the last note, or 0. One added to an old version counts as of its days."""
    known = versions(project)
    ends = [version.stored for version in known[1:]] + [math.inf]
    return max(
        (min(v.noted, end) for v, end in zip(known, ends, strict=False) if v.noted), default=0
    )


def mark_of(twin: Twin) -> str:
    logs = [log.fingerprint for log in twin.logs]
    return fingerprint(twin.robot.model.xml, twin.spread.best, twin.spread.samples, logs)


def keep(project: Project, twin: Twin, reason: str, *, again: bool = True) -> Version:
    """Store a twin unless the newest version is the same; or, without `again`, any version."""
    mark, home, known = mark_of(twin), project.history / "twins", versions(project)
    if same := [v for v in (known[-1:] if again else known) if v.fingerprint == mark]:
        return same[-1]
    with files.together(home):
        twin.save(folder := files.numbered(home, digits=4))
        entry = {"stored": (now := time.time()), "reason": reason, "fingerprint": mark}
        files.store(folder / "version.json", "twin-version", entry)
    return Version(int(folder.name), folder, now, reason, mark, (), None)


def install(project: Project, old: Twin | None, new: Twin, reason: str) -> Version:
    """Make `new` the project's twin. That takes effect once both are in the history."""
    with files.together(project.out):
        new.save(project.out)
        with files.apart():
            if old:
                keep(project, old, "fitted", again=False)
            return keep(project, new, reason)


def annotate(version: Version, text: str) -> None:
    path = version.folder / "notes" / f"{fingerprint(text)}.json"
    if text.strip() and not path.exists():
        files.store(path, "twin-note", {"written": time.time(), "text": text})
