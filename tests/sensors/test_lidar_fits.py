"""`fit_lidar` and `site lidar`, on simulated scans with planted faults and on a real office."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

from realgap.errors import InputError
from realgap.sensors import Lidar, LidarFit, fit_lidar
from realgap.sites import read_scan
from realgap.sites.scan import Scan
from realgap.sites.site import Site
from realgap.sites.storing import save_site


@pytest.fixture(scope="module")
def cases(benchmark_module):
    return benchmark_module("lidar_fits")


@pytest.fixture(scope="module")
def flat(cases):
    return cases.trial(cases.FLAT, 0, 100)


@pytest.fixture(scope="module")
def fit(flat):
    return fit_lidar(*flat)


def assert_recovered(fit, lidar, names):
    for name in names:
        found, true = fit.parameters[name], lidar.faults[name].nominal
        assert abs(found.value - true) < found.high - found.low < abs(true), name


def test_planted_faults_are_told_apart_from_the_errors_of_site_and_poses(cases, fit):
    names = ("noise", "noise_growth", "dropout_growth", "skew", "turn[z]", "shift[x]", "shift[y]")
    assert_recovered(fit, cases.FLAT, names)
    assert 0.01 < fit.site_error < 0.04
    assert (fit.lidar.beams, fit.lidar.rings, fit.lidar.sweep_rate) == (240, 1, 5)
    assert fit.check.noise["fitted"] == pytest.approx(fit.check.noise["real"], rel=0.1)
    assert fit.check.lost["fitted"] == pytest.approx(fit.check.lost["real"], rel=0.25)
    assert fit.check.range_error["fitted"] < fit.check.range_error["ideal"] / 2


def test_a_flat_scanner_cannot_tell_its_tilt_or_height(fit):
    for name in ("turn[x]", "turn[y]", "shift[z]"):
        assert not fit.parameters[name].identified and name not in fit.samples
    assert any("cannot tell turn[x], turn[y], shift[z]" in note for note in fit.notes)


def test_a_clockwise_scanner_with_rings_that_is_mounted_sideways(cases):
    lidar = replace(cases.RINGED, beams=120, rings=3, turn=(0.03, -0.04, 1.6), skew=-0.1)
    site, scan = cases.trial(lidar, 1, 32, error=0.002)
    order = np.arange(360).reshape(3, 120).T.ravel()  # column after column, as such scanners send
    mixed = [
        replace(s, directions=s.directions[order], ranges=s.ranges[order]) for s in scan.sweeps
    ]
    fit = fit_lidar(site, replace(scan, sweeps=tuple(mixed)))
    assert_recovered(fit, lidar, ("noise", "skew", "turn[x]", "turn[y]", "turn[z]"))
    assert (fit.lidar.rings, fit.lidar.lowest) == (3, pytest.approx(-0.3, abs=1e-4))


def test_an_ideal_scanner_has_no_faults_and_a_mast_is_no_dropout(cases):
    site, scan = cases.trial(Lidar(beams=120), 2, 24, error=0)
    for sweep in scan.sweeps:
        sweep.ranges[10:22] = np.nan
    fit = fit_lidar(site, scan)
    assert max(abs(value) for value in fit.best.values()) < 1e-3
    assert any("perhaps at the robot itself" in note for note in fit.notes)


def test_a_scanner_at_rest_tells_its_noise_but_not_its_mounting(flat):
    site, scan = flat
    still = tuple(replace(scan.sweeps[0], time=None) for _ in range(8))
    found = fit_lidar(site, replace(scan, sweeps=still)).parameters
    assert found["noise"].identified and not found["turn[z]"].identified


def test_a_fit_is_stored_and_is_a_spread(fit, tmp_path):
    fit.save(tmp_path / "lidar.json")
    back = LidarFit.load(tmp_path)
    assert (back.lidar, back.parameters, back.notes) == (fit.lidar, fit.parameters, fit.notes)
    drawn = back.spread("top").draw(2000)["sensor.top.range.turn[z]"]
    found = fit.parameters["turn[z]"]
    assert np.mean((drawn > found.low) & (drawn < found.high)) == pytest.approx(0.9, abs=0.03)
    lidar = back.on("top", preset="lds-01", beams=90)
    assert (lidar.beams, lidar.max_range) == (90, 3.5)
    assert (lidar.turn[2], lidar.noise) == (found.value, fit.best["noise"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "newer"),
        ({"samples": {"hiss": [1]}}, 'no "hiss"'),
        ({"samples": {"noise": [None]}}, "not a list of numbers"),
        ({"lidar": {"beams": 0}}, "beams"),
        ({"lidar": {"beams": 2.5}}, "beams"),
    ],
)
def test_a_damaged_file_is_refused(fit, tmp_path, change, message):
    fit.save(path := tmp_path / "lidar.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"lidar.json.*{message}"):
        LidarFit.load(path)


def test_scans_that_cannot_serve_are_refused(flat):
    site, scan = flat
    few, away = replace(scan, sweeps=scan.sweeps[:10]), np.eye(4)
    away[:2, 3] = 200
    for wrong, message in (
        (Scan(scan.points), "where the scanner stood"),
        (replace(scan, sweeps=scan.sweeps[:3]), "at least 8 sweeps"),
        (few.moved(away), "do not lie in the site"),
    ):
        with pytest.raises(InputError, match=message):
            fit_lidar(site, wrong)


def test_the_command_on_a_real_office(data, tmp_path, cli):
    """The site is a post at each return of some sweeps, and the others are fitted."""
    with gzip.open(data / "sites/office/intel-corrected.log.gz", "rt") as log:
        lines = [line for line in log if line.startswith("FLASER")][100:160]
    (tmp_path / "even.log").write_text("".join(lines[::2]))
    (tmp_path / "odd.log").write_text("".join(lines[1::2]))
    places = np.unique((read_scan(tmp_path / "even.log").points / 0.1).round(), axis=0) * 0.1
    posts = np.hstack([places, np.tile([0.05, 0.05, 1, 1, 0, 0, 0], (len(places), 1))])
    save_site(Site(floor=0.0, boxes=posts, flat=True), tmp_path / "site")
    status, found, _ = cli("site", "lidar", tmp_path / "site", tmp_path / "odd.log", "--json")
    assert status == 0 and found["lidar"]["beams"] == 180
    assert 0.003 < found["check"]["noise"]["real"] < 0.012 < found["site_error"]
    assert abs(found["parameters"]["turn[z]"]["value"]) < 0.01
    assert LidarFit.load(tmp_path / "site").sweeps == 30
    assert (tmp_path / "site/lidar.png").read_bytes().startswith(b"\x89PNG")
