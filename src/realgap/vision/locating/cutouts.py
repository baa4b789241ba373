"""Small renders of the object, and of nameless things, from which pictures are pasted together.

A cut-out costs a tenth of a whole scene, and serves in many pictures.
"""

from dataclasses import dataclass, replace

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, Named
from realgap.parameters import Randomness, Spread
from realgap.progress import progress
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.renderer import Renderer
from realgap.sensors.camera.views import Views
from realgap.vision.looks import drawn
from realgap.vision.looks.lighting import lighting
from realgap.vision.looks.surfaces import coats, finish
from realgap.vision.looks.viewpoints import lying, viewpoints
from realgap.vision.meshes import Mesh
from realgap.vision.meshes.shapes import random_shape
from realgap.vision.textures import random_texture

SIDE, RADIUS = 112, 52.0  # px: of a cut-out, and of the sphere that holds its object
_SHAPES, _TEXTURES, _BATCH = 80, 64, 200
_TUMBLED = 0.3  # of the objects that are not upright are in no resting pose, as when held
_ALIKE = 0.25  # of the other things have one of the object's colours, so that shape must tell
_BRIGHTER = 1.25  # so that the usual light shows a mesh at about its own colours
_NEAREST = 3.0  # radii; any nearer, and the object would not fit its cut-out


@dataclass(frozen=True, eq=False)
class Cutouts:
    objects: Array  # uint8 (cut-out, row, column, 4), RGB times the opacity, and the opacity
    offsets: Array  # (cut-out, 3), the direction from the object's centre to its origin
    others: Array  # as `objects`
    palette: Array  # (colour, 3) from 0 to 255, of the object's surface


def cut_out(mesh: Mesh, spread: Spread, count: int, seed: int) -> Cutouts:
    """`count` renders of the mesh, and a third as many of other things."""
    rng = np.random.default_rng([seed, 1])
    unit = replace(mesh, vertices=(mesh.vertices - mesh.centre) / mesh.radius)
    renderer = _renderer([unit, *(random_shape(rng) for _ in range(_SHAPES))], rng)
    palette = _palette(mesh, rng)
    luck = Randomness.seeded(seed, count + count // 3 + 1, "cut-outs")
    pictures = np.empty((len(luck.keys), SIDE, SIDE, 4), np.uint8)
    turns = np.empty((len(pictures), 3, 3))
    firsts = range(0, len(pictures), _BATCH)
    with progress("rendering", len(firsts), "batch") as advance:
        for first in firsts:
            rows = np.arange(first, min(first + _BATCH, len(pictures)))
            values = drawn(spread, luck[rows])
            views = _posed(mesh, values, luck[rows], rows < count)
            views = _coated(views, mesh, palette, values, luck[rows], rows < count)
            frames = renderer.render(views)
            solid = (np.asarray(frames.labels)[..., None] >= 0).astype(np.uint8)
            sharp = np.concatenate([frames.colour * solid, 255 * solid], -1)
            pictures[rows] = [cv2.GaussianBlur(one, (3, 3), 0.5) for one in sharp]  # smooth edges
            turns[rows] = np.swapaxes(views.camera_rotation, 1, 2) @ np.squeeze(views.rotations, 1)
            advance()
    away = -mesh.centre / max(np.linalg.norm(mesh.centre), 1e-12)
    return Cutouts(pictures[:count], turns[:count] @ away, pictures[count:], palette)


def _renderer(meshes: list[Mesh], rng: np.random.Generator) -> Renderer:
    """One geom that can show any of the meshes. Texture 0 is the first mesh's own."""
    spec = mujoco.MjSpec()
    meshes[0].add_to(spec, spec.worldbody, "0")
    for number, mesh in enumerate(meshes[1:], 1):
        mesh.add_assets(spec, str(number))
    textures = [random_texture(rng, 128) for _ in range(_TEXTURES)]
    return Renderer(spec.compile(), Calibration.ideal(SIDE, SIDE, RADIUS), textures=textures)


def _posed(mesh: Mesh, values: Named, luck: Randomness, own: Array) -> Views:
    """Each view looks at the centre of something of radius 1, which is `RADIUS` pixels."""
    distance = np.maximum(values["view.camera.distance"] / mesh.radius, _NEAREST)
    positions, rotations = viewpoints({**values, "view.camera.distance": distance})
    matrix = np.tile(Calibration.ideal(SIDE, SIDE, 1).matrix, (len(own), 1, 1))
    matrix[:, 0, 0] = matrix[:, 1, 1] = RADIUS * distance
    fallen = 1 - values["view.object.upright"]
    tumbled = ~own | (luck.uniform("tumbled") < _TUMBLED * fallen)
    any_way = Rotation.from_quat(np.stack([luck.normal(axis) for axis in "wxyz"], -1)).as_matrix()
    standing = (1 - fallen) / (1 - _TUMBLED * fallen)  # of those that did not tumble
    resting = lying(mesh, {**values, "view.object.upright": standing}, luck)[0]
    lights, ambient = lighting(values, luck)
    return Views(
        camera_position=positions,
        camera_rotation=rotations,
        matrix=matrix,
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


def _palette(mesh: Mesh, rng: np.random.Generator) -> Array:
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    places = mesh.uv[rng.choice(len(areas), 256, p=areas / areas.sum())].mean(axis=1) % 1
    columns, rows = (places * (np.array(mesh.texture.shape[1::-1]) - 1e-6)).astype(int).T
    return np.asarray(mesh.texture[rows, columns], float)
