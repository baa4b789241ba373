"""Carts, doors and patches of sun, where and when habit has them, as an effect."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Parameter, Randomness
from realgap.people.crowd.effect import ARRANGEMENTS, DAYTIME, flat_ground
from realgap.people.crowd.space import Space
from realgap.people.happenings import placed
from realgap.people.patterns import Area, Habit, Link, Patterns
from realgap.robot.effect import Effect, Field
from realgap.sites.movable import add_box, box_fields, box_parameters, box_values

ARRANGEMENT = "things.arrangement"
_PASSABLE = ("glare", "sun", "sunlight", "light", "shadow", "puddle", "queue")


@dataclass(frozen=True, eq=False)
class Things(Effect):
    """Each habit has `habit.<name>.present`, `.position` and `.yaw`, which follow from the time of
    day and `things.arrangement`. One with a centre and a size is also a solid `object.<name>`.
    They stay as they are through an episode."""

    habits: Mapping[str, Habit]
    links: Mapping[str, Link] = field(default_factory=dict)
    _: KW_ONLY
    anywhere: Area | None = None  # if given, each thing is put anywhere in it, at any angle
    passable: tuple[str, ...] = _PASSABLE  # a thing with one of these words in its name is no solid
    height: float = 1.0  # m
    ground: Callable[[Array], Array] = field(default=flat_ground, repr=False)

    def __post_init__(self) -> None:
        if not self.height > 0:
            raise InputError("height must be above 0.")

    @functools.cached_property
    def solids(self) -> dict[str, tuple[float, float, float]]:
        """The sides of each thing that takes up room."""
        return {
            name: (*habit.size, self.height)
            for name, habit in self.habits.items()
            if habit.centre and habit.size and min(habit.size) > 0
            if not set(re.findall(r"[a-z]+", habit.thing.lower())) & set(self.passable)
        }

    @property
    def objects(self) -> tuple[str, ...]:
        return tuple(f"object.{name}" for name in self.solids)

    def covers(self, places: Array, slack: float) -> Array:
        """Which of (place, 2) lie within `slack` of where some solid is often left."""
        found = np.zeros(len(places), bool)
        for name, sides in () if self.anywhere else self.solids.items():
            habit = self.habits[name]
            off = (abs(places - habit.centre) - 2.6 * np.array(habit.spread)).clip(0)
            found |= np.linalg.norm(off, axis=1) < np.hypot(*sides[:2]) / 2 + slack
        return found

    def varied(self) -> dict[str, Any]:
        return {ARRANGEMENT: {"uniform": [0, ARRANGEMENTS]}}

    def edit(self, spec: mujoco.MjSpec) -> None:
        for name, sides in self.solids.items():
            if spec.body(f"object.{name}"):
                raise InputError(f'the site has an object "{name}" too. Rename it or the habit.')
            add_box(spec, f"object.{name}", sides)

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        yield DAYTIME
        yield Parameter(ARRANGEMENT, 0, "", 0, ARRANGEMENTS, swept=False)
        for name, habit in self.habits.items():
            yield Parameter(f"habit.{name}.forced", 0, "", -1, 1)  # 1 to be there, -1 to be gone
            yield Parameter(f"habit.{name}.present", 0, swept=False)
            if habit.centre:
                yield from (Parameter(f"habit.{name}.shift[{axis}]", 0, "m") for axis in "xy")
                yield Parameter(f"habit.{name}.turn", 0, "rad")
                for part, unit in (("position[x]", "m"), ("position[y]", "m"), ("yaw", "rad")):
                    yield Parameter(f"habit.{name}.{part}", 0, unit, swept=False)
        for body in self.objects:
            yield from box_parameters(body)

    def adjust(self, parameters: Named) -> Named:
        keys = Randomness(parameters[ARRANGEMENT].astype(np.uint64)).fold("things")
        chances = keys[:, None, None].uniform(np.arange(7 * len(self.habits)).reshape(-1, 7))
        patterns = Patterns(Area(()), {}, {}, habits=dict(self.habits), links=dict(self.links))
        drawn, found = placed(patterns, parameters[DAYTIME.name], chances[..., :4]), {}
        for (name, habit), chance in zip(
            self.habits.items(), chances.transpose(1, 2, 0), strict=True
        ):
            stem, own = f"habit.{name}", drawn[name]
            forced = parameters[f"{stem}.forced"]
            there = np.where(abs(forced) > 0.5, forced > 0, own.there)
            found[f"{stem}.present"] = there.astype(float)
            if not habit.centre:
                continue
            (x, y), yaw = own.position.T, np.nan_to_num(own.angle)
            if self.anywhere:
                place = self._space.anywhere(chance[5], min(habit.size or (0,)) / 2)
                x, y, yaw = place.real, place.imag, np.pi * chance[6]
            x, y = x + parameters[f"{stem}.shift[x]"], y + parameters[f"{stem}.shift[y]"]
            yaw = yaw + parameters[f"{stem}.turn"]
            found |= {f"{stem}.position[x]": x, f"{stem}.position[y]": y, f"{stem}.yaw": yaw}
            if name in self.solids:
                foot = x, y, self.ground(np.stack([x, y], -1))
                found |= box_values(f"object.{name}", foot, yaw, self.solids[name], there)
        return found

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        for body in self.objects:
            yield from box_fields(model, body, parameters)

    @functools.cached_property
    def _space(self) -> Space:
        assert self.anywhere
        return Space(self.anywhere)
