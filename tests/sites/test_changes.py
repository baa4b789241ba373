"""Comparing scans with a site and updating it, on simulated places with known changes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from realgap.errors import InputError
from realgap.sensors import Lidar, sweeps
from realgap.sites import read_scans
from realgap.sites.building import build
from realgap.sites.comparing import compare
from realgap.sites.distances import points_on
from realgap.sites.rays import Caster
from realgap.sites.registering import shift
from realgap.sites.scan import Scan, planar
from realgap.sites.site import Site, Terrain
from realgap.sites.storing import load_site, save_site, versions
from realgap.sites.updating import updated
from realgap.sites.writing import write_cloud


def box(x, y, length, width, height=2.0, base=0.0):
    return [x, y, base + height / 2, length / 2, width / 2, height / 2, 1, 0, 0, 0]


SIDES = [box(0, 3, 8, 0.1), box(0, -3, 8, 0.1), box(-4, 0, 0.1, 6), box(4, 0, 0.1, 6)]
HIDDEN, OLD, NEW = box(6, 0, 1, 1), box(2, 1.5, 0.8, 0.8, 1), box(-2, -1.5, 0.8, 0.6, 1)
STOPS = [(-2, 1), (0, 0), (2, -1), (0.5, 2), (-0.5, -2), (3, 0.3)]


def room(*boxes, flat=True):
    return Site(floor=0.0, boxes=np.array(boxes, float), flat=flat)


def scanned(world, stops=STOPS):
    """Flat sweeps, as a reader gives them."""
    poses = [shift((x, y, 0.3)) for x, y in stops]
    taken = sweeps(Lidar(noise=0.005), Caster(world.triangles), poses)
    taken = tuple(replace(sweep, pose=shift((0, 0, -0.3)) @ sweep.pose) for sweep in taken)
    return Scan(np.vstack([sweep.points for sweep in taken]), flat=True, sweeps=taken)


def reach(site, origin, direction):
    return float(Caster(site.triangles).cast(np.array(origin), np.array(direction)).distances)


def test_what_came_what_went_and_what_was_not_seen():
    scan = scanned(room(*SIDES, NEW))
    found = compare(room(*SIDES, HIDDEN, OLD), [scan], align="none")
    places = {change.kind: change.centre[:2] for change in found.changes}
    assert len(found.changes) == 2
    assert places["gone"] == pytest.approx(OLD[:2], abs=0.1)
    assert places["missing"] == pytest.approx(NEW[:2], abs=0.1)
    assert any(np.allclose(region.centre[:2], HIDDEN[:2], atol=0.1) for region in found.unseen)
    assert found.ranges.median == pytest.approx(0.005 * 0.6745, rel=0.3)
    new = updated(found)
    assert reach(new, (0, 1.5, 0.5), (1, 0, 0)) == pytest.approx(3.95)
    assert reach(new, (0, -1.5, 0.5), (-1, 0, 0)) == pytest.approx(1.6, abs=0.03)
    assert reach(new, (5, 0, 0.5), (1, 0, 0)) == pytest.approx(0.5)
    assert not compare(new, [scan], align="none").changes


def test_beams_with_no_return_prove_nothing():
    glass = compare(room(*SIDES), [scanned(room(*SIDES[1:]))], align="none")
    assert not glass.changes
    assert glass.unseen[0].centre[1] == pytest.approx(3, abs=0.1)


@settings(max_examples=4)
@given(st.floats(-2, 2), st.floats(0.8, 1.5))
def test_a_new_doorway_is_cut_out_of_its_wall(middle, width):
    low, high = middle - width / 2, middle + width / 2
    parts = box((low - 4) / 2, 0, low + 4, 0.1), box((high + 4) / 2, 0, 4 - high, 0.1)
    scan = scanned(room(*SIDES, *parts), [(middle, -1.5), (middle + 0.5, -1), (middle, 1.5)])
    new = updated(compare(room(*SIDES, box(0, 0, 8, 0.1)), [scan], align="none"))
    for x, expected in (
        (low - 0.1, 0.95),
        (low + 0.2, 3.95),
        (high - 0.2, 3.95),
        (high + 0.1, 0.95),
    ):
        assert reach(new, (x, -1, 1.5), (0, 1, 0)) == pytest.approx(expected)


def test_a_cloud_without_poses_needs_bare_ground_to_call_a_thing_gone():
    kept, roof = box(-1.5, 0, 0.6, 0.6, 1), box(0, -1.2, 1, 0.6, 0.1, 1.5)
    hidden, taken = box(2.2, 0, 0.6, 0.6, 1), box(0, 0.8, 0.6, 0.6, 1)
    floor = np.pad(np.mgrid[-2.5:1.5:0.06, -2:2:0.06].reshape(2, -1).T, ((0, 0), (0, 1)))
    cloud = np.vstack([floor, points_on(Site(boxes=np.array([kept])).triangles, 2000)[0]])
    site = room(kept, roof, hidden, taken, flat=False)
    found = compare(site, [Scan(cloud)], align="none")
    assert [change.kind for change in found.changes] == ["gone"]
    assert found.changes[0].centre[:2] == pytest.approx(taken[:2], abs=0.05)
    assert found.ranges is None
    assert sorted(updated(found).boxes.tolist()) == sorted([kept, roof, hidden])


def test_a_mound_has_its_volume_and_alignment_leaves_a_rise():
    places = np.mgrid[0:30:0.5, 0:30:0.5].reshape(2, -1).T
    terrain = Terrain((-1, -1), 1.0, np.tile(0.05 * np.arange(33.0), (33, 1)))
    site = Site(terrain, points=np.c_[places, terrain.at(places)], cell=1.0)
    mound = 1.2 * np.exp(-np.sum((places - 15) ** 2, axis=1) / (2 * 2.0**2))

    def risen(by):
        points = np.c_[places, terrain.at(places) + by]
        return compare(site, [Scan(points, classes=np.full(len(points), 2))])

    found = risen(mound)
    assert [change.kind for change in found.changes] == ["raised"]
    assert found.heights.raised == pytest.approx(1.2 * 2 * np.pi * 2.0**2, rel=0.02)
    new = updated(found)
    assert new.ground_at(places) == pytest.approx(terrain.at(places) + mound, abs=0.15)
    assert not compare(new, found.scans).changes
    assert risen(0.3).heights.median == pytest.approx(0.3)


def test_a_house_seen_from_the_air_comes_and_goes():
    places = np.mgrid[0:30:0.5, 0:30:0.5].reshape(2, -1).T
    house, shed = (np.abs(places - 12) < 5).all(1), (np.abs(places - 26) < 2).all(1)
    before, after = (
        Scan(np.c_[places, 9 * up], classes=np.where(up, 6, 2)) for up in (shed, house | shed)
    )
    built = updated(compare(build([before]).site, [after], align="none"))
    assert reach(built, (0, 12, 1), (1, 0, 0)) == pytest.approx(7.25, abs=0.75)
    razed = updated(compare(built, [before], align="none"))
    assert reach(razed, (12, 12, 20), (0, 0, -1)) == pytest.approx(20, abs=0.1)
    assert reach(razed, (26, 26, 20), (0, 0, -1)) == pytest.approx(11, abs=0.1)


def test_update_keeps_the_old_version_and_stores_once(cli, tmp_path):
    save_site(room(*SIDES, OLD), tmp_path)
    lines = []
    for sweep in scanned(room(*SIDES, NEW), STOPS).sweeps:
        for yaw, half in ((0, sweep.ranges[90:270]), (np.pi, np.roll(sweep.ranges, 90)[:180])):
            pose = f"{sweep.pose[0, 3]} {sweep.pose[1, 3]} {yaw}"
            ranges = " ".join(f"{value:.3f}" for value in half)
            lines.append(f"FLASER 180 {ranges} {pose} {pose} {len(lines)} host {len(lines)}\n")
    (log := tmp_path / "new.log").write_text("".join(lines))
    status, seen, _ = cli("site", "compare", tmp_path, log, "--json")
    assert (status, seen["changed"], len(versions(tmp_path))) == (0, True, 1)
    status, first, _ = cli("site", "update", tmp_path, log, "--note", "<b>crate</b>", "--json")
    assert (status, first["updated"], first["new_version"]) == (0, True, 2)
    assert {change["kind"] for change in first["changes"]} == {"gone", "missing"}
    assert (tmp_path / "site.png").exists()
    status, text, _ = cli("site", "update", tmp_path, log)
    assert status == 0
    assert "No change from version 2" in " ".join(text.split())
    assert [version.note for version in versions(tmp_path)] == ["", "<b>crate</b>"]
    assert load_site(tmp_path, 1).boxes[-1].tolist() == OLD


def test_a_cloud_in_the_wrong_place_is_not_stored(cli, tmp_path):
    save_site(room(*SIDES), tmp_path)
    moved = scanned(room(*SIDES)).moved(planar(0.5, 1, 1))
    write_cloud(tmp_path / "moved.pcd", moved.points + np.array([0, 0, 0.3]))
    status, text, _ = cli("site", "update", tmp_path, tmp_path / "moved.pcd", "--align", "none")
    assert status == 1
    assert "Nothing was stored" in " ".join(text.split())
    assert len(versions(tmp_path)) == 1


@pytest.mark.parametrize(
    ("by", "settings_", "message"),
    [
        (500, {}, "outside the site"),
        (0, {"tolerance": np.nan}, "tolerance"),
        (0, {"height": 3}, "height"),
    ],
)
def test_bad_input(by, settings_, message):
    scan = scanned(room(*SIDES), STOPS[:1]).moved(shift((by, 0, 0)))
    with pytest.raises(InputError, match=message):
        compare(room(*SIDES), [scan], align="none", **settings_)


def test_the_bmx_track(data):
    old, new = read_scans([data / f"sites/stadium/autzen-bmx-{year}.las" for year in (2010, 2023)])
    heights = compare(build([old]).site, [new]).heights
    assert heights.median == pytest.approx(0.3, abs=0.06)
    assert (heights.least, heights.most) == pytest.approx((-1.9, 1.9), abs=0.3)


def test_an_update_shows_a_camera_what_came_and_not_what_went():
    def cloud(*boxes):
        points = points_on(Site(boxes=np.array([*SIDES, *boxes], float)).triangles, 40_000)[0]
        floor = np.mgrid[-4:4:0.06, -3:3:0.06, 0:1].reshape(3, -1).T
        for x, y, _, a, b, *_ in boxes:
            floor = floor[(abs(floor[:, :2] - (x, y)) > (a, b)).any(axis=1)]
        points = np.vstack([points[points[:, 2] > 0.01], floor])
        red = (abs(points[:, :2] - boxes[0][:2]) < 0.45).all(axis=1)
        return Scan(points, colours=np.where(red[:, None], (250, 0, 0), 90).astype(np.uint8))

    site = build([cloud(OLD)], cell=0.06).site
    look = updated(compare(site, [cloud(NEW)], align="none")).look
    old, new = (
        (abs(look.points[:, :2] - own[:2]) < 0.5).all(axis=1) & (look.points[:, 2] > 0.3)
        for own in (OLD, NEW)
    )
    assert (old.sum(), new.sum() > 100) == (0, True)
    assert np.median(look.colours[new], axis=0).tolist() == [250, 0, 0]
