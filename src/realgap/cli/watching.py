"""`watch` and `twins`."""

import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from realgap.cli.outcome import Outcome
from realgap.errors import InputError
from realgap.logs import Log
from realgap.monitoring import Watched
from realgap.progress import logger
from realgap.project import Project, load, stages, versions, watching
from realgap.project.arrivals import QUIET, listed_logs, state_of
from realgap.report import terminal
from realgap.report.ageing import forecasts, show_watched, write_watch
from realgap.worlds import Twin


def watch(options: Namespace) -> Outcome:
    project = load(options.project, options.out)
    if options.note and not options.update:
        raise InputError("--note goes with --update. `realgap twins --note` adds one by itself.")
    twin, page = stages.stored_twin(project), project.out / "watch.html"
    seen = [watching.look_at(project, twin, path) for path in listed_logs(options.logs)]
    if options.follow:
        with suppress(KeyboardInterrupt):
            _follow(project, twin, options.logs, seen)
    version = options.update and watching.update(project, twin, seen, options.note, options.seed)
    logs, courses = [own for own, _ in seen], watching.courses(project)
    write_watch(page, twin.robot.model.name, logs, courses, _rows(project))
    stored = (
        f"The twin is now version {version.number}." if version else "No log can update the twin."
    )
    text = terminal.paragraphs(
        "\n".join(map(show_watched, logs)) or "There is no log.",
        terminal.bullets(forecasts(courses)),
        stored * options.update,
        f"Report: {page}",
    )
    unread = [own for own in logs if own.verdict == watching.UNREAD]
    for own in unread:
        logger.warning(own.message)
    data = {
        "logs": logs,
        "trends": {c.name: c.trend for c in courses},
        "version": version or None,
        "report": page,
    }
    return Outcome(data, text, 1 if any(own.drift for own in logs) else 2 * bool(unread))


def _follow(
    project: Project, twin: Twin, folders: list[Path], seen: list[tuple[Watched, Log | None]]
) -> None:
    """Until it is interrupted. A log that has changed is read again."""
    states = {Path(own.path): state_of(Path(own.path)) for own, log in seen if log}
    for own, _ in seen:
        logger.info(show_watched(own))
    logger.info("Following; Ctrl-C stops")
    while True:
        time.sleep(QUIET)
        for path in listed_logs(folders):
            with suppress(FileNotFoundError):
                if states.get(path) != (state := state_of(path)):
                    states[path], found = state, watching.look_at(project, twin, path)
                    seen[:] = [*((own, None) for own, _ in seen if own.path != str(path)), found]
                    logger.info(show_watched(found[0]))
                    logs, page = [own for own, _ in seen], project.out / "watch.html"
                    write_watch(
                        page, twin.robot.model.name, logs, watching.courses(project), _rows(project)
                    )


def twins(options: Namespace) -> Outcome:
    project = load(options.project, options.out)

    def opened(number: int) -> Twin:
        return Twin.load(versions.numbered(project, number).folder, project.path.parent)

    if options.compare:
        old, new = (opened(number).parameters for number in options.compare)
        rows = [
            (
                n,
                new[n].unit,
                old[n].value,
                new[n].value,
                "yes" * (not old[n].low <= new[n].value <= old[n].high),
            )
            for n in old
            if n in new and old[n].value != new[n].value
        ]
        headers = ("Parameter", "Unit", *map(str, options.compare), "Outside the first's interval")
        text = terminal.table(headers, rows) if rows else "Their parameters are the same."
        return Outcome(
            {"differences": [dict(zip(("name", "unit", "a", "b"), r, strict=False)) for r in rows]},
            text,
        )
    fitted = (project.out / "twin.json").exists()
    current = Twin.load(project.out, project.path.parent) if fitted else None
    if options.restore is not None:
        versions.install(
            project, current, opened(options.restore), f"restored from {options.restore}"
        )
    if options.note:
        if current and options.of is None and options.restore is None:
            versions.keep(project, current, "fitted")
        versions.annotate(versions.numbered(project, options.of), options.note)
    rows = _rows(project)
    text = (
        terminal.table(("Version", "Stored", "Why", "Notes"), rows)
        if rows
        else "There is no version yet."
    )
    return Outcome({"versions": versions.versions(project)}, text)


def _rows(project: Project) -> list[tuple]:
    return [
        (
            str(v.number),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(v.stored)),
            v.reason,
            "; ".join(v.notes),
        )
        for v in versions.versions(project)
    ]
