"""Putting people and their things around a robot."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from realgap import extras
from realgap.errors import InputError
from realgap.people.crowd import scrambling
from realgap.people.crowd.effect import DAYTIME, Crowd
from realgap.people.crowd.people import People
from realgap.people.crowd.things import Things
from realgap.people.patterns import DAY, Patterns
from realgap.robot import Robot
from realgap.robot.model import FREE, HINGE, SLIDE
from realgap.worlds import Twin


def populate(
    twin: Twin | Robot,
    *company: Patterns | Crowd | Things,
    unstructured: bool = False,
    most: int | None = None,
    daytime: float | tuple[float, float] | None = None,
) -> Twin:
    """A twin among people, who are new in each episode. Place it in its site first.

    Patterns give `People`, at `most` so many at once, and `Things`; `unstructured` keeps only their
    density. `daytime` is the seconds since midnight, or their range: by default, the whole day.
    """
    extras.require("sites", "a robot among people")
    from realgap.sites.standing import outline
    from realgap.sites.surroundings import surroundings_of

    twin = Twin.of(twin)
    around = surroundings_of(twin.robot)
    placing: dict[str, Any] = {"ground": around.site.ground_at} if around else {}
    robot: dict[str, Any] = {
        "base": _base(twin.robot),
        "reach": outline(twin.robot.model.compiled)[0],
    }
    effects, rules = [], dict[str, Any]()
    for part in (e for given in company for e in _effects(given, unstructured, most)):
        found = robot if isinstance(part, Crowd) and not part.base else {}
        effects.append(replace(part, **placing, **found))
        rules |= part.varied()
    first, last = np.broadcast_to((0, DAY) if daytime is None else daytime, 2).tolist()
    if not 0 <= first <= last <= DAY:
        raise InputError("daytime must be a time of day, or a first and then a last one.")
    rules[DAYTIME.name] = {"uniform": [first, last]} if first < last else first
    return twin.extended(effects).randomized(rules if effects else {})


def _effects(
    given: Patterns | Crowd | Things, unstructured: bool, most: int | None
) -> Iterator[Crowd | Things]:
    if not isinstance(given, Patterns):
        yield given
        return
    patterns = scrambling.unstructured(given) if unstructured else given
    yield People(patterns, most)
    if patterns.habits:
        yield Things(
            patterns.habits, patterns.links, anywhere=patterns.area if unstructured else None
        )


def _base(robot: Robot) -> str:
    """The body that carries the robot: a free one, one on two slides and a hinge, or the first."""
    model = robot.model.compiled
    if not model.njnt:
        return ""
    kinds = model.jnt_type[:3].tolist()
    rolls = kinds[0] != FREE and kinds in ([SLIDE, SLIDE, HINGE], [SLIDE, SLIDE])
    return model.body(model.jnt_bodyid[len(kinds) - 1 if rolls else 0]).name
