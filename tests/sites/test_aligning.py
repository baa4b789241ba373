"""Registration, the search with no guess, and the modes of aligning."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from realgap.errors import InputError
from realgap.sites import read_scans
from realgap.sites.aligning import align
from realgap.sites.carving import passing
from realgap.sites.clouds import grouped
from realgap.sites.readers.sweeps import is_station
from realgap.sites.registering import Target, register
from realgap.sites.scan import Frame, Scan, planar, transformed
from realgap.sites.searching import search


@pytest.fixture(scope="module")
def made(benchmark_module):
    return benchmark_module("buildings")


@pytest.fixture(scope="module")
def halves(made):
    """Two flat scans of the same simulated rooms, in one frame."""
    building = made.Building(2, 1, 5, seed=4)
    return [building.scan(made.Scanner(drift=0), 4)[0] for _ in range(2)]


def turned(scan, yaw):
    middle = scan.points.mean(0)[:2]
    return scan.moved(planar(yaw, *middle) @ planar(0, *-middle))


def off(scan, true):
    return np.linalg.norm(scan.points - true.points, axis=1).max()


def test_the_street_from_a_metre_and_ten_degrees_off(data, made):
    folder = data / "sites/street"
    scans = read_scans([folder / "source.ply", folder / "target.ply"])
    clouds, given = [Target(s.points) for s in scans], np.loadtxt(folder / "T_target_source.txt")
    for start in (planar(0.175, 1, 0), planar(-0.175, -0.6, 0.8), planar(0.175, 0, -1)):
        found = register(*clouds, given @ start)
        assert np.linalg.norm(found.pose[:3, 3] - given[:3, 3]) < 0.05
        assert made.degrees_off(found.pose, given) < 0.3 and found.held
    assert np.array_equal(
        found.pose, register(scans[0].points, scans[1].points, given @ start).pose
    )


def test_the_rooms_align_with_no_guess(data, made):
    scans = read_scans(sorted((data / "sites/room").glob("*.pcd")))
    found = search(scans[1].points, scans[0].points)
    assert not found.doubt and made.degrees_off(found.pose, np.eye(4)) == pytest.approx(41, abs=1)
    grid = grouped(transformed(scans[1].points, found.pose), 0.05)[0]
    assert np.mean(KDTree(scans[0].points).query(grid, distance_upper_bound=0.1)[0] < 0.1) > 0.69


def surface(kind, seed):
    random = np.random.default_rng(seed)
    a, b, side = *random.random((2, 3000)), random.choice([-1, 1], 3000)
    points = {
        "corridor": (20 * a, side, 0 * a),
        "field": (10 * a, 10 * b, 0 * a),
        "round": (3 * np.cos(2 * np.pi * a), 3 * np.sin(2 * np.pi * a), 0 * a),
    }[kind]
    return np.transpose(points) + random.normal(0, 0.01, (3000, 3))


def test_what_a_corridor_a_field_and_a_round_room_leave_loose():
    corridor, field, round_ = (
        register(surface(kind, 0), surface(kind, 1), flat=kind != "field")
        for kind in ("corridor", "field", "round")
    )
    assert abs(corridor.directions[0, 0]) > 0.99 and "position along" in corridor.slack
    assert corridor.holds[0] < 0.01 < 0.5 < corridor.holds[1]
    assert abs(field.directions[2, 2]) > 0.99 and field.holds[1] < 0.01 < 0.5 < field.holds[2]
    assert round_.holds[0] > 0.2 and "turned" in round_.slack


def test_a_bare_rectangle_is_said_to_fit_two_ways():
    a, b = np.r_[0:6:0.03], np.r_[0:4:0.03]
    sides = [(a, 0 * a), (a, 0 * a + 4), (0 * b, b), (0 * b + 6, b)]
    room = np.vstack([np.stack([x, y, 0 * x], 1) for x, y in sides])
    assert "180° away" in search(transformed(room, planar(1, 2, 3)), room, flat=True).doubt


def test_auto_moves_only_what_disagrees(halves):
    first, second = halves
    assert align(halves)[1] == [None, None]
    for yaw in (0.02, 2.5):
        lying = turned(second, yaw).moved(planar(0, 0.3, -0.2))
        (kept, moved), (_, found) = align([first, lying])
        assert kept is first and off(moved, second) < 0.02 and not found.doubt
        assert np.allclose(moved.sweeps[0].pose, second.sweeps[0].pose, atol=0.02)


def test_the_other_modes(halves):
    first, second = halves
    far = second.moved(planar(2, 300, 100))
    assert align([first, far], "none") == ([first, far], [None, None])
    assert off(align([first, far])[0][1], second) < 0.02
    assert "--align search" in align([first, far], "refine")[1][1].doubt
    assert off(align([first, far], "search")[0][1], second) < 0.02
    with pytest.raises(InputError, match='Did you mean "search"'):
        align(halves, "serach")
    with pytest.raises(InputError, match="scan 2: 3 points are too few"):
        align([first, Scan(far.points[:3], flat=True)], "search")


def test_geo_referenced_scans_are_refined_but_never_searched_for(halves):
    first, second = (replace(scan, frame=Frame((5e5, 4e6, 0), "EPSG:32632")) for scan in halves)
    assert off(align([first, second.moved(planar(0, 0.4))])[0][1], second) < 0.02
    assert align([first, turned(second, 2.5)])[1] == [None, None]


def test_another_place_stays_where_it_lay_with_a_doubt(made, halves):
    other = made.Building(1, 1, 8, seed=9).scan(made.Scanner(), 2)[0]
    other = other.moved(planar(0, *(halves[0].points.mean(0) - other.points.mean(0))[:2]))
    (_, left), (_, found) = align([halves[0], other])
    assert off(left, other) == 0 and "left where it lay" in found.doubt


def test_refining_takes_the_drift_out_of_odometry(made):
    true = made.Building(1, 1, 6).scan(made.Scanner(drift=0), 12)[0]
    drifted = made.scan_of(
        [replace(s, pose=planar(0.01 * i, 0.04 * i) @ s.pose) for i, s in enumerate(true.sweeps)]
    )
    assert off(drifted, true) > 0.3 and off(align([drifted], "refine")[0][0], true) < 0.04
    assert align([true], "refine")[0][0] is true and align([drifted])[0][0] is drifted


def test_a_tile_stays_and_so_does_a_scan_of_another_place(halves, caplog):
    first, second = halves
    tile = second.moved(planar(0, np.ptp(first.points[:, 0])))
    assert align([first, tile])[1] == [None, None] and not caplog.text
    other = Scan(surface("round", 0) * (1, 1, 0) + (50, 0, 0), flat=True)
    assert align([first, other])[1] == [None, None] and "lies apart" in caplog.text


def test_the_rooms_are_stations_whose_tripods_each_sees_through(data):
    first, second = read_scans(sorted((data / "sites/room").glob("*.pcd")))
    second = second.moved(register(second.points[::9], first.points[::9], planar(0.71, 2, 0)).pose)
    passed, ranges = passing([first, second])[0], np.linalg.norm(first.points, axis=1)
    assert passed[ranges < 0.6].mean() > 0.8 and passed[ranges > 1].mean() < 0.02
    assert not is_station(grouped(first.points[(ranges > 1) & (ranges < 3)], 0.15)[0])


def test_where_a_scan_lies_settles_which_way_round_a_bare_room_is():
    def outline(half):
        ring = np.linspace(0, 2 * np.pi, 1500)
        ring = np.c_[np.cos(ring), np.sin(ring), 0 * ring]
        return Scan(ring / abs(ring).max(axis=1, keepdims=True) * half, flat=True)

    found = align([outline((4, 2, 0)), outline((4.025, 2.025, 0)).moved(planar(0, 0.03, 0.03))])[1][
        1
    ]
    assert found is None or not found.doubt
