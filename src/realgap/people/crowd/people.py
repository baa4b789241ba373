"""New people who follow the patterns of a place, as an effect."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Parameter
from realgap.people.crowd.arriving import arrived, under_way
from realgap.people.crowd.cast import begun
from realgap.people.crowd.effect import ARRANGEMENTS, DAYTIME, Crowd
from realgap.people.crowd.lures import stopping
from realgap.people.crowd.rehearsing import scene_of
from realgap.people.crowd.scene import MOST_PEOPLE, Manner, Scene, Walkers
from realgap.people.crowd.steering import Boxes, Movers
from realgap.people.crowd.walking import walked
from realgap.people.patterns import Patterns
from realgap.sites.movable import AWAY


@dataclass(frozen=True, eq=False)
class People(Crowd):
    """A world's people follow from its parameters alone: `<name>.arrangement` is their seed."""

    patterns: Patterns = field(repr=False)
    most: int | None = None  # at once; by default, more than the busiest hour is likely to bring
    _things: tuple[str, ...] = field(default=(), kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.most is not None and not 1 <= self.most <= MOST_PEOPLE:
            raise InputError(f"most must be from 1 to {MOST_PEOPLE} people, not {self.most}.")

    @functools.cached_property
    def scene(self) -> Scene:
        return scene_of(self.patterns)

    @functools.cached_property
    def slots(self) -> int:
        return self.most or self.scene.slots(1.0)

    def varied(self) -> dict[str, Any]:
        return {f"{self.name}.arrangement": {"uniform": [0, ARRANGEMENTS]}}

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        yield DAYTIME
        yield Parameter(f"{self.name}.arrangement", 0, "", 0, ARRANGEMENTS, swept=False)
        yield Parameter(f"{self.name}.density", 1, "", 0, 10)
        yield Parameter(f"{self.name}.pace", 1, "", 0.3, 2)
        yield Parameter(f"{self.name}.room", 1, "", 0, 3)
        yield Parameter(f"{self.name}.stay", 1, "", 0, 100)
        yield Parameter(f"{self.name}.respect", 1, "", 0, 1)
        yield Parameter(f"{self.name}.heed", 0.9, "", 0, 1)
        yield Parameter(f"{self.name}.robot_room", 0.4, "m", 0, 3)

    def bound(self, model: mujoco.MjModel) -> Self:
        """The things to walk round are the solid boxes that parameters place."""
        bodies = (model.body(i) for i in np.flatnonzero(model.body_mocapid >= 0))
        solid = (b.name for b in bodies if b.geomnum[0] == 1 and model.geom_contype[b.geomadr[0]])
        return replace(self, _things=tuple(name for name in solid if name.startswith("object.")))

    def begin(self, robot: Movers, parameters: Named) -> Walkers:
        manner = self._manner(parameters)
        walkers = under_way(self.scene, manner, self.slots)
        return begun(walkers, self.scene, manner, robot, self._boxes(parameters))

    def move(
        self, state: Walkers, robot: Movers, parameters: Named, seconds: float
    ) -> tuple[Walkers, Array]:
        manner = self._manner(parameters)
        walkers = arrived(state, self.scene, manner, seconds)
        return walked(walkers, self.scene, manner, robot, self._boxes(parameters), seconds)

    def _manner(self, parameters: Named) -> Manner:
        names = (
            DAYTIME.name if q == "daytime" else f"{self.name}.{q}" for q in Manner._fields[:-1]
        )
        values = [parameters[name] for name in names]
        return Manner._make(
            [*values, stopping(self.scene.demand.lures, parameters, len(values[0]))]
        )

    def _boxes(self, parameters: Named) -> Boxes | None:
        things = [name for name in self._things if f"{name}.yaw" in parameters]
        if not things:
            return None
        x, y, z, length, width, yaw = (
            np.stack([parameters[f"{thing}.{quantity}"] for thing in things], axis=1)
            for quantity in (
                "position[x]",
                "position[y]",
                "position[z]",
                "size[x]",
                "size[y]",
                "yaw",
            )
        )
        return Boxes(x + 1j * y, np.exp(1j * yaw), length + 1j * width, z != AWAY)
