"""Watching a project's robot: new logs, the readings kept from them, and updates of its twin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from realgap import files
from realgap.errors import InputError, at, listed
from realgap.monitoring.changes import Reading
from realgap.monitoring.trends import Trend, trend
from realgap.monitoring.watching import Watched, updated, watch
from realgap.progress import logger
from realgap.project import versions
from realgap.project.arrivals import made_at, read_whole
from realgap.project.project import Project
from realgap.worlds import Twin
from realgap.worlds.twin import LogRecord

DAY = 86400.0
UNREAD = "unread"
USABLE = ("matches", "changed")
_FOLDERS = ("readings", "seen")  # in the history, for the usable logs and for the others


@dataclass(frozen=True)
class Course:
    """One parameter over time."""

    name: str
    unit: str
    times: tuple[float, ...]  # days before the newest log; or, if `by_log`, logs before it
    readings: tuple[Reading, ...]
    by_log: bool  # the logs' files are all of one hour, so their dates say nothing
    trend: Trend | None  # since the last note on a version, which may mark a repair


def look_at(
    project: Project, twin: Twin, path: Path, only_new: bool = False, fleet: bool = False
) -> Watched | None:
    """None for a log that was looked at before, with `only_new`. A log that cannot be read is
    named, and does not stop the others. A `fleet`'s logs are of many robots, so make no trend."""
    try:
        log = read_whole(project, path)
        read, met = (project.history / own / f"{log.fingerprint}.json" for own in _FOLDERS)
        if only_new and (read.exists() or met.exists()):
            return None
        with at(path):
            seen = replace(watch(twin, log), path=str(path))
    except InputError as error:
        return Watched(str(path), False, (), UNREAD, str(error))
    record = read if seen.verdict in USABLE and not fleet else met
    if not record.exists():
        try:
            files.store(record, "readings", {"time": made_at(path), **files.plain(seen)})
        except InputError as error:
            logger.warning(str(error))
    return seen


def update(
    project: Project, twin: Twin, seen: Sequence[Watched], note: str, seed: int
) -> versions.Version | None:
    """A new version by the last log that can tell; None if none can."""
    usable = [own for own in seen if own.verdict in USABLE]
    if not usable:
        return None
    last = usable[-1]
    changed = {name: last.readings[name] for name in last.changed}
    record = LogRecord(last.path, last.fingerprint, last.seconds, last.simulated)
    reason = f"{Path(last.path).name}: {listed(changed) or 'nothing'} moved"
    version = versions.install(project, twin, updated(twin, [record], changed, seed), reason)
    with files.apart():  # the version is stored already
        versions.annotate(version, note)
    return versions.numbered(project, version.number)


def courses(project: Project) -> list[Course]:
    records = []
    for path in (project.history / "readings").glob("*.json"):
        with files.stored(path, "readings") as entry:
            readings = {name: Reading(**own) for name, own in entry["readings"].items()}
            records.append((float(entry["time"]), str(entry["path"]), readings))
    records.sort(key=lambda record: record[:2])
    if not records:
        return []
    serviced = versions.last_noted(project)
    by_log, margins, found = records[-1][0] - records[0][0] < 3600, _margins(project), []
    for name in dict.fromkeys(name for *_, readings in records for name in readings):
        rows = [
            (k + 1.0 - len(records) if by_log else (time - records[-1][0]) / DAY, own[name], time)
            for k, (time, _, own) in enumerate(records)
            if name in own
        ]
        times, readings_, _ = zip(*rows, strict=True)
        recent = [row for row in rows if row[2] > serviced]
        line = trend([r[0] for r in recent], [r[1] for r in recent], *margins.get(name, ()))
        found.append(Course(name, readings_[0].unit, times, readings_, by_log, line))
    return found


def _margins(project: Project) -> dict[str, tuple[float | None, float | None]]:
    path = project.out / "stress.json"
    if not path.exists():
        return {}
    with files.stored(path, "stress") as stress:
        return {m["name"]: (m["fails_below"], m["fails_above"]) for m in stress["margins"]}
