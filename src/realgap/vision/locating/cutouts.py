"""Small renders of the object, and of nameless things, from which pictures are pasted together.

A cut-out costs a tenth of a whole scene, and serves in many pictures.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, Named
from realgap.parallel.pieces import side_by_side
from realgap.parameters import Randomness, Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.renderer import Renderer
from realgap.sensors.camera.views import Views
from realgap.vision.locating.parts import parted, sampled, spots_of
from realgap.vision.locating.runner.matching import VIEW_RADIUS, VIEW_SIDE
from realgap.vision.looks.kinds import drawn
from realgap.vision.looks.lighting import lighting
from realgap.vision.looks.surfaces import coats, finish
from realgap.vision.looks.viewpoints import lying, viewpoints
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.meshes.shapes import random_shape
from realgap.vision.textures import random_texture

SIDE, RADIUS = VIEW_SIDE, VIEW_RADIUS  # px: of a cut-out, and of the sphere that holds its object
_SHAPES, _TEXTURES, _BATCH = 80, 64, 200
_TUMBLED = 0.3  # of the objects that are not upright are in no resting pose, as when held
_ALIKE = 0.25  # of the other things have one of the object's colours, so that shape must tell
_BRIGHTER = 1.25  # so that the usual light shows a mesh at about its own colours
_STRONGER = 1.7  # the most that its saturation is multiplied by
_NEAREST = 3.0  # radii; any nearer, and the object would not fit its cut-out


@dataclass(frozen=True, eq=False)
class Cutouts:
    objects: Array  # uint8 (cut-out, row, column, 4), RGB times the opacity, and the opacity
    parts: Array  # uint8 (cut-out, row, column), from 1, or 0 beside the object
    others: Array  # as `objects`
    palette: Array  # (colour, 3) from 0 to 255, of the object's surface
    anchors: Array  # (part, 3)
    spots: Array  # (cut-out, point, 4), as `spots_of` gives them
    areas: Array  # (cut-out,), in spots
    rotations: Array  # (cut-out, 3, 3), from the mesh's frame to the camera's


def cut_out(
    mesh: Mesh, spread: Spread, count: int, seed: int, anchors: Array | None = None
) -> Cutouts:
    """`count` renders of the mesh, and a quarter as many of other things."""
    rng = np.random.default_rng([seed, 1])
    renderer = _renderer(mesh, _SHAPES, rng)
    fresh, palette = sampled(mesh, rng)
    anchors = fresh if anchors is None else anchors
    luck = Randomness.seeded(seed, count + count // 4 + 1, "cut-outs")

    def batch(rows: Array) -> tuple[list[Array], list[Any]]:
        values, own = drawn(spread, luck[rows]), rows < count
        views = _posed(mesh, values, luck[rows], own)
        frames = renderer().render(_coated(views, mesh, palette, values, luck[rows], own))
        # A scan's colours are those that another camera saw, often paler or stronger.
        strengths = _STRONGER ** (
            luck[rows].uniform("strength", -0.6, 1) * values["look.surface.coloured"]
        )
        turns = np.swapaxes(views.camera_rotation, 1, 2) @ np.asarray(views.rotations)[:, 0]
        distances, seen = np.linalg.norm(views.camera_position, axis=1), []
        for row in np.flatnonzero(own):
            depth, distance = _depths(frames)[row], distances[row]
            named = parted(depth, distance, RADIUS, turns[row], anchors)
            seen.append((named, *spots_of(depth, distance, named), turns[row]))
        return list(map(_cut, frames.colour, _depths(frames) > 0, strengths)), seen

    pictures, seen = np.empty((len(luck.keys), SIDE, SIDE, 4), np.uint8), []
    batches = np.split(np.arange(len(pictures)), range(_BATCH, len(pictures), _BATCH))
    made = side_by_side(batch, batches, "rendering", "batch", in_turn=True)
    for rows, (cut, labels) in zip(batches, made, strict=True):
        pictures[rows] = cut
        seen += labels
    parts, *each = map(np.array, zip(*seen, strict=True))
    spots, areas, rotations = (part.astype(np.float32) for part in each)
    return Cutouts(
        pictures[:count], parts, pictures[count:], palette, anchors, spots, areas, rotations
    )


def parts_in(mesh: Mesh, anchors: Array, rotations: Array, distances: Array) -> Array:
    """As `Cutouts.parts`, for the mesh in these rotations, at these distances in radii."""
    distances = np.maximum(distances, _NEAREST)
    views = Views(
        camera_position=distances[:, None] * (0, 0, -1),
        camera_rotation=np.eye(3),
        matrix=_matrices(distances),
        positions=np.zeros(3),
        rotations=rotations[:, None],
    )
    depths = _depths(_renderer(mesh, 0, np.random.default_rng(0))().render(views))
    each = zip(depths, distances, rotations, strict=True)
    return np.array([parted(depth, away, RADIUS, turn, anchors) for depth, away, turn in each])


def _depths(frames: Frames) -> Array:
    return np.asarray(frames.depth)


def _cut(colour: Array, solid: Array, saturation: float) -> Array:
    grey = cv2.cvtColor(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    whole = cv2.cvtColor(
        cv2.addWeighted(colour, saturation, grey, 1 - saturation, 0), cv2.COLOR_RGB2RGBA
    )
    return cv2.GaussianBlur(cv2.copyTo(whole, solid.view(np.uint8)), (3, 3), 0.5)


def _matrices(distances: Array) -> Array:
    """Of cameras to which something of radius 1, so far away, has a radius of `RADIUS` pixels."""
    matrices = np.tile(Calibration.ideal(SIDE, SIDE, 1).matrix, (len(distances), 1, 1))
    matrices[:, 0, 0] = matrices[:, 1, 1] = RADIUS * distances
    return matrices


def _renderer(mesh: Mesh, shapes: int, rng: np.random.Generator) -> Callable[[], Renderer]:
    """One geom, which shows the mesh or a nameless shape. Texture 0 is the mesh's own.

    It is built where it is first used, which may be on another machine.
    """
    spec = mujoco.MjSpec()
    unit = replace(mesh, vertices=(mesh.vertices - mesh.centre) / mesh.radius)
    unit.add_to(spec, spec.worldbody, "object")
    for number in range(shapes):
        random_shape(rng).add_assets(spec, str(number))
    textures = [random_texture(rng, 128) for _ in range(_TEXTURES)]
    camera = Calibration.ideal(SIDE, SIDE, RADIUS)
    return cache(partial(Renderer, spec.compile(), camera, textures=textures))


def _posed(mesh: Mesh, values: Named, luck: Randomness, own: Array) -> Views:
    """Each view looks at the centre of something of radius 1, which is `RADIUS` pixels."""
    distance = np.maximum(values["view.camera.distance"] / mesh.radius, _NEAREST)
    positions, rotations = viewpoints({**values, "view.camera.distance": distance})
    fallen = 1 - values["view.object.upright"]
    tumbled = ~own | (luck.uniform("tumbled") < _TUMBLED * fallen)
    any_way = Rotation.from_quat(np.stack([luck.normal(axis) for axis in "wxyz"], -1)).as_matrix()
    standing = (1 - fallen) / (1 - _TUMBLED * fallen)  # of those that did not tumble
    resting = lying(mesh, {**values, "view.object.upright": standing}, luck)[0]
    lights, ambient = lighting(values, luck)
    return Views(
        camera_position=positions,
        camera_rotation=rotations,
        matrix=_matrices(distance),
        positions=np.zeros(3),
        rotations=np.where(tumbled[:, None, None], any_way, resting)[:, None],
        meshes=np.where(own, 0, 1 + luck.uniform("shape", 0, _SHAPES).astype(int))[:, None],
        lights=lights,
        ambient=ambient,
    )


def _coated(
    views: Views, mesh: Mesh, palette: Array, values: Named, luck: Randomness, own: Array
) -> Views:
    tint, specular, shininess = finish(values)
    colours, textures = (part[:, 0] for part in coats(values, luck, 1, _TEXTURES))
    # Most real things are plainer than a random texture.
    plain = coats({**values, "look.surface.textured": 0 * specular}, luck, 1, _TEXTURES)[0][:, 0]
    smooth = (textures < 0) | (luck.uniform("plain") < np.where(own, 0.7, 0.4))
    colours = np.where(smooth[:, None], plain, colours)
    textures = np.where(smooth, -1, 1 + _SHAPES + textures)
    if mesh.coloured:
        alike = luck.uniform("alike") < _ALIKE * values["look.surface.coloured"]
        chosen = palette[luck.uniform("colour", 0, len(palette)).astype(int)] / 255
        tint = tint * _BRIGHTER
        colours = np.where(own[:, None], tint, np.where(alike[:, None], chosen * tint, colours))
        textures = np.where(own, 0, np.where(alike, -1, textures))
    return replace(
        views,
        colours=colours[:, None],
        textures=textures[:, None],
        specular=specular[:, None],
        shininess=shininess[:, None],
    )
