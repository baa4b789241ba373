"""Logs that are named on the command line, and may still be being written."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psutil

from realgap.errors import InputError, listed
from realgap.logs import Log
from realgap.logs.readers.formats import folder_format, is_log
from realgap.logs.readers.moments import in_name
from realgap.progress import logger
from realgap.project.project import Project

QUIET = 2.0  # s without a change, after which a log that nothing holds open is finished
PATIENCE = 20.0  # s


def state_of(path: Path) -> tuple[int, float]:
    """A file's or folder's size, and the time of its last change."""
    found = []
    for part in (path, *(path.rglob("*") if path.is_dir() else ())):
        with suppress(FileNotFoundError):  # a logger renames its files as it closes them
            found.append(part.stat())
    return sum(part.st_size for part in found), max((part.st_mtime for part in found), default=0)


def made_at(path: Path) -> float:
    """Unix time, from the log's name if that has one, since a copy loses the file's own."""
    day, clock = in_name(path.name)
    return datetime.fromisoformat(f"{day} {clock}").timestamp() if day else state_of(path)[1]


def writers() -> dict[Path, str]:
    """The process that holds each file open for writing, and so the file's folders too.

    Only Linux tells how a file was opened, and only of the processes that this user may see.
    """
    found: dict[Path, str] = {}
    for process in psutil.process_iter(["name", "open_files"]) if psutil.LINUX else ():
        for file in process.info["open_files"] or ():
            if file.mode != "r":
                who = f"{process.info['name']} (process {process.pid})"
                found |= dict.fromkeys((Path(file.path), *Path(file.path).parents), who)
    return found


def read_whole(project: Project, path: Path) -> Log:
    """Read a log with the project's mapping, once nothing writes to it any more."""
    give_up, told = time.monotonic() + PATIENCE, False
    while True:
        if not path.exists():
            raise InputError(f"{path}: there is no such log.")
        before = state_of(path)
        time.sleep(min(max(before[1] + QUIET - time.time(), 0), QUIET))
        writer = writers().get(path.resolve())
        if not writer and state_of(path) == before:
            log = project.read_log(path)
            if state_of(path) == before:
                if _is_cut(path, log):
                    raise InputError(
                        f"{path} ends in the middle of a row, so it is half written. If its logger "
                        "has stopped for good, delete that row."
                    )
                return log
        busy = f"still being written{f' by {writer}' * bool(writer)}"
        if time.monotonic() > give_up:
            raise InputError(f"{path} is {busy}. Try again once it is finished.")
        if not told:
            logger.info(f"Waiting for {path}, which is {busy}")
        told = True
        time.sleep(QUIET / 4)


def arriving(listing: Callable[[], Iterable[Path]]) -> Iterator[list[Path]]:
    """Without end: the listed files that have been finished, or changed, since the last batch.

    One that is still being written does not hold up the others.
    """
    given: dict[Path, tuple[int, float]] = {}
    earlier: dict[Path, tuple[int, float]] = {}
    while True:
        now = {path: state_of(path) for path in listing() if path.exists()}
        still = [path for path in now if given.get(path) != now[path] == earlier.get(path)]
        held = writers() if still else {}
        if finished := [path for path in still if path.resolve() not in held]:
            given |= {path: now[path] for path in finished}
            yield finished
        earlier = now
        time.sleep(QUIET)


def _is_cut(path: Path, log: Log) -> bool:
    """Whether a table's last row has no end, and its reader had to leave a row out."""
    if path.is_dir() or not any(
        words in w for w in log.warnings for words in ("cut short", "number of cells")
    ):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() not in b"\r\n"


def listed_logs(paths: Iterable[Path], *, quiet: bool = False) -> list[Path]:
    """The paths, with each folder of logs replaced by the logs in it, oldest first."""
    found = []
    for path in paths:
        if not path.is_dir() or folder_format(path):
            found.append(path)
            continue
        inside = sorted(p for p in path.iterdir() if p.name[0] != ".")
        logs = [p for p in inside if is_log(p)]
        if not quiet and len(logs) < len(inside):
            others = listed(p.name for p in inside if not is_log(p))
            logger.info(f"{path}: passing over what is not named like a log: {others}")
        found += sorted(logs, key=made_at)
    return found
