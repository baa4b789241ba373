"""A worker's side of the cluster: it unpacks a piece, runs it, and packs what became of it."""

import io
import logging
import logging.handlers
import os
import queue
import traceback
import warnings
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

from realgap.parallel.parcels import packed, unpacked
from realgap.parallel.pieces import run_piece
from realgap.parallel.software import processor, software
from realgap.progress import WATCHED, logger

_MOST_KEPT = 64
_KEPT: OrderedDict[str, Any] = OrderedDict()  # what is sent once; the last used comes last
_WORK: dict[str, Any] = {}  # of the latest job alone, since it may be large


class Order(NamedTuple):
    job: str  # the key of the work, which all its pieces share
    piece: bytes
    threads: int
    keys: Sequence[str]  # of the parcels that come with it


class Reply(NamedTuple):
    result: Any
    error: Exception | None
    frames: Sequence[tuple[str, int | None, str]]  # of the error: file, line and function
    printed: tuple[str, str]  # to standard output, and to standard error
    logged: Sequence[tuple[int, str]]
    warned: Sequence[tuple[str, type[Warning], str, int]]  # the last two are the file and line
    processor: str


class Host:
    """An actor: a worker that is set aside, and keeps objects between its orders."""

    def serve(self, expected: Mapping[str, str], order: Order, *parcels: Any) -> bytes:
        return serve(expected, order, *parcels)


def serve(expected: Mapping[str, str], order: Order, *parcels: Any) -> bytes:
    """A packed `Reply`. It raises an error only where the node is unfit for any work."""
    for name, own in software().items():
        if expected.get(name, own) != own:
            raise RuntimeError(f"it has {name} {own}, and this machine has {expected[name]}")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # or it takes every core of the node
    sent = dict(zip(order.keys, parcels, strict=True))

    def find(key: str) -> object:
        if key not in _KEPT:
            _KEPT[key] = unpacked(sent[key], find)
        return _KEPT[key]

    if order.job not in _WORK:
        _WORK.clear()
        _WORK[order.job] = unpacked(sent[order.job], find)
    reply = _attempt(_WORK[order.job], unpacked(order.piece, find), order.threads)
    used = {id(_KEPT[key]): key for key in sent if key in _KEPT}
    for key in used.values():
        _KEPT.move_to_end(key)
    while len(_KEPT) > max(_MOST_KEPT, len(used)):
        _KEPT.popitem(last=False)
    return packed(reply, lambda part: used.get(id(part)))


def _attempt(work: Callable[[Any], Any], piece: Any, threads: int) -> Reply:
    """What the piece prints, logs and warns is kept, to be shown where the user is."""
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handler, out, err = logging.handlers.QueueHandler(records), io.StringIO(), io.StringIO()
    result, error, frames = None, None, []
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    WATCHED.set(False)
    try:
        with (
            redirect_stdout(out),
            redirect_stderr(err),
            warnings.catch_warnings(record=True) as caught,
        ):
            result = run_piece(work, piece, threads)
    except ModuleNotFoundError:  # the node's fault, and not the piece's
        raise
    except Exception as raised:
        frames = [
            (f.filename, f.lineno, f.name) for f in traceback.extract_tb(raised.__traceback__)
        ]
        error = _portable(raised)
    finally:
        logger.removeHandler(handler)
    logged = [(r.levelno, r.getMessage()) for r in (records.get() for _ in range(records.qsize()))]
    warned = [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
    printed = out.getvalue(), err.getvalue()
    return Reply(result, error, frames, printed, logged, warned, processor())


def _portable(error: Exception) -> Exception:
    try:
        return unpacked(packed(error, lambda _: None), str)
    except Exception:  # as with a class of error whose arguments are its own
        return RuntimeError(traceback.format_exception_only(error)[-1].strip())
