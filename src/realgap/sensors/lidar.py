"""A LiDAR on a mount."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, Named
from realgap.effects.part import OnPart, quantity
from realgap.errors import InputError, choices
from realgap.parameters import Parameter, Randomness
from realgap.robot.effect import TIMESTEP
from realgap.robot.signals import components
from realgap.sensors.beams import Beams, Motion
from realgap.sensors.presets import PRESETS
from realgap.sensors.ranging import measure
from realgap.sensors.scenery import Scenery

_MOST_BEAMS = 1 << 20
_SENSED = ("position", "orientation", "velocimeter", "gyro")


def _setting(default: Any) -> Any:
    return field(default=default, kw_only=True)


@dataclass(frozen=True)
class Lidar(OnPart):
    """A scanner that looks along its mount's x, and turns about its z.

    It reports `mount.<name>.range[k]` for each beam, ring after ring from the lowest, or for each
    of `sectors`. A beam with no return reports `max_range`. With its defaults it has no faults.
    """

    kind: ClassVar = "mount"
    stage: ClassVar = "measurements"
    random: ClassVar = True
    cpu_only: ClassVar = True

    mount: str = "*"
    preset: str = _setting("")  # a scanner, for the settings that are not given
    beams: int = _setting(360)  # in each ring
    arc: float = _setting(2 * math.pi)  # rad, centred on x
    rings: int = _setting(1)
    lowest: float = _setting(0.0)  # rad above the mount's plane
    highest: float = _setting(0.0)
    min_range: float = _setting(0.0)  # m
    max_range: float = _setting(30.0)
    sweep_rate: float = _setting(10.0)  # Hz
    sectors: int = _setting(0)  # if not 0, it reports the least range in each of so many

    noise: float = quantity(0.0, "m")
    noise_growth: float = quantity(0.0)
    noise_square: float = quantity(0.0, "1/m")
    noise_grazing: float = quantity(0.0, "m")
    offset: float = quantity(0.0, "m", low=-math.inf)
    dropout: float = quantity(0.0, high=1.0)
    dropout_growth: float = quantity(0.0, "1/m²")
    dropout_grazing: float = quantity(0.0)
    glass: float = quantity(0.0, high=1.0)
    dark: float = quantity(0.0, high=1.0)
    puddle: float = quantity(0.0, high=1.0)
    mixed: float = quantity(0.0, high=1.0)
    skew: float = quantity(0.0, "s", low=-10.0, high=10.0)  # below 0 if it turns clockwise
    rain: float = quantity(0.0, "mm/h")
    dust: float = quantity(0.0, "1/m")
    turn: tuple[float, float, float] = _setting((0.0, 0.0, 0.0))  # rad, as a rotation vector
    shift: tuple[float, float, float] = _setting((0.0, 0.0, 0.0))  # m, in the mount's frame

    _scenery: Scenery | None = field(
        default=None, kw_only=True, repr=False, compare=False, metadata={"stored": False}
    )

    def __post_init__(self) -> None:
        for name in ("turn", "shift"):
            given = getattr(self, name)
            if np.shape(given) != (3,) or not all(isinstance(v, float | int) for v in given):
                raise InputError(f"{name} must be three numbers, for x, y and z.")
            object.__setattr__(self, name, tuple(map(float, given)))
        if not (min(self.beams, self.rings) > 0 and self.beams * self.rings <= _MOST_BEAMS):
            raise InputError(
                f"beams and rings must be 1 or more, and {_MOST_BEAMS} at most in all."
            )
        if not 0 < self.arc < 2 * math.pi + 0.01:
            raise InputError(f"arc must be above 0 and at most 2π, in radians; not {self.arc:g}.")
        if not -math.pi / 2 <= self.lowest <= self.highest <= math.pi / 2:
            raise InputError("lowest and highest must be in that order, within ±π/2 radians.")
        if self.rings > 1 and self.lowest == self.highest:
            raise InputError("several rings need lowest and highest, the outer rings' angles.")
        if not 0 <= self.min_range < self.max_range < math.inf:
            raise InputError("min_range must be 0 or more, and below max_range.")
        if not 0 < self.sweep_rate < math.inf:
            raise InputError("sweep_rate must be above 0.")
        if not 0 <= self.sectors <= self.beams:
            raise InputError(f"sectors must be from 0 to the {self.beams} beams of a ring.")
        for name, fault in self.faults.items():
            if not (fault.low <= fault.nominal <= fault.high and math.isfinite(fault.nominal)):
                limits = f"from {fault.low:g} to {fault.high:g}"
                raise InputError(f"{name} must be {limits}, not {fault.nominal}.")

    @property
    def stem(self) -> str:
        return f"sensor.{self.mount}.range"

    @functools.cached_property
    def faults(self) -> dict[str, Parameter]:
        """Its parameters by their quantity, such as "noise" and "turn[z]"."""
        found = list(super().parameters(None))
        for name, unit in (("turn", "rad"), ("shift", "m")):
            pairs = zip("xyz", getattr(self, name), strict=True)
            found += [Parameter(f"{self.stem}.{name}[{a}]", value, unit) for a, value in pairs]
        return {p.name.removeprefix(f"{self.stem}."): p for p in found}

    @functools.cached_property
    def pattern(self) -> Beams:
        closed = self.arc > 2 * math.pi - 0.01
        edge = math.pi if closed else self.arc / 2 * (self.beams > 1)
        around = np.linspace(-edge, edge, self.beams, endpoint=not closed)
        up = np.linspace(self.lowest, self.highest, self.rings)[:, None]
        parts = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up) + 0 * around
        directions = np.stack(parts, -1).reshape(-1, 3).astype(np.float32)
        ages = np.tile(np.linspace(1, 0, self.beams, dtype=np.float32), self.rings)
        return Beams(directions, ages, self.rings, self.min_range, self.max_range)

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(f"mount.{self.mount}.{name}" for name in _SENSED)

    @functools.cached_property
    def senses(self) -> Mapping[str, str]:
        count = self.sectors or self.beams * self.rings
        return {f"mount.{self.mount}.range[{k}]": "m" for k in range(count)}

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        return self.faults.values()

    def bound(self, model: mujoco.MjModel) -> Self:
        return dataclasses.replace(self, _scenery=Scenery.of(model))

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        """The state is the ticks until each world's next sweep, and its last ranges.

        Worlds that restart fall out of step with the others, so only those that are due are cast.
        """
        true = np.array([signals[part] for name in self.reads for part in components(name)])
        _, count, ticks = true.shape
        period = max(1, round(1 / (self.sweep_rate * float(parameters[TIMESTEP]))))
        waits, held = state or (np.zeros(count, int), np.zeros((count, len(self.senses))))
        reported = np.empty((len(self.senses), count, ticks))
        reported[:] = held.T[..., None]
        objects = self._scenery and self._scenery.objects
        moving = [name for _, name in objects.placing if name in signals] if objects else []
        for first in range(0, ticks, period):
            rows = np.flatnonzero(waits + first < ticks)
            when = waits[rows] + first
            due = np.arange(count), np.minimum(waits + first, ticks - 1)
            now = {**parameters, **{name: signals[name][due] for name in moving}}
            ranges = self._reported(true[:, rows, when].T, now, rows, randomness[rows, when])
            for tick in np.unique(when):
                reported[:, rows[when == tick], tick:] = ranges[when == tick].T[..., None]
        state = (waits - ticks) % period, reported[:, :, -1].T.copy()
        return state, dict(zip(self.senses, reported, strict=True))

    def _reported(self, true: Array, parameters: Named, rows: Array, keys: Randomness) -> Array:
        """One sweep in the worlds `rows`, from what the mount reads there, (row, 13)."""
        scenery, found = self._scenery, np.empty((len(rows), len(self.senses)))
        assert scenery is not None
        true = np.nan_to_num(true).clip(-1e6, 1e6)  # a world may have blown up
        for part in self.pattern.parts(len(rows)):
            position, turn, velocity, spin = np.split(true[part], [3, 7, 10], axis=1)
            turn[:, 0] += ~turn.any(axis=1)  # a world that stands still reads as zeros
            turns = Rotation.from_quat(turn, scalar_first=True).as_matrix()
            faults = {q: parameters[p.name][rows[part]] for q, p in self.faults.items()}
            placed = scenery.objects.placed(parameters, rows[part]) if scenery.objects else None
            motion = Motion(position, turns, velocity, spin)
            ranges = measure(self.pattern, scenery, motion, faults, keys[part], placed)
            ranges = np.fmin(ranges, self.max_range, dtype=float)
            if self.sectors:
                ranges = ranges.reshape(-1, self.rings, self.beams).min(axis=1)
                firsts = np.arange(self.sectors) * self.beams // self.sectors
                ranges = np.minimum.reduceat(ranges, firsts, axis=1)
            found[part] = ranges
        return found


def _preset_first(init: Callable[..., None]) -> Callable[..., None]:
    """A dataclass cannot tell a setting that was left out from one given at its default."""

    @functools.wraps(init)
    def filled(self: Lidar, *mount: str, preset: str = "", **settings: Any) -> None:
        if preset and preset not in PRESETS:
            raise InputError(
                f'there is no preset "{preset}". {choices(preset, PRESETS, "Presets")}'
            )
        init(self, *mount, preset=preset, **PRESETS.get(preset, {}) | settings)

    return filled


Lidar.__init__ = _preset_first(Lidar.__init__)  # type: ignore[method-assign]
