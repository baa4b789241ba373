"""A camera whose pictures a locator turns into an object's position."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.effect import Camera
from realgap.sensors.camera.exposing import Exposures
from realgap.sensors.camera.faults.developing import nudged
from realgap.vision.seeing.errors import Locates, LocatorErrors, located


@dataclass(frozen=True, kw_only=True)
class LocatingCamera(Camera):
    """Reports `body.<body>.position` as it is located, and `camera.<mount>.found` as 1 or 0.

    With `errors`, nothing is rendered: they are laid on the true position, and of the faults only
    the mounting and the timing act. Otherwise the `locator` runs on every picture. Either way, the
    robot takes its camera to be where the model has it. A miss leaves the last position standing,
    which is at first the model's.
    """

    body: str  # its origin is that of the locator's mesh
    locator: Locates | Path | str | None = None  # or the folder that `vision train` wrote
    errors: LocatorErrors | Path | str | Mapping[str, Any] | None = None
    until: float | None = None  # s into the episode, after which it no longer looks

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.errors, str | Path):
            object.__setattr__(self, "errors", LocatorErrors.load(self.errors))
        elif isinstance(self.errors, Mapping):
            object.__setattr__(self, "errors", LocatorErrors.restored(self.errors))
        if self.locator is None and self.errors is None:
            raise InputError(f'to locate "{self.body}", a camera needs a locator or its errors.')
        if self.cells:
            raise InputError("a camera reports either cells or a located body, not both.")
        if self.until is not None and not self.until >= 0:
            raise InputError("until must be 0 or more.")

    @functools.cached_property
    def senses(self) -> Mapping[str, str]:
        position = {f"body.{self.body}.position[{axis}]": "m" for axis in "xyz"}
        return position | {f"camera.{self.mount}.found": ""}

    def bound(self, model: mujoco.MjModel) -> Self:
        if self.body not in (bodies := [model.body(i).name for i in range(1, model.nbody)]):
            hint = choices(self.body, bodies, "Its bodies")
            raise InputError(f'the model has no body "{self.body}" to locate. {hint}')
        lens, given = self.lens, self.calibration
        if given is not None and _size(given) != _size(lens):
            raise InputError(
                f'the camera on "{self.mount}" has {_size(given)} pixels, but its locator was '
                f"made for {_size(lens)}."
            )
        return Camera.bound(dataclasses.replace(self, calibration=given or lens), model)

    @property
    def lens(self) -> Calibration:
        """The calibration that the locator believes in."""
        return self._source.calibration

    @functools.cached_property
    def _source(self) -> Any:
        """The errors if there are any, and else the locator."""
        if self.errors or not isinstance(self.locator, str | Path):
            return self.errors or self.locator
        from realgap.vision.locating.locator import Locator

        return Locator.load(Path(self.locator))

    def _heeds(self, fault: str) -> bool:
        return not self.errors or fault.startswith(("delay", "turn", "shift"))

    def _before(self) -> Array:
        data = mujoco.MjData(self.rig.model)
        mujoco.mj_kinematics(self.rig.model, data)
        return np.append(data.body(self.body).xpos, 0.0)

    def _sensed(self, parameters: Named, rows: Array, taken: Exposures, held: Array) -> Array:
        looking = taken.time <= (np.inf if self.until is None else self.until + 1e-9)
        if not looking.any():
            return held
        rows, taken, rig = rows[looking], taken[looking], self.rig
        worlds = rig.posed(parameters, rows, taken.poses[:, 1])
        poses = [(*rig.viewpoint(data), data.body(self.body).xpos.copy()) for _, data in worlds]
        origins, axes, true = map(np.array, zip(*poses, strict=True))
        if self.errors:
            real_origins, real_axes, _ = nudged(origins, axes, self._values(parameters, rows))
            ahead = np.einsum("wij,wi->wj", real_axes, true - real_origins)
            seen = self._source.applied(ahead, Randomness(taken.lasting), Randomness(taken.keys))
        else:
            batches = self.frames(parameters, rows, taken)
            seen = np.array([located(self._source, p) for batch in batches for p in batch.colour])
        found, held = np.isfinite(seen).all(axis=1, keepdims=True), held.copy()
        believed = origins + np.einsum("wij,wj->wi", axes, seen)
        held[looking] = np.c_[np.where(found, believed, held[looking, :3]), found]
        return held


def _size(calibration: Any) -> str:
    return f"{calibration.width} × {calibration.height}"
