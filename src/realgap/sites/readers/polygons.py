"""Polygons in space as triangles, and a city's objects as one mesh."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from mapbox_earcut import triangulate_float64

from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.progress import progress
from realgap.sites.readers.conventions import bounds, looks_like_degrees
from realgap.sites.readers.systems import METRES_A_DEGREE
from realgap.sites.scan import Mesh, Scan

Polygon = Sequence[Array]  # its outline and then its holes, each (corner, 3)

_CLASSES = {  # the codes of LAS, by how the name of a city object's type begins
    2: ("Relief", "TINRelief", "Road", "Square", "Track", "Railway", "Transport", "LandUse"),
    5: ("SolitaryVegetation", "PlantCover"),
    6: ("Building",),
    9: ("Water",),
    17: ("Bridge",),
}
_TRIANGLE, _NONE = np.array([[0, 1, 2]]), np.zeros((0, 3), np.int64)


@dataclass(frozen=True)
class CityObject:
    """Each of its `members` (itself first, then its parts) has polygons by level of detail."""

    kind: str
    members: list[dict[float, list[Polygon]]] = field(default_factory=list)

    def best(self) -> list[tuple[float, list[Polygon]]]:
        """The finest level of each member. Its own is left out if finer parts stand for it."""
        own, *parts = (max(m.items(), key=lambda item: item[0], default=None) for m in self.members)
        present = [part for part in parts if part]
        finer = [p for level, polygons in present if own and level > own[0] for p in polygons]
        if own and finer:
            outer, inner = (bounds(np.vstack([p[0] for p in of]))[:, :2] for of in (own[1], finer))
            if (np.abs(outer - inner) <= 0.1 * (outer[1] - outer[0])).all():
                return present
        return [own, *present] if own else present


def triangulated(polygon: Polygon, stretch: Array | float = 1.0) -> Array:
    """(face, 3), counting through all rings. `stretch` brings the three axes to one unit."""
    count = len(polygon[0])
    if count <= 3 and len(polygon) == 1:
        return _TRIANGLE if count == 3 else _NONE
    corners = np.concatenate(polygon)
    corners = (corners - corners[0]) * stretch
    if not np.isfinite(corners).all():
        return _NONE
    turns = corners[: count - 1].T @ corners[1:count]
    normal = (turns - turns.T)[(1, 2, 0), (2, 0, 1)]
    axis = np.abs(normal).argmax()
    flat = corners[:, ((axis + 1) % 3, (axis + 2) % 3)]
    ends = np.cumsum([len(ring) for ring in polygon], dtype=np.uint32)
    faces = triangulate_float64(np.ascontiguousarray(flat), ends).reshape(-1, 3).astype(np.int64)
    return faces if normal[axis] > 0 else faces[:, ::-1]  # earcut's turn anticlockwise


def city_scan(objects: Sequence[CityObject]) -> Scan:
    """One mesh, in which each object is a part, at its finest level of detail."""
    shaped = [(o.kind, best) for o in objects if (best := o.best())]
    if not shaped:
        raise InputError("it holds no city objects with surfaces.")
    outlines = [polygon[0] for _, best in shaped for _, polygons in best for polygon in polygons]
    sample = np.vstack(outlines[:: 1 + len(outlines) // 10_000])
    across = METRES_A_DEGREE if looks_like_degrees(bounds(sample)) else 1.0
    vertices, faces, classes = [], [], []
    parts: list[Array] = []
    first, counts = 0, dict[tuple[str, float], int]()
    with progress("triangulating", len(shaped), "object") as advance:
        for kind, best in shaped:
            polygons = (polygon for _, of_member in best for polygon in of_member)
            corners, triangles = _welded(polygons, np.array([across, across, 1]))
            if len(triangles):
                code = next((c for c, names in _CLASSES.items() if kind.startswith(names)), 1)
                vertices.append(corners)
                faces.append(triangles + first)
                parts.append(np.full(len(triangles), len(parts)))
                classes.append(np.full(len(corners), code, np.uint8))
                first += len(corners)
                key = kind, max(level for level, _ in best)
                counts[key] = counts.get(key, 0) + 1
            advance()
    if not faces:
        raise InputError("none of its polygons has an area.")
    held = [
        f"{count:,} {kind}" + f" at LOD {level:g}" * (level >= 0)
        for (kind, level), count in sorted(counts.items())
    ]
    notes = [f"It holds {', '.join(held)}."]
    if lacking := len(objects) - len(parts):
        notes.append(f"Left out {several(lacking, 'object')} with no surfaces.")
    mesh = Mesh(np.vstack(vertices), np.vstack(faces), np.concatenate(parts))
    return Scan(mesh.vertices, classes=np.concatenate(classes), mesh=mesh, notes=tuple(notes))


def _welded(polygons: Iterable[Polygon], stretch: Array) -> tuple[Array, Array]:
    """Vertices and faces, each of them once."""
    corners = [np.concatenate(rings)[triangulated(rings, stretch)] for rings in polygons]
    vertices, faces = np.unique(np.vstack(corners).reshape(-1, 3), axis=0, return_inverse=True)
    faces = faces.reshape(-1, 3)
    ordered, first = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    return vertices, faces[np.sort(first[np.diff(ordered, axis=1).all(axis=1)])]
