"""Positions in metres, from whatever a file has them in."""

import contextlib
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs import units
from realgap.people.motion import quantile_by
from realgap.people.readers.forms import JULICH, Form
from realgap.people.tracks import Tracks

WIDEST = 5_000.0  # m
_WALKING = 1.45  # m/s: the usual brisk speed, which a tenth of people beat
_POSSIBLE = (0.1, 3.5)  # m/s: that speed, from a jam to a hurry
_FREE = (1.0, 2.3)  # m/s: that speed where people have room
_PACKED = (0.35, 0.75)  # m to the nearest neighbour in a crowd that is too dense for it
_EVEN = 1.7  # and the third nearest over that
_HOW = "Give the metres in one unit with --unit, or a tilted camera's matrix with --homography."


def read_homography(path: Path) -> Array:
    cells = files.read_text(path, 1 << 20).replace(",", " ").replace(";", " ").split()
    with contextlib.suppress(ValueError):
        matrix = np.array(cells, float).reshape(3, 3)
        if np.isfinite(matrix).all() and np.linalg.matrix_rank(matrix) == 3:
            return matrix
    raise InputError(f"{path}: a homography is three rows of three numbers, and has an inverse.")


def in_metres(
    tracks: Tracks, unit: str | float | None, matrix: Array | None, form: Form, notes: list[str]
) -> Tracks:
    """With no `unit`, it is the one in which these people walk at a human speed."""
    if matrix is not None:
        mapped = np.c_[tracks.position, np.ones(len(tracks.time))] @ matrix.T
        if not ((mapped[:, 2] > 0).all() or (mapped[:, 2] < 0).all()):
            raise InputError(
                "the homography puts some people past the horizon. Are x and y swapped?"
            )
        tracks, unit = replace(tracks, position=mapped[:, :2] / mapped[:, 2:]), 1.0
    brisk = _brisk(tracks)
    factor = _guessed(tracks, brisk, form, notes) if unit is None else _factor(unit, brisk)
    if not _POSSIBLE[0] < brisk * factor < _POSSIBLE[1]:
        notes.append(
            f"The faster people move at {brisk * factor:.2g} m/s, which is no walking speed. "
            "Check the unit and the clock."
        )
    if (extent := np.ptp(tracks.position, axis=0).max() * factor) > WIDEST:
        raise InputError(
            f"its positions span {extent:,.0f} m, past the limit of {WIDEST:,.0f}. The unit may be "
            "wrong, or a value such as 9999 may stand for a lost position: leave those empty."
        )
    return replace(tracks, position=tracks.position * factor)


def _factor(unit: str | float, brisk: float) -> float:
    if isinstance(unit, str) and unit.casefold().startswith(("px", "pix")):
        raise InputError(f"its positions are in pixels. {_HOW}{_estimate(brisk)}")
    try:
        factor = float(unit)
    except ValueError:
        factor = units.known_factor(str(unit), "m") or math.nan
    if not 0 < factor < math.inf:
        known = ", ".join(units.FACTORS["m"])
        raise InputError(f'"{unit}" is no unit of length. Give {known}, or the metres in one unit.')
    return factor


def _guessed(tracks: Tracks, brisk: float, form: Form, notes: list[str]) -> float:
    if _POSSIBLE[0] < brisk < _POSSIBLE[1] or not brisk:
        return 1.0
    if brisk <= _POSSIBLE[0]:
        raise InputError(
            f"hardly anyone moves: the faster people cover {brisk:.2g} units a second. If the "
            "clock counts frames, give --rate. If x and y are degrees or shares of a picture, "
            "convert them. If they are metres, say so with --unit m."
        )
    for name, factor in (("centimetres", 1e-2), ("millimetres", 1e-3)):
        speed = brisk * factor
        slowed = _POSSIBLE[0] < speed <= _FREE[0] and (
            form.name == JULICH or _is_packed(tracks, factor)
        )
        if _FREE[0] < speed < _FREE[1] or slowed:
            notes.append(
                f"Its positions are taken as {name}, in which the faster people walk at "
                f"{speed:.2f} m/s. If they are pixels, give the metres in one with --unit."
            )
            return factor
    raise InputError(
        f"the faster people cover {brisk:.3g} units a second, which is no walking speed in metres, "
        f"centimetres or millimetres. They may be pixels. {_HOW}{_estimate(brisk)}"
    )


def _estimate(brisk: float) -> str:
    return (
        f" At a usual walking speed that is about --unit {_WALKING / brisk:.2g}." if brisk else ""
    )


def _brisk(tracks: Tracks) -> float:
    """Units a second that 1 in 10 people beat, over the faster part of their tracks."""
    span = max(1, round(0.8 / tracks.step))
    rows = np.arange(len(tracks.time))
    ahead = np.minimum(rows + span, tracks.lasts[tracks.who])
    rows, ahead = (own[tracks.time[ahead] > tracks.time] for own in (rows, ahead))
    moved = np.linalg.norm(tracks.position[ahead] - tracks.position[rows], axis=1)
    speed = moved / (tracks.time[ahead] - tracks.time[rows])
    usual, fastest = (
        float(np.nanquantile(quantile_by(tracks.who[rows], speed, len(tracks.firsts), part), 0.9))
        for part in (0.7, 0.98)
    )
    # In a waiting room everyone stands for most of their time.
    return usual if usual > _POSSIBLE[0] or not _FREE[0] / 2 < fastest < _POSSIBLE[1] else fastest


def _is_packed(tracks: Tracks, factor: float) -> bool:
    """Whether, at this scale, people stand as close and as evenly as in a jam."""
    found = []
    for time in np.quantile(tracks.time, np.linspace(0.1, 0.9, 9), method="nearest"):
        here = factor * tracks.position[np.abs(tracks.time - time) < tracks.step / 2][:500]
        if len(here) > 3:
            found += np.sort(np.linalg.norm(here - here[:, None], axis=2))[:, [1, 3]].tolist()
    nearest, third = np.median(found or [[0, 0]], 0)
    return bool(_PACKED[0] < nearest < _PACKED[1] and third < _EVEN * nearest)
