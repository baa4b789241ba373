"""The one way to run pieces of work side by side.

A job is cut by its own size alone, never by the cores or the cluster, and a piece is a pure
function of what it is given. So the same pieces give the same results wherever they run.
"""

import functools
import itertools
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController

from realgap.errors import InputError
from realgap.progress import progress

if TYPE_CHECKING:
    from realgap.parallel.cluster import Cluster

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Kind = TypeVar("Kind", bound=type)

CLUSTER: "ContextVar[Cluster | None]" = ContextVar("cluster", default=None)
_SHARE: ContextVar[int] = ContextVar("threads", default=0)
_AHEAD = 4  # pieces for each thread that may be begun before their turn; it bounds the memory


def side_by_side(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    doing: str = "",
    unit: str = "piece",
    *,
    in_turn: bool = False,
    here: bool = False,
) -> Iterator[Result]:
    """`work(piece)` for each piece, in order, with progress if `doing` says what it is.

    On a cluster, `work` and the pieces are copied to the nodes, unless they must stay `here`
    because they touch files. In this process they share threads, or go `in_turn` where each one
    uses every core by itself. An error or Ctrl-C drops what has not begun.
    """
    cluster = None if here else CLUSTER.get()
    threads = 1 if in_turn else min(thread_count(), len(pieces))
    if cluster:
        results = cluster.map(work, pieces)
    elif threads > 1:
        results = _on_threads(work, pieces, threads)
    else:
        results = (run_piece(work, piece, thread_count()) for piece in pieces)
    shown = progress(doing, len(pieces), unit) if doing else nullcontext(lambda: None)
    with closing(results), shown as advance:
        for result in results:
            yield result
            advance()


def cut(count: int, size: int) -> list[slice]:
    """`count` rows in even parts, as many as can have `size` rows each, and at least one."""
    parts = max(count // size, 1)
    return [
        slice(a, b) for a, b in itertools.pairwise(count * n // parts for n in range(parts + 1))
    ]


def sent_once(kind: Kind) -> Kind:
    """Mark a class whose objects never change. Each is sent to a cluster's worker only once, and
    stays the same object there, so that what is cached for it is found again."""
    kind._sent_once = True  # type: ignore[attr-defined]
    return kind


def thread_count() -> int:
    """REALGAP_THREADS, or every core that this process may use; in a piece, its share of them.

    It never changes a result.
    """
    if share := _SHARE.get():
        return share
    written = os.environ.get("REALGAP_THREADS", "")
    if not written:
        known = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if known else os.cpu_count() or 1
    if not written.isdecimal() or not 1 <= int(written) <= 1024:
        raise InputError(f'REALGAP_THREADS must be from 1 to 1024, not "{written}".')
    return int(written)


def run_piece(work: Callable[[Piece], Result], piece: Piece, threads: int) -> Result:
    """One piece, alike on every machine: with one thread for matrices, whose sums would otherwise
    depend on the cores. The pieces that it has in its turn stay in this process."""
    with _one_for_matrices(), _given(threads):
        return work(piece)


@contextmanager
def _given(threads: int) -> Iterator[None]:
    share, cluster = _SHARE.set(threads), CLUSTER.set(None)
    try:
        yield
    finally:
        _SHARE.reset(share)
        CLUSTER.reset(cluster)


def _on_threads(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int
) -> Generator[Result, None, None]:
    share, pool = thread_count() // threads, ThreadPoolExecutor(threads)

    def run(piece: Piece) -> Result:
        with _given(share):
            return work(piece)

    futures = (pool.submit(run, piece) for piece in pieces)
    with _one_for_matrices():
        try:
            begun = deque(itertools.islice(futures, _AHEAD * threads))
            while begun:
                yield begun.popleft().result()
                begun.extend(itertools.islice(futures, 1))
        finally:
            pool.shutdown(cancel_futures=True)


def _one_for_matrices() -> AbstractContextManager[Any]:
    """A piece has the limit already. There, a search for libraries could also meet another thread's
    import, which deadlocks older releases of threadpoolctl."""
    return nullcontext() if _SHARE.get() else _libraries(len(sys.modules)).limit(limits=1)


@functools.lru_cache(maxsize=1)
def _libraries(imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()
