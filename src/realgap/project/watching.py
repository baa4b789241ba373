"""Watching a project's robot: new logs, the readings kept from them, and updates of its twin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from realgap import files
from realgap.errors import InputError, at, listed
from realgap.logs import Log
from realgap.monitoring.changes import Reading
from realgap.monitoring.trends import Trend, trend
from realgap.monitoring.watching import Watched, updated, watch
from realgap.progress import logger
from realgap.project import versions
from realgap.project.arrivals import read_whole, state_of
from realgap.project.project import Project
from realgap.worlds import Twin

VERSION = 1
DAY = 86400.0
UNREAD = "unread"


@dataclass(frozen=True)
class Course:
    """One parameter over time."""

    name: str
    unit: str
    times: tuple[float, ...]  # days before the newest log; or, if `by_log`, logs before it
    readings: tuple[Reading, ...]
    by_log: bool  # the logs' files are all of one hour, so their dates say nothing
    trend: Trend | None  # since the last note on a version, which may mark a repair


def look_at(project: Project, twin: Twin, path: Path) -> tuple[Watched, Log | None]:
    """A log that cannot be read is named, and does not stop the others."""
    try:
        log = read_whole(project, path)
        with at(path):
            seen = watch(twin, log)
    except InputError as error:
        return Watched(str(path), False, (), UNREAD, str(error)), None
    record = project.history / "readings" / f"{seen.fingerprint}.json"
    if seen.verdict in ("matches", "changed") and not record.exists():
        try:
            files.store(
                record, "readings", VERSION, {"time": state_of(path)[1], **files.plain(seen)}
            )
        except InputError as error:
            logger.warning(str(error))
    return replace(seen, path=str(path)), log


def update(
    project: Project, twin: Twin, seen: Sequence[tuple[Watched, Log | None]], note: str, seed: int
) -> versions.Version | None:
    """A new version by the last log that can tell; None if none can."""
    usable = [(own, log) for own, log in seen if log and own.verdict in ("matches", "changed")]
    if not usable:
        return None
    last, log = usable[-1]
    changed = {name: last.readings[name] for name in last.changed}
    reason = f"{log.path.name}: {listed(changed) or 'nothing'} moved"
    version = versions.install(project, twin, updated(twin, [log], changed, seed), reason)
    versions.annotate(version, note)
    return version


def courses(project: Project) -> list[Course]:
    records = []
    for path in (project.history / "readings").glob("*.json"):
        with files.stored(path, "readings", VERSION) as entry:
            readings = {name: Reading(**own) for name, own in entry["readings"].items()}
            records.append((float(entry["time"]), str(entry["path"]), readings))
    records.sort(key=lambda record: record[:2])
    if not records:
        return []
    serviced = max((v.stored for v in versions.versions(project) if v.notes), default=0.0)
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
    with files.stored(path, "stress", 1) as stress:
        return {m["name"]: (m["fails_below"], m["fails_above"]) for m in stress["margins"]}
