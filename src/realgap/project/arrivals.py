"""Logs that are named on the command line, and may still be being written."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from realgap.errors import InputError
from realgap.logs import Log
from realgap.progress import logger
from realgap.project.project import Project

QUIET = 2.0  # s without a change, after which a log is taken to be finished
_PATIENCE = 20.0  # s
_UNFINISHED = (".part", ".tmp", ".active", ".crdownload", "~")
_OF_ONE_LOG = ("metadata.yaml", "meta/info.json")  # a folder that has one of these is a log itself


def state_of(path: Path) -> tuple[int, float]:
    """A file's or folder's size, and the time of its last change."""
    found = [part.stat() for part in (path, *(path.rglob("*") if path.is_dir() else ()))]
    return sum(part.st_size for part in found), max(part.st_mtime for part in found)


def read_whole(project: Project, path: Path) -> Log:
    """Read a log with the project's mapping, once nothing writes to it any more."""
    if not path.exists():
        raise InputError(f"{path}: there is no such log.")
    give_up, told = time.monotonic() + _PATIENCE, False
    while time.monotonic() < give_up:
        before = state_of(path)
        time.sleep(min(max(before[1] + QUIET - time.time(), 0), QUIET))
        if state_of(path) == before:
            log = project._files.read_one((path,), project._signals)
            if state_of(path) == before:
                if _is_cut(path, log):
                    raise InputError(
                        f"{path} ends in the middle of a row, so it is half written. If its logger "
                        "has stopped for good, delete that row."
                    )
                return log
        if not told:
            logger.info(f"Waiting for {path}, which is still being written")
        told = True
    raise InputError(f"{path} is still being written. Try again once it is finished.")


def _is_cut(path: Path, log: Log) -> bool:
    """Whether a table's last row has no end, and its reader had to leave a row out."""
    if path.is_dir() or not any(
        words in w for w in log.warnings for words in ("cut short", "number of cells")
    ):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() not in b"\r\n"


def listed_logs(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder of logs replaced by its contents, oldest first."""
    found = []
    for path in paths:
        if not path.is_dir() or any((path / name).exists() for name in _OF_ONE_LOG):
            found.append(path)
            continue
        inside = [
            p for p in path.iterdir() if p.name[0] != "." and not p.name.endswith(_UNFINISHED)
        ]
        found += sorted(
            (p for p in inside if p.exists()), key=lambda p: (p.stat().st_mtime, p.name)
        )
    return found
