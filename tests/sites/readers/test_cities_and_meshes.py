import json
import re
import struct

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from realgap.errors import InputError
from realgap.sites import read_scan
from realgap.sites.readers.polygons import triangulated
from realgap.sites.writing import write_splats

# A wall of 4 × 3 m with a doorway of 1 × 2 m, as one outline.
WALL = [(0, 0), (1, 0), (1, 2), (2, 2), (2, 0), (4, 0), (4, 3), (0, 3)]


def area(mesh, part=None):
    a, b, c = mesh.vertices[mesh.faces[slice(None) if part is None else mesh.parts == part].T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def square(side, at=0, hole=0, name=""):
    def ring(low, high):
        corners = [(low, low), (high, low), (high, high), (low, high), (low, low)]
        text = " ".join(f"{at + x} {y} {x}" for x, y in corners)
        return f"<gml:LinearRing><gml:posList>{text}</gml:posList></gml:LinearRing>"

    inner = f"<gml:interior>{ring(1, 1 + hole)}</gml:interior>" * bool(hole)
    outer = f"<gml:exterior>{ring(0, side)}</gml:exterior>"
    return f'<gml:Polygon gml:id="{name}">{outer}{inner}</gml:Polygon>'


def city(*objects, head=""):
    members = "".join(f"<cityObjectMember>{one}</cityObjectMember>" for one in objects)
    spaces = 'xmlns:gml="http://www.opengis.net/gml/3.2" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{head}<CityModel {spaces}>{members}</CityModel>"


@given(st.lists(st.floats(1, 9), min_size=4, max_size=12), st.integers(0, 99))
def test_triangles_cover_a_polygon_and_face_its_way(radii, seed):
    step = 2 * np.pi / len(radii)
    angles, radii = step * np.arange(len(radii)), np.array(radii)
    turn = Rotation.random(random_state=seed)
    outline = turn.apply(np.c_[radii * np.cos(angles), radii * np.sin(angles), 0 * angles]) + 100
    a, b, c = outline[triangulated([outline]).T]
    areas = np.cross(b - a, c - a) @ turn.apply([0, 0, 1]) / 2
    assert areas.min() > -1e-9
    assert areas.sum() == pytest.approx(radii @ np.roll(radii, 1) * np.sin(step) / 2)


def test_a_doorway_in_a_polygon_stays_open(saved):
    obj = (
        "".join(f"v {x} 0 {z}\n" for x, z in WALL) + "f 1/1 2/1 3/1 4/1 5/1 6/1 -2/1 -1/1\nvt 0 0\n"
    )
    head = (
        "ply\nformat {} 1.0\nelement vertex 8\nproperty float x\nproperty float y\n"
        "property float z\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n"
    )
    text = "".join(f"{x} 0 {z}\n" for x, z in WALL) + "3 0 1 4\n8 0 1 2 3 4 5 6 7\n"
    binary = b"".join(struct.pack("<3f", x, 0, z) for x, z in WALL)
    binary += struct.pack("<B3iB8i", 3, 0, 1, 4, 8, *range(8))
    for path in (
        saved("a.obj", obj),
        saved("text.ply", head.format("ascii") + text),
        saved("binary.ply", head.format("binary_little_endian").encode() + binary),
    ):
        assert area(read_scan(path, unit="m", up="z").mesh) == pytest.approx(10)


def test_citygml_gives_each_surface_once_at_its_best(saved):
    building = (
        f"<Building><lod1Solid>{square(9)}</lod1Solid>"
        '<lod2Solid><gml:surfaceMember xlink:href="#roof"/></lod2Solid>'
        f"<boundary><lod2MultiSurface>{square(5, hole=2, name='roof')}"
        "</lod2MultiSurface></boundary>"
        f"<buildingPart><BuildingPart><lod1Solid>{square(2, at=20)}</lod1Solid></BuildingPart>"
        "</buildingPart></Building>"
    )
    refined = (
        f"<Building><lod1Solid>{square(4, at=30)}</lod1Solid><BuildingPart>"
        f"<lod2Solid>{square(4, at=30, hole=1)}</lod2Solid></BuildingPart></Building>"
    )
    relief = f"<ReliefFeature><TINRelief><tin>{square(3, at=40)}</tin></TINRelief></ReliefFeature>"
    tree = (
        "<SolitaryVegetationObject><lod1ImplicitRepresentation><ImplicitGeometry>"
        "<transformationMatrix>2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1</transformationMatrix>"
        '<relativeGeometry xlink:href="#roof"/><referencePoint><gml:Point>'
        "<gml:pos>50 60 70</gml:pos>"
        "</gml:Point></referencePoint></ImplicitGeometry></lod1ImplicitRepresentation>"
        "</SolitaryVegetationObject>"
    )
    scan = read_scan(saved("a.gml", city(building, refined, relief, tree)))
    areas = [area(scan.mesh, part) / 2**0.5 for part in range(4)]
    assert areas == pytest.approx([25 - 4 + 4, 16 - 1, 9, 4 * 21])
    assert set(scan.classes) == {2, 5, 6} and scan.points.max(axis=0).tolist() == [60, 70, 80]


def test_xml_entities_loops_and_depth_are_harmless(saved):
    secret = saved("secret.txt", "0 0 0")
    head = f'<!DOCTYPE CityModel [<!ENTITY a SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(InputError, match="entities, which are never loaded"):
        read_scan(saved("a.gml", city(f"<Building>&a;{square(1)}</Building>", head=head)))
    loop = f'<Building gml:id="b"><lod1Solid xlink:href="#b"/>{square(1)}</Building>'
    assert len(read_scan(saved("a.gml", city(loop))).mesh.faces) == 2
    with pytest.raises(InputError, match="nested past"):
        read_scan(saved("a.gml", city("<a>" * 5000 + "</a>" * 5000)))


def test_cityjson_with_parts_templates_and_features(saved):
    def surface(lod, *rings):
        return {"type": "MultiSurface", "lod": lod, "boundaries": [list(rings)]}

    matrix = np.diag([3, 3, 3, 1]).ravel().tolist()
    placed = {"type": "GeometryInstance", "template": 0, "boundaries": [2]}
    head = {
        "type": "CityJSON",
        "CityObjects": {},
        "vertices": [],
        "transform": {"scale": [0.5, 0.5, 0.5], "translate": [90000, 435000, 0]},
        "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/7415"},
        "geometry-templates": {
            "templates": [surface("1", [0, 1, 2])],
            "vertices-templates": [[0, 0, 0], [1, 0, 0], [0, 0, 2]],
        },
    }
    levels = [surface("1.2", [0, 1, 2]), surface("2.2", [0, 1, 2, 3], [4, 5, 6])]
    objects = {
        "wing": {"type": "BuildingPart", "parents": ["house"], "geometry": levels},
        "house": {"type": "Building", "children": ["wing"]},
        "tree": {"type": "CityFurniture", "geometry": [placed | {"transformationMatrix": matrix}]},
    }
    corners = [(0, 0), (20, 0), (20, 20), (0, 20), (2, 2), (2, 6), (6, 2)]
    feature = {"CityObjects": objects, "vertices": [[x, y, 0] for x, y in corners]}
    scan = read_scan(saved("a.jsonl", f"{json.dumps(head)}\n{json.dumps(feature)}\n"))
    assert [area(scan.mesh, part) for part in (0, 1)] == pytest.approx([98, 9])
    assert scan.frame.crs == "EPSG:28992"
    assert (scan.points + scan.frame.origin).max(axis=0) == pytest.approx([90013, 435010, 6])


def test_plateau_has_its_true_size_and_is_not_mirrored(data):
    path = data / "sites/city/52397519_bldg_6697_op.gml"
    scan, text = read_scan(path), path.read_text(encoding="utf-8")
    lists = re.findall(r"<gml:posList>(.*?)<", text)
    latitude, longitude, height = np.array(" ".join(lists).split(), float).reshape(-1, 3).T
    south = latitude.argmin()
    from_south = np.full(len(height), longitude[south]), np.full(len(height), latitude[south])
    bearing, _, distance = pyproj.Geod(ellps="GRS80").inv(*from_south, longitude, latitude)
    true = np.c_[distance * np.sin(np.radians(bearing)), distance * np.cos(np.radians(bearing))]
    anchor = scan.points[scan.points[:, 1].argmin()] * (1, 1, 0)
    assert KDTree(np.c_[true, height]).query(scan.points - anchor)[0].max() < 0.01
    assert len(set(scan.mesh.parts)) == 13


def test_compressed_splats_agree_with_decoded_ones_and_are_written_back(data, tmp_path):
    packed, plain = (
        read_scan(data / "sites/splat" / name, unit=0.2, up="down-y")
        for name in ("guitar.compressed.ply", "guitar.ply")
    )
    write_splats(tmp_path / "again.ply", plain)
    for other, step in ((packed, 3), (read_scan(tmp_path / "again.ply"), 1)):
        np.testing.assert_allclose(other.points[::step], plain.points, atol=1e-6)
        np.testing.assert_allclose(other.splats.sizes[::step], plain.splats.sizes, 1e-4, 1e-9)
        np.testing.assert_allclose(
            other.splats.opacities[::step], plain.splats.opacities, atol=3e-3
        )
        assert np.abs((other.splats.turns[::step] * plain.splats.turns).sum(axis=1)).min() > 0.9999
        assert np.abs(other.colours[::step] - plain.colours.astype(int)).max() <= 1


def test_negative_indices_count_back_from_their_own_line(saved):
    text = "".join(f"o a{z}\nv 0 0 {z}\nv 1 0 {z}\nv 1 1 {z}\nf -3 -2 -1\n" for z in (0, 2))
    mesh = read_scan(saved("a.obj", text), unit="m", up="z").mesh
    assert sorted(mesh.vertices[mesh.faces, 2].tolist()) == [[0, 0, 0], [2, 2, 2]]


def test_gltf_finds_its_buffers_or_names_them(saved):
    import trimesh

    parts = trimesh.exchange.gltf.export_gltf(trimesh.creation.box((1, 2, 3)), merge_buffers=True)
    path = saved("a.gltf", parts["model.gltf"].replace(b"gltf_buffer", b"my%20buffer"))
    with pytest.raises(InputError, match=r"its buffer, my%20buffer\.bin, is not beside it"):
        read_scan(path)
    saved("my buffer.bin", parts["gltf_buffer.bin"])
    assert np.ptp(read_scan(path).points, axis=0).tolist() == [1, 3, 2]
