"""A floor that slopes, and has steps and stones on it."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Named
from realgap.effects.part import OnWorld, Parts, quantity
from realgap.errors import InputError, choices
from realgap.robot.effect import Field

_KEPT = (
    "contype", "conaffinity", "condim", "priority", "friction", "solref", "solimp",
    "margin", "gap", "rgba", "material",
)  # fmt: skip
_HIGHEST_STEP = 0.3  # m
_HIGHEST_STONE = 0.04  # m
_STONE = 0.1  # m between the nodes of the height field
_BURIED = 1.0  # m; what has no height lies this deep, where no shape is tested against it
_MOST_RINGS = 10


@dataclass(frozen=True)
class Terrain(OnWorld):
    """The plane `floor` rises by `slope` metres for each metre along x and y.

    Square rings of `step_height` lie about its origin, each `tread` wide and as far from the
    next, so that every way out leads up and down them. Over the same area, stones stand out of the
    floor by up to `stones`. All of these have the floor's contact settings.
    """

    floor: str = "floor"
    _: KW_ONLY
    tread: float = 0.8  # m
    rings: int = 4
    slope: float = quantity(0.0, low=-1.0, high=1.0, axes="xy")
    step_height: float = quantity(0.0, "m", high=_HIGHEST_STEP)
    stones: float = quantity(0.0, "m", high=_HIGHEST_STONE)

    def check(self, parts: Parts) -> None:
        super().check(parts)
        if not (0.05 <= self.tread <= 2 and 1 <= self.rings <= _MOST_RINGS):
            raise InputError(f"tread must be from 0.05 to 2 m, and rings from 1 to {_MOST_RINGS}.")
        model = parts.model
        planes = [
            geom.name
            for geom in map(model.geom, np.flatnonzero(model.geom_bodyid == 0))
            if geom.type[0] == mujoco.mjtGeom.mjGEOM_PLANE and geom.quat[0] == 1 and geom.name
            if geom.contype[0] or geom.conaffinity[0]
        ]
        if self.floor not in planes:
            raise InputError(
                f'the world body has no level plane "{self.floor}" with a contype or conaffinity. '
                + (choices(self.floor, planes, "Its planes") if planes else "Give it one.")
            )

    def edit(self, spec: mujoco.MjSpec) -> None:
        old = spec.geom(self.floor)
        like: dict[str, Any] = {name: np.copy(getattr(old, name)).tolist() for name in _KEPT}
        ground, size = spec.worldbody.add_body(name="terrain", pos=old.pos), old.size.copy()
        spec.delete(old)
        ground.add_geom(name=self.floor, type=mujoco.mjtGeom.mjGEOM_PLANE, size=size, **like)
        steps = ground.add_body(name="terrain.steps", pos=[0, 0, -_BURIED])
        half = self.tread / 2
        for middle in self.tread * (1.5 + 2 * np.arange(self.rings)):
            for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)):  # a pinwheel, so that none overlap
                steps.add_geom(
                    type=mujoco.mjtGeom.mjGEOM_BOX,
                    pos=[middle * x - half * y, middle * y + half * x, -_HIGHEST_STEP / 2],
                    size=[half if x else middle, middle if x else half, _HIGHEST_STEP / 2],
                    **like,
                )
        reach = 2 * self.rings * self.tread
        nodes = round(2 * reach / _STONE) + 1
        spec.add_hfield(
            name="terrain.stones",
            nrow=nodes,
            ncol=nodes,
            size=[reach, reach, _HIGHEST_STONE, 0.1],
            userdata=np.random.default_rng(0).integers(0, 5, nodes**2) / 4,
        )
        ground.add_body(name="terrain.stones", pos=[0, 0, -_BURIED]).add_geom(
            type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname="terrain.stones", **like
        )

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        x, y = (self.value(parameters, f"slope[{axis}]") for axis in "xy")
        # The shortest turn from upright to the normal (-x, -y, 1).
        turn = np.stack([1 + np.sqrt(1 + x**2 + y**2), y, -x, 0 * x], axis=1)
        turn /= np.linalg.norm(turn, axis=1, keepdims=True)
        yield Field("body_quat", model.body("terrain").id, turn)
        for part, name, top in (("steps", "step_height", 0), ("stones", "stones", _HIGHEST_STONE)):
            height = self.value(parameters, name)
            place = (model.body(f"terrain.{part}").id, 2)
            yield Field("body_pos", place, np.where(height > 0, height - top, -_BURIED))
