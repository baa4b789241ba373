"""The task: lift an object, and carry it sideways without crushing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import realgap as rg
from realgap.parameters import Randomness

Signals = Mapping[str, Any]  # (world,) by name

PADS = ("left", "right")
GRAVITY = 9.81  # m/s²
CLOSE, LIFT, MOVE = 0.7, 1.8, 4.0  # s at which the jaws may close, the lift and the move begin
_MOVING = 1.5  # s
_ABOVE = 0.035  # m past the least height, at which the reward is greatest


def touch(measured: Signals, axis: str) -> Any:
    """The mean force on a pad in N: its squeeze for "x", and the load that it carries for "z"."""
    return sum(measured[f"mount.{pad}.force[{axis}]"] for pad in PADS) / 2


def ramp(time: Any, start: float, seconds: float) -> Any:
    return ((time - start) / seconds).clip(0, 1)


@dataclass(frozen=True, kw_only=True)
class Carry(rg.Task):
    """For the last `hold` seconds the object must be `height` above where it stood, and near a
    place that moves `sideways` meanwhile. A force on a pad beyond the object's strength crushes it.

    Light goods are frail and heavy ones slip, so no one grip suits all: it must follow the touch.
    """

    method: ClassVar = "ppo"
    rate: float = 20.0
    seconds: float = 6.5
    hold: float = 3.0
    height: float = 0.1  # m
    sideways: float = 0.2  # m, in a direction that is drawn for each episode
    tolerance: float = 0.05  # m, from the moving place
    scatter: float = 0.02  # m along x and y, within which the object stands
    turn: float = 0.25  # rad, within which it is turned
    poised: float = 0.1  # m, the height at which the hand starts
    bears: float = 3.0  # N on a pad, and `bears_weights` times its own weight more
    bears_weights: float = 3.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.height, self.tolerance, self.bears) <= 0 or self.bears_weights < 0:
            raise rg.InputError(
                "height, tolerance and bears must be above 0, and bears_weights 0 or more."
            )

    @property
    def reads(self) -> tuple[str, ...]:
        return ("body.object.mass", "body.object.size[z]")

    @property
    def peaks(self) -> tuple[str, ...]:
        return tuple(f"mount.{pad}.force[{axis}]" for pad in PADS for axis in "xz")

    @property
    def given(self) -> Mapping[str, str]:
        units = {"place": "m", "velocity": "m/s"}
        return {"goal.time": "s"} | {f"goal.{q}[{a}]": units[q] for q in units for a in "xy"}

    def start(self, randomness: Randomness) -> Signals:
        yaw = randomness.uniform("yaw", -self.turn, self.turn)
        return {
            **{
                f"body.object.position[{axis}]": self.scatter * randomness.uniform(axis, -1, 1)
                for axis in "xy"
            },
            "body.object.orientation[w]": np.cos(yaw / 2),
            "body.object.orientation[z]": np.sin(yaw / 2),
            "joint.z.position": self.poised,
            "goal.heading": randomness.uniform("heading", -np.pi, np.pi),
        }

    def goals(self, state: Signals) -> Signals:
        xp = rg.namespace(state["world.time"])
        done = ramp(state["world.time"], MOVE, _MOVING)
        far = self.sideways * done**2 * (3 - 2 * done)
        speed = self.sideways * 6 * done * (1 - done) / _MOVING
        goals = {"goal.time": state["world.time"]}
        for axis, part in zip("xy", (xp.cos, xp.sin), strict=True):
            share = part(state["goal.heading"])
            goals |= {f"goal.place[{axis}]": far * share, f"goal.velocity[{axis}]": speed * share}
        return goals

    def observe(self, measured: Signals, previous: Signals) -> Signals:
        """The pose estimate counts only until the lift: after that the hand hides the object."""
        time, height = measured["goal.time"], measured["joint.z.position"]
        lifting = ramp(time, LIFT, 0.5)
        seen = {
            "closing": ramp(time, CLOSE, 0.2),
            "gripping": ramp(time, LIFT - 0.4, 0.4),
            "lifting": lifting,
            "rising": ramp(time, LIFT + 0.5, 0.3),
            "height": height / 0.1,
            "aim[z]": (1 - lifting) * (measured["body.object.position[z]"] - height) / 0.05,
            "jaw": measured["joint.jaw.position"] / 0.05,
            "jaw_speed": (measured["joint.jaw.position"] - previous["joint.jaw.position"]) * 400,
            "squeeze": touch(measured, "x") / 5,
            "load": touch(measured, "z"),
            "last_load": touch(previous, "z"),
        }
        for axis in "xy":
            aim = (1 - lifting) * measured[f"body.object.position[{axis}]"]
            aim = aim + lifting * measured[f"goal.place[{axis}]"]
            seen[f"aim[{axis}]"] = (aim - measured[f"joint.{axis}.position"]) / 0.05
            seen[f"speed[{axis}]"] = measured[f"goal.velocity[{axis}]"] / 0.2
        return seen

    def strength(self, state: Signals) -> Any:
        """The force in N on one pad that crushes the object."""
        return self.bears + self.bears_weights * GRAVITY * state["body.object.mass"]

    def lifted(self, state: Signals) -> Any:
        """How far the object's centre is above where it was when it stood on the table, in m."""
        return state["body.object.position[z]"] - state["body.object.size[z]"] / 2

    def strain(self, state: Signals) -> Any:
        """The largest force on a pad since the last step, as a share of the object's strength."""
        forces = [state[f"{name}.peak"] for name in self.peaks]
        return rg.namespace(*forces).stack(forces).max(axis=0) / self.strength(state)

    def astray(self, state: Signals) -> Any:
        goals = self.goals(state)
        return rg.namespace(state["world.time"]).hypot(
            *(state[f"body.object.position[{a}]"] - goals[f"goal.place[{a}]"] for a in "xy")
        )

    def reward(self, state: Signals, commands: Signals) -> Any:
        """For the object between the pads, for its height, and for following; less near a crush."""
        xp = rg.namespace(state["world.time"])
        x, y, z = (
            state[f"body.object.position[{a}]"] - state[f"joint.{a}.position"] for a in "xyz"
        )
        between = xp.exp(-xp.hypot(x, y) / 0.015 - abs(z) / 0.05)
        off = abs(self.lifted(state) / (self.height + _ABOVE) - 1)
        near = xp.exp(-((self.astray(state) / self.tolerance) ** 2))
        earned = 0.1 + 0.2 * between + (1 - off).clip(0) * (0.3 + 0.2 * near)
        return (earned + 0.2 * self.achieved(state)) * (1 - ramp(self.strain(state), 0.8, 0.3))

    def achieved(self, state: Signals) -> Any:
        return (self.lifted(state) >= self.height) & (self.astray(state) <= self.tolerance)

    def failed(self, state: Signals) -> Any:
        """Crushed, or not even half as high as it should be once the hold has begun."""
        holding = state["world.time"] > self.seconds - self.hold
        return (self.strain(state) > 1) | (holding & (self.lifted(state) < self.height / 2))

    def margin(self, state: Signals) -> Any:
        """The share that is left of the strength and, in the hold, of the height and tolerance."""
        xp = rg.namespace(state["world.time"])
        kept = xp.minimum(
            self.lifted(state) / self.height - 1, 1 - self.astray(state) / self.tolerance
        )
        holding = state["world.time"] > self.seconds - self.hold
        return xp.minimum(1 - self.strain(state), xp.where(holding, kept, 1))
