"""PLY: points, meshes and Gaussian splats. trimesh reads the elements."""

import re
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sites.readers import clouds, splats
from realgap.sites.readers.content import (
    FACES,
    HEADER_BYTES,
    POINTS,
    Content,
    framed,
    hold,
    promised,
)
from realgap.sites.readers.polygons import triangulated
from realgap.sites.scan import Mesh

_BYTES = {"char": 1, "uchar": 1, "short": 2, "ushort": 2, "double": 8}


class _Element(NamedTuple):
    name: str
    length: int
    properties: list[list[str]]  # the words of each, such as ["list", "uchar", "int", "corners"]

    @property
    def plural(self) -> str:
        return "vertices" if self.name == "vertex" else f"{self.name}s"

    @property
    def has_lists(self) -> bool:
        return self.length > 0 and any(words[0] == "list" for words in self.properties)

    @property
    def size(self) -> int:
        """The least that one takes in a binary file."""
        return sum(_bytes(words[words[0] == "list"]) for words in self.properties)


def tables(path: Path) -> tuple[bytes, dict[str, dict[str, Any]]]:
    """The file's header, and the columns of each of its elements."""
    with path.open("rb") as file:
        start = file.read(HEADER_BYTES)
        end = re.search(rb"(?m)^end_header[ \r]*\n", start)
        if not start.startswith(b"ply") or not end:
            raise InputError("it is no PLY file, or is cut short: it has no whole header.")
        header = start[: end.end()]
        file.seek(len(header))
        return header, _elements(file, header.decode("latin-1"), path.stat().st_size - len(header))


def read(path: Path, topic: str | None) -> Content:
    header, elements = tables(path)
    vertices = elements.get("vertex", {})
    if not vertices:
        raise InputError("it holds no points.")
    if "chunk" in elements and "packed_position" in vertices:
        return Content(splats.unpacked(elements["chunk"], vertices), arbitrary=True)
    if "scale_0" in vertices and "rot_0" in vertices:
        return replace(framed(splats.decoded(vertices), header), arbitrary=True)
    scan, faces = clouds.attributed(vertices), elements.get("face", {})
    corners = faces.get("vertex_indices", faces.get("vertex_index"))
    if corners is None:
        return framed(clouds.recognised(scan), header)
    mesh = Mesh(scan.points, _triangles(scan.points, corners))
    return Content(replace(scan, mesh=mesh), arbitrary=True)


def _elements(file: BinaryIO, header: str, size: int) -> dict[str, dict[str, Any]]:
    """The columns of each element. `file` stands at its body, of `size` bytes."""
    lines = [words for words in map(str.split, header.splitlines()) if words]
    encoding = next(words[1] for words in [*lines, ["format", ""]] if words[0] == "format")
    if encoding not in ("ascii", "binary_little_endian", "binary_big_endian"):
        raise InputError("its header names no format of PLY: ascii or binary.")
    stated: list[_Element] = []
    for key, *words in lines:
        if key == "element":
            stated.append(_Element(words[0], int(words[1]), []))
        elif key == "property":
            stated[-1].properties.append(words)
    stated = [element for element in stated if element.length > 0]
    if encoding == "ascii":
        return _text(file, stated, size)
    body = _binary(file, stated, size)
    try:
        return _loaded(encoding, stated, body)
    except ValueError:
        if [len(element.properties) for element in stated[1:2]] != [1]:
            raise
    # trimesh takes all faces of a binary file to have as many corners as the first.
    vertices, faces = stated[:2]
    first = vertices.length * vertices.size
    corners = _mixed_faces(body[first:], faces, "little" if "little" in encoding else "big")
    return _loaded(encoding, [vertices], body[:first]) | {"face": {"vertex_indices": corners}}


def _text(file: BinaryIO, stated: list[_Element], size: int) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    rows = (row for row in file if row.strip())
    for element in stated:
        promised(element.length, element.plural, (size + 1) // max(2 * len(element.properties), 2))
        hold(element.length, FACES if element.has_lists else POINTS, element.plural)
        own = islice(rows, element.length)
        if element.has_lists:
            lines = list(own)
            promised(element.length, element.plural, len(lines))
            last = lines[-1].split()
            if element.properties[0][0] == "list" and len(last) <= int(last[0]):
                raise InputError("it is cut short: its last line is not whole.")
            found |= _loaded("ascii", [element], b"".join(lines))
        else:  # trimesh would take 600 bytes for each point
            record = np.dtype([(name, _type(kind)) for kind, name in element.properties])
            table = np.loadtxt(own, record, ndmin=1)
            promised(element.length, element.plural, len(table))
            found[element.name] = {name: table[name] for _, name in element.properties}
    return found


def _binary(file: BinaryIO, stated: list[_Element], size: int) -> bytes:
    least = 0
    for element in stated:
        promised(element.length, element.plural, (size - least) // max(element.size, 1))
        hold(element.length, POINTS, element.plural)
        least += element.length * element.size
    return file.read(size if any(element.has_lists for element in stated) else least)


def _loaded(encoding: str, stated: list[_Element], body: bytes) -> dict[str, dict[str, Any]]:
    # Under other names trimesh hands the elements over as they are, and builds nothing of them.
    lines = ["ply", f"format {encoding} 1.0"]
    for element in stated:
        lines.append(f"element _{element.name} {element.length}")
        lines += (" ".join(["property", *words]) for words in element.properties)
    whole = BytesIO("\n".join([*lines, "end_header\n"]).encode() + body)
    found = {}
    for name, element in load_ply(whole, skip_materials=True)["metadata"]["_ply_raw"].items():
        columns = {key: element["data"][key] for key in element["properties"]}
        found[name[1:]] = {k: v["f1"] if v.dtype.names else v for k, v in columns.items()}
    return found


def _mixed_faces(body: bytes, faces: _Element, order: Any) -> list[Array]:
    _, count_type, index_type, _ = faces.properties[0]
    index, end, corners = np.dtype(f"u{_bytes(index_type)}").newbyteorder(order), 0, []
    for number in range(faces.length):
        start = end + _bytes(count_type)
        count = int.from_bytes(body[end:start], order)
        end = start + count * index.itemsize
        if end > len(body):
            promised(faces.length, "faces", number)
        corners.append(np.frombuffer(body, index, count, start))
    return corners


def _triangles(points: Array, corners: Any) -> Array:
    if getattr(corners, "shape", ())[1:] == (3,):
        return corners.astype(np.int64)
    polygons = [np.ravel(polygon).astype(np.int64) for polygon in corners]
    if any(len(p) and not 0 <= p.min() <= p.max() < len(points) for p in polygons):
        raise InputError("it is damaged: a face names a vertex that is not there.")
    faces = np.concatenate([p[triangulated([points[p]])] for p in polygons])
    if not len(faces):
        raise InputError("none of its faces has an area.")
    return faces


def _type(kind: str) -> str:
    """For text, whose digits may be more than its header's "float" holds."""
    return (
        "f8" if kind.startswith(("f", "d")) else f"{'u' if kind[0] == 'u' else 'i'}{_bytes(kind)}"
    )


def _bytes(kind: str) -> int:
    bits = re.search(r"\d+", kind)
    return int(bits[0]) // 8 if bits else _BYTES.get(kind, 4)
