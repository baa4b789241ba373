"""The twin's versions in `history/twins/`.

A version is built in a hidden folder and then renamed to its number, which fails if that number is
taken. So a kill leaves no half version, and two commands at once overwrite nothing.
"""

import math
import shutil
import time
import uuid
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
    for folder in sorted((project.history / "twins").glob("*")):
        if not folder.name.isdecimal():  # a draft, or somebody's copy
            continue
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
    return fingerprint(twin.robot.model.xml, twin.spread.best, twin.spread.samples, twin.logs)


def keep(project: Project, twin: Twin, reason: str, *, again: bool = True) -> Version:
    """Store a twin unless the newest version is the same; or, without `again`, any version."""
    mark, home = mark_of(twin), project.history / "twins"
    draft = home / f".{uuid.uuid4().hex}.part"
    try:
        while True:
            known = versions(project)
            if same := [v for v in (known[-1:] if again else known) if v.fingerprint == mark]:
                return same[-1]
            if not draft.exists():
                twin.save(draft)
                entry = {"stored": time.time(), "reason": reason, "fingerprint": mark}
                files.store(draft / "version.json", "twin-version", entry)
            target = home / f"{known[-1].number + 1 if known else 1:04d}"
            try:
                draft.rename(target)
                return numbered(project, int(target.name))
            except OSError:
                if not target.exists():
                    raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def install(project: Project, old: Twin | None, new: Twin, reason: str) -> Version:
    """Make `new` the project's twin, with both in the history first."""
    if old:
        keep(project, old, "fitted", again=False)
    version = keep(project, new, reason)
    new.save(project.out)
    return version


def annotate(version: Version, text: str) -> None:
    path = version.folder / "notes" / f"{fingerprint(text)}.json"
    if text.strip() and not path.exists():
        files.store(path, "twin-note", {"written": time.time(), "text": text})
