"""What every kind of crowd has in common: bodies for the sensors, signals, and social measures."""

import colorsys
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Parameter, Randomness
from realgap.people.crowd.scene import Persons
from realgap.people.crowd.social import Social, Tally
from realgap.people.crowd.steering import NOWHERE, Movers
from realgap.people.patterns import BODY, DAY
from realgap.people.tracks import ALONE
from realgap.robot.effect import TIMESTEP, Effect
from realgap.sites.movable import AWAY, add_mocap

ARRANGEMENTS = 1e9
DAYTIME = Parameter("people.daytime", DAY / 2, "s", 0, DAY)
"""Since midnight, at the episode's start. All crowds and things share this one."""
OF_EACH = (
    "position[x]",
    "position[y]",
    "position[z]",
    "yaw",
    "velocity[x]",
    "velocity[y]",
    "id",
    "group",
)
# Of a figure 1 tall and 1 from its middle to its shoulder: (centre, half sizes) of ellipsoids.
_FIGURE = {
    "left": ((0, 0.42, -0.23), (0.45, 0.42, 0.27)),
    "right": ((0, -0.42, -0.23), (0.45, 0.42, 0.27)),
    "torso": ((0, 0, 0.16), (0.65, 1.0, 0.22)),
    "head": ((0.05, 0, 0.43), (0.5, 0.42, 0.07)),
}


def flat_ground(places: Array) -> Array:
    return np.zeros(places.shape[:-1])


@dataclass(frozen=True, eq=False, kw_only=True)
class Crowd(Effect):
    """People around a robot. They do not push it: a contact is an overlap of circles.

    Each slot is a mocap body `object.<name><k>`, whose pose is among the signals. A subclass gives
    `slots`, `begin` and `move`; its state is anything with `persons`. `populate` fills in the
    robot's `base`, its `reach` and the `ground`.
    """

    stage: ClassVar = "physics"
    cpu_only: ClassVar = True

    name: str = "people"
    radius: float = BODY  # m, as sensors and the social measures take them
    height: float = 1.7  # m
    update_rate: float = 10.0
    base: str = ""  # the robot's body; none where there is no robot
    reach: float = 0.0  # m: the robot's radius
    ground: Callable[[Array], Array] = field(default=flat_ground, repr=False)

    def __post_init__(self) -> None:
        if not self.name.isidentifier() or self.name[-1].isdigit():
            raise InputError(f'the name of a crowd is one word of letters, not "{self.name}".')
        if not (self.radius > 0 and self.height > 0 and 4 <= self.update_rate <= 1000):
            raise InputError("radius and height must be above 0, and update_rate from 4 to 1000.")

    @property
    def slots(self) -> int:
        """How many people a world can hold at once."""
        raise NotImplementedError

    def begin(self, robot: Movers, parameters: Named) -> Any:
        raise NotImplementedError

    def move(
        self, state: Any, robot: Movers, parameters: Named, seconds: float
    ) -> tuple[Any, Array]:
        """The next state, and the seconds that the robot cost each world's people."""
        raise NotImplementedError

    def varied(self) -> dict[str, Any]:
        """The rules, as in `[randomize]`, that give each episode other people."""
        return {}

    @property
    def rate(self) -> float:
        return self.update_rate

    @functools.cached_property
    def objects(self) -> tuple[str, ...]:
        return tuple(f"object.{self.name}{k}" for k in range(1, self.slots + 1))

    @property
    def crowd(self) -> str:
        return self.name

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(f"body.{self.base}.{q}" for q in ("position", "velocity") if self.base)

    @functools.cached_property
    def gives(self) -> tuple[str, ...]:
        own = (f"{body}.{quantity}" for quantity in OF_EACH for body in self.objects)
        return (*own, *(f"{self.name}.{measure}" for measure in Social._fields))

    @property
    def tallies(self) -> tuple[str, ...]:
        return tuple(f"{self.name}.{measure}" for measure in Social._fields[3:])

    def edit(self, spec: mujoco.MjSpec) -> None:
        """A LiDAR sees the hidden cylinder, and a camera the figure."""
        scale, shapes = np.array([self.radius, self.radius, self.height]), mujoco.mjtGeom
        for k, name in enumerate(self.objects):
            body = add_mocap(spec, name)
            body.pos = [0, 0, AWAY]
            add = functools.partial(body.add_geom, contype=0, conaffinity=0, material="")
            add(type=shapes.mjGEOM_CYLINDER, size=[self.radius, self.height / 2, 0], group=3)
            hue, skin = k * 0.618 % 1, 0.3 + 0.6 * (k * 0.414 % 1)
            colours = {"torso": (hue, 0.6, 0.7), "head": (0.07, 0.45, skin)}
            for part, (centre, half) in _FIGURE.items():
                colour = colorsys.hsv_to_rgb(*colours.get(part, (0.6, 0.4 * hue, 0.15 + 0.3 * hue)))
                add(
                    type=shapes.mjGEOM_ELLIPSOID,
                    pos=scale * centre,
                    size=scale * half,
                    rgba=[*colour, 1],
                    group=0,
                )

    def start(self, signals: Named, parameters: Named) -> Any:
        robot = self._robot(signals, parameters)
        state = self.begin(robot, parameters)
        return state, Tally.of(state.persons, robot, self.radius)

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        (crowd, tally), seconds = state, float(parameters[TIMESTEP])
        robot = self._robot(signals, parameters)
        crowd, lost = self.move(crowd, robot, parameters, seconds)
        # The people are now where they will be at the step's end, so the robot is taken there too.
        robot = robot._replace(place=robot.place + robot.velocity * seconds)
        state = crowd, tally.after(crowd.persons, robot, self.radius, seconds, lost)
        return state, self.shown(state, parameters)

    def shown(self, state: Any, parameters: Named) -> Named:
        persons: Persons = state[0].persons
        x, y, there = persons.place.real, persons.place.imag, persons.present
        z = np.where(there, self.ground(np.stack([x, y], -1)) + self.height / 2, AWAY)
        velocity = persons.velocity * there
        who = persons.number * there, np.where(there, persons.group, ALONE)
        table = np.array([c.T for c in (x, y, z, persons.yaw, velocity.real, velocity.imag, *who)])
        return dict(zip(self.gives, (*table.reshape(-1, len(x)), *state[1].social), strict=True))

    def _robot(self, signals: Named, parameters: Named) -> Movers:
        zero = np.zeros(len(parameters[DAYTIME.name]))
        if not self.base:
            return Movers(zero + complex(NOWHERE), zero + 0j, zero)
        place, velocity = (
            signals[f"{name}[x]"] + 1j * signals[f"{name}[y]"] for name in self.reads
        )
        sound = abs(place) + abs(velocity) < 1e8  # a world may have blown up
        return Movers(
            np.where(sound, place, NOWHERE), np.where(sound, velocity, 0), zero + self.reach
        )
