"""Estimates from photos against known truth, and whether the advice of `vision compare` helps.

REALGAP_DATA=... python benchmarks/picture_gaps.py [estimates | advice]
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.optimize import curve_fit
from scipy.special import ndtr
from tabulate import tabulate

from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.calibration_files import read_calibration
from realgap.sensors.camera.checkerboards import corners_in
from realgap.sensors.camera.estimating.traits import traits_of
from realgap.sensors.camera.faults.developing import develop
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.photos import listed_photos, read_photo, shrunk
from realgap.sensors.camera.tones import linear
from realgap.vision.gaps.comparing import compare_pictures
from realgap.vision.synthesis.table_top import TableTop
from realgap.vision.synthesis.writing import synthesise

DATA = Path(os.environ["REALGAP_DATA"]) / "vision"
PLANTED = [  # the trait, its true value, and the faults
    *(("blur", px, {"defocus": px, "shot_noise": 0.02}) for px in (1, 2, 4)),
    *(("shot_noise", size, {"shot_noise": size}) for size in (0.02, 0.08)),
    ("read_noise", 0.01, {"read_noise": 0.01}),
    *(("shot_noise", 0.04, {"shot_noise": 0.04, "compression": c}) for c in (0.1, 0.25, 0.5)),
    *(("exposure", stops, {"exposure": stops}) for stops in (-2, 1)),
    ("blue", -0.4, {"white_balance[blue]": -0.4}),
    *(("compression", c, {"compression": c}) for c in (0.15, 0.7)),
]


def spelled(values: list[float]) -> str:
    return "{:.3g} ({:.3g} to {:.3g})".format(*np.quantile(values, [0.5, 0.05, 0.95]))


def planted() -> list[tuple]:
    """On photos that are halved first, which removes most of their own noise and blur."""
    photos = np.array([shrunk(read_photo(p), 320) for p in listed_photos([DATA / "tabletop"])[::5]])
    camera, keys = Calibration.ideal(320, 240, 286), Randomness.seeded(0, len(photos))
    before, rows = [traits_of(photo) for photo in photos], []
    for trait, truth, faults in PLANTED:
        after = map(traits_of, develop(Frames(photos), camera, faults, keys).colour)
        relative = trait in ("exposure", "blue")
        pairs = zip(after, before, strict=True)
        found = [getattr(new, trait) - relative * getattr(old, trait) for new, old in pairs]
        rows.append((trait, str(faults), truth, spelled(found)))
    return rows


def edge_blur(photo: np.ndarray) -> float:
    """The median deviation of a Gaussian step, fitted across each edge between two corners."""

    def step(x: np.ndarray, low: float, high: float, middle: float, width: float) -> np.ndarray:
        return low + (high - low) * ndtr((x - middle) / width)

    light, corners = linear(photo)[..., 1], corners_in(photo, (9, 6)).reshape(6, 9, 2)
    across, widths = np.linspace(-5, 5, 41), []
    ends = [(corners[:, :-1], corners[:, 1:]), (corners[:-1], corners[1:])]
    for first, second in np.hstack([np.reshape(pair, (2, -1, 2)) for pair in ends]).swapaxes(0, 1):
        along = second - first
        normal = along[::-1] * (1, -1) / np.linalg.norm(along)
        places = (
            first + np.linspace(0.35, 0.65, 7)[:, None, None] * along + across[:, None] * normal
        )
        profile = map_coordinates(light, places.T[::-1], order=1).mean(axis=1)
        widths.append(curve_fit(step, across, profile, (profile[0], profile[-1], 0, 1))[0][3])
    # Less the pixel's own area and the interpolation.
    return float(np.sqrt(np.median(widths) ** 2 - 1 / 12 - 1 / 6))


def real() -> list[tuple]:
    """The checkerboard's camera stands still, so two of its photos differ by noise where flat."""
    photos = [read_photo(path) for path in listed_photos([DATA / "checkerboard"])]
    traits = [traits_of(photo) for photo in photos]
    grey = np.array(photos, float)[..., 0]
    smooth = gaussian_filter(grey, (0, 4, 4))
    scene = np.median(smooth, axis=0)
    flat = (np.hypot(*np.gradient(scene)) < 0.5) & (np.abs(scene - 118) < 25)
    still = flat & (np.abs(smooth - scene) < 3)
    pairs = [(grey[k] - grey[k + 1])[still[k] & still[k + 1]] for k in range(len(grey) - 1)]
    noises = [pair.std() / np.sqrt(2) for pair in pairs if len(pair) > 500]
    edges = [edge_blur(photo) for photo in photos]
    return [
        ("blur", "the board's edges", spelled(edges), spelled([t.blur for t in traits])),
        ("noise", "between photos", spelled(noises), spelled([t.noise for t in traits])),
    ]


def advice(count: int = 40) -> None:
    """Advice from the first half of the photos, scored on the second; all at half size."""
    photos = listed_photos([DATA / "tabletop"])
    scene = TableTop(calibration=read_calibration(DATA / "tabletop/camera.json").scaled(0.5))
    with tempfile.TemporaryDirectory() as scratch:
        first = synthesise(scene, Path(scratch) / "first", pictures=count).folder
        rules = compare_pictures(first, photos[:50]).rules
        wider = scene.spread.randomized(rules)
        second = synthesise(scene, Path(scratch) / "second", pictures=count, spread=wider).folder
        for name, folder in ("default", first), ("widened", second):
            found = compare_pictures(folder, photos[50:])
            outside = {gap.name: gap.outside for gap in found.gaps if gap.outside}
            print(f"{name}: {found.inside:.0%} inside in every trait; outside: {outside}")


if __name__ == "__main__":
    if "advice" not in sys.argv:
        headers = "Trait", "Truth from", "Truth", "Estimate (5 to 95 %)"
        print(tabulate(planted() + real(), headers, "github"))
    if "estimates" not in sys.argv:
        advice()
