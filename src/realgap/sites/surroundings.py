"""A site around a robot, and what varies in it, as an effect."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Parameter, Randomness
from realgap.robot import Robot
from realgap.robot.effect import Effect, Field
from realgap.sites.floor import Floor
from realgap.sites.layout import Layout, Patch, parse_layout
from realgap.sites.movable import AWAY, add_box, box_fields, box_parameters, box_values
from realgap.sites.site import Site
from realgap.sites.standing import cover, freed, material, outline, require_room, stand
from realgap.sites.storing import load_site
from realgap.worlds import Twin

COUNT, ARRANGEMENT = "site.clutter.count", "site.clutter.arrangement"
_ARRANGEMENTS = 9999
_SLACK = 0.15  # m by which the scanned pieces of an object may stick out of its box
_CLUTTER = ((0.15, 0.15, 0.5), (0.3, 0.2, 0.35), (0.3, 0.3, 0.6), (0.08, 0.08, 0.9))  # in turn
_REACH = max(math.hypot(*sides[:2]) for sides in _CLUTTER) / 2
_TRIES = 12
_GAP = 0.1  # m beyond the robot's width, all round a piece of clutter


def place(twin: Twin | Robot, site: Site | str | Path, **settings: Any) -> Twin:
    """A twin, or a robot's unfitted model, standing in a site. `settings` are those of `[site]`."""
    twin, version = Twin.of(twin), settings.pop("version", None)
    site = site if isinstance(site, Site) else load_site(Path(site), version)
    return surrounded(twin, Surroundings.of(twin.robot, site, parse_layout(settings)))


def surrounded(twin: Twin, effect: "Surroundings") -> Twin:
    anew = {ARRANGEMENT: {"uniform": [0, _ARRANGEMENTS]}} if effect.layout.clutter else {}
    if effect.layout.free:
        twin = replace(twin, robot=freed(twin.robot))
    return twin.extended([effect]).randomized(anew)


def surroundings_of(robot: Robot) -> "Surroundings | None":
    return next((effect for effect in robot.effects if isinstance(effect, Surroundings)), None)


@dataclass(frozen=True, eq=False)
class Surroundings(Effect):
    """Each thing that can move is the one geom of a mocap body, `object.<name>`. Its `position`,
    `yaw` and `size` follow from the other parameters."""

    site: Site
    layout: Layout
    radius: float  # of the robot
    height: float

    @classmethod
    def of(cls, robot: Robot, site: Site, layout: Layout) -> "Surroundings":
        """An object takes the place of the pieces that the scan made of it."""
        kept = np.ones(len(site.pieces), bool)
        for patch in layout.objects.values():
            top = site.ground_at(np.array(patch[:2])) + patch.height + _SLACK
            own = [patch.holds(p, _SLACK).all() and p[:, 2].min() < top for p in site.pieces]
            kept &= ~np.array(own, bool)
        count = len(site.boxes)
        hulls = tuple(itertools.compress(site.hulls, kept[count:]))
        site = replace(site, boxes=site.boxes[kept[:count]], hulls=hulls)
        robot = freed(robot) if layout.free else robot
        return cls(site, layout, *outline(robot.model.compiled))

    @functools.cached_property
    def floor(self) -> Floor:
        if not self.radius:
            raise InputError("the robot has no shapes that move, so its size is unknown.")
        objects, layout = list(self.layout.objects.values()), self.layout
        return Floor(self.site, objects, layout.start, layout.places, self.radius, self.height)

    @functools.cached_property
    def things(self) -> dict[str, Patch]:
        """Everything that can move, by name."""
        sizes = (_CLUTTER[i % len(_CLUTTER)] for i in range(self.layout.clutter))
        clutter = {f"clutter{i}": Patch(0, 0, 0, *size) for i, size in enumerate(sizes, 1)}
        return {**self.layout.objects, **self.layout.passages, **clutter}

    @property
    def objects(self) -> tuple[str, ...]:
        return tuple(f"object.{name}" for name in self.things)

    @property
    def origin_height(self) -> float:
        given = self.layout.height
        return float(self.site.ground_at(np.array(self.layout.start))) if given is None else given

    def present(self, values: Mapping[str, float], name: str) -> bool:
        """Whether a thing is there in a world."""
        return values[f"object.{name}.position[z]"] != AWAY

    def edit(self, spec: mujoco.MjSpec) -> None:
        stand(spec, self.site, self.layout.start, self.origin_height)
        for name, area in self.layout.areas.items():
            if area.surface:
                cover(spec, name, area, float(self.site.ground_at(np.array(area[:2]))))
        for name, thing in self.things.items():
            add_box(spec, f"object.{name}", thing[3:6], material(spec, thing.surface))

    def bound(self, model: mujoco.MjModel) -> Effect:
        require_room(model)
        return self

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        layout = self.layout
        if layout.clutter:
            yield Parameter(COUNT, layout.clutter, "", 0, layout.clutter)
            yield Parameter(ARRANGEMENT, 0, "", 0, _ARRANGEMENTS, swept=False)
        for name in layout.objects:
            yield from (Parameter(f"object.{name}.shift[{axis}]", 0, "m") for axis in "xy")
            yield Parameter(f"object.{name}.turn", 0, "rad")
        for name in layout.passages:
            yield Parameter(f"passage.{name}.blocked", 0, "", 0, 1)
        for name, area in layout.areas.items():
            for axis, centre, size in zip("xy", area[:2], area[3:5], strict=True):
                yield Parameter(f"area.{name}.position[{axis}]", centre, "m", swept=False)
                yield Parameter(f"area.{name}.size[{axis}]", size, "m", 0, swept=False)
            yield Parameter(f"area.{name}.yaw", area.yaw, "rad", swept=False)
        for body in self.objects:
            yield from box_parameters(body)

    def adjust(self, parameters: Named) -> Named:
        found: dict[str, Array] = {}
        for name, x, y, yaw, share in self._poses(parameters):
            thing, foot = self.things[name], (x, y, self.site.ground_at(np.stack([x, y], -1)))
            sides = np.where(share > 0, share, 1) * thing.length, thing.width, thing.height
            found |= box_values(f"object.{name}", foot, yaw, sides, share > 0)
        return found

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        for body in self.objects:
            yield from box_fields(model, body, parameters)

    def _poses(self, parameters: Named) -> Iterator[tuple[str, Array, Array, Any, Any]]:
        """Each thing's x, y and yaw, and the share of its length that is there."""
        for name, thing in self.layout.objects.items():
            x, y, turn = (
                parameters[f"object.{name}.{q}"] for q in ("shift[x]", "shift[y]", "turn")
            )
            yield name, thing.x + x, thing.y + y, thing.yaw + turn, 1.0
        for name, gap in self.layout.passages.items():
            share = parameters[f"passage.{name}.blocked"]
            back = (1 - share) * gap.length / 2
            yield (
                name,
                gap.x - back * np.cos(gap.yaw),
                gap.y - back * np.sin(gap.yaw),
                gap.yaw,
                share,
            )
        if self.layout.clutter:
            yield from self._clutter(parameters[ARRANGEMENT], parameters[COUNT])

    def _clutter(
        self, arrangement: Array, count: Array
    ) -> Iterator[tuple[str, Array, Array, Any, Any]]:
        """Each box takes the first of a few spots that leaves a way between it and the earlier
        ones. If none does, it is left out."""
        apart, taken = 2 * (_REACH + self.floor.radius) + _GAP, list[Array]()
        for i in range(1, self.layout.clutter + 1):
            keys = Randomness(arrangement.astype(np.uint64)).fold(i)
            shares = keys[:, None].uniform(np.arange(_TRIES))
            spots = self._spots[(shares * len(self._spots)).astype(int)] @ [1, 1j]
            free = np.all([abs(spots - other[:, None]) > apart for other in taken], axis=0)
            free = np.broadcast_to(free, spots.shape)
            taken.append(spot := spots[np.arange(len(spots)), free.argmax(axis=1)])
            there = free.any(axis=1) & (count > i - 0.5)
            yield f"clutter{i}", spot.real, spot.imag, keys.uniform("yaw", 0, np.pi), there

    @functools.cached_property
    def _spots(self) -> Array:
        """Where clutter may lie: among the places, clear of them, and with a way all round."""
        floor, size = self.floor, _REACH
        roomy = floor.open & (floor.clearance >= size + 2 * floor.radius + _GAP)
        spots, nearest = floor.points(np.flatnonzero(roomy)), np.inf
        for kept_clear in (self.layout.start[:2], *floor.places):
            nearest = np.minimum(nearest, np.linalg.norm(spots - kept_clear, axis=1))
        spots = spots[(nearest >= size + 2 * floor.radius) & (nearest <= max(3, 10 * floor.radius))]
        if not len(spots):
            raise InputError("[site] clutter: no spot leaves the robot a way round. Set it to 0.")
        return spots
