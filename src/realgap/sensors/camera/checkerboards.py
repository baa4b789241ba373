"""Finding a checkerboard's inner corners in a photo."""

from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.photos import shrunk

Board = tuple[int, int]
"""Inner corners along the two sides."""

_SEARCHED = 1280  # px along the longer side. The corners are then refined at full size
_PLAIN = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
_STOP = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.001)


def guessed_board(photos: Iterable[Array]) -> Board | None:
    """The board that most of the photos seem to show. One alone may be a row out."""
    votes: Counter[Board] = Counter()
    for photo in photos:
        grey = shrunk(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), _SEARCHED)
        cv2.setRNGSeed(0)
        found, _, grid = cv2.findChessboardCornersSBWithMeta(grey, (3, 3), cv2.CALIB_CB_LARGER)
        if found:
            votes[max(grid.shape), min(grid.shape)] += 1
    return max(votes, key=lambda board: (votes[board], board), default=None)


def corners_in(photo: Array, board: Board) -> Array | None:
    """Pixels (corner, 2), row by row; None unless the whole board is seen."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    small = shrunk(grey, _SEARCHED)
    if min(small.shape) < 3 * min(board) + 15:
        return None
    cv2.setRNGSeed(0)
    found, corners = cv2.findChessboardCorners(small, board, flags=_PLAIN)
    if not found:  # the slower search bears blur and noise better
        found, corners = cv2.findChessboardCornersSB(small, board, flags=cv2.CALIB_CB_EXHAUSTIVE)
    if not found:
        return None
    corners = (corners.reshape(-1, 2) + 0.5) * np.divide(grey.shape, small.shape)[::-1] - 0.5
    corners = corners.astype(np.float32)
    grid = corners.reshape(board[1], board[0], 2)
    spacing = min(np.linalg.norm(np.diff(grid, axis=a), axis=-1).min() for a in (0, 1))
    # A window that reaches the next corner, or the board's rim, pulls the corner aside.
    reach = max(int(spacing * 0.3), 2)
    return cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), _STOP).reshape(-1, 2)
