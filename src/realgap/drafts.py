"""Files on their way into place. Whatever stops realgap, a file is the old one or the new one.

One file is written under a hidden name and renamed. Files that belong together are written into a
hidden folder, and renaming that to `READY` is the moment at which they all count. They are then
moved into place; if a kill cuts that short, the next one to read or write there moves the rest.
"""

import errno
import functools
import os
import shutil
import stat
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socket import gethostname

from realgap.errors import StorageError

READY = ".realgap-ready"
_NEW, _GONE = ".new", ".gone"  # suffixes, which also keep drafts from matching `**/*.csv`
_ABANDONED = 86400.0  # s, after which another machine's draft is taken to be left over

moving = threading.RLock()  # while it is held, no other thread changes a result
changed: dict[str, None] = {}  # the files that this process has written, in order
_unfinished: set[Path] = set()
_thread = threading.local()


def replace(path: Path, content: bytes) -> None:
    """Write one file."""
    with naming(path):
        draft = _new_draft(path.parent)
        try:
            _fill(draft, content)
            with _undisturbed():
                draft.replace(path)
                changed[str(path)] = None
        finally:
            _discard(draft)


class Group:
    """New files in and below one folder, which take their places all or none."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._real = folder, folder.resolve()
        self._draft: Path | None = None
        self.claimed: list[Path] = []  # folders that are of no use while they are empty

    def holds(self, path: Path) -> bool:
        """Not beyond a link or on another disk, where no rename reaches."""
        return (
            path.parent.resolve().is_relative_to(self._real)
            and path.parent.stat().st_dev == self._real.stat().st_dev
        )

    def add(self, path: Path, content: bytes | None) -> None:
        """With None, the file is to be removed."""
        with naming(path):
            if not os.access(path.parent, os.W_OK):  # which must not show only halfway through
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            self._draft = self._draft or _new_draft(self._folder)
            place = self._draft / path.parent.resolve().relative_to(self._real)
            place.mkdir(parents=True, exist_ok=True)
            # The caller may go on after an error, so half a file must never bear the suffix.
            _fill(filling := self._draft / "filling", content or b"")
            filling.replace(place / (path.name + (_GONE if content is None else _NEW)))

    def commit(self) -> None:
        if self._draft is None:
            return
        with naming(self._folder):
            for place, _, _ in os.walk(self._draft):
                _sync(Path(place))
            with _undisturbed():
                for tries_left in range(20, -1, -1):  # another command may be at it
                    settle(self._folder)
                    try:
                        self._draft.rename(self._folder / READY)
                        break
                    except OSError:
                        if not tries_left:
                            raise
                try:
                    _move_in(self._folder)
                except KeyboardInterrupt:  # from a handler that does not wait
                    _move_in(self._folder)
                    raise

    def discard(self) -> None:
        if self._draft:
            _discard(self._draft)
        for folder in reversed(self.claimed):
            with suppress(OSError):
                folder.rmdir()


def settle(path: Path) -> None:
    """Finish what a kill left half moved, in this folder or in one above this path."""
    real = Path(os.path.realpath(path))
    for folder in (real, *real.parents):
        if os.path.isdir(folder / READY) and not _is_foreign(folder / READY):  # noqa: PTH112
            with _undisturbed():
                _move_in(folder)


def between_moves(action: Callable[[], None]) -> None:
    """For a signal's handler: act now, or once the files that are being moved are in place."""
    if hasattr(_thread, "waiting"):
        _thread.waiting.append(action)
    else:
        action()


def discard_all() -> None:
    """For a process that is about to end at once."""
    for draft in list(_unfinished):
        _discard(draft)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn the system's refusal of a write into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path}: cannot be written: {error.strerror}.") from None


def _move_in(folder: Path) -> None:
    """Subfolders go first, so that a model never lacks its meshes, and removals go last."""
    ready, real = folder / READY, folder.resolve()
    walked = list(os.walk(ready, topdown=False))
    drafts = [Path(place, name) for place, _, names in walked for name in sorted(names)]
    with naming(folder):
        _sync(folder)
    for draft in sorted(drafts, key=lambda draft: draft.suffix == _GONE):
        path = folder / draft.relative_to(ready).with_suffix("")
        inside = path.parent.resolve().is_relative_to(real)
        with naming(path), suppress(FileNotFoundError):  # another command has moved it
            if inside and draft.suffix == _NEW:
                path.parent.mkdir(parents=True, exist_ok=True)
                changed[str(path)] = None
                draft.replace(path)
                continue
            if inside and draft.suffix == _GONE:
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()
            draft.unlink()
    for place, _, _ in walked:
        with suppress(OSError):
            Path(place).rmdir()


def _is_foreign(ready: Path) -> bool:
    """In a folder that is open to all, such as /tmp, another user's files are not to be moved."""
    with suppress(FileNotFoundError):
        shared = bool(ready.parent.stat().st_mode & stat.S_ISVTX)
        return ready.is_symlink() or (shared and ready.stat().st_uid != os.getuid())
    return False


@contextmanager
def _undisturbed() -> Iterator[None]:
    outermost = not hasattr(_thread, "waiting")
    try:
        if outermost:
            _thread.waiting = []
        with moving:
            yield
    finally:
        for action in vars(_thread).pop("waiting", ()) if outermost else ():
            action()


def _fill(draft: Path, content: bytes) -> None:
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    """Make its list of files outlast a power cut, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _new_draft(folder: Path) -> Path:
    """A name that tells whose draft it is."""
    _sweep(folder.absolute())
    draft = folder / f".realgap-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}.part"
    _unfinished.add(draft)
    return draft


def _discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
    _unfinished.discard(draft)


@functools.lru_cache(maxsize=64)
def _sweep(folder: Path) -> None:
    """Remove the drafts of commands that were killed."""
    for draft in folder.glob(".realgap-*-*-*.part"):
        _, machine, process, *_ = draft.name.split("-")
        with suppress(OSError, ValueError, OverflowError):
            old = time.time() - draft.stat().st_mtime > _ABANDONED
            if old or (machine == _machine() and _has_ended(int(process))):
                _discard(draft)


def _machine() -> str:
    return f"{zlib.crc32(gethostname().encode()):08x}"


def _has_ended(process: int) -> bool:
    try:
        if os.name == "posix":  # elsewhere, signal 0 is not a mere question
            os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
