"""Driving from one place in a site to another, without touching anything."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.parameters.names import split
from realgap.robot.model import FREE, HINGE, SLIDE
from realgap.tasks.task import Task
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

if TYPE_CHECKING:
    from realgap.sites.floor import Floor

_HEADING = 0.4  # m along the route, to the point that tells which way is forward
_NEAR = 2.0  # s at full speed: the policy is not shown what is further off
_TIPPED = 0.5  # the cosine of the tilt at which it has fallen over
_WARY = 0.3  # m: a gap below this costs reward
_PLACED = ("position[x]", "position[y]", "position[z]", "size[x]", "size[y]", "size[z]", "yaw")
_WHEREABOUTS = ("position", "orientation", "velocity")


@dataclass(frozen=True, kw_only=True)
class Navigate(Task):
    """The policy is the local controller. A planner that knows the site, but not its clutter or
    what has moved, gives it a waypoint in the robot's own frame."""

    method: ClassVar = "ppo"
    smooth_starts: ClassVar = False
    cpu_only: ClassVar = True  # its planner
    rate: float = 10.0
    seconds: float = 20.0
    route: float = 6.0  # m: the longest between a start and its goal
    shortest: float = 0.0  # m: likewise; twice the tolerance at least
    speed: float = 0.5  # m/s along the route, past which it earns no more
    tolerance: float = 0.3  # m from the goal, at the end
    lookahead: float = 1.0  # m along the route, to the waypoint
    localisation: float = 0.05  # m: the deviation of the planner's error, fixed in an episode
    _base: "Base" = field(default=None, repr=False, compare=False)  # type: ignore[assignment]
    _floor: "Floor" = field(default=None, repr=False)  # type: ignore[assignment]
    _things: tuple[str, ...] = field(default=(), repr=False)
    _obstacles: tuple[str, ...] = field(default=(), repr=False)
    _taken: tuple[int, ...] = field(default=(), repr=False)  # places where things are often left
    _crowds: tuple[str, ...] = field(default=(), repr=False)

    def prepare(self, twin: Twin) -> Self:
        from realgap.people.crowd.things import Things
        from realgap.sites.surroundings import surroundings_of

        if not (around := surroundings_of(twin.robot)):
            raise InputError(
                '[task] "navigate" needs a [site]. In Python, give it `project.varied(twin)` or '
                "`realgap.sites.place(twin, site)`."
            )
        if min(self.speed, self.tolerance, self.lookahead) <= 0 or self.localisation < 0:
            raise InputError("[task] speed, tolerance and lookahead must be above 0.")
        effects = twin.robot.effects
        things = tuple(body for effect in effects if not effect.stage for body in effect.objects)
        base, floor = Base(assemble(twin.robot).model, around), around.floor
        habits = (effect for effect in effects if isinstance(effect, Things))
        covered = [one.covers(floor.places, floor.radius) for one in habits]
        taken = () if around.layout.places else np.flatnonzero(np.any(covered, 0)).tolist()
        found = replace(
            self,
            _base=base,
            _floor=floor,
            _things=things,
            _obstacles=tuple(f"body.{body}.contacts" for body in ("world", *things)),
            _taken=tuple(taken),
            _crowds=tuple(effect.crowd for effect in effects if effect.crowd),
        )
        if not len(found._routes):
            raise InputError(
                f"[task]: no two of the site's {len(around.floor.places)} places are from "
                f"{self._shortest:g} to {self.route:g} m apart by the route. Give it "
                "a longer route, or [site] other places."
            )
        return found

    @property
    def reads(self) -> tuple[str, ...]:
        own = (f"body.{self._base.name}.{q}" for q in _WHEREABOUTS)
        return (*own, *self._obstacles, *(f"{t}.{q}" for t in self._things for q in _PLACED))

    @property
    def given(self) -> Mapping[str, str]:
        return {"goal.waypoint[x]": "m", "goal.waypoint[y]": "m"}

    def start(self, randomness: Randomness) -> Named:
        routes = self._routes
        goal, first = routes[(randomness.uniform("route") * len(routes)).astype(int)].T
        yaw = randomness.uniform("yaw", -np.pi, np.pi)
        return {
            **self._base.standing(self._floor.places[first], yaw),
            "goal.place": goal.astype(float),
            **{f"goal.error[{a}]": self.localisation * randomness.normal(a) for a in "xy"},
        }

    def goals(self, state: Named) -> Named:
        x, y = (self._of(state, f"position[{a}]") + state[f"goal.error[{a}]"] for a in "xy")
        east, north = (self._floor.ahead(self._goal(state), x, y, self.lookahead) - np.c_[x, y]).T
        w, i, j, k = (self._of(state, f"orientation[{part}]") for part in "wxyz")
        yaw = np.arctan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k))
        return {
            "goal.waypoint[x]": np.cos(yaw) * east + np.sin(yaw) * north,
            "goal.waypoint[y]": np.cos(yaw) * north - np.sin(yaw) * east,
        }

    def observe(self, measured: Named, previous: Named) -> Named:
        """The waypoint, how near things are, and the speeds. It is not shown where it is."""
        seen, near = {}, self._floor.radius + _NEAR * self.speed
        for name, value in measured.items():
            quantity = split(name).quantity
            if quantity == "range":
                seen[name] = np.clip(1 - value / near, 0, 1) ** 2
            elif quantity not in _WHEREABOUTS[:2] and not (
                split(name).component and quantity == "velocity"
            ):
                seen[name] = value
        # The waypoint comes close at the end, and must still count as much against a near wall.
        x, y = (measured[name] for name in self.given)
        far = np.maximum(np.hypot(x, y), self.tolerance / 2)
        return seen | {"goal.bearing[x]": x / far, "goal.bearing[y]": y / far}

    def reward(self, state: Named, commands: Named) -> Array:
        """1 at the goal. Elsewhere a little for being whole, and more for speed along the route.
        Being close to something takes it away."""
        x, y = (self._of(state, f"position[{axis}]") for axis in "xy")
        way = self._floor.ahead(self._goal(state), x, y, _HEADING) - np.c_[x, y]
        velocity = np.stack([self._of(state, f"velocity[{axis}]") for axis in "xy"], 1)
        along = (way * velocity).sum(axis=1) / np.linalg.norm(way, axis=1).clip(1e-9)
        there = 1 - 0.2 * self._left(state) / self.tolerance
        earned = 0.3 + 0.5 * (along / self.speed).clip(-0.6, 1)
        wary = (self.margin(state) / _WARY).clip(0, 1)
        return np.where(self.achieved(state), there, earned * wary)

    def margin(self, state: Named) -> Array:
        """The gap from a circle around the robot to the nearest thing or person."""
        floor, here = self._floor, [self._of(state, f"position[{axis}]") for axis in "xyz"]
        nearest = floor.clearance.ravel()[floor.cells(*here[:2])]
        if self._things:
            table = np.array([[state[f"{thing}.{q}"] for thing in self._things] for q in _PLACED])
            (x, y, z), cos, sin = (
                table[:3] - np.array(here)[:, None],
                np.cos(table[6]),
                np.sin(table[6]),
            )
            outside = (abs(np.array([cos * x + sin * y, cos * y - sin * x, z])) - table[3:6]).clip(
                0
            )
            nearest = np.minimum(nearest, np.linalg.norm(outside, axis=0).min(axis=0))
        return np.min([nearest - floor.radius, *(state[f"{c}.gap"] for c in self._crowds)], axis=0)

    def failed(self, state: Named) -> Array:
        i, j = (self._of(state, f"orientation[{part}]") for part in "xy")
        blows = (*self._obstacles, *(f"{crowd}.bumps" for crowd in self._crowds))
        return (sum(state[name] for name in blows) > 0) | (1 - 2 * (i * i + j * j) < _TIPPED)

    def achieved(self, state: Named) -> Array:
        return self._left(state) <= self.tolerance

    @property
    def _routes(self) -> Array:
        lengths = self._floor.lengths
        routes = np.argwhere((lengths >= self._shortest) & (lengths <= self.route))
        return routes[~np.isin(routes, self._taken).any(axis=1)]

    @property
    def _shortest(self) -> float:
        return max(self.shortest, 2 * self.tolerance)

    def _of(self, state: Named, signal: str) -> Array:
        return state[f"body.{self._base.name}.{signal}"]

    def _goal(self, state: Named) -> Array:
        return np.clip(state["goal.place"], 0, len(self._floor.places) - 1).astype(int)

    def _left(self, state: Named) -> Array:
        x, y = self._floor.places[self._goal(state)].T
        return np.hypot(self._of(state, "position[x]") - x, self._of(state, "position[y]") - y)


class Base:
    """The body that carries the robot: a free one, or one on two slides and an upright hinge."""

    def __init__(self, model: mujoco.MjModel, around: Any) -> None:
        kinds = model.jnt_type[:3].tolist()
        if kinds[:1] != [FREE] and kinds != [SLIDE, SLIDE, HINGE]:
            raise InputError(
                '[task] "navigate" needs a robot that can move about: its first joint is free, '
                "or its first three are two slides and an upright hinge. For a base that the "
                "model fixes to the world, as a URDF does, give [site] free = true."
            )
        self._model, self._around, self._free = model, around, kinds[0] == FREE
        self._body = model.jnt_bodyid[0 if self._free else 2]
        self.name = model.body(self._body).name

    def standing(self, places: Array, yaw: Array) -> Named:
        """The state at these places, turned by `yaw` from the model's own heading."""
        model, around = self._model, self._around
        if not self._free:
            data = mujoco.MjData(model)
            mujoco.mj_kinematics(model, data)
            slid = np.linalg.solve(data.xaxis[:2, :2].T, (places - data.xpos[self._body, :2]).T)
            names = (f"joint.{model.joint(i).name}.position" for i in range(3))
            return dict(zip(names, (*(slid + model.qpos0[:2, None]), yaw), strict=True))
        z = model.qpos0[2] - around.origin_height + around.site.ground_at(places)
        (w, i, j, k), cos, sin = model.qpos0[3:7], np.cos(yaw / 2), np.sin(yaw / 2)
        turn = cos * w - sin * k, cos * i - sin * j, cos * j + sin * i, cos * k + sin * w
        parts = (*(f"position[{a}]" for a in "xyz"), *(f"orientation[{a}]" for a in "wxyz"))
        return {
            f"body.{self.name}.{p}": v for p, v in zip(parts, (*places.T, z, *turn), strict=True)
        }
