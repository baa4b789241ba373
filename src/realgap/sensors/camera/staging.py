"""From `Views` to the arrays that the tracer reads, with the model's own values in the gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sensors.camera import assets
from realgap.sensors.camera.views import MOST_LIGHTS, Lights, Views, own_ambient, own_lights

_KINDS = mujoco.mjtLightType
_MARGIN = 1e-4  # m about each geom's box, so that a plane's has a thickness


@dataclass(frozen=True, eq=False)
class Staged:
    """Each array has the views on its first axis."""

    fields: dict[str, Array]  # by MuJoCo Warp's names
    shown: Array  # (view, geom)
    low: Array  # (view, geom, 3), the corners of a box about each geom
    high: Array

    def __len__(self) -> int:
        return len(self.shown)

    def __getitem__(self, view: int) -> tuple[dict[str, Array], Array, Array, Array]:
        """The arguments of `Tracer.place`."""
        shown = np.flatnonzero(self.shown[view])
        fields = {name: values[view] for name, values in self.fields.items()}
        return fields, shown, self.low[view, shown], self.high[view, shown]


class Stage:
    """A model as it stands at rest, with so many `textures` to choose from."""

    def __init__(
        self, model: mujoco.MjModel, surfaces: Sequence[assets.Surface], textures: int
    ) -> None:
        if not model.ngeom:
            raise InputError("the model has no geoms, so a camera has nothing to see.")
        self._model, self._data, self._textures = model, mujoco.MjData(model), textures
        data = self._data
        for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight:
            stage(model, data)
        turns = Rotation.from_quat(data.geom_xquat, scalar_first=True).as_matrix()
        positions, rotations = assets.file_frames(model, data.geom_xpos, turns)
        self._own = assets.own_looks(model) | {"positions": positions, "rotations": rotations}
        corners = [(s.vertices.min(axis=0), s.vertices.max(axis=0)) for s in surfaces]
        low, high = np.array([*corners, np.zeros((2, 3))]).swapaxes(0, 1)  # -1 is no mesh
        self._centres, self._halves = (high + low) / 2, (high - low) / 2

    def set(self, views: Views) -> Staged:
        origins = np.asarray(views.camera_position, float).reshape(-1, 3)
        count = len(origins)
        axes = _spread("camera_rotation", views.camera_rotation, (count, 3, 3))
        given = {}
        for name, own in self._own.items():
            values = getattr(views, name)
            given[name] = _spread(name, own if values is None else values, (count, *own.shape))
        shapes, rotations, shown = given["shapes"], given["rotations"], given["shown"].astype(bool)
        solid = shapes == assets.MESH
        meshes = np.where(solid, given["meshes"], -1).astype(int)
        _check("meshes", meshes[solid & shown], 0, len(self._halves) - 1)
        _check("textures", given["textures"], -1, self._textures)
        sizes = np.where(solid[..., None], self._halves[meshes], given["sizes"])
        centres = given["positions"] + (rotations @ self._centres[meshes][..., None])[..., 0]
        reach = (np.abs(rotations) @ assets.half_extents(shapes, sizes)[..., None])[..., 0]
        if not all(np.isfinite(part).all() for part in (origins, axes, centres, reach)):
            raise InputError("every pose and size in the views must be finite.")
        turns = Rotation.from_matrix(rotations.reshape(-1, 3, 3), assume_valid=True)
        fields = {
            "cam_xpos": origins,
            "cam_xmat": axes * (1, -1, -1),
            "geom_type": shapes,
            "geom_dataid": meshes,
            "geom_size": sizes,
            "geom_xpos": given["positions"],
            "geom_xquat": turns.as_quat(scalar_first=True).reshape(*shapes.shape, 4),
            "mat_rgba": np.concatenate([given["colours"], shown[..., None]], -1),
            "mat_texid": given["textures"][..., None],
            "mat_texrepeat": given["repeats"],
            **{f"mat_{name}": given[name] for name in ("specular", "shininess", "emission")},
        }
        lights = views.lights or own_lights(self._model, self._data, axes[..., 2])
        ambient = own_ambient(self._model) if views.ambient is None else views.ambient
        fields |= _lit(lights, _spread("ambient", ambient, (count, 3)))
        return Staged(fields, shown, centres - reach - _MARGIN, centres + reach + _MARGIN)


def _lit(lights: Lights, ambient: Array) -> dict[str, Array]:
    count = np.atleast_2d(lights.direction).shape[-2]
    if count > MOST_LIGHTS:
        raise InputError(f"a view has {MOST_LIGHTS} lights at most, not {count}.")

    def each(name: str, *shape: int) -> Array:
        values = np.zeros((len(ambient), MOST_LIGHTS, *shape))
        values[:, :count] = _spread(name, getattr(lights, name), values[:, :count].shape)
        return values

    direction, colour, position = (each(name, 3) for name in ("direction", "colour", "position"))
    far, cone, first = np.isnan(position).any(axis=-1), each("cone"), np.arange(MOST_LIGHTS) == 0
    near = np.where(cone < np.pi, int(_KINDS.mjLIGHT_SPOT), int(_KINDS.mjLIGHT_POINT))
    return {
        "light_type": np.where(far, int(_KINDS.mjLIGHT_DIRECTIONAL), near),
        "light_active": colour.any(axis=-1) | first,  # which carries the ambient light
        "light_ambient": ambient[:, None] * first[:, None],
        "light_castshadow": each("shadows"),
        "light_attenuation": each("fading", 3),
        "light_cutoff": np.degrees(cone),
        "light_exponent": each("focus"),
        "light_diffuse": colour,
        "light_specular": colour,
        "light_xpos": np.nan_to_num(position),
        "light_xdir": direction / np.linalg.norm(direction, axis=-1, keepdims=True).clip(1e-12),
    }


def _spread(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise InputError(f"{name} has the shape {np.shape(values)}, not {shape}.") from None


def _check(name: str, numbers: Array, least: int, count: int) -> None:
    """The kernel would read beyond its arrays."""
    wrong = numbers[(numbers < least) | (numbers >= count)]
    if len(wrong):
        raise InputError(f"the views ask for number {wrong[0]} of {count} {name}.")
