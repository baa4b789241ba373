"""How people use a place. Lengths are in metres, times in seconds, and angles in radians.

A party is one person alone, or one group. Every default is what is assumed where too little was
seen. A time of day is in seconds since midnight.
"""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from realgap.arrays import Array

DAY = 86_400.0
MIDDLES = 3600.0 * np.arange(24) + 1800  # of the hours of a day
MOVING = 0.2  # m/s: anyone slower is standing
FEWEST = 3  # parties or sightings behind any pattern that has a place, so that it is no one's own
BODY = 0.2  # m from a person's centre to their shoulder

Point = tuple[float, float]
Ring = tuple[Point, ...]  # a polygon's corners; the last is joined to the first
Quantiles = tuple[float, ...]  # a distribution: its values at even steps of chance from 0 to 1
Hours = tuple[float, ...]  # a value for each equal part of the day; empty where it never changes


def drawn(quantiles: Quantiles, chance: Array | float) -> Array:
    """The value below which a share `chance` of the distribution lies."""
    return np.asarray(np.interp(chance, np.linspace(0, 1, len(quantiles)), quantiles))


def quantiles_of(values: Array, steps: int = 10) -> Quantiles:
    """Its ends are 1 % inside those of the values, so that no one stray value sets them."""
    return tuple(np.quantile(values, np.linspace(0, 1, steps + 1).clip(0.01, 0.99)).tolist())


def point(place: Array) -> Point:
    return float(place[0]), float(place[1])


def time_of_day(seconds: float) -> str:
    """As 14:30."""
    return "{:02}:{:02}".format(*divmod(round(seconds / 60) % 1440, 60))


def mean_of(quantiles: Quantiles) -> float:
    return float(np.mean(drawn(quantiles, (np.arange(200) + 0.5) / 200)))


def at_hour(hours: Hours, daytime: Array | float | None, otherwise: float = 1.0) -> Array:
    """The value of `hours` at times of day; `otherwise` where either is not known."""
    if daytime is None or not hours:
        return np.full(np.shape(0.0 if daytime is None else daytime), otherwise)
    return np.array(hours)[(np.asarray(daytime) * len(hours) // DAY).astype(int) % len(hours)]


@dataclass(frozen=True, kw_only=True)
class Pattern:
    seen: int = 0  # observations behind it
    evidence: str = ""  # what they were, or that they were too few
    note: str = ""  # the user's own


@dataclass(frozen=True)
class Area(Pattern):
    """Where people can walk. Their centres keep about BODY inside its edge, except at gates."""

    outlines: tuple[Ring, ...]
    holes: tuple[Ring, ...] = ()
    site: str = ""  # the site whose walls these are; empty where they were inferred from tracks


def shape_of(area: Area) -> Any:
    """As a Shapely geometry."""
    whole, holes = (
        shapely.union_all([shapely.make_valid(shapely.Polygon(ring)) for ring in rings])
        for rings in (area.outlines, area.holes)
    )
    return whole.difference(holes)


@dataclass(frozen=True)
class Gate(Pattern):
    """Where people come into view and leave it: anywhere on a line. It lies inside the area."""

    ends: tuple[Point, Point]


@dataclass(frozen=True)
class Route(Pattern):
    """Parties that go from one gate to another, or back to the same one after a stop."""

    origin: str
    destination: str
    per_hour: float  # parties
    via: tuple[Point, ...] = ()  # the middle of their ways, between the gates; else the shortest
    pace: float = 1.0  # a factor on their speed
    stops: dict[str, float] = field(default_factory=dict)  # the chance of stopping, by spot
    hours: Hours = ()  # factors on `per_hour`


@dataclass(frozen=True)
class Spot(Pattern):
    """Where parties stand. Its visitors are those of the routes that name it."""

    centre: Point
    spread: Point = (0.3, 0.3)  # standard deviations of where a party stands, along x and y
    seconds: Quantiles = (2.0, 10.0)  # of a stay
    sizes: tuple[float, ...] = ()  # shares of its parties of 1, 2, ... people; else as everywhere
    standing: float = 0.0  # people there on average, as seen; what the rest should come to
    hours: Hours = ()  # factors on the chance of stopping
    stay_hours: Hours = ()  # factors on `seconds`


@dataclass(frozen=True)
class Walking(Pattern):
    """How fast people go while they move."""

    speeds: Quantiles = (0.8, 1.15, 1.3, 1.45, 1.8)  # m/s: parties' own, with room to choose
    median: float = 1.3  # m/s over all moving time, crowding and all: what the rest should come to
    sway: float = 0.1  # the standard deviation of one person's speed, as a share of it
    crowding: tuple[Point, ...] = ()  # (people a square metre, median m/s), as far as it was seen


@dataclass(frozen=True)
class Passing(Pattern):
    """How strangers treat each other."""

    right: float = 0.5  # the share of head-on meetings in which both keep to their right
    room: float = 0.8  # between centres, the median closest approach of those who meet head-on
    least: float = 0.45  # between centres: 1 in 20 of those who come within 2 m come nearer
    brushed: float = 0.003  # of strangers who come within 2 m, the share who come within 0.3 m


@dataclass(frozen=True)
class Groups(Pattern):
    """Who walks or stands together, and the space that they claim."""

    sizes: tuple[float, ...] = (1.0,)  # shares of parties of 1, 2, ... people
    pace: float = 0.9  # a group's speed over that of someone alone; `speeds` holds both kinds
    spacing: float = 0.7  # from a walking member to the nearest companion
    circle: float = 0.5  # from a standing member to the middle of the group
    claimed: float = 1.0  # from the middle of a group: 1 in 10 strangers who come near come nearer
    crossed: float = 0.02  # of strangers within 2 m of a pair's middle, those who pass between

    @property
    def measured(self) -> bool:
        """Whether `claimed` and `crossed` are more than assumed."""
        return (self.claimed, self.crossed) != (Groups.claimed, Groups.crossed)


@dataclass(frozen=True)
class Habit(Pattern):
    """A thing that is often at one place: a cart, an open door, a queue, a patch of sun."""

    thing: str
    _: KW_ONLY
    place: str = ""  # as the staff call it
    centre: Point | None = None
    spread: Point = (0.0, 0.0)  # standard deviations of the centre, along x and y
    angle: float | None = None  # of its length, anticlockwise from x, from 0 to π
    angle_spread: float = 0.0  # its standard deviation
    size: Point | None = None  # length and width
    blocked: float | None = None  # the share of the passage's width that it covers
    share: float = 1.0  # of the watched time for which it is there
    hours: Hours = ()  # that share, by time of day
    usual: Point | None = None  # the times of day at which it comes and goes, if it keeps to any
    seconds: Quantiles = ()  # for which it stays; empty where that is not known
    days: int = 0  # on which anyone kept watch


@dataclass(frozen=True)
class Link(Pattern):
    """What goes with what: the chance that `then` is there, with `given` and without it.

    Each names a thing, of any of its habits. `then` may also be a spot, where someone then stands.
    """

    given: str
    then: str
    chance: float
    otherwise: float
    apart: float | None = None  # between them, usually


@dataclass(frozen=True)
class Watched(Pattern):
    """The recordings that were learned from."""

    seconds: float = 60.0
    step: float = 0.1  # between their rows
    daytime: float | None = None  # at which the first began; None with no time of day
    present: float = 0.0  # people in view on average
    standing: float = 0.0  # the share of their time for which they stood
    grouped: float = 0.0  # the share of people who were in groups


@dataclass(frozen=True)
class Patterns:
    """All that was learned of one place. The mappings are by name."""

    area: Area
    gates: dict[str, Gate]
    routes: dict[str, Route]
    spots: dict[str, Spot] = field(default_factory=dict)
    walking: Walking = Walking()
    passing: Passing = Passing()
    groups: Groups = Groups()
    habits: dict[str, Habit] = field(default_factory=dict)
    links: dict[str, Link] = field(default_factory=dict)
    watched: Watched = Watched()
    too_few: tuple[str, ...] = ()  # a sentence for each pattern that too little was seen of

    @staticmethod
    def load(path: str | Path) -> "Patterns":
        """Open the folder that `people learn` wrote, or a file of patterns. Edits are checked."""
        from realgap.people.storing import load_patterns

        return load_patterns(path)

    def save(self, folder: str | Path) -> Path:
        """Write `patterns.toml`. One that it replaces is kept in `versions/`, edits and all."""
        from realgap.people.storing import save_patterns

        return save_patterns(self, folder)
