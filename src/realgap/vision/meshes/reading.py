"""From a user's file to a mesh in metres."""

import math
from pathlib import Path

import numpy as np

from realgap.arrays import Array, unique_points
from realgap.errors import InputError, at
from realgap.logs.units import FACTORS, factor
from realgap.progress import logger
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.meshes.painting import Paint, from_corners
from realgap.vision.meshes.thinning import distinct, means, repainted, thinned
from realgap.vision.meshes.winding import turned_over

MOST_FACES = 50_000  # a mesh with more is thinned to this
MOST_READ = 5_000_000  # faces
SIZES = (0.005, 5.0)  # m, along the longest side
_USUAL_SIZE = 0.15  # m
_SUFFIXES = (".ply", ".obj", ".stl", ".glb", ".gltf")


def read_mesh(path: Path | str, unit: str | None = None, *, most_faces: int = MOST_FACES) -> Mesh:
    """Read a PLY, OBJ, STL or glTF file whose lengths are in `unit` ("mm"; by default metres).

    The file's origin and axes are kept. A size that no object on a table has is an InputError.
    """
    # The readers of scans are slow to import, and a stored mesh needs none of them.
    from realgap.sites.readers.reading import content_of
    from realgap.vision.meshes.materials import painted

    path = Path(path)
    with at("--unit"):
        metres = factor(unit or "m", "m")
    with at(path):
        if path.exists() and path.suffix.lower() not in _SUFFIXES:
            raise InputError("a mesh must be a PLY, OBJ, STL, GLB or glTF file. Export it as one.")
        scan = content_of(path, None).scan
        if scan.mesh is None:
            raise InputError("it holds points but no faces. Make a surface of them first.")
        if len(scan.mesh.faces) > MOST_READ:
            raise InputError(f"it has more than the limit of {MOST_READ:,} faces. Decimate it.")
        corners = scan.points[scan.mesh.faces]
        _check_size(float(np.ptp(corners, axis=(0, 1)).max()), unit, metres)
        colours = None if scan.colours is None else scan.colours[scan.mesh.faces]
        paint = None
        if found := painted(path, scan.format, corners):
            (corners, paint), colours = found, None
        up = 1 if scan.format == "glTF" else 2
        mesh = _assembled(path.stem, corners * metres, colours, paint, up, most_faces)
    if (away := float(np.linalg.norm(mesh.centre))) > 3 * mesh.radius:
        logger.warning(
            f"{path}: its origin lies {away:.3g} m from its middle, well outside it. Poses and "
            "located positions are those of the origin."
        )
    return mesh


def _check_size(longest: float, unit: str | None, metres: float) -> None:
    if SIZES[0] <= longest * metres <= SIZES[1]:
        return
    if not longest:
        raise InputError("all of its vertices lie at one point.")
    sizes = {name: longest * FACTORS["m"][name] for name in ("mm", "m", "cm")}
    likely = min(sizes, key=lambda name: abs(math.log(sizes[name] / _USUAL_SIZE)))
    way_out = (
        f"In {likely} it would be {_length(sizes[likely])}: if that is right, give --unit {likely}."
        if SIZES[0] <= sizes[likely] <= SIZES[1]
        else "No usual unit mends that: export it at its true size."
    )
    raise InputError(
        f"read in {unit or 'm'}, it is {_length(longest * metres)} long, and an object must be "
        f"between {_length(SIZES[0])} and {_length(SIZES[1])}. {way_out}"
    )


def _length(metres: float) -> str:
    name = "m" if metres >= 1 else "cm" if metres >= 0.01 else "mm"
    rounded = float(f"{metres / FACTORS['m'][name]:.3g}")
    return f"{rounded:g} {name}"


def _assembled(
    name: str, corners: Array, colours: Array | None, paint: Paint | None, up: int, most: int
) -> Mesh:
    """From loose triangles, with (face, 3, 3) `colours` or `paint` or neither."""
    sides = corners[:, 1:] - corners[:, :1]
    sound = np.flatnonzero(np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) > 0)
    if not len(sound):
        raise InputError("none of its faces has an area.")
    vertices, faces = _welded(corners[sound])
    kept = distinct(faces)
    turn = np.where(turned_over(vertices, faces[kept])[:, None], (2, 1, 0), (0, 1, 2))
    faces, kept = faces[kept[:, None], turn], sound[kept, None]
    if len(vertices) < 4:
        raise InputError("it is a single triangle.")
    if paint:
        paint = Paint(paint.uv[kept, turn], paint.image)
    if colours is not None:
        colours = colours[kept, turn]
        # Exporters give a mesh without colours one shade of grey.
        colours = None if np.ptp(colours) == 0 else colours
    if len(faces) > most:
        before, old_faces = vertices[faces], faces
        vertices, faces, into = thinned(vertices, faces, most)
        if colours is not None:
            colours = means(colours.reshape(-1, 3), into[old_faces].ravel())[faces]
        paint = paint and repainted(before, paint, vertices[faces])
        vertices, faces = _welded(vertices[faces])
    if colours is not None:
        paint = from_corners(colours)
        colours = np.rint(means(colours.reshape(-1, 3), faces.ravel())).astype(np.uint8)
    if paint is None or np.ptp(paint.image) == 0:
        return Mesh.plain(name, vertices, faces, up)
    return Mesh(name, vertices, faces, paint.uv, paint.image, True, colours, up)


def _welded(corners: Array) -> tuple[Array, Array]:
    points, faces = unique_points(corners.reshape(-1, 3))
    return points, faces.reshape(-1, 3)
