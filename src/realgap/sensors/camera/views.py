"""What a renderer is asked to draw: a camera's pose, and the poses and looks of what it sees."""

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import ArrayLike

MOST_LIGHTS = 8


@dataclass(frozen=True, kw_only=True)
class Lights:
    """Up to eight lights. Each field is broadcast to (view, light, ...)."""

    direction: ArrayLike  # (3,), the way that the light travels
    colour: ArrayLike = (0.7, 0.7, 0.7)  # what a white surface that faces it shows; black is off
    shadows: ArrayLike = False  # each light that casts them costs a second ray
    position: ArrayLike = (np.nan, np.nan, np.nan)  # m; NaN for a far light, such as the sun
    cone: ArrayLike = np.pi  # rad from `direction` to the rim of a near light's beam
    focus: ArrayLike = 0.0  # in the cone, the beam fades as this power of the angle's cosine
    fading: ArrayLike = (1.0, 0.0, 0.0)  # a near light is divided by these times 1, m and m²


@dataclass(frozen=True, kw_only=True)
class Views:
    """A batch of views. Each field is broadcast to the shape beside it; None is the model's own.

    A mesh's pose is that of its file's frame, whatever MuJoCo made of it. Colours run from 0 to 1.
    """

    camera_position: ArrayLike  # (view, 3), m; it says how many views there are
    camera_rotation: ArrayLike  # (view, 3, 3); the columns are right, down and forward
    matrix: ArrayLike | None = None  # (view, 3, 3), a pinhole that replaces the calibration's lens

    positions: ArrayLike | None = None  # (view, geom, 3), m
    rotations: ArrayLike | None = None  # (view, geom, 3, 3)
    sizes: ArrayLike | None = None  # (view, geom, 3), MuJoCo's `size`; a mesh keeps its own
    shapes: ArrayLike | None = None  # (view, geom), mjtGeom, to swap one primitive for another
    meshes: ArrayLike | None = None  # (view, geom), which mesh a geom of that shape shows
    shown: ArrayLike | None = None  # (view, geom); by default, those of groups 0 to 2

    colours: ArrayLike | None = None  # (view, geom, 3); they tint the texture
    textures: ArrayLike | None = None  # (view, geom), which texture, or -1
    repeats: ArrayLike | None = None  # (view, geom, 2), copies of the texture across the geom
    specular: ArrayLike | None = None  # (view, geom)
    shininess: ArrayLike | None = None  # (view, geom), from 0 to 1
    emission: ArrayLike | None = None  # (view, geom); 1 shows the colour with no light

    lights: Lights | None = None
    ambient: ArrayLike | None = None  # (view, 3)
    background: ArrayLike | None = None  # (view, height, width, 3) uint8, instead of the skybox


def own_lights(model: mujoco.MjModel, data: mujoco.MjData, forward: ArrayLike) -> Lights:
    """The model's headlight, for cameras that look along `forward` (view, 3), and its lights."""
    ahead = np.asarray(forward)[:, None]
    chosen = np.flatnonzero(model.light_active)[: MOST_LIGHTS - 1]
    kinds, head = model.light_type[chosen], model.vis.headlight
    far = kinds == mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    spot = kinds == mujoco.mjtLightType.mjLIGHT_SPOT
    fixed = np.broadcast_to(data.light_xdir[chosen], (len(ahead), len(chosen), 3))
    return Lights(
        direction=np.concatenate([ahead, fixed], axis=1),
        colour=np.vstack([head.diffuse * head.active, model.light_diffuse[chosen]]),
        shadows=np.append(False, model.light_castshadow[chosen]),
        position=np.vstack([[np.nan] * 3, np.where(far[:, None], np.nan, data.light_xpos[chosen])]),
        cone=np.append(np.pi, np.where(spot, np.radians(model.light_cutoff[chosen]), np.pi)),
        focus=np.append(0.0, model.light_exponent[chosen] * spot),
        fading=np.vstack([[1.0, 0.0, 0.0], model.light_attenuation[chosen]]),
    )


def own_ambient(model: mujoco.MjModel) -> ArrayLike:
    head = model.vis.headlight
    return np.asarray(head.ambient * head.active + model.light_active @ model.light_ambient)
