"""Routes, virtual maps, and localisation in them. The places are simulated."""

import functools
from dataclasses import replace

import laspy
import numpy as np
import pyproj
import pytest

from realgap.errors import InputError
from realgap.sensors import Lidar, sweeps
from realgap.sites import read_scan
from realgap.sites.localising import map_site
from realgap.sites.rays import Caster
from realgap.sites.routes import blocked, find_route, poses_along, read_route
from realgap.sites.scan import Frame
from realgap.sites.site import Site
from realgap.sites.storing import save_site

UTM = Frame((500_000.0, 5_400_000.0, 0.0), "EPSG:32632")


def walled(*walls, height=2.0):
    """Each wall is its centre and its size."""
    boxes = [[x, y, height / 2, a / 2, b / 2, height / 2, 1, 0, 0, 0] for x, y, a, b in walls]
    return Site(floor=0.0, boxes=np.array(boxes, float), flat=True)


ROOMS = walled(
    (0, 2, 8, 0.1), (0, -2, 8, 0.1), (-4, 0, 0.1, 4), (4, 0, 0.1, 4), (0, -0.6, 0.1, 2.8)
)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n3.5,2\n",
        "1 2\n3.5 2\n",
        "Night round\n\nStop;Y (cm);X (cm)\ndock;200;100\ndoor;200;350,0\n",
        "time,pose.x,pose.y,yaw\n0,1,2,0\n1,3.5,2,0\n",
    ],
)
def test_routes_as_people_type_them(tmp_path, text):
    (tmp_path / "route.csv").write_text(text)
    assert read_route(tmp_path / "route.csv", Frame()).tolist() == [[1, 2], [3.5, 2]]


def test_a_route_in_degrees(tmp_path):
    (tmp_path / "route.csv").write_text("lat,lon\n0,9\n0.001,9\n")  # on the zone's own meridian
    expected = np.array([[0, 0], [0, 110.574 * 0.9996]]) - (0, UTM.origin[1])
    assert read_route(tmp_path / "route.csv", UTM) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,\n4,5\n", 'line 3 has no number for "y"'),
        ("a,b\n1,2\n3,4\n", "needs the columns x and y"),
        ("lat,lon\n48,9\n48,9.1\n", "not geo-referenced"),
        ("x,y\n1,2\n1e9,4\n", "waypoint 2"),
    ],
)
def test_bad_routes(tmp_path, text, message):
    (tmp_path / "route.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        poses_along(ROOMS, read_route(tmp_path / "route.csv", Frame()), 0.3, 0.5)


def test_a_found_route_goes_through_the_door():
    caster = Caster(ROOMS.triangles)
    places = np.pad(find_route(ROOMS, caster, 0.3), ((0, 0), (0, 1)), constant_values=0.3)
    assert places[:, 0].min() < -2
    assert places[:, 0].max() > 2
    assert not blocked(caster, places[:-1], places[1:]).any()


def test_a_corridor_holds_nothing_along_it():
    site = walled((20, 1, 40, 0.1), (20, -1, 40, 0.1), (0, 0, 0.1, 2))
    scanner = functools.partial(sweeps, Lidar(max_range=5, noise=0.005))
    poses = poses_along(site, np.array([(1.5, 0), (19.5, 0)]), 0.3, 3.0)
    first, *_, last = map_site(site, scanner, poses, cell=0.05, flat=True).virtual
    assert (first.state, first.error) == ("good", pytest.approx(0, abs=0.02))
    assert last.state != "good"
    assert abs(last.direction[0]) > 0.99


def test_the_map_is_geo_referenced(cli, tmp_path):
    save_site(replace(ROOMS, frame=UTM), tmp_path)
    (route := tmp_path / "route.csv").write_text("x,y\n499998,5400000\n500002,5400000\n")
    arguments = "--route", route, "--lidar", "lds-02", "--step", "2.5", "--json"
    status, result, _ = cli("site", "scan", tmp_path, *arguments)
    assert (status, result["route"]["length"], result["real"]) == (0, 4, None)
    assert "goes through" in result["notes"][0]
    cloud = laspy.read(tmp_path / "map.las")
    assert cloud.header.parse_crs() == pyproj.CRS(UTM.crs)
    assert np.quantile(cloud.y, [0.1, 0.9]) - UTM.origin[1] == pytest.approx([-1.95, 1.95], abs=0.1)
    assert read_scan(tmp_path / "map.pcd", frame=UTM).points + UTM.origin == pytest.approx(
        cloud.xyz, abs=1e-3, rel=0
    )
    status, _, error = cli("site", "scan", tmp_path, "--lidar", "vlp16")
    assert (status, 'Did you mean "vlp-16"' in error) == (2, True)


def test_fences_that_a_city_model_lacks(benchmark_module):
    city = replace(walled((6, 8, 6, 2), height=3), flat=False, cell=0.1)
    lidar = Lidar(beams=150, rings=10, lowest=-0.4, highest=0.1, max_range=9, noise=0.01)
    result = benchmark_module("plateau").finding(city, np.array([(0, 0), (14.1, 0)]), 1, lidar)
    assert (result.found, result.false) == (result.planted, 0)
    assert result.after["wrong"] < result.before["wrong"]
    assert result.after["median"] < 0.1 < result.before["median"]


def test_a_failure_far_from_the_route_is_put_down_to_that(cli, tmp_path):
    save_site(ROOMS, tmp_path)
    (route := tmp_path / "route.csv").write_text("x,y\n-3,0\n-2.5,0\n")
    (log := tmp_path / "far.log").write_text(f"FLASER 180 {'0.5 ' * 180}3 -1 0\n")
    arguments = "--route", route, "--real", log, "--align", "none", "--lidar", "lds-02", "--json"
    assert "over 3 m from the route" in cli("site", "scan", tmp_path, *arguments)[1]["notes"][0]
