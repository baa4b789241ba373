"""Rays through MuJoCo Warp's renderer, on the CPU. No other module touches Warp.

Warp compiles a kernel for each set of features, and one more module for each step that it is asked
to prepare. So one context with every feature is made for the process, and all that varies (bounds,
textures, rays) is filled in from NumPy. Of a model and its data, `mujoco_warp.render` reads only
the arrays that `_MODEL` and `_DATA` list; the renderer's tests fail if a release reads more.
"""

import dataclasses
import functools
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import mujoco
import mujoco_warp
import numpy as np
import warp as wp

from realgap.arrays import Array
from realgap.drafts import naming
from realgap.sensors.camera.assets import Surface
from realgap.sensors.camera.backdrop import Backdrop
from realgap.sensors.camera.views import MOST_LIGHTS

_TREE: dict[str, Any] = {"bvh_constructor": "cubql", "bvh_leaf_size": 2}
_BATCH = 1 << 16  # rays in one launch
_SHAPES = ("PLANE", "SPHERE", "CAPSULE", "ELLIPSOID", "CYLINDER", "BOX", "MESH")
_LOCK = threading.RLock()  # Warp keeps its trees in a table that threads must not change at once
_vec8 = wp.types.vector(8, float)

# Each geom has a material of its own. "1" is the axis of worlds: a tracer holds one at a time.
_MODEL: dict[str, tuple[str, Any]] = {
    "geom_type": ("g", int),
    "geom_dataid": ("1g", int),
    "geom_matid": ("1g", int),
    "geom_size": ("1g", wp.vec3),
    "geom_rgba": ("1g", wp.vec4),
    "mat_texid": ("1g2", int),
    "mat_texuniform": ("1g", bool),
    "mat_texrepeat": ("1g", wp.vec2),
    "mat_emission": ("1g", float),
    "mat_specular": ("1g", float),
    "mat_shininess": ("1g", float),
    "mat_rgba": ("1g", wp.vec4),
    "cam_projection": ("1", int),
    "cam_fovy": ("11", float),
    "cam_sensorsize": ("11", wp.vec2),
    "cam_intrinsic": ("11", wp.vec4),
    "cam_distortion": ("11", _vec8),
    "light_type": ("1l", int),
    "light_castshadow": ("1l", bool),
    "light_active": ("1l", bool),
    "light_attenuation": ("1l", wp.vec3),
    "light_cutoff": ("1l", float),
    "light_exponent": ("1l", float),
    "light_ambient": ("1l", wp.vec3),
    "light_diffuse": ("1l", wp.vec3),
    "light_specular": ("1l", wp.vec3),
    "flex_vertadr": ("0", int),
    "flex_edge": ("0", wp.vec2i),
    "flex_radius": ("0", float),
}
_DATA: dict[str, tuple[str, Any]] = {
    "geom_xpos": ("1g", wp.vec3),
    "geom_xquat": ("1g", wp.quat),
    "cam_xpos": ("11", wp.vec3),
    "cam_xmat": ("11", wp.mat33),
    "light_xpos": ("1l", wp.vec3),
    "light_xdir": ("1l", wp.vec3),
    "flexvert_xpos": ("10", wp.vec3),
}


def _array(values: Any, dtype: Any) -> Any:
    return wp.array(values, dtype=dtype, device="cpu")


def _zeros(shape: Any, dtype: Any) -> Any:
    return wp.zeros(shape, dtype=dtype, device="cpu")


@contextmanager
def _hushed() -> Iterator[None]:
    """Warp's native library writes straight to standard error that there is no CUDA driver."""
    kept = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@functools.cache
def _template() -> Any:
    """A context whose kernel is compiled and loaded, with nothing in it."""
    wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)
    with _hushed():
        wp.init()
    wp.set_device("cpu")
    empty = mujoco.MjModel.from_xml_string("<mujoco><worldbody><camera/></worldbody></mujoco>")
    made = mujoco_warp.create_render_context(
        empty, 0, (1, 1), True, True, True, use_shadows=True, use_precomputed_rays=False
    )
    context = dataclasses.replace(
        made,
        use_precomputed_rays=True,
        znear=0.0,
        zfar=0.0,
        shadow_light_fraction=0.0,
        render_skybox=True,
        headlight_active=False,
        light_attenuation_is_default=False,
        has_spot_lights=True,
        geom_ray_types=tuple(int(getattr(mujoco.mjtGeom, f"mjGEOM_{s}")) for s in _SHAPES),
        splat_count=1,
    )
    tracer = Tracer(Library([], [], None, None, context), 1)
    tracer.place({}, np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 3)))
    with naming(Path(str(wp.config.kernel_cache_dir))):
        tracer.trace(np.zeros((1, 3), np.float32))
    return tracer.context


def _texture(pixels: Array) -> Any:
    rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    rgba[..., :3] = np.atleast_3d(pixels)[..., :3]
    return wp.Texture2D(rgba, filter_mode=wp.TextureFilterMode.LINEAR, device="cpu")


def _splats(backdrop: Backdrop) -> dict[str, Any]:
    low, high = backdrop.bounds()
    tree = wp.Bvh(_array(low, wp.vec3), _array(high, wp.vec3), "sah")
    return {
        "splat_position": _array(backdrop.centres, wp.vec3),
        "splat_rotation": _array(backdrop.turns, wp.quat),
        "splat_scale": _array(backdrop.sizes, wp.vec3),
        "splat_rgba": _array(backdrop.colours, wp.vec4),
        "splat_bvh": tree,
        "splat_bvh_id": tree.id,
    }


class Library:
    """Meshes, textures and splats in Warp's form, which all tracers share."""

    def __init__(
        self,
        surfaces: Sequence[Surface],
        textures: Sequence[Array],
        skybox: int | None,
        backdrop: Backdrop | None,
        context: Any = None,
    ) -> None:
        if context is None:
            with _LOCK:
                context = _template()

        def joined(name: str, dtype: Any) -> Any:
            parts = [getattr(surface, name) for surface in surfaces]
            return _array(np.concatenate(parts), dtype) if parts else _zeros(0, dtype)

        def firsts(name: str) -> Any:
            counts = np.array([len(getattr(surface, name)) for surface in surfaces], int)
            return _array(np.where(counts, np.cumsum(counts) - counts, -1), int)

        meshes = [
            wp.Mesh(_array(s.vertices, wp.vec3), _array(s.faces.ravel(), int), **_TREE)
            for s in surfaces
        ]
        loaded = [_texture(pixels) for pixels in (*textures, np.zeros((6, 1, 3), np.uint8))]
        sky = len(textures) if skybox is None else skybox
        self.model = {
            "mesh_faceadr": firsts("faces"),
            "mesh_normaladr": firsts("normals"),
            "mesh_normal": joined("normals", wp.vec3),
        }
        self.bare = _splats(Backdrop.none())
        self.backdrop = backdrop and _splats(backdrop)
        self.context = dataclasses.replace(
            context,
            **self.bare,
            mesh_registry={mesh.id: mesh for mesh in meshes},
            mesh_bvh_id=_array([mesh.id for mesh in meshes], wp.uint64),
            mesh_facenormal=joined("face_normals", wp.vec3i),
            mesh_texcoord=joined("places", wp.vec2),
            mesh_texcoord_offsets=firsts("places"),
            mesh_facetexcoord=joined("face_places", wp.vec3i),
            textures_registry=loaded,
            textures=_array(loaded, wp.Texture2D),
            skybox_tex_id=_array([sky], int),
            skybox_face_width=_array([loaded[sky].width], int),
        )


class Tracer:
    """One world at a time, for one thread."""

    def __init__(self, library: Library, geoms: int) -> None:
        counts = {"g": geoms, "l": MOST_LIGHTS, "0": 0, "1": 1, "2": 2}
        arrays = {
            name: _zeros([counts[axis] for axis in axes], dtype)
            for name, (axes, dtype) in (_MODEL | _DATA).items()
        }
        own = {
            "enabled_geom_ids": _zeros(geoms, int),
            "cam_res": _array([(_BATCH, 1)], wp.vec2i),  # one row, so that rays keep their order
            "ray": _zeros(_BATCH, wp.vec3),
            "ray_offset": _zeros(_BATCH, wp.vec3),
            "rgb_data": _zeros((1, _BATCH), wp.uint32),
            "depth_data": _zeros((1, _BATCH), float),
            "seg_data": _zeros((1, _BATCH), wp.vec2i),
            "group_root": _array([-1], int),
            "splat_group_root": _array([-1], int),
        }
        self.context, self._library = dataclasses.replace(library.context, **own), library
        self._world = SimpleNamespace(
            **arrays,
            **library.model,
            nworld=1,
            nlight=MOST_LIGHTS,
            block_dim=SimpleNamespace(render=64),
        )
        self._memory = memory = {name: array.numpy() for name, array in (arrays | own).items()}
        memory["geom_matid"][:] = np.arange(geoms)
        memory["geom_rgba"][:] = 0.5, 0.5, 0.5, 1.0  # which yields to the material's

    def place(self, fields: Mapping[str, Array], shown: Array, low: Array, high: Array) -> None:
        """Take a world's fields, and the geoms that it shows with the corners of their boxes."""
        for name, values in fields.items():
            self._memory[name][:] = values
        if not len(shown):  # a tree cannot be empty, so the first geom stays, and is clear
            shown, low, high = np.zeros(1, int), np.zeros((1, 3)), np.zeros((1, 3))
            self._memory["mat_rgba"][:] = 0
        self._memory["enabled_geom_ids"][: len(shown)] = shown
        context = self.context
        with _LOCK:
            context.bvh = wp.Bvh(_array(low, wp.vec3), _array(high, wp.vec3), "sah")
        context.bvh_id, context.bvh_ngeom = context.bvh.id, len(shown)

    def trace(self, rays: Array) -> tuple[Array, Array, Array]:
        """Colour (..., 3), depth and geom, for unit rays (..., 3) that look along -z."""
        if not self._library.backdrop:
            return self._cast(rays)
        vars(self.context).update(self._library.backdrop)
        colour, depth, geoms = self._cast(rays)
        # Warp names the geom behind a splat, so its own depth must tell which is seen.
        vars(self.context).update(self._library.bare)
        met = geoms >= 0
        geoms[met] = np.where(depth[met] < self._cast(rays[met])[1], -1, geoms[met])
        return colour, depth, geoms

    def _cast(self, rays: Array) -> tuple[Array, Array, Array]:
        shape, rays = rays.shape[:-1], rays.reshape(-1, 3)
        count, memory = len(rays), self._memory
        packed = np.empty(count, np.uint32)
        depth, geoms = np.empty(count, np.float32), np.empty(count, np.int32)
        for first in range(0, count, _BATCH):
            part = slice(first, first + _BATCH)
            self.context.total_rays = size = min(_BATCH, count - first)
            memory["ray"][:size] = rays[part]
            mujoco_warp.render(self._world, self._world, self.context)
            packed[part] = memory["rgb_data"][0, :size]
            depth[part] = memory["depth_data"][0, :size]
            geoms[part] = memory["seg_data"][0, :size, 0]
        colour = packed.view(np.uint8).reshape(*shape, 4).take([2, 1, 0], axis=-1)
        return colour, depth.reshape(shape), geoms.reshape(shape)
