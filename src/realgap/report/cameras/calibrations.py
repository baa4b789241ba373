"""A calibration: its text, and a picture of where the corners were and how far they miss."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from realgap.report.pictures import write_png
from realgap.report.terminal import bullets, paragraphs, table, wrapped
from realgap.sensors.camera.calibrating import Calibrated
from realgap.sensors.camera.photos import read_photo, shrunk

_MAGNIFIED = 30


def show_calibrated(found: Calibrated) -> str:
    camera = found.calibration
    used = [photo for photo in found.photos if not photo.left_out]
    values = *camera.focal, *camera.centre
    rows = [
        (name, f"{value:.1f}", f"± {doubt:.1f}")
        for (name, doubt), value in zip(found.doubts.items(), values, strict=True)
    ]
    distances = [photo.distance for photo in used if photo.distance]
    away = f" It was {min(distances):.2f} to {max(distances):.2f} m away." if distances else ""
    left, right = camera.rays([(x - 0.5, camera.centre[1]) for x in (0, camera.width)])[:, 0]
    return paragraphs(
        wrapped(
            "A board of {} × {} inner corners, ".format(*found.board)
            + f"in {len(used)} of {len(found.photos)} photos of {camera.width} × {camera.height}."
            f"{away} Its corners miss by {found.error:.2f} px (RMS)."
        ),
        table(("", "px", "90 % interval"), rows),
        f"The view is {np.degrees(np.arctan(right) - np.arctan(left)):.1f}° wide. "
        f"Distortion ({camera.model}): {', '.join(f'{k:.4g}' for k in camera.distortion)}",
        bullets(
            [f"{p.path} is left out: {p.left_out}." for p in found.photos if p.left_out]
            + list(found.notes)
        ),
    )


def write_calibrated(path: Path, found: Calibrated) -> None:
    write_png(path, functools.partial(_draw, found), (13, 5.2))


def _draw(found: Calibrated, figure: Any) -> None:
    camera, used = found.calibration, [photo for photo in found.photos if not photo.left_out]
    worst = max(used, key=lambda photo: photo.error or 0)
    first, second = figure.subplots(1, 2)
    extent = -0.5, camera.width - 0.5, camera.height - 0.5, -0.5
    first.imshow(shrunk(read_photo(worst.path, camera), 1000), extent=extent)
    first.plot(*np.asarray(worst.corners).T, "+", color="#e8590c")
    first.set_title(f"The photo that fits worst: {worst.path.name}, {worst.error:.2f} px")
    for photo in used:
        ends = np.asarray(photo.corners) + np.multiply.outer(
            (0, _MAGNIFIED), np.asarray(photo.misses)
        )
        (dots,) = second.plot(*ends[0].T, ".", markersize=3)
        second.plot(ends[..., 0], ends[..., 1], color=dots.get_color(), linewidth=0.6)
    second.set(aspect="equal", xlim=extent[:2], ylim=extent[2:])
    second.set_title(f"Every corner, with its miss {_MAGNIFIED} times as long; a colour a photo")
    second.spines[:].set_visible(True)
    for axes in (first, second):
        axes.grid(False)
