"""The flight that makes the logs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import realgap as rg
from realgap.parameters import Randomness

_GOALS = {"position": "m", "velocity": "m/s", "acceleration": "m/s²"}
_SWINGS = {"x": (1.2, 1.5), "y": (1.0, 1.7), "z": (0.5, 1.6)}  # m, and rad/s
_SHAKES = {  # the size of each shake, and its pitches in Hz
    "lift": (0.025, (0.9, 2.3, 5.1)),
    "roll": (0.006, (1.7, 3.7, 7.3)),
    "pitch": (0.006, (1.9, 4.3, 6.7)),
    "yaw": (0.015, (0.7, 1.3, 3.1)),
}
_HOP = 8.0  # s
_LOWEST = 0.07  # m


@dataclass(frozen=True, kw_only=True)
class Survey(rg.Task):
    """Swing about at up to 2 m/s, so that drag shows, and then hover close to the ground, so that
    its effect does. `goal.shake.<axis>` goes on top of the pilot's commands, so that lags show."""

    seconds: float = 10.0

    @property
    def given(self) -> Mapping[str, str]:
        vectors = {f"goal.{name}[{axis}]": unit for name, unit in _GOALS.items() for axis in "xyz"}
        return vectors | {f"goal.shake.{name}": "" for name in _SHAKES}

    def start(self, randomness: Randomness) -> dict[str, Any]:
        return {f"goal.phase[{axis}]": randomness.uniform(axis, 0, 2 * np.pi) for axis in "xy"}

    def goals(self, state: Any) -> dict[str, Any]:
        time = state["world.time"]
        goals = {
            f"goal.{name}[{axis}]": value
            for axis in "xyz"
            for name, value in zip(_GOALS, self._route(state, axis), strict=True)
        }
        for name, (size, pitches) in _SHAKES.items():
            waves = (
                rg.namespace(time).sin(2 * np.pi * pitch * time + state["goal.phase[x]"])
                for pitch in pitches
            )
            goals[f"goal.shake.{name}"] = size * sum(waves)
        return goals

    def reward(self, state: Any, commands: Any) -> Any:
        return 1.0

    def failed(self, state: Any) -> Any:
        return sum(state[f"body.frame.orientation[{part}]"] ** 2 for part in "xy") > 0.3

    def _route(self, state: Any, axis: str) -> tuple[Any, Any, Any]:
        """The position and its two derivatives: a swing, which swells and fades over the hop."""
        (size, pace), time = _SWINGS[axis], state["world.time"]
        xp, pitch = rg.namespace(time), 2 * np.pi / _HOP
        turn = pitch * time.clip(0, _HOP)
        inside = (xp.sign(time) + xp.sign(_HOP - time)) / 2
        hop, rising = (1 - xp.cos(turn)) / 2, pitch * xp.sin(turn) / 2
        bending = inside * pitch**2 * xp.cos(turn) / 2
        phase = pace * time + (np.pi / 2 if axis == "z" else state[f"goal.phase[{axis}]"])
        wave, speed = size * xp.sin(phase), size * pace * xp.cos(phase)
        swing = wave + (axis == "z")
        return (
            hop * swing + _LOWEST * (axis == "z"),
            rising * swing + hop * speed,
            bending * swing + 2 * rising * speed - hop * pace**2 * wave,
        )
