"""Clearing up after a local cluster, however this process ends.

Ray's servers die with the process that started them. But its agents then spend a minute or two
trying to report that, and its folder stays. So a small process waits for the end of a pipe.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil

_LONGEST_FOLDER = 24  # characters; Ray puts sockets below it, whose paths must be short


class Janitor:
    """Has a `folder` for a cluster. The end of its block, or of this process, removes that folder
    and the cluster's processes."""

    def __enter__(self) -> "Janitor":
        fits = len(tempfile.gettempdir()) <= _LONGEST_FOLDER or os.name == "nt"
        self.folder = tempfile.mkdtemp(prefix="ray", dir=None if fits else "/tmp")
        self._process = subprocess.Popen(
            [sys.executable, __file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of Ctrl-C's reach
        )
        return self

    def note(self) -> None:
        """The children of this process that were given the folder, and all of theirs."""
        assert self._process.stdin
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if child.pid != self._process.pid and self.folder in " ".join(child.cmdline()):
                    for own in (child, *child.children(recursive=True)):
                        self._process.stdin.write(f"{own.pid} {own.create_time()}\n".encode())
        self._process.stdin.flush()

    def __exit__(self, *raised: object) -> None:
        self.note()  # Ctrl-C may have cut the start short
        self._process.communicate()


def _clear_up(folder: str) -> None:
    noted = {int(number): float(born) for number, born in map(str.split, sys.stdin)}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            same = abs(process.create_time() - noted.get(process.pid, 0)) < 1  # numbers are reused
            # A worker that is still starting has not been noted, but is told the folder.
            if same or any(word.startswith(f"--temp-dir={folder}") for word in process.cmdline()):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _clear_up(sys.argv[1])
