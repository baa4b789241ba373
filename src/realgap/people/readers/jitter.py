"""A tracker's jitter, which makes standing look like slow walking."""

import math
from dataclasses import replace

import numpy as np

from realgap.arrays import Array
from realgap.parameters.distributions import robust_deviation
from realgap.people.motion import STRIDE
from realgap.people.tracks import Tracks

_NAMED, _SMOOTHED = 0.03, 0.02  # m
_CLOSE = 0.21  # s between rows, at most, for jitter to be told from the turns that people make
_CALM = 0.05  # m/s: the jitter that may be left in a velocity
_WIDEST = 1.4  # s that one position is smoothed over
_MOST_ROWS = 20  # that are used on either side


def steadied(tracks: Tracks, notes: list[str]) -> Tracks:
    jitter, step = _jitter(tracks), tracks.step
    said = f"Positions jitter by about {100 * jitter:.0f} cm, so"
    if jitter > _SMOOTHED and step < _CLOSE:
        # Two means that lie a stride apart differ only by the rows at their ends.
        seconds = jitter * math.sqrt(2 * step / STRIDE) / _CALM
        reach = int(np.clip(round(min(seconds, _WIDEST) / step / 2), 1, _MOST_ROWS))
        notes.append(f"{said} they are smoothed over {(2 * reach + 1) * step:.1g} s.")
        return replace(tracks, position=_smoothed(tracks, reach))
    if jitter > _NAMED:
        notes.append(
            f"{said} some who stand will count as walking slowly. The rows are too far apart to "
            "smooth that away."
        )
    return tracks


def _jitter(tracks: Tracks) -> float:
    """The standard deviation of white noise in m, from second differences where rows are close."""
    same, seconds = np.diff(tracks.person) == 0, np.diff(tracks.time)
    even = same[1:] & same[:-1] & (np.abs(np.diff(seconds)) < 0.3 * tracks.step)
    even &= seconds[1:] < 0.55
    before, after = seconds[:-1][even, None], seconds[1:][even, None]
    moves = np.diff(tracks.position, axis=0)
    bends = np.abs(moves[1:][even] * before - moves[:-1][even] * after) * 2 / (before + after)
    return robust_deviation(bends) / 6**0.5 if len(bends) else 0.0


def _smoothed(tracks: Tracks, reach: int) -> Array:
    """From a line through each row's neighbours, so that ends and gaps keep their speed."""
    rows, limit = np.arange(len(tracks.time)), (reach + 0.5) * tracks.step
    count, times, squares = np.zeros((3, len(rows), 1))
    places, products = np.zeros((2, len(rows), 2))
    for offset in range(-reach, reach + 1):
        other = (rows + offset).clip(tracks.firsts[tracks.who], tracks.lasts[tracks.who])
        time = (tracks.time[other] - tracks.time)[:, None]
        used = (other == rows + offset)[:, None] & (np.abs(time) < limit)
        time, place = time * used, (tracks.position[other] - tracks.position) * used
        count, times, squares = count + used, times + time, squares + time**2
        places, products = places + place, products + time * place
    spread = (count * squares - times**2).clip(1e-12)
    return tracks.position + (squares * places - times * products) / spread
