"""A pump that several valves share."""

import functools
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnPart, Parts, quantity
from realgap.errors import InputError, choices
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import LogUniform, Times, is_number
from realgap.parameters.names import matches
from realgap.robot.effect import UNLIMITED


@dataclass(frozen=True)
class Pump(OnPart):
    """Where the valves together ask for more than `flow`, all get the same share of what they ask.

    `draws` is what each of `actuators` asks for when it is fully open, in the unit of `flow`.
    Without them each asks for 1, and `flow` is the number of open valves that the pump can feed.
    """

    kind: ClassVar = "pump"
    stage: ClassVar = "physics"
    pump: str = "main"
    actuators: tuple[str, ...] = ("*",)
    _: KW_ONLY
    draws: tuple[float, ...] = ()
    flow: float = quantity(UNLIMITED, "{flow}", low=1e-9, high=UNLIMITED)

    def on_each(self, parts: Parts) -> list[Self]:
        draws = self.draws or (1.0,) * len(self.actuators)
        if len(draws) != len(self.actuators) or not all(is_number(d) and d > 0 for d in draws):
            raise InputError(
                f"draws must be a flow above 0 for each of its {len(self.actuators)} actuators."
            )
        driven, fed = list(parts.actuators.values()), dict[str, float]()
        for pattern, draw in zip(self.actuators, draws, strict=True):
            if not (found := [name for name in driven if matches(str(pattern), name)]):
                hint = choices(str(pattern), driven, "The commanded actuators")
                raise InputError(f'no command drives an actuator "{pattern}". {hint}')
            fed |= dict.fromkeys(found, draw)
        if not fed:
            raise InputError("it feeds nothing. Name its actuators.")
        return [replace(self, actuators=tuple(fed), draws=self.draws and tuple(fed.values()))]

    def units(self, model: mujoco.MjModel) -> Mapping[str, str]:
        return {"flow": "m³/s" if self.draws else ""}

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        if self.flow < UNLIMITED:
            return {"flow": Times(self.flow, 1.3)}
        peak = sum(draw * scales[f"{ctrl}.peak"] for ctrl, draw in self._draws.items())
        return {"flow": LogUniform(peak / 8, peak)}  # low enough to bind, or a fit sees no slope

    def idle(self, parameters: Named) -> bool:
        return bool((self.value(parameters, "flow") >= sum(self._draws.values())).all())

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        openings = {ctrl: signals[ctrl].clip(-1, 1) for ctrl in self._draws}
        asked = sum(draw * abs(openings[ctrl]) for ctrl, draw in self._draws.items())
        excess = (asked / self.value(parameters, "flow")).clip(1)
        return state, {ctrl: opening / excess for ctrl, opening in openings.items()}

    @functools.cached_property
    def _draws(self) -> dict[str, float]:
        names = (f"actuator.{name}.ctrl" for name in self.actuators)
        return dict(zip(names, self.draws or (1.0,) * len(self.actuators), strict=True))
