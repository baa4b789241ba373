"""Voxels, passers-by and walls, on simulated buildings and on the office."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import KDTree

from realgap.errors import InputError
from realgap.sites import read_scan
from realgap.sites.carving import passing
from realgap.sites.clouds import grouped, normals, roughness, spacing, thinned
from realgap.sites.mjcf import site_xml
from realgap.sites.rays import Caster
from realgap.sites.scan import Scan, Sweep, planar, transformed
from realgap.sites.site import Site
from realgap.sites.walls.building import walls


@pytest.fixture(scope="module")
def made(benchmark_module):
    return benchmark_module("buildings")


def outline(site):
    return shapely.union_all([shapely.MultiPoint(p[:, :2]).convex_hull for p in site.pieces])


def clearance(site, places):
    return shapely.distance(shapely.points(np.atleast_2d(places)[:, :2]), outline(site))


@given(
    arrays(float, st.tuples(st.integers(0, 30), st.integers(2, 3)), elements=st.floats(-1e7, 1e7)),
    st.sampled_from([1e-3, 1.0, 1e7]),
)
def test_voxels_are_those_of_a_dictionary(points, cell):
    members = {}
    for index, point in enumerate(points):
        members.setdefault(tuple(np.floor(point / cell)), []).append(index)
    assert thinned(points, cell).tolist() == [own[0] for own in members.values()]
    means, voxel = grouped(points, cell)
    for own in members.values():
        assert np.allclose(means[voxel[own]], points[own].mean(0), atol=1e-6)


def test_spacing_normals_and_roughness_of_a_slope():
    x, y = np.mgrid[:60, :60].reshape(2, -1) * 0.02
    turn = np.array([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]])
    slope = np.stack([x, y, 0 * x], 1) @ turn.T
    assert spacing(np.vstack([slope, slope])) == pytest.approx(0.02)
    assert np.allclose(np.abs(normals(slope) @ turn[:, 2]), 1)
    rough = slope + np.random.default_rng(0).normal(0, 0.01, (len(x), 1)) * turn[:, 2]
    assert roughness(rough) == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize("rings", [(0.0,), tuple(range(-14, 15, 4))])
def test_people_go_and_posts_walls_and_floors_stay(made, rings):
    building = made.Building(1, 1, 7, seed=3)
    scan, people = building.scan(made.Scanner(rings=rings), 12, people=3)
    gone = passing([scan])[0]
    posts = ~people & (KDTree(building.posts[:, :2]).query(scan.points[:, :2])[0] < 0.1)
    assert gone[people].mean() > 0.85 and gone[~people].mean() < 0.002
    assert posts.sum() > 5 and gone[posts].mean() < 0.05


def sweeps_along(made, boxes, xs):
    caster, aims = Caster(Site(boxes=np.array(boxes)).triangles), made.Scanner().directions
    ranges = [caster.cast(np.array([x, 0, 0.5]), aims).distances for x in xs]
    return [
        Sweep(planar(0, x), aims, np.where(r < 30, r, np.nan))
        for x, r in zip(xs, ranges, strict=True)
    ]


def test_a_door_that_the_scanner_went_through_is_open_though_mostly_shut(made):
    sides = [made.box(0, y, 8, 0.1) for y in (-2, 2)] + [made.box(x, 0, 0.1, 4) for x in (-4, 4)]
    sides += [made.box(0, y, 0.1, 1.55) for y in (-1.225, 1.225)]
    shut = sweeps_along(made, [*sides, made.box(0, 0, 0.04, 0.9)], np.linspace(-3, -1, 18))
    through, peeping = (sweeps_along(made, sides, np.linspace(-1.5, x, 8)) for x in (1.5, -1))
    assert clearance(walls([made.scan_of(shut + through)]), [0, 0]) > 0.35
    assert clearance(walls([made.scan_of(shut + peeping)]), [0, 0]) < 0.03


def test_a_person_with_nothing_in_range_behind_goes_too(made):
    wall, xs = [made.box(0, -3, 12, 0.1)], np.linspace(-1, 1, 15)
    met = sweeps_along(made, [*wall, made.box(0, 2, 0.45, 0.3)], [0])
    scan = made.scan_of(met + sweeps_along(made, wall, xs))
    assert np.mean(passing([scan])[0] == (scan.points[:, 1] > 0)) > 0.999


def test_walls_of_a_simulated_building(made):
    building = made.Building(2, 1, 4.5, seed=1)
    scan = building.scan(made.Scanner(), 24, people=3)[0]
    site = walls([scan])
    exact = building.scan(made.Scanner(noise=0, drift=0), 6)[0].sweeps
    errors = made.range_errors(mujoco.MjModel.from_xml_string(site_xml(site)), exact)
    assert np.median(errors) < 0.01 and np.mean(errors < 0.1) > 0.97
    assert len(site.boxes) < 1.6 * len(building.site.boxes)
    assert (
        clearance(site, building.doors).min() > 0.4 and clearance(site, building.posts).max() < 0.03
    )
    assert site.floor == 0 and np.allclose(site.boxes[:, [2, 5]], 1)


def test_a_turned_map_is_covered_by_about_as_many_boxes_as_it_has_things(made):
    building, pose = made.Building(2, 1, 4, seed=2), planar(0.4, 100, -50)
    true = outline(building.site)
    x, y = np.mgrid[-12:12:0.05, -12:12:0.05].reshape(2, -1)
    pixels = np.stack([x, y, 0 * x], 1)[shapely.contains_xy(true, x, y)]
    scan = Scan(pixels, flat=True, cell=0.05).moved(pose)
    site = walls([scan])
    assert len(site.boxes) < 1.6 * len(building.site.boxes)
    assert clearance(site, scan.points).max() < 0.05
    assert outline(site).area == pytest.approx(true.area, rel=0.1)
    assert clearance(site, transformed(building.doors, pose)).min() > 0.4
    assert np.array_equal(site.boxes, walls([scan]).boxes)


def test_a_map_keeps_a_solid_block_and_a_lone_pixel():
    block = np.mgrid[:50, :30, :1].reshape(3, -1).T
    site = walls([Scan(0.05 * np.vstack([block, [80, 10, 0]]), flat=True, cell=0.05)])
    assert len(site.boxes) == 2 and clearance(site, [[1.2, 0.7], [4, 0.5]]).max() == 0


def test_a_bare_flat_cloud_keeps_its_doorway():
    along = np.r_[0:2:0.02, 2.8:5:0.02]
    points = np.stack([along, np.random.default_rng(0).normal(1, 0.01, len(along)), 0 * along], 1)
    site = walls([Scan(points, flat=True)])
    assert len(site.boxes) == 2 and np.allclose(site.boxes[:, 1], 1, atol=0.01)
    assert clearance(site, [2.4, 1]) > 0.35


def test_a_corner_of_the_office_predicts_other_sweeps(made, data):
    sweeps = read_scan(data / "sites/office/intel-corrected.log.gz").sweeps[:24]
    site = walls([made.scan_of(sweeps[::2])])
    errors = made.range_errors(mujoco.MjModel.from_xml_string(site_xml(site)), sweeps[1:-1:2])
    assert np.median(errors) < 0.03 and np.mean(errors < 0.1) > 0.75


@pytest.mark.parametrize("count", [0, 1, 20])
def test_points_that_show_no_wall_are_refused(count):
    scan = Scan(np.arange(count)[:, None] * np.array([50.0, 0, 0]), flat=True)
    with pytest.raises(InputError, match=f"no wall can be made out among {count} points"):
        walls([scan])


def test_a_sweep_with_no_return_does_no_harm(made):
    sweep = made.Building(1, 1).scan(made.Scanner(), 1)[0].sweeps[0]
    blind = replace(sweep, ranges=sweep.ranges * np.nan)
    assert not passing([made.scan_of([blind, sweep, sweep])])[0].any()
