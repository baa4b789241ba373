"""Ctrl-C and SIGTERM: ending at once, with no traceback, and saying what was written."""

import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from realgap import drafts
from realgap.errors import listed

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE = 1.0  # s for the command to unwind, and so to stop what it has started


@dataclass
class _Process:
    guarded: bool = False
    signal: int | None = None  # that has asked it to stop
    waits: bool = False  # for a signal, as the way to end its work


_process = _Process()


@contextmanager
def guarded() -> Iterator[None]:
    """Around a process's one command. After a signal, the block is not left: the process ends.

    Python runs a handler only between two of its own steps, and so not within a long call of the
    engine. A thread therefore hears of the signal too, and ends a command that does not answer.
    """
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    hears, tells = socket.socketpair()
    tells.setblocking(False)
    signal.set_wakeup_fd(tells.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=_stand_guard, args=[hears], daemon=True).start()
    _process.guarded = True
    try:
        for number in heeded:
            signal.signal(number, _interrupt)
        yield
    finally:
        if _process.signal:  # whatever a library has made of the KeyboardInterrupt
            _end(_process.signal)
        for number in heeded:  # all is stored, and Python's own way out may take a while
            signal.signal(number, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        tells.close()
        _process.guarded = False


@contextmanager
def until_stopped() -> Iterator[None]:
    """For work that has no other end. A signal ends the block, and the command goes on."""
    wakeup = signal.set_wakeup_fd(-1) if _process.guarded else None
    _process.waits = True
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        _process.waits, _process.signal = False, None
        if wakeup is not None:
            signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)


def last_words() -> str:
    if not drafts.changed:
        return "Interrupted. Earlier results are unchanged."
    return (
        f"Interrupted. It had finished writing {listed(drafts.changed)}. "
        "Other results are unchanged."
    )


def _interrupt(number: int, frame: FrameType | None) -> None:
    drafts.between_moves(lambda: _unwind(number, frame))


def _unwind(number: int, frame: FrameType | None) -> None:
    if _process.signal or (_is_importing(frame) and not _process.waits):
        _end(number)
    _process.signal = number
    sys.unraisablehook = lambda _: None  # as when the next line lands in a `__del__`
    raise KeyboardInterrupt


def _is_importing(frame: FrameType | None) -> bool:
    """Compiled modules may crash on an exception while they are imported."""
    names = (own.f_code.co_filename for own, _ in traceback.walk_stack(frame))
    return any(name.startswith("<frozen importlib") for name in names)


def _stand_guard(hears: socket.socket) -> None:
    with hears:
        while heard := hears.recv(1):
            if heard[0] in _SIGNALS:
                time.sleep(_GRACE)
                _end(heard[0])


def _end(number: int) -> NoReturn:
    """Nothing needs finishing, since results are whole at every moment."""
    for other in _SIGNALS:
        with suppress(ValueError):  # in the guard's thread
            signal.signal(other, lambda *_: None)
    with drafts.moving:
        drafts.discard_all()
        with suppress(OSError):
            line = "\n" * os.isatty(2) + last_words() + "\n"
            os.write(2, line.encode(errors="replace"))
        os._exit(128 + number)
