"""The task: take off, fly a figure of eight at a steady speed, and land."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import ellipj, ellipk

import realgap as rg
from realgap.parameters import Randomness

from .airframe import BODY, FIX_AGE, GRAVITY, MOTORS, STANDING, length, vector

_CLIMB, _BRAKE, _SINK, _REST = 1.6, 1.4, 2.8, 0.7  # s; the last two follow the figure
_UNDER = 0.06  # m below the pad at which the descent ends, so that a height error cannot stall it
_SWAY = 0.08  # m
_LOST = 0.75  # m from the route
_TIPPED = 0.5  # the cosine of the tilt
_GOALS = {"position": "m", "velocity": "m/s", "acceleration": "m/s²", "jerk": "m/s³"}


@dataclass(frozen=True, kw_only=True)
class Flight(rg.Task):
    """The figure is a lemniscate of Bernoulli that lies in a new direction each time. The error is
    the distance from where the route is at that moment, so being late counts too."""

    method: ClassVar = "ppo"
    seconds: float = 13.0
    hold: float = 0.3
    speed: float = 1.0  # m/s, all the way round
    size: float = 1.5  # m, from the crossing to each end
    height: float = 0.6  # m
    error: float = 0.15  # m, the largest mean over the figure
    pad: float = 0.1  # m, the radius within which it must land
    touchdown: float = 0.5  # m/s, the fastest that is soft

    def __post_init__(self) -> None:
        super().__post_init__()
        if not min(self.speed, self.size, self.height, self.error, self.pad, self.touchdown) > 0:
            raise rg.InputError("speed, size, height, error, pad and touchdown must be above 0.")
        if self.seconds == Flight.seconds < self.lasts:  # practice may be cut short on purpose
            raise rg.InputError(f"this flight needs seconds = {np.ceil(10 * self.lasts) / 10:g}.")

    @property
    def lasts(self) -> float:
        """The seconds until it has landed and come to rest."""
        return self.figure[1] + _SINK + _REST

    @property
    def figure(self) -> tuple[float, float]:
        """The times at which the figure begins and ends."""
        return _CLIMB, _CLIMB + 2 * 2**0.5 * float(ellipk(0.5)) * self.size / self.speed

    @cached_property
    def route(self) -> Any:
        """The position and its three derivatives, (derivative, axis, step), before any turn."""
        time = np.arange(max(self.seconds, self.lasts) * self.rate + 1) / self.rate
        begins, ends = self.figure
        pace = _eased(time, 0.3, begins) - _eased(time, ends, ends + _BRAKE)
        along = cumulative_trapezoid(self.speed * pace, time, initial=0)
        # By its length, the lemniscate is a pair of Jacobi's functions.
        along = (along - np.interp(begins, time, along)) / self.size
        sn, cn, dn, _ = ellipj(2**0.5 * along - ellipk(0.5), 0.5)
        level = self.size * np.array([cn * dn, sn * cn / 2**0.5])
        rise = self.height * _eased(time, 0, begins)
        fall = (self.height + _UNDER) * _eased(time, ends, ends + _SINK)
        route = [np.array([*(level - level[:, :1]), STANDING + rise - fall])]
        for _ in range(3):
            route.append(np.gradient(route[-1], time, axis=1))
        return np.array(route)

    @property
    def peaks(self) -> tuple[str, ...]:
        return (f"{BODY}.velocity[z]",)

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(f"{motor}.force" for motor in MOTORS)  # for the teacher

    @property
    def given(self) -> Mapping[str, str]:
        vectors = {f"goal.{name}[{axis}]": unit for name, unit in _GOALS.items() for axis in "xyz"}
        return {**vectors, "goal.throttle": ""}

    def start(self, randomness: Randomness) -> dict[str, Any]:
        yaw = randomness.uniform("yaw", -0.1, 0.1)
        direction = randomness.uniform("direction", -np.pi, np.pi)
        return {
            **{f"{BODY}.position[{a}]": randomness.uniform(a, -0.05, 0.05) for a in "xy"},
            f"{BODY}.orientation[w]": np.cos(yaw / 2),
            f"{BODY}.orientation[z]": np.sin(yaw / 2),
            "goal.direction[x]": np.cos(direction),
            "goal.direction[y]": np.sin(direction),
        }

    def practise(self, randomness: Randomness) -> dict[str, Any]:
        """The route's position sways, unannounced by its velocity. A teacher that knows the truth
        never strays by itself, and its pupil would learn to put every error down to the GPS."""
        pitches = {
            f"goal.sway[{axis}]": randomness.uniform(f"sway {axis}", -4, 4) for axis in "xyz"
        }
        return self.start(randomness) | pitches

    def goals(self, state: Any) -> dict[str, Any]:
        """The route now. `throttle` falls from 1 to 0 as the route meets the ground."""
        goals = {
            f"goal.{name}[{axis}]": value
            for axis, values in zip("xyz", self._wanted(state, len(_GOALS)), strict=True)
            for name, value in zip(_GOALS, values, strict=True)
        }
        down = self.figure[1] + _SINK
        return goals | {"goal.throttle": 1 - _eased(state["world.time"], down - 0.45, down - 0.05)}

    def observe(self, measured: Any, previous: Any) -> dict[str, Any]:
        """Errors, the IMU and the route's motion. The nose stays near x, so their axes agree."""
        xp = rg.namespace(*measured.values())
        place, speed, gyro, felt = (
            [measured[f"{BODY}.{name}[{axis}]"] for axis in "xyz"]
            for name in ("position", "velocity", "gyro", "accelerometer")
        )
        w, x, y, z = (measured[f"{BODY}.orientation[{part}]"] for part in "wxyz")
        goal = {name: [measured[f"goal.{name}[{axis}]"] for axis in "xyz"] for name in _GOALS}
        seen = {
            "tilt[x]": 10 * (x * z + w * y),
            "tilt[y]": 10 * (y * z - w * x),
            "yaw": 10 * (x * y + w * z),
            "low": xp.exp(-xp.maximum(place[2] + FIX_AGE * speed[2], 0) / 0.06),
            "throttle": measured["goal.throttle"],
        }
        for i, axis in enumerate("xyz"):
            seen |= {
                f"off[{axis}]": 10 * (goal["position"][i] - place[i] - FIX_AGE * speed[i]),
                f"slow[{axis}]": 3 * (goal["velocity"][i] - speed[i]),
                f"gyro[{axis}]": gyro[i],
                f"felt[{axis}]": xp.clip(felt[i] - GRAVITY * (axis == "z"), -4, 4),
                f"velocity[{axis}]": goal["velocity"][i],
                f"acceleration[{axis}]": goal["acceleration"][i],
            }
        return seen | {f"jerk[{axis}]": measured[f"goal.jerk[{axis}]"] / 3 for axis in "xy"}

    def averaged(self, state: Any) -> dict[str, Any]:
        inside = self._during(state, *self.figure)
        return {
            "in_figure": 1.0 * inside,
            "error": inside * length(self._off(state)),
        }

    def mean_error(self, state: Any) -> Any:
        """Over the figure so far, in metres."""
        return state["mean.error"] / state["mean.in_figure"].clip(1e-9)

    def reward(self, state: Any, commands: Any) -> Any:
        spin = length(vector(state, f"{BODY}.gyro"))
        return 1 / (1 + length(self._off(state)) / self.pad + 0.05 * spin)

    def failed(self, state: Any) -> Any:
        down = state[f"{BODY}.position[z]"] < STANDING + 0.01
        hard = state[f"{BODY}.velocity[z].peak"] > self.touchdown
        return (
            (length(self._off(state)) > _LOST)
            | (_upright(state) < _TIPPED)
            | (down & self._during(state, *self.figure))
            | (down & hard & (state["world.time"] > self.figure[0]))
        )

    def achieved(self, state: Any) -> Any:
        return (
            (self.mean_error(state) < self.error)
            & (length(self._off(state)[:2]) < self.pad)
            & (state[f"{BODY}.position[z]"] < STANDING + 0.002)
            & (length(vector(state, f"{BODY}.velocity")) < 0.02)
            & (_upright(state) > 0.99)
        )

    def margin(self, state: Any) -> Any:
        """The share that is left of the mean error or, near the ground, of the pad."""
        landing = (state["world.time"] > self.figure[1]) & (state[f"{BODY}.position[z]"] < 0.05)
        missed = landing * length(self._off(state)[:2]) / self.pad
        flown = state["world.time"] > self.figure[1]
        return 1 - (flown * self.mean_error(state) / self.error).clip(missed)

    def _wanted(self, state: Any, derivatives: int) -> list[Any]:
        """For each axis, (derivative, world)."""
        time, xp = state["world.time"], rg.namespace(state["world.time"])
        step = xp.round(time * self.rate).astype(int)
        x, y, z = xp.take(self.route[:derivatives], step, axis=2, mode="clip").swapaxes(0, 1)
        cos, sin = state["goal.direction[x]"], state["goal.direction[y]"]
        wanted = [cos * x - sin * y, sin * x + cos * y, z]
        if "goal.sway[x]" not in state:
            return wanted
        sways = _SWAY * xp.sin(vector(state, "goal.sway") * time)
        sways = sways[0], sways[1], sways[2] * (z[0] / self.height).clip(0, 1)
        return [xp.concat([w[:1] + sway, w[1:]]) for w, sway in zip(wanted, sways, strict=True)]

    def _off(self, state: Any) -> Any:
        x, y, z = self._wanted(state, 1)
        return rg.namespace(x).concat([x, y, z.clip(STANDING)]) - vector(state, f"{BODY}.position")

    def _during(self, state: Any, first: float, last: float) -> Any:
        return (state["world.time"] >= first) & (state["world.time"] <= last)


def _upright(state: Any) -> Any:
    x, y = (state[f"{BODY}.orientation[{part}]"] for part in "xy")
    return 1 - 2 * (x * x + y * y)


def _eased(time: Any, first: float, last: float) -> Any:
    """From 0 to 1 between those times, along half a cosine."""
    xp = rg.namespace(time)
    return (1 - xp.cos(np.pi * ((time - first) / (last - first)).clip(0, 1))) / 2
