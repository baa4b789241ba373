"""Splitting the fit logs into blocks to train on and blocks to leave out."""

from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.identification.windows import Windows, cut_windows, default_seconds
from realgap.logs import Logs
from realgap.robot import Robot

_TRAIN, _CHOOSE, _SCORE = range(3)
_TURNS = (_TRAIN, _TRAIN, _CHOOSE, _TRAIN, _TRAIN)
_TURNS_WITH_SCORING = (_TRAIN, _CHOOSE, _TRAIN, _TRAIN, _SCORE, _TRAIN)
_BLOCK = 3  # windows, at most
OVERLAP = 10  # windows that cover each moment of a block to train on
_MOST = 2500  # windows over all the blocks
_MOST_LEFT_OUT = 80
_FEWEST = 12  # windows' worth of log


@dataclass(frozen=True)
class Blocks:
    """No moment of a log is in two of these."""

    train: Windows  # they overlap
    choose: Windows  # for when to stop, and whether a residual helps
    score: Windows  # the held-out logs, or else blocks that serve nothing else


def split_blocks(robot: Robot, logs: Logs) -> Blocks:
    """Deal the fit logs out in turn, so that every part has some of every kind of motion."""
    cut_windows(robot, logs.fit, logs.window, most=1)  # says what is lacking
    seconds = logs.window or default_seconds(logs.fit)
    windows = cut_windows(robot, logs.fit, seconds, _MOST, OVERLAP)
    origins, total = {}, 0.0
    for stretch in dict.fromkeys(windows.stretches):
        origins[stretch], total = total - stretch.start, total + stretch.end - stretch.start
    begins = windows.starts + [origins[stretch] for stretch in windows.stretches]
    ends = begins + seconds * windows.filled - 1e-9
    turns = np.array(_TURNS if logs.holdout else _TURNS_WITH_SCORING)
    block = total / (len(turns) * np.ceil(total / (len(turns) * _BLOCK * seconds)))
    first, last = (turns[(time // block).astype(int) % len(turns)] for time in (begins, ends))
    rows = {part: np.flatnonzero((first == part) & (last == part)) for part in set(turns)}
    if total < _FEWEST * seconds or not all(map(len, rows.values())):
        raise InputError(
            f"{listed(str(log.path) for log in logs.fit)}: {total:.1f} s is too little to learn "
            f"from and leave parts out. Record at least {_FEWEST * seconds:g} s."
        )

    def left_out(part: int, apart: float) -> Windows:
        return thinned(windows.only(_spaced(rows[part], begins, apart)), _MOST_LEFT_OUT)

    return Blocks(
        windows.only(rows[_TRAIN]),
        left_out(_CHOOSE, seconds / 4),
        cut_windows(robot, logs.holdout, seconds) if logs.holdout else left_out(_SCORE, seconds),
    )


def thinned(windows: Windows, most: int) -> Windows:
    """At most that many of the windows, evenly spaced."""
    return windows.only(np.linspace(0, len(windows) - 1, min(most, len(windows))).astype(int))


def _spaced(rows: Array, begins: Array, apart: float) -> Array:
    kept = [rows[0]]
    for row in rows[1:]:
        if begins[row] - begins[kept[-1]] > apart - 1e-6:
            kept.append(row)
    return np.array(kept)
