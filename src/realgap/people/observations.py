"""What was where and when, as staff wrote it down."""

from dataclasses import dataclass

from realgap.people.patterns import Point

NOTHING = "nothing"  # the thing of a round on which none was seen
WATCHED = "watched"  # the thing of a stretch of time for which someone kept watch


@dataclass(frozen=True)
class Entry:
    """One thing, seen at one moment or from `start` to `end`."""

    start: float  # s since the midnight of day 0
    thing: str
    end: float | None = None
    place: str = ""
    position: Point | None = None  # m
    angle: float | None = None  # rad of its length, anticlockwise from x
    size: Point | None = None  # m: length and width
    passage: float | None = None  # m: the width of the passage there
    blocked: float | None = None  # the share of that width which it covers


@dataclass(frozen=True)
class Observations:
    """The rows of a table that staff kept, of what was where and when."""

    entries: tuple[Entry, ...]
    date: int | None = None  # of day 0, in days since 1970
    name: str = "observations"
    notes: tuple[str, ...] = ()  # choices made on reading
