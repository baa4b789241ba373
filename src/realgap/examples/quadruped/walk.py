"""The task: follow a commanded velocity, from joint encoders and an IMU."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import realgap as rg

from .legs import BEAT, LEGS, PARTS, STANDING, odometry, travel, upward, vector

COMMANDS = {"goal.forward": "m/s", "goal.sideways": "m/s", "goal.turn": "rad/s"}
_FEET = [f"mount.{leg}_foot.position[z]" for leg in LEGS]
_CONTACTS = [f"body.{leg}_calf.contacts" for leg in LEGS]
_CHANGES = (0.0, 0.3, 0.6)  # when each of the three commands begins, as a share of `lasts`
_RAMP = 1.0  # s from one command to the next
_SET_DOWN = 0.34  # m; the trunk's height at the start, with the feet clear of a slope
_LOWEST = 0.15  # m of the trunk above its feet; it stands at 0.28
_TIPPED = np.cos(np.radians(45))


@dataclass(frozen=True, kw_only=True)
class Walk(rg.Task):
    """Three commands follow each other. One is `speed` straight ahead, and the others are drawn
    from half of that backwards to all of it forwards, with sidesteps and turns.

    It succeeds if the robot never falls, and the distance from its level velocity to the command
    is under `tolerance` as a mean over all steps.
    """

    method: ClassVar[str] = "ppo"
    rate: float = 25.0
    seconds: float = 10.0
    speed: float = 0.8  # m/s
    sideways: float = 0.3  # m/s
    turn: float = 0.5  # rad/s
    tolerance: float = 0.2  # m/s
    lasts: float = 10.0  # s for all three commands
    cadence: float = 2.5  # Hz, of the gait clock
    lift: float = 0.08  # m that a foot is rewarded for rising

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.speed, self.tolerance, self.lasts, self.cadence, self.lift) <= 0:
            raise rg.InputError("speed, tolerance, lasts, cadence and lift must be above 0.")

    @property
    def reads(self) -> tuple[str, ...]:
        return (*_FEET, *_CONTACTS)

    @property
    def unseen(self) -> tuple[str, ...]:
        return ("body.trunk.position", "body.trunk.velocity")

    @property
    def given(self) -> dict[str, str]:
        return {**COMMANDS, "goal.phase": "rad"}

    def start(self, randomness: Any) -> Any:
        heading, fastest = randomness.uniform("heading", -np.pi, np.pi), randomness.uniform("which")
        start = {
            "goal.lasts": self.lasts,
            "body.trunk.position[z]": _SET_DOWN,
            "body.trunk.orientation[w]": np.cos(heading / 2),
            "body.trunk.orientation[z]": np.sin(heading / 2),
        }
        for place in range(len(_CHANGES)):
            own, full = randomness.fold(f"command {place}"), (3 * fastest).astype(int) == place
            ahead = np.where(full, 1.0, own.uniform("forward", -0.5, 1))
            aside = np.sqrt(1 - ahead**2) * own.uniform("sideways", -1, 1)
            start[f"goal.forward.{place}"] = self.speed * ahead
            start[f"goal.sideways.{place}"] = min(self.sideways, self.speed) * aside
            start[f"goal.turn.{place}"] = own.uniform("turn", -self.turn, self.turn)
        return start

    def practise(self, randomness: Any) -> Any:
        """The commands follow each other twice as fast, so that a short episode meets them all."""
        return {**self.start(randomness), "goal.lasts": self.lasts / 2}

    def goals(self, state: Any) -> Any:
        time, goals = state["world.time"], dict.fromkeys(COMMANDS, 0.0)
        for place, change in enumerate(_CHANGES):
            share = ((time - change * state["goal.lasts"]) / _RAMP).clip(0, 1)
            goals = {n: v + share * (state[f"{n}.{place}"] - v) for n, v in goals.items()}
        return {**goals, "goal.phase": 2 * np.pi * (self.cadence * time % 1)}

    def observe(self, measured: Any, previous: Any) -> Any:
        xp = rg.namespace(measured["goal.phase"])
        phase = measured["goal.phase"]
        seen = {"clock.sin": xp.sin(phase), "clock.cos": xp.cos(phase)}
        seen |= {"half_clock.sin": xp.sin(2 * phase), "half_clock.cos": xp.cos(2 * phase)}
        for name in COMMANDS:  # a stride is a command times the clock, which is slow to learn
            seen |= {name: measured[name], f"{name}.cos": measured[name] * seen["clock.cos"]}
        seen |= dict(zip(("up[x]", "up[y]"), upward(measured), strict=False))
        for name, speed in zip(COMMANDS, odometry(measured, previous, self.rate), strict=False):
            seen[f"{name}.error"] = speed - measured[name]
        seen |= {f"gyro[{axis}]": measured[f"body.trunk.gyro[{axis}]"] for axis in "xyz"}
        for leg in LEGS:
            for part in PARTS:
                joint = f"joint.{leg}_{part}"
                seen[f"{joint}.position"] = measured[f"{joint}.position"] - STANDING[part]
                seen[f"{joint}.velocity"] = measured[f"{joint}.velocity"] / 5
        return seen

    def averaged(self, state: Any) -> Any:
        error, turn_error = self._errors(state)
        return {"error": error, "turn_error": turn_error}

    def reward(self, state: Any, commands: Any) -> Any:
        """Mostly for the velocity. The rest is for the turn, a steady trunk, and feet that rise in
        time with the clock, without which a shuffle would pay."""
        xp = rg.namespace(state["world.time"])
        error, turn_error = self._errors(state)
        feet, (roll, pitch) = self._feet(state), vector(state, "gyro", "xy")
        wanted = self.lift * xp.sin(2 * np.pi * self.cadence * state["world.time"])
        above = (feet[0] + feet[3] - feet[1] - feet[2]) / 2  # a slope drops out of this
        unsteady = (1 - upward(state)[2]) / 0.05 + (roll**2 + pitch**2) / 8
        unsteady = unsteady + (xp.minimum(self._height(state) - 0.26, 0) / 0.07) ** 2
        swings = abs((self.cadence * state["world.time"] - BEAT) % 1 - 0.3) < 0.15
        dragged = (swings & (xp.stack([state[name] for name in _CONTACTS]) > 0)).sum(axis=0)
        return (
            0.5 * xp.exp(-error / 0.3)
            + 0.1 * xp.exp(-turn_error / 0.4)
            + 0.1 * xp.exp(-(((above - wanted) / 0.04) ** 2))
            + 0.075 * (2 - dragged)
            + 0.15 * xp.exp(-unsteady)
        )

    def failed(self, state: Any) -> Any:
        return (self._height(state) < _LOWEST) | (upward(state)[2] < _TIPPED)

    def achieved(self, state: Any) -> Any:
        return state["mean.error"] < self.tolerance

    def margin(self, state: Any) -> Any:
        """The least share that is left: of the height, of the tilt, or of the error allowed."""
        xp = rg.namespace(state["world.time"])
        spent = state["mean.error"] * state["world.time"] / (self.tolerance * self.seconds)
        upright = (upward(state)[2] - _TIPPED) / (1 - _TIPPED)
        return xp.minimum(xp.minimum(1 - spent, upright), self._height(state) / _LOWEST - 1)

    def _errors(self, state: Any) -> tuple[Any, Any]:
        goals, (ahead, aside) = self.goals(state), travel(state)
        error = rg.namespace(ahead).hypot(
            ahead - goals["goal.forward"], aside - goals["goal.sideways"]
        )
        return error, abs(state["body.trunk.gyro[z]"] - goals["goal.turn"])

    def _feet(self, state: Any) -> list[Any]:
        return [state[name] for name in _FEET]

    def _height(self, state: Any) -> Any:
        return state["body.trunk.position[z]"] - sum(self._feet(state)) / len(LEGS)
