"""OBJ, STL and glTF, through trimesh."""

import json
import logging
import re
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from realgap.arrays import Array, unique_points
from realgap.errors import InputError, listed
from realgap.sites.readers.content import DOCUMENT_BYTES, FACES, POINTS, Content, hold, promised
from realgap.sites.readers.polygons import triangulated
from realgap.sites.scan import Mesh, Scan, transformed

_STL_HEADER, _STL_FACE = 84, 50  # bytes
_HARD_FACE = re.compile(r"(?m)^f(?:(?:[ \t]+\S+){5}|[ \t]+-)")

# trimesh logs tracebacks about what is not needed here, which Python would print.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read(path: Path, topic: str | None) -> Content:
    scan, suffix = _scan(scene_of(path)), path.suffix.lower()
    if suffix in (".stl", ".obj"):
        return Content(_welded(scan) if suffix == ".stl" else scan, arbitrary=True)
    note = "glTF is in metres with y up. If its maker had no scale or level, give --unit or --up."
    return Content(scan, 1.0, up="y").noting(note)


def scene_of(path: Path, beside: Any = None) -> Any:
    """The file as trimesh's scene. With `beside`, which gives files by name, it has materials."""
    hold(path.stat().st_size, DOCUMENT_BYTES, "bytes")
    suffix, data = path.suffix.lower(), path.read_bytes()
    if suffix == ".stl":
        return _stl(data)
    settings: dict[str, Any] = {"process": False, "skip_materials": beside is None}
    if suffix == ".obj":
        text = StringIO(_with_triangles(data.decode("utf-8-sig", "replace"), beside is not None))
        return trimesh.load_scene(text, "obj", resolver=beside, split_objects=True, **settings)
    buffers = _buffers(data, path.parent)
    kind = "glb" if data.startswith(b"glTF") else "gltf"
    resolver = buffers if beside is None else beside
    return trimesh.load_scene(BytesIO(data), kind, resolver=resolver, **settings)


def _stl(data: bytes) -> Any:
    faces = int.from_bytes(data[80:_STL_HEADER], "little")
    size = _STL_HEADER + _STL_FACE * faces
    if size == len(data) or b"\0" in data[:1000] or not data.lstrip().lower().startswith(b"solid"):
        if not faces:
            raise InputError("it holds no triangles.")
        promised(faces, "triangles", (len(data) - _STL_HEADER) // _STL_FACE)
        return trimesh.load_scene(BytesIO(data[:size]), "stl", process=False)
    if b"endsolid" not in data[-1000:].lower():
        raise InputError('it is cut short: it does not end with "endsolid".')
    text = data.decode("ascii", "ignore").encode()
    return trimesh.load_scene(BytesIO(text), "stl", process=False)


def _with_triangles(text: str, textured: bool) -> str:
    """Faces as plain triangles, where trimesh would misread them.

    It cuts a polygon into a fan, which closes a doorway in a wall's outline, and it counts negative
    indices from the file's last vertex.
    """
    if not _HARD_FACE.search(text):
        return text
    vertices, texels = [], 0
    lines: list[str] = []
    for line in text.replace("\r\n", "\n").replace("\\\n", " ").splitlines():
        key, *words = line.partition("#")[0].split() or [""]
        if key == "v":
            vertices.append(words[:3])
        texels += key == "vt"
        if key == "f":
            stated = [word.split("/") for word in words]
            numbers = [_counted(word[0], len(vertices)) for word in stated]
            corners = np.array([vertices[n - 1] for n in numbers], float)
            names = [
                f"{n}/{_counted(word[1], texels)}" if textured and any(word[1:2]) else str(n)
                for n, word in zip(numbers, stated, strict=True)
            ]
            lines += (f"f {names[a]} {names[b]} {names[c]}" for a, b, c in triangulated([corners]))
        else:
            lines.append(line)
    return "\n".join(lines)


def _counted(index: str, so_far: int) -> int:
    return int(index) if int(index) > 0 else so_far + 1 + int(index)


def _buffers(data: bytes, folder: Path) -> Any:
    """The files that a glTF document names, by their addresses, once it has been checked."""
    if data.startswith(b"glTF"):
        promised(int.from_bytes(data[8:12], "little"), "bytes", len(data))
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    stated = json.loads(data)
    packed = [e for e in stated.get("extensionsRequired", ()) if re.search("draco|meshopt", e)]
    if packed:
        raise InputError(f"it is compressed with {listed(packed)}. Export it without compression.")
    hold(sum(one["count"] for one in stated.get("accessors", ())), 3 * FACES, "values")
    names = (buffer.get("uri", "data:") for buffer in stated.get("buffers", ()))
    files = {name: Path(unquote(name)) for name in names if not name.startswith("data:")}
    for name, file in files.items():
        if file.is_absolute() or ".." in file.parts or not (folder / file).is_file():
            raise InputError(f"its buffer, {name[:200]}, is not beside it.")
    hold(sum((folder / file).stat().st_size for file in files.values()), DOCUMENT_BYTES, "bytes")
    return {name: (folder / file).read_bytes() for name, file in files.items()}


def _scan(scene: Any) -> Scan:
    """Each of the scene's objects is a part. Loose points count only where there are no faces."""
    nodes = (scene.graph[node] for node in scene.graph.nodes_geometry)
    objects = [(pose, scene.geometry[name]) for pose, name in nodes]
    surfaces = [(pose, shape) for pose, shape in objects if len(getattr(shape, "faces", ()))]
    objects = surfaces or [o for o in objects if isinstance(o[1], trimesh.PointCloud)]
    if not objects:
        raise InputError("it holds no faces and no points.")
    counts = [len(shape.vertices) for _, shape in objects]
    hold(sum(counts), POINTS, "vertices")
    points = np.vstack([transformed(np.asarray(shape.vertices), pose) for pose, shape in objects])
    colours = None
    if all(shape.visual.kind == "vertex" for _, shape in objects):
        colours = np.vstack([np.asarray(shape.visual.vertex_colors) for _, shape in objects])[:, :3]
        colours = colours if len(colours) == len(points) else None
    if not surfaces:
        return Scan(points, colours=colours)
    hold(sum(len(shape.faces) for _, shape in objects), FACES, "triangles")
    firsts = np.cumsum([0, *counts])
    faces: list[Array] = [np.asarray(o[1].faces) + firsts[i] for i, o in enumerate(objects)]
    parts = np.repeat(np.arange(len(faces)), [len(of) for of in faces])
    return Scan(points, colours=colours, mesh=Mesh(points, np.vstack(faces), parts))


def _welded(scan: Scan) -> Scan:
    """STL repeats a vertex for each of its faces."""
    assert scan.mesh
    points, numbers = unique_points(scan.points)
    return Scan(points, mesh=Mesh(points, numbers[scan.mesh.faces], scan.mesh.parts))
