"""Work on many pictures at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from realgap.progress import progress
from realgap.worlds.worlds import thread_count

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")


def on_every_core(
    work: Callable[[_Given], _Made], given: Sequence[_Given], doing: str, unit: str
) -> Iterator[_Made]:
    """The results in order, with progress. An error or Ctrl-C drops what has not begun."""
    pool = ThreadPoolExecutor(thread_count() or None)
    try:
        with progress(doing, len(given), unit) as advance, threadpool_limits(1):
            for made in pool.map(work, given):
                yield made
                advance()
    finally:
        pool.shutdown(cancel_futures=True)
