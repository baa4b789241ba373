"""Progress and warnings. Both go to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

logger = logging.getLogger("realgap")
WATCHED = ContextVar("watched", default=True)  # not on a cluster's worker, whose output comes late

_LINE_EVERY = 5.0  # s


@contextmanager
def progress(doing: str, total: int | None, unit: str) -> Iterator[Callable[..., None]]:
    """Yields a function to call after each `unit` of work, with a remark if there is one.

    It shows a bar on a terminal, and a line every few seconds elsewhere. Quick work shows nothing,
    and neither does any when the level of the logger "realgap" is above WARNING.
    """
    shown = WATCHED.get() and logger.level <= logging.WARNING
    terminal = shown and sys.stderr.isatty()
    done, last = 0, time.monotonic()
    with tqdm(
        desc=doing, total=total, unit=unit, leave=False, delay=1, disable=not terminal
    ) as bar:

        def advance(remark: str = "") -> None:
            nonlocal done, last
            done += 1
            bar.set_postfix_str(remark, refresh=False)
            bar.update()
            if shown and not terminal and time.monotonic() - last > _LINE_EVERY:
                last, of = time.monotonic(), f" of {total}" if total else ""
                print(f"{doing}: {unit} {done}{of}{remark and ', '}{remark}", file=sys.stderr)

        yield advance
