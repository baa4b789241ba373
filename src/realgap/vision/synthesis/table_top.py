"""Objects on a table among clutter, seen from anywhere above it."""

import functools
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parallel.pieces import sent_once
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import nudged
from realgap.sensors.camera.renderer import Renderer
from realgap.sensors.camera.views import Views
from realgap.vision.looks.kinds import KINDS, MOST_DISTRACTORS, MOST_OCCLUDERS, looks
from realgap.vision.looks.lighting import lighting
from realgap.vision.looks.surfaces import coats, finish
from realgap.vision.looks.viewpoints import lying, usual_distance, viewpoints
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.meshes.shapes import everyday_objects, random_shape
from realgap.vision.synthesis.arranging import Placed, Table, in_the_way
from realgap.vision.synthesis.scene import Category, Shot, Thing, generator
from realgap.vision.textures import random_texture

CAMERA = Calibration.ideal(640, 480, 570.0)
MOST_OBJECTS = 50
_TEXTURES, _TEXELS = 160, 256
# The renderer cannot rescale a mesh, so there is a shape of every size, in objects' radii.
_SHAPE_SIZES = np.geomspace(0.15, 3.5, 96)
_TILES = np.array([10.0, 40.0])  # the width of a texture on the table and the floor, in those radii
_DUSKY = 0.8  # of a plain table and floor, so that a grey mesh shows against them


@sent_once
class TableTop:
    """The meshes rest on a table. In each picture the camera looks at one of them.

    By default they are a mug, a bottle and a mallet, seen by a VGA camera from as far as suits
    their size. `vary` says which looks do, and `seed` which textures and clutter there are.
    """

    def __init__(
        self,
        meshes: Sequence[Mesh] = (),
        calibration: Calibration | None = None,
        *,
        distance: tuple[float, float] | None = None,
        vary: Iterable[str] = KINDS,
        seed: int = 0,
    ) -> None:
        self._meshes, self._seed = tuple(meshes) or everyday_objects(), seed
        if len(self._meshes) > MOST_OBJECTS:
            raise InputError(f"a table holds {MOST_OBJECTS} meshes at most, not {len(meshes)}.")
        middling = sorted(self._meshes, key=lambda mesh: mesh.radius)[len(self._meshes) // 2]
        self.calibration, self._radius = calibration or CAMERA, middling.radius
        distance = distance or usual_distance(middling, self.calibration)
        self.spread, self.farthest = looks(vary, distance), 12 * distance[1]
        self.categories = _categories(self._meshes)
        self.settings: Mapping[str, Any] = {"name": "table", "seed": seed}
        self.files: Mapping[str, bytes] = {}
        self._making = threading.Lock()
        self._renderer = functools.lru_cache(maxsize=4)(self._new_renderer)

    def shot(self, values: Named, luck: Randomness, calibration: Calibration) -> Shot:
        with self._making:
            renderer = self._renderer(calibration)
        first = int(luck.uniform("looked at")[0] * len(self._meshes))
        table, placed = Table(), {}
        for index in np.roll(np.arange(len(self._meshes)), -first).tolist():
            placed[index] = self._laid(table, self._meshes[index], values, luck.fold(index))
        target, objects = placed[first], [placed[index] for index in sorted(placed)]
        camera, axes = viewpoints(values, self.calibration)
        camera, axes, _ = nudged(camera + target.centre, axes, values)
        clutter = self._clutter(table, target, camera[0], axes[0], values, luck)
        things = self._things([*objects, *clutter], table.reach, values, luck)
        lights, ambient = lighting(values, luck)
        frames = renderer.render(
            Views(
                camera_position=camera,
                camera_rotation=axes,
                lights=lights,
                ambient=ambient,
                background=_backdrop(values, luck, calibration),
                **things,
            )
        )
        assert frames.depth is not None and frames.labels is not None
        return Shot(
            frames.colour[0],
            frames.depth[0],
            np.where(frames.labels[0] < len(objects), frames.labels[0], -1),
            tuple(
                Thing(index, (one.position - camera[0]) @ axes[0], axes[0].T @ one.rotation)
                for index, one in enumerate(objects)
            ),
            calibration,
            camera[0],
            axes[0],
        )

    def _laid(self, table: Table, mesh: Mesh, values: Named, luck: Randomness) -> Placed:
        rotations, heights = lying(mesh, values, luck)
        within = 0.35 * float(values["view.camera.distance"][0])
        return table.set_down(mesh, rotations[0], heights[0], within, generator(luck, "spot"))

    def _clutter(
        self,
        table: Table,
        target: Placed,
        camera: Array,
        axes: Array,
        values: Named,
        luck: Randomness,
    ) -> list[Placed]:
        def shape(size: float, own: Randomness) -> Mesh:
            wanted = size * own.uniform("size", 0.55, 1.45)[0]
            return self._shapes[np.abs(np.log(_SHAPE_SIZES / wanted)).argmin()]

        # What stands right before the lens would fill the picture.
        clutter, clear = [], 0.4 * values["view.camera.distance"][0]
        for number in range(round(values["clutter.distractors.count"][0])):
            own = luck.fold(f"distractor {number}")
            mesh = shape(values["clutter.distractors.size"][0], own)
            laid = self._laid(table, mesh, values, own)
            if np.linalg.norm(laid.centre - camera) > mesh.radius + clear:
                clutter.append(laid)
        overlap = values["clutter.occluders.overlap"][0]
        for number in range(round(values["clutter.occluders.count"][0])):
            own = luck.fold(f"occluder {number}")
            mesh = shape(0.8 * target.mesh.radius / self._radius, own)
            if hung := in_the_way(mesh, target, camera, axes, overlap, generator(own, "way")):
                clutter.append(hung)
        return clutter

    def _things(
        self, placed: Sequence[Placed], reach: float, values: Named, luck: Randomness
    ) -> dict[str, Array]:
        """The fields of `Views` for each geom: the meshes first, the table and the floor last."""
        count, rng = self._model.ngeom, generator(luck, "table")
        known = {mesh: index for index, mesh in enumerate((*self._meshes, *self._shapes))}
        positions, rotations = np.zeros((count, 3)), np.tile(np.eye(3), (count, 1, 1))
        meshes, sizes = np.zeros(count, int), np.ones((count, 3))
        repeats = np.full((count, 2), values["look.surface.repeats"][0])
        colours, textures = (part[0] for part in coats(values, luck, count, _TEXTURES))
        textures = np.where(textures < 0, -1, textures + self._model.ntex)
        own = finish(values)
        for geom, one in enumerate(placed):
            positions[geom], rotations[geom], meshes[geom] = (
                one.position,
                one.rotation,
                known[one.mesh],
            )
            if one.mesh.coloured:
                colours[geom], textures[geom], repeats[geom] = own.colours[0], known[one.mesh], 1
        distance = values["view.camera.distance"][0]
        sizes[-2, :2] = reach + distance * rng.uniform(0.02, 0.5, 2)
        sizes[-1, :2], positions[-1, 2] = 4 * distance + reach, -8 * self._radius
        repeats[-2:] *= 2 * sizes[-2:, :2] / (_TILES[:, None] * self._radius)
        colours[-2:] *= np.where(textures[-2:, None] < 0, _DUSKY, 1)
        return {
            "positions": positions,
            "rotations": rotations,
            "meshes": meshes,
            "sizes": sizes,
            "shown": (np.arange(count) < len(placed)) | (np.arange(count) >= count - 2),
            "colours": colours,
            "textures": textures,
            "repeats": repeats,
            "specular": np.append(np.full(count - 2, own.specular[0]), (0.05, 0.0)),
            "shininess": own.shininess,
        }

    @functools.cached_property
    def _shapes(self) -> list[Mesh]:
        rng = generator(Randomness.seeded(self._seed, 1), "shapes")
        return [random_shape(rng).scaled(size * self._radius) for size in _SHAPE_SIZES]

    @functools.cached_property
    def _model(self) -> mujoco.MjModel:
        """Its meshes and its textures are both numbered as the objects and then the shapes are."""
        spec = mujoco.MjSpec()
        for index, mesh in enumerate((*self._meshes, *self._shapes)):
            mesh.add_assets(spec, str(index))
        unfelt = {"contype": 0, "conaffinity": 0}
        for _ in range(len(self._meshes) + MOST_DISTRACTORS + MOST_OCCLUDERS):
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="0", **unfelt)
        for _ in "table", "floor":
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 1), **unfelt)
        return spec.compile()

    def _new_renderer(self, calibration: Calibration) -> Renderer:
        rng = generator(Randomness.seeded(self._seed, 1), "textures")
        textures = [random_texture(rng, _TEXELS) for _ in range(_TEXTURES)]
        return Renderer(self._model, calibration, textures=textures, supersampling=2)


def _backdrop(values: Named, luck: Randomness, calibration: Calibration) -> Array:
    """What is seen beyond the floor."""
    colours, textures = coats(values, luck.fold("backdrop"), 1, 1)
    shape = calibration.height, calibration.width
    picture = np.full((*shape, 3), 255, np.uint8)
    if textures[0, 0] == 0:
        picture = random_texture(generator(luck, "backdrop"), shape)
    light = values["light.ambient.brightness"][0] + values["light.lamps.brightness"][0] / 2
    return (picture * (light * colours[0, 0]).clip(0, 1).astype(np.float32)).astype(np.uint8)


def _categories(meshes: Sequence[Mesh]) -> tuple[Category, ...]:
    """Meshes that are all named as BOP names them, such as obj_000005, keep their numbers."""
    names = [mesh.name for mesh in meshes]
    stated = [int(found[1]) for name in names if (found := re.fullmatch(r"obj_(\d{1,6})", name))]
    numbers = stated if len(set(stated) - {0}) == len(names) else range(1, len(names) + 1)
    return tuple(
        Category(name if names.count(name) == 1 else f"{name} {number}", mesh, number=number)
        for name, mesh, number in zip(names, meshes, numbers, strict=True)
    )
