"""The effect `soil`."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace, needed
from realgap.effects.part import OnBody, Parts, quantity
from realgap.effects.soil.bucket import Bucket, Point, Pose
from realgap.effects.soil.collapse import collapse
from realgap.effects.soil.gauges import Area, Gauges, Line, freeze, parsed
from realgap.effects.soil.grid import Grid, Maps, share
from realgap.effects.soil.ground import Earth, Land, first_ground
from realgap.effects.soil.moving import cut, pour
from realgap.effects.soil.resistance import add_tendons, depths, resist
from realgap.effects.soil.strength import Strength
from realgap.effects.vectors import vector
from realgap.errors import InputError
from realgap.parameters import Distribution, Parameter, Randomness
from realgap.parameters.distributions import Amount, Near, Times
from realgap.robot.effect import TIMESTEP, UNLIMITED, Surface

MOST_NODES = 40_000
_GRAVITY = 9.81  # m/s²
_EMPTYING = 0.8  # s in which a full bucket runs out
_BURIED = 0.05  # of the width: with this much ground ahead of the edge, nothing runs out
_PATIENCE = 0.499  # s between two slides; under 0.5, so that rounding does not decide the step
_HEAP = 0.15  # of the width cubed: so much fallen soil slides at once
_OWN = ("carried", "mass", "depth", "resistance", "strayed")


@dataclass(frozen=True, kw_only=True)
class Soil(OnBody):
    """A height map in each world, which one body cuts, carries and dumps. See docs/methods/soil.md.

    It works on patches around the bucket, and in NumPy only in the worlds that have work to do.
    """

    stage: ClassVar = "physics"
    lasting: ClassVar = True

    edge: Point  # m in the body's frame: the middle of the cutting edge
    heel: Point  # the other end of the flat floor
    lip: Point  # the other side of the mouth
    width: float  # m
    capacity: float  # m³
    corner: tuple[float, float]  # m in the world's frame: the grid's least x and y
    size: tuple[float, float]  # m
    cell: float = 0.2  # m
    update_rate: float = 10.0  # Hz
    ground: tuple[tuple[float, ...], ...] = ()  # m, surveyed at each node, by x and then by y
    lines: tuple[Line | Mapping[str, Any], ...] = ()
    areas: tuple[Area | Mapping[str, Any], ...] = ()

    density: float = quantity(1800.0, "kg/m³", low=100.0)
    cohesion: float = quantity(5000.0, "Pa")
    friction: float = quantity(0.58, "rad", low=0.05, high=0.9)
    blade_friction: float = quantity(2 / 3, high=1.0)  # as a share of `friction`
    level: float = quantity(0.0, "m", low=-math.inf)
    slope: float = quantity(0.0, low=-1.0, high=1.0, axes="xy")
    roughness: float = quantity(0.0, "m")  # the RMS of bumps
    pattern: float = quantity(0.0, high=1.0)  # which bumps

    def __post_init__(self) -> None:
        freeze(self, edge=3, heel=3, lip=3, corner=2, size=2)
        object.__setattr__(self, "lines", parsed(Line, self.lines))
        object.__setattr__(self, "areas", parsed(Area, self.areas))
        if not (min(self.width, self.cell, self.update_rate) > 0 and self.capacity >= 0):
            raise InputError("width, cell and update_rate must be over 0, and capacity 0 or more.")
        if self.cell > self.width / 2:
            raise InputError(f"cell must be at most half of the width, {self.width / 2:g} m.")
        across, along = shape = self.grid.shape
        if min(shape) < 3 or across * along > MOST_NODES:
            raise InputError(
                f"size and cell give {across} × {along} nodes. There must be 3 or more each way, "
                f"and at most {MOST_NODES} in all."
            )
        if len(self.ground):
            object.__setattr__(self, "ground", tuple(map(tuple, self._surveyed.tolist())))
        _ = self._bucket, self._gauges  # they check their own settings

    def on(self, site: Land, at: tuple[float, float], *, heading: float = 0.0) -> Self:
        """With a site's ground. The robot's origin stands on it `at` that place, in the site's
        frame, with its x axis `heading` rad to the left of the site's."""
        x, y = self.grid.nodes
        turned = complex(*at) + (x + 1j * y) * np.exp(1j * heading)
        places = np.stack([turned.real, turned.imag], axis=-1)
        if not site.covers(places):
            raise InputError(
                f"at {list(at)}, the soil's grid reaches past the site's ground. Places are in the "
                "site's own frame, from the origin that site.json gives."
            )
        heights = np.round(site.ground_at(places) - site.ground_at(np.array([at], float)), 4)
        return replace(self, ground=tuple(map(tuple, heights.tolist())))

    @functools.cached_property
    def grid(self) -> Grid:
        across, along = (round(side / self.cell) + 1 for side in self.size)
        return Grid(self.corner, self.cell, (across, along))

    @property
    def stem(self) -> str:
        return "soil"

    @property
    def rate(self) -> float:
        return self.update_rate

    @property
    def reads(self) -> tuple[str, ...]:
        return f"body.{self.body}.position", f"body.{self.body}.orientation"

    @property
    def gives(self) -> tuple[str, ...]:
        return (*(f"soil.{name}" for name in _OWN), *self._gauges.names)

    def check(self, parts: Parts) -> None:
        super().check(parts)
        if sum(isinstance(effect, Soil) for effect in parts.robot.effects) > 1:
            raise InputError('a robot has one soil. Name the one body that digs: body = "...".')
        if not parts.model.body(self.body).weldid[0]:
            raise InputError(f'the body "{self.body}" is fixed to the world, so it cannot dig.')
        if abs(parts.model.opt.gravity - (0, 0, -_GRAVITY)).max() > 0.1:
            raise InputError("it needs the Earth's gravity, along −z.")

    def edit(self, spec: mujoco.MjSpec) -> None:
        add_tendons(spec, self.body, self._bucket)

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        return [replace(p, swept=p.name != "soil.pattern") for p in super().parameters(model)]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            "density": Times(self.density, 1.2),
            "cohesion": Amount.around(self.cohesion, 40e3),
            "friction": Near(self.friction, 0.1),
        }

    def start(self, signals: Named, parameters: Named) -> Earth:
        heights = first_ground(self.grid, self._surveyed if self.ground else 0.0, parameters)
        none, datum = np.zeros(len(heights)), self._gauges.read(heights).T
        edge = self._pose(signals).edge.T
        return Earth(heights, heights, edge, none, none, none, none, none, datum)

    def step(
        self, state: Earth, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Earth, Named]:
        grid, bucket, pose = self.grid, self._bucket, self._pose(signals)
        seconds, density = float(parameters[TIMESTEP]), parameters["soil.density"]
        friction = parameters["soil.friction"]
        on_blade = friction * parameters["soil.blade_friction"]
        soil = Strength(density * _GRAVITY, parameters["soil.cohesion"], friction, on_blade)

        xp, heights, bank = namespace(density), Maps(state.heights), Maps(state.bank)
        taken = cut(grid, bucket, heights, bank, state.edge.T, pose, seconds)
        depth = depths(grid, bucket, heights.values, bank.values, pose)
        carried, buried = state.carried + taken, share(depth.ahead / (_BURIED * self.width))
        held = self.capacity * xp.fmax(bucket.held(pose.pitch, friction), buried)
        running = (carried - held).clip(0, self.capacity * seconds / _EMPTYING)
        fallen = xp.maximum(running, carried - self.capacity)
        carried, heaped = carried - fallen, state.heaped + fallen
        strayed = state.strayed + pour(grid, bucket, heights, fallen, pose, buried)

        waited = (state.waited + seconds) * (state.waited + taken + fallen > 0)
        cleanly = (taken > 0) & (heaped == 0)  # a cut that spills nothing can wait until it ends
        due = ((waited > _PATIENCE) & ~cleanly) | (heaped > _HEAP * self.width**3)
        if needed(due):
            propped = buried > 0  # the bucket holds up the face that it cuts
            standing = soil.standing + UNLIMITED * propped
            slid = collapse(grid, heights, bank, due, xp.tan(friction), standing, self.width)
            waited, heaped = xp.where(due, 1e-6 * (slid | propped), waited), heaped * ~due

        speed = ((pose.edge[:2] - state.edge.T[:2]) * pose.ahead).sum(axis=0) / seconds
        # The pose lags by a physics step, but not at a reset, so one step can seem to stand still.
        cutting, forces = resist(bucket, pose, depth, soil, xp.maximum(speed, state.speed))
        own = (carried, carried * density, depth.ahead, cutting, strayed)
        given = (*own, *(self._gauges.read(heights.values) - state.datum.T))
        forces |= self._weight(pose, carried * soil.weight, parameters)
        maps = heights.values, bank.values
        earth = Earth(*maps, pose.edge.T, speed, carried, strayed, heaped, waited, state.datum)
        return earth, forces | dict(zip(self.gives, given, strict=True))

    def surface(self, state: Earth, parameters: Named) -> Surface:
        return Surface(self.corner, self.cell, state.heights)

    def _pose(self, signals: Named) -> Pose:
        position, orientation = self.reads
        parts = *vector(signals, position), *vector(signals, orientation, "wxyz")
        frame = namespace(*parts).asarray(parts)
        return self._bucket.pose(frame[:3], frame[3:])

    def _weight(self, pose: Pose, weight: Array, parameters: Named) -> dict[str, Array]:
        """The load's, about the bucket's own centre of mass."""
        stem = f"body.{self.body}"
        arm = self._bucket.centre[:, None] - namespace(weight).asarray(
            vector(parameters, f"{stem}.com")
        )
        x, y = (pose.turn[:2] * arm).sum(axis=1)
        return {
            f"{stem}.force[z]": -weight,
            f"{stem}.torque[x]": -y * weight,
            f"{stem}.torque[y]": x * weight,
        }

    @functools.cached_property
    def _bucket(self) -> Bucket:
        return Bucket(self.edge, self.heel, self.lip, self.width, self.capacity)

    @functools.cached_property
    def _gauges(self) -> Gauges:
        return Gauges(self.grid, parsed(Line, self.lines), parsed(Area, self.areas))

    @functools.cached_property
    def _surveyed(self) -> Array:
        across, along = self.grid.shape
        try:
            heights = np.array(self.ground, float)
        except (TypeError, ValueError):
            heights = np.zeros(0)
        if heights.shape != (across, along) or not np.isfinite(heights).all():
            raise InputError(
                f"ground must be {across} lists of {along} heights, one for each node."
            )
        return heights
