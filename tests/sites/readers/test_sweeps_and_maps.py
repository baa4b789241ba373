import numpy as np
import pytest
from PIL import Image

from realgap.errors import InputError
from realgap.sites import read_scan
from realgap.sites.readers import bags as bag_reader

AZIMUTHS, ELEVATIONS = np.meshgrid(np.radians(np.arange(0, 360, 2.0)), np.radians([-9, 3, -5, 7]))
AIMS = np.stack(
    [
        np.cos(ELEVATIONS) * np.cos(AZIMUTHS),
        np.cos(ELEVATIONS) * np.sin(AZIMUTHS),
        np.sin(ELEVATIONS),
    ],
    axis=-1,
)
ROOM = AIMS * 4 / np.abs(AIMS[..., :2]).max(axis=-1, keepdims=True)  # (ring, column, 3)


def pcd(points, rows=1, viewpoint="0 0 0 1 0 0 0"):
    count = points.size // 3
    return (
        f"VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {count // rows}\n"
        f"HEIGHT {rows}\nVIEWPOINT {viewpoint}\nPOINTS {count}\nDATA binary\n"
    ).encode() + points.astype("<f4").tobytes()


def angles(sweep):
    return np.degrees(np.arctan2(sweep.directions[:, 1], sweep.directions[:, 0]))


def flaser(ranges):
    return f"FLASER {len(ranges)} {' '.join(map(str, ranges))} 1 2 0 9 9 9 5.5 host 0.1\n"


@pytest.mark.parametrize("by_ring", [True, False])
def test_a_beam_with_no_return_keeps_its_aim(saved, by_ring):
    beams = ROOM.copy()
    beams[1, :3] = beams[2, 20:130] = np.nan if by_ring else 0
    order = (0, 1, 2) if by_ring else (1, 0, 2)
    (sweep,) = read_scan(saved("a.pcd", pcd(beams.transpose(order), 4 if by_ring else 1))).sweeps
    np.testing.assert_allclose(sweep.directions, AIMS.transpose(order).reshape(-1, 3), atol=1e-4)
    assert np.isnan(sweep.ranges).sum() == 113


@pytest.mark.parametrize("is_moved", [True, False])
def test_a_viewpoint_is_where_the_scanner_stood(saved, is_moved):
    moved = ROOM.reshape(-1, 3) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]] + (7, 1, 2)
    path = saved(
        "a.pcd", pcd(moved if is_moved else ROOM, viewpoint="7 1 2 0.70710678 0 0 0.70710678")
    )
    scan = read_scan(path)
    np.testing.assert_allclose(scan.points, moved, atol=1e-5)
    np.testing.assert_allclose(scan.sweeps[0].directions, AIMS.reshape(-1, 3), atol=1e-5)


def test_a_merged_map_is_no_sweep_and_a_floor_is_no_plan(saved):
    generator, ring = np.random.default_rng(0), ROOM.reshape(-1, 3)
    merged = read_scan(saved("a.pcd", pcd(np.vstack([generator.normal(size=(900, 3)), 0 * ring]))))
    assert not merged.sweeps and len(merged.points) == 900
    assert not read_scan(saved("a.pcd", pcd(generator.random((900, 3)) * (9, 9, 0)))).flat
    plan = read_scan(saved("a.pcd", pcd(ring * (1, 1, 0) + 0.3)))
    assert plan.flat and not plan.sweeps and not plan.points[:, 2].any()


def test_a_header_that_promises_too_much(saved):
    whole = pcd(ROOM).replace(b"POINTS 720", b"POINTS 99999999999")
    with pytest.raises(InputError, match="promises 99,999,999,999 points, and it has room for 720"):
        read_scan(saved("a.pcd", whole))
    with pytest.raises(InputError, match="promises 9 points"):
        read_scan(saved("a.pts", "9\n0 0 0\n1 0 0\n0 1 2\n"))


def test_text_columns(saved):
    scan = read_scan(saved("a.pts", "3\n0 0 0 -900 1 2 3\n1 0 0 -800 4 5 6\n0 1 2 70 7 8 255\n"))
    assert scan.intensities.tolist() == [-900, -800, 70] and scan.colours[2].tolist() == [7, 8, 255]
    numbered = read_scan(saved("a.txt", "".join(f"{i},{i * i},5,{i % 2}\n" for i in range(1, 6))))
    assert numbered.points[-1].tolist() == [25, 5, 1]
    with pytest.raises(InputError, match='line 3: y is "1O"'):
        read_scan(saved("a.csv", "x,y,z\n0,0,0\n1,1O,0\n0,1,2\n3,1,2\n4,1,2\n"))
    with pytest.raises(InputError, match="its columns are time, angle"):
        read_scan(saved("a.csv", "time,angle\n0,0\n1,2\n"))


def test_a_table_with_a_clock_stays_a_log(saved, cli):
    rows = "0,0,0,0\n1,0,0,1\n0,1,2,2\n"
    timed = cli("inspect", saved("a.csv", f"x,y,z,time [s]\n{rows}"), "--json")[1]
    bare = cli("inspect", saved("b.csv", f"x,y,z,intensity\n{rows}"), "--json")[1]
    assert (timed["duration"], timed["scan"]) == (2, None)
    assert (bare["duration"], bare["scan"]["extent"]) == (None, [1, 1, 2])


def test_e57_with_spherical_stations(tmp_path):
    from pye57 import E57, libe57

    ranges, states = np.linalg.norm(ROOM, axis=-1).ravel(), np.r_[1, 2, np.zeros(718)]
    columns = {"sphericalRange": ranges, "sphericalAzimuth": AZIMUTHS.ravel()}
    columns |= {"sphericalElevation": ELEVATIONS.ravel(), "sphericalInvalidState": states}
    with E57(str(tmp_path / "a.e57"), "w") as e57:
        file = e57.image_file
        for x in (0.0, 5.0):
            scan, prototype, pose, shift = (libe57.StructureNode(file) for _ in range(4))
            for name, value in zip("zyx", (1.0, 0.0, x), strict=True):
                shift.set(name, libe57.FloatNode(file, value))
            pose.set("translation", shift)
            scan.set("pose", pose)
            buffers = libe57.VectorSourceDestBuffer()
            for name, values in columns.items():
                prototype.set(name, libe57.FloatNode(file, 0.0))
                buffers.append(libe57.SourceDestBuffer(file, name, values, 720, True, True))
            points = libe57.CompressedVectorNode(file, prototype, libe57.VectorNode(file, True))
            scan.set("points", points)
            e57.data3d.append(scan)
            writer = points.writer(buffers)
            writer.write(720)
            writer.close()
    scan, own = read_scan(tmp_path / "a.e57"), ROOM.reshape(-1, 3)[2:]
    np.testing.assert_allclose(
        scan.points, np.vstack([own + np.array([x, 0, 1]) for x in (0, 5)]), atol=1e-9
    )
    assert [(len(s.ranges), s.pose[0, 3]) for s in scan.sweeps] == [(719, 0), (719, 5)]


@pytest.mark.parametrize(
    ("count", "first", "last"),
    [(180, -90, 89), (181, -90, 90), (360, -90, 89.5), (361, -90, 90), (541, -135, 135)],
)
def test_carmen_beams_run_from_right_to_left(saved, count, first, last):
    (sweep,) = read_scan(saved("a.log", flaser([2.0] * count))).sweeps
    np.testing.assert_allclose(angles(sweep), np.linspace(first, last, count), atol=1e-9)
    assert (sweep.pose[:2, 3].tolist(), sweep.time) == ([1, 2], 5.5)
    assert np.isfinite(sweep.ranges).all()


@pytest.mark.parametrize("code", [81.91, 51.06, 8.183, 5.6, 0])
def test_carmen_no_return(saved, code):
    ranges = np.r_[np.linspace(1, 5, 160).round(2), [code] * 20]
    assert len(read_scan(saved("a.log", flaser(ranges))).points) == 160


def test_carmen_settings_newer_lines_and_cuts(saved):
    old = "PARAM laser_front_laser_resolution 2 host 0\n" + flaser([2.0] * 121)
    assert angles(read_scan(saved("a.log", old)).sweeps[0])[0] == pytest.approx(-120)
    new = "ROBOTLASER1 0 -1 2 1 30 0.01 1 3 2 30 4 2 7 7 5 6 0 1 1 1 0 0 0 0 0 8.5 host 0\n"
    scan = read_scan(saved("a.txt", old + new + new[:40]))
    expected = [
        (5 + 2 * np.cos(1), 6 - 2 * np.sin(1), 0),
        (5 + 4 * np.cos(1), 6 + 4 * np.sin(1), 0),
    ]
    np.testing.assert_allclose(scan.points, expected)
    assert scan.sweeps[0].time == 8.5 and "line 4, the last" in scan.notes[0]
    with pytest.raises(InputError, match="line 1 is no whole FLASER: it promises 180"):
        read_scan(saved("a.log", "FLASER 180 1 2 3\n" + old))


@pytest.mark.parametrize("negate", [0, 1])
def test_an_occupancy_map_is_turned_about_its_corner(saved, tmp_path, negate):
    pixels = np.array([[0, 128, 254], [80, 100, 205]], np.uint8)
    Image.fromarray(255 - pixels if negate else pixels).save(tmp_path / "a.png")
    text = f"image: a.png\nresolution: 5e-1\norigin: [10, 20, {np.pi / 2}]\nnegate: {negate}\n"
    scan = read_scan(saved("a.yaml", text + "occupied_thresh: 0.65\nfree_thresh: 0.196\n"))
    np.testing.assert_allclose(scan.points, [(9.75, 20.25, 0), (9.25, 20.25, 0)])
    np.testing.assert_allclose(scan.free, [(9.25, 21.25, 0)])
    assert scan.cell == 0.5 and scan.flat
    with pytest.raises(InputError, match=r"its image, .*b\.png, is not there"):
        read_scan(saved("a.yaml", text.replace("a.png", "b.png")))


@pytest.mark.parametrize("source", ["tf", "odometry"])
def test_a_laser_is_posed_between_the_robots_poses(bags, tmp_path, source):
    ros = bags(tmp_path / "run")
    poses = [
        (1, (0.0, 0.0, 0.0), 0.0),
        (3, (4.0, 0.0, 0.0), np.pi * 2 / 3),
        (4, (6.0, 0.0, 0.0), np.pi),
    ]
    messages = [
        ("/tf", t, ros.tf(t, "odom", "base", *pose))
        if source == "tf"
        else ("/odom", t, ros.odometry(t, *pose))
        for t, *pose in poses
    ]
    messages += [
        ("/tf_static", 1, ros.tf(0, "base", "laser", (0.5, 0, 0.2), upside_down=True)),
        ("/tf", 1, ros.tf(1, "map", "odom", (10, 0, 0))),
        ("/scan", 2.7, ros.laser(2.3, [1, 2, np.inf, 0], between=0.1)),  # its middle is at 2.5 s
        ("/scan", 9.4, ros.laser(9, [1, 1, 1, 1])),
    ]
    scan = read_scan(ros.write(messages))
    np.testing.assert_allclose(scan.points, [(13, 1.5, 0), (15, 0.5, 0)], atol=1e-6)
    assert scan.flat and any("Left out 1 sweep" in note for note in scan.notes)


def test_several_scanners_and_too_many_sweeps(bags, tmp_path, cli, monkeypatch):
    ros = bags(tmp_path / "run.bag")
    messages = [("/odom", t, ros.odometry(t, (t, 0.0, 0.0), 0.0)) for t in (1, 9)]
    messages += [("/scan", t, ros.laser(t, [1, 2])) for t in range(1, 9)]
    path = ros.write([*messages, ("/map_points", 2, ros.cloud(2, "odom", ROOM[0]))])
    with pytest.raises(InputError, match="--topic: /scan, /map_points"):
        read_scan(path)
    status, out, _ = cli("inspect", path)
    assert status == 0 and "/odom/pose" in out and "several scanners" in " ".join(out.split())
    assert not read_scan(path, topic="map_points").sweeps
    monkeypatch.setattr(bag_reader, "_MOST_BEAMS", 8)
    assert [sweep.time for sweep in read_scan(path, topic="/scan").sweeps] == [1, 3, 5, 7]


def test_real_sweeps(data):
    office = read_scan(data / "sites/office/intel-corrected.log.gz")
    assert len(office.sweeps) == 910 and np.nanmax([s.ranges for s in office.sweeps]) < 30
    (street,) = read_scan(data / "sites/street/source.ply").sweeps
    rings = np.degrees(np.arcsin(street.directions[:, 2])).reshape(-1, 32)
    assert np.ptp(rings, axis=0).max() < 0.01 and np.isnan(street.ranges).sum() == 5107
    pump = read_scan(data / "sites/pump/pumpAVisualReferenceImage.e57")
    assert len(pump.sweeps) == 1 and pump.colours.shape == (155201, 3)
    bot = read_scan(data / "formats/turtlebot3")
    first, last = (np.vstack([s.points for s in of]) for of in (bot.sweeps[:50], bot.sweeps[-50:]))
    from scipy.spatial import KDTree

    assert np.median(KDTree(first).query(last)[0]) < 0.1  # the same walls, from elsewhere
