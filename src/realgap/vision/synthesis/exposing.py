"""A scene through a faulty camera, with labels that follow whatever the faults move."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import develop, follow, margin, nudged
from realgap.sensors.camera.frames import Frames
from realgap.sites import scan
from realgap.sites.rays import Caster
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.synthesis.scene import Scene, Shot, Thing

MOST_PIXELS = 1 << 24  # their numbers pass through the faults as float32
_STEP = 32  # px between the margins that are rendered, so that a scene needs few renderers


def photographed(scene: Scene, values: Named, luck: Randomness) -> Shot:
    """One key's shot with all its faults, and with each thing's outline and origin as they show."""
    camera = scene.calibration
    faults = nudged(np.zeros((1, 3)), np.eye(3)[None], values)[2]  # less what the scene applies
    extra = -(-margin(camera, faults, luck) // _STEP) * _STEP
    wide = camera.cropped(-extra, -extra, camera.width + 2 * extra, camera.height + 2 * extra)
    if wide.width * wide.height > MOST_PIXELS:
        raise InputError(
            f"a render of {wide.width} × {wide.height} is over the limit of "
            f"{MOST_PIXELS // 10**6} million pixels. Scale the calibration down."
        )
    ideal = scene.shot(values, luck, wide)
    # Each pixel is labelled with its own number, so that any map of labels can be looked up after.
    places = np.arange(ideal.depth.size, dtype=np.int32).reshape(1, *ideal.depth.shape)
    taken = develop(Frames(ideal.colour[None], ideal.depth[None], places), camera, faults, luck)
    assert taken.depth is not None and taken.labels is not None
    sources = taken.labels[0]
    instances = ideal.instances.take(sources)

    def seen(points: Array) -> Array:
        return follow(points[None], camera, faults, luck)[0]

    things = []
    for index, thing in enumerate(ideal.things):
        if mesh := scene.categories[thing.category].mesh:
            thing = _outlined(thing, mesh, wide, camera, seen)
        outline = (
            None if thing.outline is None else thing.outline.take(sources) | (instances == index)
        )
        things.append(replace(thing, outline=outline, pixel=seen(thing.position[None])[0]))
    return replace(
        ideal,
        colour=taken.colour[0],
        depth=taken.depth[0],
        instances=instances,
        classes=None if ideal.classes is None else ideal.classes.take(sources),
        things=tuple(things),
        calibration=_as_bent(camera, faults),
    )


def _as_bent(camera: Calibration, faults: Named) -> Calibration:
    """A pinhole with a fault of distortion is a calibration again. Two lenses in a row are not."""
    terms = [faults[f"distortion[{term}]"][0] for term in ("k1", "k2")]
    return replace(camera, distortion=np.array([*terms, 0, 0, 0])) if camera.is_pinhole else camera


def _outlined(
    thing: Thing, mesh: Mesh, wide: Calibration, camera: Calibration, seen: Callable[[Array], Array]
) -> Thing:
    """With rays at its mesh alone, up to a picture's size beyond each side, as BOP counts."""
    size, outline = np.array([wide.width, wide.height]), np.zeros((wide.height, wide.width), bool)
    corners = mesh.vertices @ thing.rotation.T + thing.position
    shown = wide.project(corners[corners[:, 2] > 1e-6])
    if not len(shown) or (shown.min(axis=0) >= size).any() or (shown.max(axis=0) < 0).any():
        return replace(thing, outline=outline)
    slack = 2 + (not wide.is_pinhole) * np.ptp(shown, axis=0).max() / 8  # a lens bows long edges
    low, high = np.clip([shown.min(axis=0) - slack, shown.max(axis=0) + slack], -size, 2 * size)
    axes = map(np.arange, low.astype(int), high.astype(int) + 1)
    pixels = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
    rays = wide.rays(pixels)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    reach = _caster(mesh).cast(-thing.position @ thing.rotation, rays @ thing.rotation).distances
    hit = np.isfinite(reach)
    columns, rows = pixels[hit & _within(pixels, wide)].T
    outline[rows, columns] = True
    if _within(seen(mesh.hull @ thing.rotation.T + thing.position), camera).all():
        return replace(thing, outline=outline)
    moved = np.rint(seen(rays[hit] * reach[hit, None]))
    beyond = moved[~_within(moved, camera) & np.isfinite(moved).all(axis=1)]
    return replace(thing, outline=outline, beyond=beyond.astype(int))


def _within(pixels: Array, camera: Calibration) -> Array:
    return np.all((pixels >= 0) & (pixels <= (camera.width - 1, camera.height - 1)), axis=-1)


@functools.lru_cache(maxsize=64)
def _caster(mesh: Mesh) -> Caster:
    return Caster(scan.Mesh(mesh.vertices, mesh.faces))
