"""`watch` and `twins`."""

import functools
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.stopping import until_stopped
from realgap.errors import InputError
from realgap.monitoring import Watched
from realgap.progress import logger, progress
from realgap.project import Project, load, stages, versions, watching
from realgap.project.arrivals import arriving
from realgap.project.loading import apart_from_logs
from realgap.project.photo_watching import Camera, is_photo, stands_for_photos
from realgap.report import terminal
from realgap.report.ageing import forecasts, show_watched, write_watch
from realgap.worlds import Twin


class _Watcher:
    """Logs go to the project's twin, and photos to their reference. Each is loaded if needed."""

    def __init__(self, options: Namespace) -> None:
        self.options, alone = options, stands_for_photos(options.project)
        if options.note and not options.update:
            raise InputError(
                "--note goes with --update. `realgap twins --note` adds one by itself."
            )
        if alone and (options.new or options.update or options.reference or options.fleet):
            raise InputError(
                "--new, --update, --reference and --fleet need a project, not photos, first."
            )
        if options.fleet and options.update:
            raise InputError(
                "one unit's log cannot update the fleet's twin. Add it to [fleet], and run "
                "`realgap fleet`."
            )
        self.project = None if alone else load(options.project, out=options.out)
        self.camera = Camera(
            self.project.history if self.project else None,
            [options.project] if alone else options.reference or [],
        )
        out = self.project.out if self.project else options.out or Path("out")
        self.page = out / "watch.html"
        self.twin: Twin | None = None

    def look_at(self, path: Path) -> Watched | None:
        if is_photo(path) or not self.project:
            return self.camera.look_at(path, self.options.new, self.options.update)
        self.twin = self.twin or stages.stored_twin(self.project, self.options.fleet)
        return watching.look_at(self.project, self.twin, path, self.options.new, self.options.fleet)

    def apart(self, seen: Sequence[Watched]) -> tuple[list[Watched], list[Watched]]:
        """The logs, and the photos."""
        logs = [own for own in seen if self.project and not is_photo(Path(own.path))]
        paths = {own.path for own in logs}
        return logs, [own for own in seen if own.path not in paths]

    def write(self, seen: Sequence[Watched]) -> list[watching.Course]:
        project = self.project
        courses, rows = (watching.courses(project), _rows(project)) if project else ([], [])
        name = project._declared.model.name if project else self.options.project.name
        write_watch(self.page, name, *self.apart(seen), courses, rows)
        return courses


def watch(options: Namespace) -> Outcome:
    if not stands_for_photos(options.project):
        options.project, options.logs = apart_from_logs(options.project, options.logs)
    watcher = _Watcher(options)
    seen = _follow(watcher, options.logs) if options.follow else []
    # Logs count as seen only with their update, or --new would pass them by after an interrupt.
    with files.together(watcher.project.history) if watcher.project else nullcontext():
        paths = [] if options.follow else watcher.camera.listed(options.logs)
        with progress("Watching", len(paths), "file") as advance:
            for path in paths:
                seen += filter(None, [watcher.look_at(path)])
                advance()
        version, stored = _update(watcher, seen) if options.update else (None, [])
    courses = watcher.write(seen)
    nothing = f"There is no {'new ' * options.new}{'log' if watcher.project else 'photo'}."
    text = terminal.paragraphs(
        "\n".join(map(show_watched, seen)) or nothing,
        terminal.bullets(forecasts(courses)),
        *stored,
        f"Report: {watcher.page}",
    )
    unread = [own for own in seen if own.verdict == watching.UNREAD]
    for own in unread:
        logger.warning(own.message)
    data = {
        "logs": seen,
        "trends": {c.name: c.trend for c in courses},
        "version": version,
        "report": watcher.page,
    }
    return Outcome(data, text, 1 if any(own.drift for own in seen) else 2 * bool(unread))


def _update(
    watcher: _Watcher, seen: Sequence[Watched]
) -> tuple[versions.Version | None, list[str]]:
    """The twin's new version, if any, and what was stored, in words."""
    (logs, photos), options = watcher.apart(seen), watcher.options
    version, stored = None, []
    if watcher.project and watcher.twin:
        version = watching.update(watcher.project, watcher.twin, logs, options.note, options.seed)
    if version:
        stored.append(f"The twin is now version {version.number}.")
    elif logs or not photos:
        stored.append("No log can update the twin.")
    if photos:
        count = watcher.camera.update(photos)
        stored.append(f"The reference is now {count} of these photos." * bool(count))
    return version, stored


def _follow(watcher: _Watcher, given: Sequence[Path]) -> list[Watched]:
    """Until it is interrupted. A file that has changed is read again, and so is the twin."""
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: there is no such folder or log.")
    seen: dict[Path, Watched] = {}
    with until_stopped():
        logger.info(f"Following, and keeping {watcher.page} up to date. Ctrl-C stops")
        for paths in arriving(functools.partial(watcher.camera.listed, given, quiet=True)):
            if watcher.project and watcher.twin:
                watcher.twin = stages.stored_twin(watcher.project, watcher.options.fleet)
            for path in paths:
                if found := watcher.look_at(path):
                    seen[path] = found
                    logger.info(show_watched(found))
            watcher.write(list(seen.values()))
    return list(seen.values())


def twins(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)

    if options.number is not None and not options.note:
        raise InputError("--version goes with --note.")
    if options.compare and (options.note or options.restore is not None):
        raise InputError("--compare changes nothing, so it goes without --note and --restore.")

    def opened(number: int) -> Twin:
        return Twin.load(versions.numbered(project, number).folder, modules=project.path.parent)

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
    current = Twin.load(project.out, modules=project.path.parent) if fitted else None
    if options.restore is not None:
        versions.install(
            project, current, opened(options.restore), f"restored from {options.restore}"
        )
    if options.note:
        if current and options.number is None and options.restore is None:
            versions.keep(project, current, "fitted")
        versions.annotate(versions.numbered(project, options.number), options.note)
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
