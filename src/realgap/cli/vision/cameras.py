"""`realgap vision calibrate`, `estimate` and `compare`."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

import numpy as np

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.sites.options import spare
from realgap.errors import several
from realgap.report import terminal
from realgap.report.cameras.calibrations import show_calibrated, write_calibrated
from realgap.report.cameras.gaps import randomize_text, show_gaps, write_gaps
from realgap.sensors.camera import calibrating
from realgap.sensors.camera.calibration_files import write_calibration
from realgap.sensors.camera.estimating.traits import Traits, measure
from realgap.sensors.camera.lens import Model
from realgap.sensors.camera.photos import listed_photos
from realgap.vision.gaps.comparing import compare_pictures

_ESTIMATED = {
    "exposure": "stops from mid grey",
    "red": "stops over green",
    "blue": "stops over green",
    "clipped": "share of white pixels",
    "blur": "px",
    "noise": "levels of 255, at mid grey",
    "shot_noise": "",
    "read_noise": "",
    "compression": "1 - JPEG quality / 100",
}


def calibrate(options: Namespace) -> Outcome:
    out = options.out or Path("camera")
    file, picture = out / "camera.yml", out / "calibration.png"
    spare(photos := listed_photos(options.photos), (file, picture))
    model: Model = "fisheye" if options.fisheye else "opencv"
    found = calibrating.calibrate(photos, options.board, options.square, model)
    write_calibration(file, found.calibration, avg_reprojection_error=found.error)
    write_calibrated(picture, found)
    text = terminal.paragraphs(
        show_calibrated(found), f"Wrote {file}, for --camera, and {picture}."
    )
    data = dict(
        zip(found.doubts, [*found.calibration.focal, *found.calibration.centre], strict=True)
    )
    return Outcome(data | files.plain(found) | {"files": [file, picture]}, text)


def estimate(options: Namespace) -> Outcome:
    paths = listed_photos(options.photos)
    found = measure(paths)
    ranges = {}
    for name in (field.name for field in fields(Traits)):
        known = [value for own in found.values() if np.isfinite(value := getattr(own, name))]
        ends = np.quantile(known, [0.5, 0.05, 0.95]).tolist() if known else [None] * 3
        ranges[name] = dict(zip(("value", "low", "high"), ends, strict=True))
    rows = [(name, *ranges[name].values(), unit) for name, unit in _ESTIMATED.items()]
    text = terminal.paragraphs(
        f"The median of {several(len(found), 'photo')}, with the middle 90 % of them:",
        terminal.table(("", "median", "low", "high", ""), rows),
    )
    images = [{"path": path, **files.plain(found[path])} for path in paths]
    return Outcome({"traits": ranges, "images": images}, text)


def compare(options: Namespace) -> Outcome:
    found = compare_pictures(options.renders, options.photos)
    out = options.out or Path("gap")
    page, settings = out / "gap.html", out / "randomize.toml"
    files.write(settings, randomize_text(found))
    write_gaps(page, found)
    text = terminal.paragraphs(
        show_gaps(found), f"Report: {page}\nFor `vision synth` and `train`: --randomize {settings}"
    )
    counts = {"renders": len(found.renders), "photos": len(found.photos)}
    return Outcome(counts | files.plain(found) | {"files": [page, settings]}, text)
