"""The colours that a mesh file keeps in materials, and in pictures beside it."""

import re
import warnings
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
from PIL import Image
from trimesh.resolvers import FilePathResolver

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers.formats import cause
from realgap.progress import logger
from realgap.sites.readers import meshes, ply
from realgap.sites.readers.content import DOCUMENT_BYTES, hold
from realgap.sites.scan import transformed
from realgap.vision.meshes.painting import GREY, Paint, from_corners, merged

_UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"))


class _Beside(FilePathResolver):
    """Files in a mesh's folder or below it, however the system that wrote it spelled them."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.path = path

    def get(self, name: str) -> bytes:
        written = PurePosixPath(unquote(name.strip().strip('"')).replace("\\", "/"))
        last_word = PurePosixPath(str(written).split(" ")[-1])  # MTL puts options before the name
        for parts in (written.parts, (written.name,), last_word.parts):
            found: Path | None = self.path.parent
            for part in parts:
                inside = sorted(found.iterdir()) if found and found.is_dir() else []
                alike = [entry for entry in inside if entry.name.casefold() == part.casefold()]
                found = min(alike, key=lambda entry: entry.name != part, default=None)
            if found and found.is_file():
                hold(found.stat().st_size, DOCUMENT_BYTES, "bytes")
                return found.read_bytes()
        logger.warning(f"{self.path}: {name.strip()[:200]} is not beside it; its colours are lost.")
        raise FileNotFoundError(name)


def painted(path: Path, form: str, corners: Array) -> tuple[Array, Paint] | None:
    """Triangles, (face, 3, 3), and their paint, if the file has any besides vertex colours."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            if form == "PLY":
                paint = _ply_paint(path, len(corners))
                return paint and (corners, paint)
            return None if form == "STL" else _scene_paint(path)
    except InputError:
        raise
    except Exception as error:  # trimesh and Pillow raise whatever they meet
        raise InputError(f"its material or texture cannot be read ({cause(error)}).") from error


def _ply_paint(path: Path, count: int) -> Paint | None:
    with path.open("rb") as file:
        header = file.read(ply.HEADER_BYTES).partition(b"end_header")[0]
    names = re.findall(
        r"(?im)^comment\s+TextureFile\s+(.+?)\s*$", header.decode("utf-8", "replace")
    )
    if not names:
        return None
    elements = ply.tables(path)[1]
    vertices, faces = elements["vertex"], elements["face"]
    indices = faces.get("vertex_indices", faces.get("vertex_index"))
    pair = next((pair for pair in _UV_NAMES if set(pair) <= set(vertices)), None)
    if "texcoord" not in faces and not pair:
        return None
    if getattr(indices, "shape", ()) != (count, 3) or len(names) > 1:
        raise InputError("a PLY with a texture must have only one, and only triangles. Use OBJ.")
    try:
        image = _pixels(Image.open(BytesIO(_Beside(path).get(names[0]))))
    except FileNotFoundError:
        return None
    if pair and "texcoord" not in faces:
        uv = np.stack([np.ravel(vertices[name]) for name in pair], axis=1)[indices]
    else:
        uv = np.reshape(faces["texcoord"], (count, 3, 2))
    return Paint(_from_top(uv), image)


def _scene_paint(path: Path) -> tuple[Array, Paint] | None:
    if path.suffix.lower() == ".obj" and not re.search(rb"(?m)^\W*mtllib\s", path.read_bytes()):
        return None
    scene = meshes.scene_of(path, _Beside(path))
    corners, paints = [], []
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        if len(getattr(shape := scene.geometry[name], "faces", ())):
            faces = np.asarray(shape.faces)[:, :: -1 if np.linalg.det(pose) < 0 else 1]
            corners.append(transformed(np.asarray(shape.vertices), pose)[faces])
            paints.append(_part_paint(shape.visual, faces))
    if not any(paints):
        return None
    whole = [p or _flat(len(c), GREY[0, 0]) for c, p in zip(corners, paints, strict=True)]
    return np.concatenate(corners), merged(whole)


def _part_paint(visual: Any, faces: Array) -> Paint | None:
    if visual.kind == "vertex":
        return from_corners(np.asarray(visual.vertex_colors)[faces, :3])
    if (material := getattr(visual, "material", None)) is None:
        return None
    if hasattr(material, "baseColorFactor"):
        # glTF's factors are linear, and its textures are not.
        image, factor = material.baseColorTexture, material.baseColorFactor
        colour = None if factor is None else 255 * (np.asarray(factor[:3]) / 255) ** (1 / 2.2)
        tint = 1.0 if colour is None else colour / 255
    else:
        stated = "kd" in {key.lower() for key in material.kwargs}
        image, colour, tint = material.image, material.diffuse[:3] if stated else None, 1.0
    # trimesh gives a mesh that lacks its material a grey picture of its own, from no file.
    if image is not None and image.format and visual.uv is not None:
        pixels = np.rint(_pixels(image) * np.float32(tint)).astype(np.uint8)
        return Paint(_from_top(np.asarray(visual.uv)[faces]), pixels)
    if (colours := getattr(visual, "vertex_attributes", {}).get("color")) is not None:
        full = np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1
        return from_corners(np.asarray(colours)[faces, :3] * (255 / full) * tint)
    return None if colour is None else _flat(len(faces), colour)


def _flat(count: int, colour: Array) -> Paint:
    return Paint(np.full((count, 3, 2), 0.5), np.full((2, 2, 3), np.rint(colour), np.uint8))


def _pixels(image: Any) -> Array:
    return np.asarray(image.convert("RGB"))


def _from_top(uv: Array) -> Array:
    return np.nan_to_num(uv[..., :2].astype(float), posinf=0, neginf=0) * (1, -1) + (0, 1)
