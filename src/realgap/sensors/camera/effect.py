"""A camera on a mount."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parameters import Parameter, Randomness
from realgap.parameters.distributions import is_number
from realgap.robot.effect import TIMESTEP, Effect
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.calibration_files import read_calibration
from realgap.sensors.camera.exposing import Exposures, exposed
from realgap.sensors.camera.faults.catalogue import FAULTS, fault_parameters
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.rig import AXES, Rig
from realgap.worlds import Worlds
from realgap.worlds.moves import Move

MOST_CELLS = 4096
_CHANNELS = {"red": "", "green": "", "blue": "", "depth": "m"}
_PIXELS_AT_ONCE = 1 << 22
_VIEWS_AT_ONCE = 64


class Film(NamedTuple):
    """A camera's state. A picture is kept as the poses that it shows, and drawn only if needed."""

    ticks: Array  # (world,), since the start
    past: Array  # (world, signal, tick), the latest poses
    latest: Exposures
    held: Array  # (world, sense)


@dataclass(frozen=True)
class Camera(Effect):
    """Takes colour, depth and labels in every world, which `pictures` returns.

    Each fault is a parameter, `camera.<mount>.<fault>`. With `cells`, a policy gets the mean of
    each part of the picture, as `camera.<mount>.red[k]`, `.green[k]`, `.blue[k]` and `.depth[k]`.
    """

    stage: ClassVar = "measurements"
    cpu_only: ClassVar = True

    mount: str  # a camera, mount or body of the model
    calibration: Calibration | Path | str | Mapping[str, Any] | None = None
    _: dataclasses.KW_ONLY
    ahead: str = ""  # the mount's axis that it looks along: "x", "z" or "-z"
    frame_rate: float = 30.0  # Hz
    cells: tuple[int, ...] = ()  # columns and rows
    supersampling: int = 1
    backdrop: bool = True  # whether a site shows its splats or coloured points
    faults: Mapping[str, float] = field(default_factory=dict, hash=False)  # nominal, by quantity

    _rig: Rig | None = field(default=None, repr=False, compare=False, metadata={"stored": False})

    def __post_init__(self) -> None:
        if isinstance(self.calibration, str | Path):
            object.__setattr__(self, "calibration", read_calibration(self.calibration))
        elif isinstance(self.calibration, Mapping):
            object.__setattr__(self, "calibration", Calibration.restored(self.calibration))
        if not isinstance(self.calibration, Calibration | None):
            raise InputError("calibration must be a Calibration, or the path of its file.")
        if self.ahead and self.ahead not in AXES:
            raise InputError(f'ahead must be "x", "z" or "-z", not "{self.ahead}".')
        if not 0 < self.frame_rate < math.inf:
            raise InputError("frame_rate must be above 0.")
        if not 1 <= self.supersampling <= 8:
            raise InputError("supersampling must be from 1 to 8.")
        object.__setattr__(self, "cells", tuple(self.cells))
        whole = len(self.cells) == 2 and all(type(n) is int and n > 0 for n in self.cells)
        if self.cells and not (whole and math.prod(self.cells) <= MOST_CELLS):
            raise InputError(f"cells must be [columns, rows], and {MOST_CELLS} at most in all.")
        for name, value in self.faults.items():
            if not (fault := FAULTS.get(name)):
                raise InputError(f'there is no fault "{name}". {choices(name, FAULTS, "Faults")}')
            if not (is_number(value) and fault.low <= value <= fault.high):
                raise InputError(
                    f"{name} must be from {fault.low:g} to {fault.high:g}, not {value}."
                )

    @property
    def rig(self) -> Rig:
        assert self._rig, "only a bound camera has one"
        return self._rig

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(self._rig.signals[: self._rig.model.nq]) if self._rig else ()

    @functools.cached_property
    def senses(self) -> Mapping[str, str]:
        cells = range(math.prod(self.cells) if self.cells else 0)
        return {f"camera.{self.mount}.{c}[{k}]": u for c, u in _CHANNELS.items() for k in cells}

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        """They have no priors, since a log of joints says nothing of them."""
        for name, parameter in zip(FAULTS, fault_parameters(self.mount).values(), strict=True):
            nominal = float(self.faults.get(name, parameter.nominal))
            swept = parameter.swept and self._heeds(name)
            yield dataclasses.replace(parameter, nominal=nominal, prior=None, swept=swept)

    def bound(self, model: mujoco.MjModel) -> Self:
        assert isinstance(self.calibration, Calibration | None)
        rig = Rig.of(model, self.mount, self.ahead, self.calibration, self.supersampling)
        lens = rig.calibration
        if self.cells and (self.cells[0] > lens.width or self.cells[1] > lens.height):
            raise InputError(f'the camera on "{self.mount}" has more cells than pixels.')
        return dataclasses.replace(self, _rig=rig)

    def beside(self, effects: tuple[Effect, ...]) -> Self:
        return dataclasses.replace(self, _rig=self.rig.beside(effects, self.backdrop))

    def memory(self, parameters: Named) -> float:
        return float(self._ages(parameters).max())

    def steps(
        self, state: Film | None, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Film, Named]:
        """Worlds that restart fall out of step with the others, so each counts its own ticks."""
        timestep, names = float(parameters[TIMESTEP]), self.rig.signals
        if not signals:
            raise InputError("a camera needs a model in which something moves or is measured.")
        count, ticks = next(iter(signals.values())).shape
        now = np.array([signals[name] for name in names]).reshape(-1, count, ticks).swapaxes(0, 1)
        if state is None:
            blank = np.zeros((count, 3, len(names))), np.zeros(count), *[randomness.keys] * 2
            held = np.tile(self._before(), (count, 1))
            state = Film(np.zeros(count, int), now[..., :1], Exposures(*blank), held)
        series, latest, held = np.concatenate([state.past, now], -1), state.latest, state.held
        ages = self._ages(parameters) / timestep
        period = max(1, round(1 / self.frame_rate / timestep))
        reported = np.repeat(held.T[..., None], ticks, axis=-1)
        for first in range(0, ticks, period):
            when = first + -state.ticks % period
            if not len(rows := np.flatnonzero(when < ticks)):
                continue
            when, lasting = when[rows], latest.lasting[rows]
            poses = _earlier(series[rows], (state.past.shape[-1] + when)[:, None] - ages[rows])
            tick = state.ticks[rows] + when
            taken = Exposures(poses, tick * timestep, Randomness(lasting).fold(tick).keys, lasting)
            move = Move(rows, np.arange(len(rows)), count, len(rows))
            latest = move.merge(latest, taken)
            if self.senses:
                held = move.merge(held, self._sensed(parameters, rows, taken, held[rows]))
                later = np.arange(ticks) >= when[:, None]
                reported[:, rows] = np.where(later, held[rows].T[..., None], reported[:, rows])
        past = series[..., -math.ceil(ages.max()) - 1 :]
        film = Film(state.ticks + ticks, past, latest, held)
        return film, dict(zip(self.senses, reported, strict=True))

    def frames(self, parameters: Named, rows: Array, taken: Exposures) -> Iterator[Frames]:
        """The pictures of the worlds `rows`, a few at a time."""
        lens = self.rig.calibration
        size = min(max(_PIXELS_AT_ONCE // (lens.width * lens.height), 1), _VIEWS_AT_ONCE)
        for part in np.split(np.arange(len(rows)), range(size, len(rows), size)):
            values = self._values(parameters, rows[part])
            yield exposed(self.rig, parameters, rows[part], values, taken[part])

    def _heeds(self, fault: str) -> bool:
        """Whether it can reach a policy. A stress test must not call the others harmless."""
        return bool(self.senses)

    def _before(self) -> Array:
        """What it senses before its first picture."""
        return np.zeros(len(self.senses))

    def _sensed(self, parameters: Named, rows: Array, taken: Exposures, held: Array) -> Array:
        """What it makes of new pictures, (row, sense). `held` is what it made of the last."""
        return np.vstack([_means(f, *self.cells) for f in self.frames(parameters, rows, taken)])

    def _values(self, parameters: Named, rows: Array) -> Named:
        return {name: parameters[f"camera.{self.mount}.{name}"][rows] for name in FAULTS}

    def _ages(self, parameters: Named) -> Array:
        """The seconds since a picture's exposure began, was half done and ended, as it arrives."""
        delay, blur, readout = (
            parameters[f"camera.{self.mount}.{name}"][:, None]
            for name in ("delay", "motion_blur", "rolling_shutter")
        )
        return delay + (blur + readout) * [1, 0.5, 0]


def pictures(worlds: Worlds, mount: str = "", *, rows: Array | None = None) -> Frames:
    """The latest picture of the camera on `mount`, in each world or in those of `rows`.

    The labels are the geoms of `seen_model`. Of one camera, the mount can be left out.
    """
    camera, film = camera_of(worlds, mount)
    rows = np.arange(worlds.count)[slice(None) if rows is None else rows].ravel()
    if not len(rows):
        raise InputError("rows must name at least one world.")
    return Frames.joined(list(camera.frames(worlds.values, rows, film.latest[rows])))


def seen_model(worlds: Worlds) -> mujoco.MjModel:
    """The model that the cameras see. Unlike the one that is stepped, it has the visual geoms."""
    return _cameras(worlds)[0][0].rig.model


def camera_of(worlds: Worlds, mount: str) -> tuple[Camera, Film]:
    found = {camera.mount: (camera, film) for camera, film in _cameras(worlds)}
    if not mount and len(found) == 1:
        return found.popitem()[1]
    if mount not in found:
        raise InputError(f'no camera is on "{mount}". {choices(mount, found, "The cameras")}')
    return found[mount]


def _cameras(worlds: Worlds) -> list[tuple[Camera, Film]]:
    if not (found := worlds.states(Camera)):
        raise InputError("this robot has no camera. Add the effect Camera to it.")
    return found


def _earlier(series: Array, ticks: Array) -> Array:
    """Poses (world, signal, tick) at fractional `ticks`, as (world, moment, signal)."""
    ticks = ticks.clip(0, series.shape[-1] - 1)
    worlds, part = np.arange(len(series))[:, None], (ticks % 1)[..., None]
    before, after = (series[worlds, :, end(ticks).astype(int)] for end in (np.floor, np.ceil))
    return before + part * (after - before)


def _means(frames: Frames, columns: int, rows: int) -> Array:
    """Each cell's colour from 0 to 1, and its depth over the pixels that have one."""
    assert frames.depth is not None
    seen = frames.depth > 0
    sums = np.concatenate([frames.colour, np.stack([frames.depth, seen, seen | True], -1)], -1)
    for axis, cells in ((1, rows), (2, columns)):
        sums = np.add.reduceat(sums, np.arange(cells) * sums.shape[axis] // cells, axis, float)
    colour, depth = sums[..., :3] / sums[..., 5:] / 255, sums[..., 3:4] / sums[..., 4:5].clip(1)
    return np.concatenate([colour, depth], -1).transpose(0, 3, 1, 2).reshape(len(frames), -1)
