import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from realgap.errors import InputError
from realgap.sites import read_scan, read_scans
from realgap.sites.readers.conventions import UPRIGHT
from realgap.sites.scan import Frame
from realgap.sites.writing import write_cloud

CORNER = np.array([[0.0, 0, 0], [30, 0, 0], [0, 20, 0], [0, 0, 10]])  # east, north and up, in m
EARTH = pyproj.Geod(ellps="WGS84")


def degrees(longitude, latitude):
    """CORNER at a place, by geodesics and not by a projection."""
    places = [
        EARTH.fwd(longitude, latitude, *way)[:2] for way in ((0, 0), (90, 30), (0, 20), (0, 0))
    ]
    return np.c_[places, CORNER[:, 2]]


def projected(points, crs):
    convert = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    return np.c_[np.transpose(convert.transform(*points.T[:2])), points[:, 2]]


def assert_true_to_size(points, tolerance=0.03):
    edges = points[1:] - points[0]
    np.testing.assert_allclose(np.linalg.norm(edges, axis=1), [30, 20, 10], atol=tolerance)
    assert np.linalg.det(edges) > 0 and edges[0, 0] > 29  # not mirrored, and x is east


@settings(max_examples=6)
@given(st.floats(-179, 179), st.floats(1, 80), st.sampled_from([-1, 1]))
def test_degrees_keep_sizes_anywhere(tmp_path_factory, longitude, latitude, side):
    path = tmp_path_factory.mktemp("degrees") / "a.xyz"
    np.savetxt(path, degrees(longitude, side * latitude), fmt="%.12f")
    points = read_scan(path, crs="EPSG:4326").points
    np.testing.assert_allclose(points - points[0], CORNER, atol=2e-3)
    assert np.abs(points).max() < 50


@pytest.mark.parametrize(
    ("crs", "place", "z_unit"),
    [
        ("EPSG:32632", (9.2, 48.7), None),
        ("EPSG:3857", (10.7, 59.9), None),  # which doubles lengths there
        ("EPSG:6677", (139.7, 35.3), None),  # whose x is north
        ("EPSG:2263", (-74.0, 40.7), "m"),  # in US survey feet
    ],
)
def test_a_projected_scan_meets_one_in_degrees(saved, crs, place, z_unit):
    scan = read_scan(saved("a.xyz", projected(degrees(*place), crs)), crs=crs, z_unit=z_unit)
    assert_true_to_size(scan.points)
    assert np.abs(scan.points).max() < 50
    other = read_scan(saved("b.xyz", degrees(*place)), crs="4326", frame=scan.frame)
    np.testing.assert_allclose(other.points, scan.points, atol=2e-3)


def test_earth_centred_coordinates_are_levelled(saved):
    centred = pyproj.Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True)
    path = saved("a.xyz", np.transpose(centred.transform(*degrees(9.2, 48.7).T)))
    points = read_scan(path, crs="EPSG:4978").points
    np.testing.assert_allclose(points - points[0], CORNER, atol=2e-3)


def test_degrees_are_asked_about_and_may_come_in_either_order(saved, cli):
    path = saved("a.xyz", degrees(139.7, 35.3)[:, [1, 0, 2]])
    with pytest.raises(InputError, match=r"look like degrees.*--crs"):
        read_scan(path)
    assert_true_to_size(read_scan(path, crs="EPSG:4326").points)
    status, found, _ = cli("inspect", path, "--json")
    assert (status, found["unit"], found["points"]) == (0, None, 4) and "--crs" in found["question"]
    named = saved(
        "b.csv", "lat lon alt\n" + "".join(f"{y} {x} {z}\n" for x, y, z in degrees(9, 48))
    )
    assert_true_to_size(read_scan(named).points)


def test_only_a_far_scan_gets_an_origin(saved):
    near, far = (
        saved("near.xyz", CORNER + 900),
        saved("far.xyz", CORNER + np.array([5e5, 5.4e6, 300])),
    )
    assert read_scan(near).frame == Frame()
    scan = read_scan(far)
    assert scan.frame == Frame((500015, 5400010, 0))
    np.testing.assert_allclose(scan.points, CORNER + np.array([-15, -10, 300]))
    np.testing.assert_allclose(read_scans([near, far])[0].points, CORNER + 900)
    with pytest.raises(InputError, match="km from the site's origin"):
        read_scan(far, frame=Frame())


def test_a_setting_is_for_the_files_that_lack_it(saved, tmp_path):
    write_cloud(tmp_path / "map.pcd", CORNER)
    stated, bare = read_scans([tmp_path / "map.pcd", saved("a.xyz", CORNER * 1e3)], unit="mm")
    np.testing.assert_allclose([stated.points, bare.points], [CORNER, CORNER])
    overruled = read_scan(tmp_path / "map.pcd", unit="ft", z_unit="in")
    np.testing.assert_allclose(overruled.points, CORNER * (0.3048, 0.3048, 0.0254))


@pytest.mark.parametrize("up", UPRIGHT)
def test_the_upward_axis_is_turned_and_never_mirrored(saved, up):
    points = read_scan(saved("a.xyz", CORNER), up=up).points
    rise = points[1 + "xyz".index(up[-1])]
    assert rise[2] == (-1 if "down" in up else 1) * np.linalg.norm(rise)
    assert np.linalg.det(points[1:]) == pytest.approx(6000)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (CORNER * 1e3, {}, r"30,000 × 20,000 × 10,000. Give its --unit"),
        (np.vstack([*[CORNER + 1] * 9, [1e30, 0, 0]]), {}, r"1 of its points .* \(1e\+30, 0, 0\)"),
        (np.vstack([CORNER, [1e308, 0, 0], [-1e308, 0, 0]]), {}, "absurd"),
        (np.ones((5, 3)), {}, "at one place"),
        (CORNER, {"unit": "-1"}, '--unit: "-1" is no length'),
        (CORNER, {"up": "w"}, '--up: "w" is no axis'),
        (CORNER, {"crs": "EPSG:5703"}, "no horizontal coordinate system"),
        (CORNER + 5e5, {"crs": "EPSG:4326"}, "not the degrees"),
    ],
)
def test_what_cannot_be_right_is_said(saved, points, options, message):
    with pytest.raises(InputError, match=message):
        read_scan(saved("a.xyz", points), **options)


def test_a_mesh_is_asked_for_what_it_lacks(saved, cli):
    path = saved("a.obj", "v 0 0 0\nv 300 0 0\nv 0 25 70\nf 1 2 3\n")
    with pytest.raises(InputError, match=r"300 × 25 × 70 units. Give --unit .* and --up"):
        read_scan(path)
    with pytest.raises(InputError, match=r"units. Give --up"):
        read_scan(path, unit="cm")
    status, out, _ = cli("inspect", path)
    assert status == 0 and "1 triangle" in " ".join(out.split()) and "--unit" in out


@pytest.mark.parametrize("suffix", [".pcd", ".ply", ".las", ".laz"])
def test_a_written_cloud_comes_back_in_its_place(tmp_path, suffix):
    frame, path = Frame((512768.0, 5403699.0, 0.0), "EPSG:32632"), tmp_path / f"map{suffix}"
    write_cloud(path, CORNER + 0.001, frame, classes=np.array([2, 2, 1, 6]))
    scan = read_scan(path)
    assert scan.frame.crs == frame.crs
    np.testing.assert_allclose(
        scan.points + scan.frame.origin - frame.origin, CORNER + 0.001, atol=1e-5
    )
    assert not suffix.startswith(".la") or scan.classes.tolist() == [2, 2, 1, 6]


def test_las_may_give_its_units_as_geotiff_keys(tmp_path):
    import laspy
    from laspy.vlrs.known import GeoKeyEntryStruct

    cloud = laspy.create(point_format=0)
    cloud.header.add_crs(pyproj.CRS("EPSG:32610"))
    cloud.header.offsets = np.array([5e5, 4.8e6, 0])
    (keys,) = cloud.header.vlrs.get("GeoKeyDirectoryVlr")
    keys.geo_keys.append(GeoKeyEntryStruct(4099, 0, 1, 9002))
    keys.geo_keys_header.number_of_keys += 1
    cloud.x, cloud.y, cloud.z = (CORNER / (1, 1, 0.3048) + cloud.header.offsets).T
    cloud.write(tmp_path / "a.las")
    assert_true_to_size(read_scan(tmp_path / "a.las").points)


def test_the_stadium_and_its_track_come_in_metres(data):
    import laspy

    paths = [data / "sites/stadium" / name for name in ("autzen_trim.laz", "autzen-bmx-2010.las")]
    stadium, track = read_scans(paths)
    feet, mixed = (laspy.read(path).xyz for path in paths)
    np.testing.assert_allclose(stadium.points + stadium.frame.origin, feet * 0.3048, atol=1e-3)
    np.testing.assert_allclose(track.points[:, 2], mixed[:, 2] * 1200 / 3937)
    # The two use one projection, on two datums.
    np.testing.assert_allclose((track.points + track.frame.origin)[:, :2], mixed[:, :2], atol=2)
    assert any("another datum" in note for note in track.notes)
