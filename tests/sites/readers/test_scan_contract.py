"""What holds for every format. A new one is tested by being added to WRITERS."""

import gzip
import json
import struct

import numpy as np
import pytest
from PIL import Image

from realgap.errors import InputError
from realgap.sites import read_scan
from realgap.sites.readers.formats import FORMATS, format_of

# No turn or mirror maps these onto themselves. Their x and y are centres of 25 cm pixels.
POINTS = np.array([[1.125, 0.125, 0], [4.125, 0.375, 0.5], [1.375, 2.125, 0], [2.125, 1.125, 1.5]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]])
WRITERS = {}


def writes(name, can_hold_nan=True, **options):
    def register(function):
        WRITERS[name] = function, can_hold_nan, options
        return function

    return register


def rows(points, before="", between=" "):
    return "".join(before + between.join(map(str, row)) + "\n" for row in points.tolist())


def ply(encoding, names, body, more=""):
    fields = "".join(f"property float {name}\n" for name in names)
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex 4\n{fields}{more}end_header\n".encode() + body
    )


def pcd(encoding):
    return (
        "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 4\nHEIGHT 1\n"
        f"POINTS 4\nDATA {encoding}\n"
    ).encode()


@writes("text.ply")
def _(path, points, bags):
    path.write_bytes(ply("ascii", "xyz", rows(points).encode()).replace(b"\n", b"\r\n"))


@writes("big.ply")
def _(path, points, bags):
    path.write_bytes(ply("binary_big_endian", "xyz", points.astype(">f4").tobytes() + b"\n"))


@writes("mesh.ply", unit="m", up="z")
def _(path, points, bags):
    faces = b"".join(struct.pack("<B3i", 3, *face) for face in FACES)
    more = "element face 4\nproperty list uchar int vertex_indices\n"
    path.write_bytes(
        ply("binary_little_endian", "xyz", points.astype("<f4").tobytes() + faces, more)
    )


@writes("splats.ply", unit=0.5, up="down-y")
def _(path, points, bags):
    names = ["x", "y", "z", "opacity", "scale_0", "scale_1", "scale_2"]
    names += ["rot_0", "rot_1", "rot_2", "rot_3"]
    table = np.c_[2 * points[:, [0, 2, 1]] * (1, -1, 1), np.ones((4, 8))]
    path.write_bytes(ply("binary_little_endian", names, table.astype("<f4").tobytes()))


@writes("text.pcd")
def _(path, points, bags):
    path.write_bytes(pcd("ascii") + rows(points, between="  ").encode())


@writes("binary.pcd")
def _(path, points, bags):
    path.write_bytes(pcd("binary") + points.astype("<f4").tobytes())


@writes("packed.pcd")
def _(path, points, bags):
    plain = points.T.astype("<f4").tobytes()
    packed = bytes([23]) + plain[:24] + bytes([23]) + plain[24:]  # two literal runs of LZF
    path.write_bytes(pcd("binary_compressed") + struct.pack("<II", 50, 48) + packed)


@writes("cloud.las", can_hold_nan=False)
@writes("cloud.laz", can_hold_nan=False)
def _(path, points, bags):
    import laspy

    cloud = laspy.create(point_format=0)
    cloud.header.scales = np.full(3, 1e-3)
    cloud.x, cloud.y, cloud.z = points.T
    cloud.write(path)


@writes("station.e57", can_hold_nan=False)
def _(path, points, bags):
    import pye57

    own = (points - (1, 2, 3)) @ [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
    columns = dict(zip(("cartesianX", "cartesianY", "cartesianZ"), own.T.copy(), strict=True))
    with pye57.E57(str(path), "w") as file:
        turn = np.array([0.5**0.5, 0, 0, 0.5**0.5])
        file.write_scan_raw(columns, rotation=turn, translation=np.array([1.0, 2, 3]))


@writes("bare.xyz")
def _(path, points, bags):
    path.write_text(rows(points))


@writes("sheet.csv")
def _(path, points, bags):
    text = rows(1000 * points[:, ::-1], between=";").replace(".", ",")
    path.write_text(f"Z [mm];Y [mm];X [mm]\n{text}")


@writes("mesh.obj", unit="cm", up="y")
def _(path, points, bags):
    path.write_text(rows(100 * points[:, [0, 2, 1]] * (1, 1, -1), "v ") + rows(FACES + 1, "f "))


@writes("binary.stl", unit="m", up="z")
def _(path, points, bags):
    faces = (struct.pack("<12fH", 0, 0, 0, *points[face].ravel(), 0) for face in FACES)
    path.write_bytes(b"solid, though binary".ljust(80) + struct.pack("<I", 4) + b"".join(faces))


@writes("text.stl", unit="m", up="z")
def _(path, points, bags):
    loops = (
        f"facet normal 0 0 0\nouter loop\n{rows(points[f], 'vertex ')}endloop\n" for f in FACES
    )
    path.write_text("solid a\n" + "endfacet\n".join(loops) + "endfacet\nendsolid a\n")


@writes("scene.glb", can_hold_nan=False)
def _(path, points, bags):
    import trimesh

    scene, shift = trimesh.Scene(), trimesh.transformations.translation_matrix([5, 0, 0])
    own = points[:, [0, 2, 1]] * (1, 1, -1) - (5, 0, 0)
    scene.add_geometry(trimesh.Trimesh(own, FACES, process=False), transform=shift)
    scene.export(path)


@writes("city.xml")
def _(path, points, bags):
    polygons = "".join(
        f"<Polygon><exterior><LinearRing><posList>{rows(points[[*face, face[0]]])}</posList>"
        "</LinearRing></exterior></Polygon>"
        for face in FACES
    )
    building = f"<Building><lod1Solid>{polygons}</lod1Solid></Building>"
    path.write_text(f"<CityModel><cityObjectMember>{building}</cityObjectMember></CityModel>")


@writes("city.json")
def _(path, points, bags):
    solid = {"type": "Solid", "lod": "1", "boundaries": [FACES[:, None].tolist()]}
    city = {
        "type": "CityJSON",
        "transform": {"scale": [0.001] * 3, "translate": [1, 2, 3]},
        "CityObjects": {"a": {"type": "Building", "geometry": [solid]}},
        "vertices": ((points - (1, 2, 3)) * 1000).tolist(),
    }
    path.write_text(json.dumps(city))


@writes("map.yaml", can_hold_nan=False)
def _(path, points, bags):
    pixels = np.full((10, 20), 254, np.uint8)
    columns, up = (points[:, :2] // 0.25).astype(int).T
    pixels[9 - up, columns] = 0
    Image.fromarray(pixels).save(path.with_suffix(".pgm"))
    path.write_text("image: map.pgm\nresolution: 0.25\norigin: [0, 0, 0]\nnegate: 0\n")


@writes("run.log.gz")
def _(path, points, bags):
    # Each scan's middle beam points along y, from 2 m away.
    lines = (f"FLASER 3 81.9 2 0 {x} {y - 2} {np.pi / 2} 0 0 0 1 host 1\n" for x, y, _ in points)
    path.write_bytes(gzip.compress("".join(lines).encode()))


@writes("run.bag")
@writes("run")
def _(path, points, bags):
    ros = bags(path)
    moves = [("/tf", t, ros.tf(t, "odom", "lidar", (t, 0, 0))) for t in (1, 3)]
    ros.write([*moves, ("/points", 2, ros.cloud(2, "lidar", points - (2, 0, 0)))])


@pytest.fixture(params=WRITERS)
def written(request, tmp_path, bags):
    """Writes points in one format. Gives the path, and the options that reading needs."""
    write, can_hold_nan, options = WRITERS[request.param]

    def make(points=POINTS):
        if not can_hold_nan and not np.isfinite(points).all():
            return None, {}
        write(tmp_path / request.param, points, bags)
        return tmp_path / request.param, options

    return make


def ordered(points):
    return points[np.argsort(points[:, 0])]


def test_every_format_is_here(tmp_path, bags):
    for name, (write, _, _) in WRITERS.items():
        write(tmp_path / name, POINTS, bags)
    assert {format_of(tmp_path / name) for name in WRITERS} == set(FORMATS)


def test_points_come_in_metres_with_z_up(written, cli):
    path, options = written()
    scan = read_scan(path, **options)
    expected = POINTS * (1, 1, not scan.flat)
    np.testing.assert_allclose(ordered(scan.points), ordered(expected), atol=1e-6)
    assert scan.path == path and scan.frame.origin == (0, 0, 0) and scan.frame.crs is None
    if scan.sweeps:
        np.testing.assert_allclose(
            np.vstack([s.points for s in scan.sweeps]), scan.points, atol=1e-9
        )
    if scan.mesh:
        a, b, c = scan.mesh.vertices[scan.mesh.faces.T]
        volume = np.linalg.det(POINTS[1:] - POINTS[0])
        assert (a * np.cross(b, c)).sum() == pytest.approx(volume, abs=1e-5)  # faces turn outward

    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    status, found, _ = cli(
        "inspect", path, *flags, *["--up", "z"] * (path.suffix == ".csv"), "--json"
    )
    assert status == 0
    assert (found.get("scan") or found)["extent"] == pytest.approx(
        np.ptp(expected, axis=0), abs=1e-6
    )


def test_nan_is_dropped_with_a_note_unless_it_is_all(written):
    spoiled = POINTS.copy()
    spoiled[3] = np.nan
    path, options = written(spoiled)
    if path:
        scan = read_scan(path, **options)
        np.testing.assert_allclose(
            ordered(scan.points)[:, :2], ordered(POINTS[:3])[:, :2], atol=1e-6
        )
        assert scan.format.startswith("ROS") or any("Left out" in note for note in scan.notes)
        with pytest.raises(InputError, match=path.name):
            read_scan(written(POINTS * np.nan)[0], **options)


def test_an_empty_or_cut_file_is_named(written):
    path, options = written()
    file = next(path.glob("*.mcap")) if path.is_dir() else path
    whole = file.read_bytes()
    for share in (0, 0.05, 0.3, 0.7, 0.95):
        file.write_bytes(whole[: int(share * len(whole))])
        try:
            scan = read_scan(path, **options)
        except InputError as error:
            assert str(error).startswith(f"{path}: ") and (
                share or path.is_dir() or "empty" in str(error)
            )
        else:
            # These state no count, or are read as far as they go.
            assert share and file.suffix in (".xyz", ".csv", ".obj", ".yaml", ".bag", ".mcap")
            assert np.isfinite(scan.points).all()


def test_damage_ends_in_points_or_a_message(written):
    path, options = written()
    file = next(path.glob("*.mcap")) if path.is_dir() else path
    whole, generator = np.frombuffer(file.read_bytes(), np.uint8), np.random.default_rng(0)
    for _ in range(8):
        damaged = whole.copy()
        damaged[generator.integers(len(whole), size=2)] = generator.integers(256, size=2)
        file.write_bytes(damaged.tobytes())
        try:
            assert np.isfinite(read_scan(path, **options).points).all()
        except InputError as error:
            assert str(error).startswith(f"{path}: ")


def test_an_absurd_extent_is_refused(written):
    path, options = written()
    with pytest.raises(InputError, match="absurd"):
        read_scan(path, **options | {"unit": 1e6})
