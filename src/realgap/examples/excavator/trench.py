"""The task: dig a trench to grade, and heap the soil beside it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

import realgap as rg

from .guidance import AXES, Plan, pose

AHEAD = (0.4, 0.9, 1.4)  # s: the plan's speeds are given this far ahead, for the dead times
# The error at which each of the edge's swing (rad), reach, height (m) and pitch (rad) earns half
# of its reward, and its share of the whole.
_CLOSE = ((0.025, 0.2), (0.25, 0.2), (0.06, 0.45), (0.12, 0.15))
_TRACKS = (2.4, 1.1)  # m: their reach and height, with a margin
_OFF = 0.02  # rad by which each axis may start off the plan


@dataclass(frozen=True, kw_only=True)
class Trench(rg.Task):
    """The policy works the four levers to follow the plan. The soil's height map judges it.

    The effect `soil` must have a line `trench` along the trench, and an area `spoil` beside it.
    """

    method: ClassVar = "ppo"
    rate: float = 5.0
    seconds: float = 100.0
    near: float = 4.4  # m from the swing axis
    length: float = 3.0  # m
    width: float = 1.0  # m
    depth: float = 0.5  # m
    tolerance: float = 0.1  # m
    share: float = 0.8  # of the length that must be to grade, and of the volume on the heap
    passes: tuple[float, ...] = (0.3, 0.56, 0.8, 1.0)  # each one's depth, as a share of the whole
    heap: tuple[float, float] = (5.6, 3.0)  # m
    pace: float = 1.0
    _probes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if (
            min(self.length, self.width, self.depth, self.pace, *self.passes) <= 0
            or not self.passes
        ):
            raise rg.InputError("length, width, depth, pace and each of passes must be above 0.")

    @functools.cached_property
    def plan(self) -> Plan:
        layers = tuple(self.depth * share for share in self.passes)
        return Plan(self.near, self.length, layers, self.heap, self.pace)

    def prepare(self, twin: rg.Twin) -> Self:
        if self._probes:  # it was checked whole, and training may have shortened it since
            return self
        soil = next((e for e in twin.robot.effects if isinstance(e, rg.effects.Soil)), None)
        if soil is None:
            raise rg.InputError('[task] needs the effect "soil".')
        self.plan.check(twin.robot.model.compiled, soil.edge)
        self._check_gauges(soil)
        if self.seconds < self.plan.seconds:
            raise rg.InputError(f"[task] seconds: the plan takes {self.plan.seconds:.4g} s.")
        return replace(self, _probes=tuple(n for n in soil.gives if n.startswith("soil.trench.")))

    def _check_gauges(self, soil: Any) -> None:
        far = self.near + self.length
        ends = [(*line.start, *line.end) for line in soil.lines if line.name == "trench"]
        if not (ends and np.allclose(ends, (self.near, 0, far, 0))):
            raise rg.InputError(
                f'[task]: the soil needs a line "trench" from [{self.near:g}, 0] to [{far:g}, 0].'
            )
        areas = [(area.low, self.heap, area.high) for area in soil.areas if area.name == "spoil"]
        if not (areas and (np.diff(areas[0], axis=0) > 0).all()):
            raise rg.InputError('[task]: the soil needs an area "spoil" with the heap inside it.')

    @property
    def given(self) -> Mapping[str, str]:
        speeds = {f"goal.{axis}.speed[{i}]": "rad/s" for i in range(len(AHEAD)) for axis in AXES}
        return {f"goal.{axis}.position": "rad" for axis in AXES} | speeds

    def start(self, randomness: Any) -> Any:
        return {
            f"joint.{axis}.position": planned + randomness.uniform(axis, -_OFF, _OFF)
            for axis, planned in zip(AXES, self.plan.angles(np.zeros(1)), strict=True)
        }

    def goals(self, state: Any) -> Any:
        time = state["world.time"]
        speeds = (speed for ahead in AHEAD for speed in self.plan.speeds(time + ahead))
        return dict(zip(self.given, (*self.plan.angles(time), *speeds), strict=True))

    def observe(self, measured: Any, previous: Any) -> Any:
        """How far each axis is behind the plan, how fast that grows, and the plan's speeds."""
        seen = {name: 3 * measured[name] for name in self.given if ".speed" in name}
        for axis in AXES:
            now, before = (
                of[f"goal.{axis}.position"] - of[f"joint.{axis}.position"]
                for of in (measured, previous)
            )
            seen |= {
                f"{axis}.behind": 10 * now,
                f"{axis}.slipping": 10 * self.rate * (now - before),
            }
        return seen

    def reward(self, state: Any, commands: Any) -> Any:
        planned = pose(*self.plan.angles(state["world.time"]))
        return sum(
            share / (1 + 3 * ((real - wanted) / close) ** 2) ** 0.5
            for real, wanted, (close, share) in zip(_edge(state), planned, _CLOSE, strict=True)
        )

    def failed(self, state: Any) -> Any:
        _, reach, height, _ = _edge(state)
        return (reach < _TRACKS[0]) & (height < _TRACKS[1])

    def achieved(self, state: Any) -> Any:
        depths = [state.get(name, 0.0) for name in self._probes]
        graded = sum(abs(depth - self.depth) <= self.tolerance for depth in depths) / len(depths)
        heaped = state.get("soil.spoil.volume", 0.0) / (self.length * self.width * self.depth)
        return (graded >= self.share) & (heaped >= self.share)


def _edge(state: Any) -> tuple[Any, ...]:
    return pose(*(state[f"joint.{axis}.position"] for axis in AXES))
