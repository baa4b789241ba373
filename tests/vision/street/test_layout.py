"""What stands in the street, measured on its triangles."""

import numpy as np
import pytest
import shapely

from realgap.parameters import Randomness
from realgap.vision.street.classes import COUNTED, Class
from realgap.vision.street.layout import laid_out
from realgap.vision.street.parts import Parts
from realgap.vision.street.people import POSES, person
from realgap.vision.street.solids import triangles
from realgap.vision.street.variation import street_spread
from realgap.vision.street.vehicles import SHAPES, varied, vehicle

SPREAD = street_spread()


def street(changes, seed=0):
    return laid_out(SPREAD.completed(changes), Randomness.seeded(seed, 1))


@pytest.mark.parametrize("name", SHAPES)
def test_a_vehicle_keeps_to_its_measures_however_it_varies(name):
    rng, lengths = np.random.default_rng(0), []
    for _ in range(12):
        shape = varied(SHAPES[name][1], 0.4, rng)
        corners = triangles(Parts.of([vehicle(name, shape, rng, True)])).vertices
        half, top = shape.length / 2, max(shape.height, shape.load)
        assert corners.min(axis=0)[::2] == pytest.approx((-half, 0), abs=0.07)
        assert corners.max(axis=0)[::2] == pytest.approx((half, top), abs=0.07)
        lengths.append(shape.length)
    assert max(lengths) > 1.3 * min(lengths)


def test_people_stand_on_the_ground_in_every_pose():
    rng, heights = np.random.default_rng(0), {}
    for name in POSES:
        parts = Parts.of([person(name, rng) for _ in range(8)])
        heights[name] = np.median(parts.extents[:, 2])
        assert parts.poses[:, 2, 3] - parts.extents[:, 2] / 2 == pytest.approx(0, abs=0.05)
    assert heights["crouching"] < 0.85 * heights["standing"] < 0.85 * heights["waving"]


def test_in_a_jam_no_vehicle_touches_another_or_a_person_or_the_camera():
    jam = {"street.traffic.density": 1, "street.parking.density": 1, "street.people.density": 0.3}
    parts = street(jam | {"street.road.lanes": 2})
    counted = np.isin(parts.classes, COUNTED)
    square = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2
    poses, classes = parts.poses[counted], parts.classes[counted]
    corners = (square * parts.extents[counted, None, :2]) @ poses[:, :2, :2].mT
    plots = shapely.polygons(corners + poses[:, None, :2, 3])
    vehicles = plots[classes != Class.PERSON]
    assert len(vehicles) > 50
    assert (shapely.intersects(vehicles[:, None], plots).sum(axis=1) == 1).all()
    assert shapely.distance(vehicles, shapely.Point(0, -1.5 * 3.3)).min() > 1


@pytest.mark.parametrize("left", [0, 1])
def test_traffic_keeps_to_its_side(left):
    parts = street({"street.road.left": left})
    poses = parts.poses[parts.classes == Class.CAR]
    along = poses[abs(poses[:, 0, 0]) > 0.9]
    assert len(along) and ((along[:, 0, 0] * along[:, 1, 3] > 0) == left).all()


def test_shares_choose_the_vehicles_and_leave_the_rest_in_place():
    none = {f"vehicle.{name}.share": 0 for name in SHAPES}
    empty, buses = street(none), street(none | {"vehicle.bus.share": 1})
    assert {prop.name for prop in buses.props} & set(SHAPES) == {"bus"}
    assert np.array_equal(buses.poses[buses.classes != Class.BUS], empty.poses)


@pytest.mark.parametrize("end", ["low", "high"])
def test_the_ends_of_every_range_make_a_street(end):
    ends = {n: getattr(p, end) for n, p in SPREAD.parameters.items() if n.startswith("street.")}
    parts = street(ends)
    assert np.isfinite(parts.positions).all() and (parts.sizes[:, :2] > 0).all()
