"""A calibration from photos of a checkerboard."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from scipy import stats
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, even_indices
from realgap.errors import InputError
from realgap.progress import progress
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.checkerboards import Board, corners_in, guessed_board
from realgap.sensors.camera.lens import Model
from realgap.sensors.camera.photos import evenly, listed_photos, read_sized, usual_size

_FEWEST, _MOST = 3, 60  # photos in a fit; more only slow it
_VOTERS = 7  # photos that say which board it is
_FOLDS = 12
_STOP = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 50, 1e-5)
_LEAST_TILT = np.radians(8)  # between the two most different boards
_TILT_IT = "Tilt the board by 20° to 45°, to each side and up and down."


@dataclass(frozen=True)
class BoardPhoto:
    path: Path
    left_out: str = ""  # why, if it is not in the fit
    error: float | None = None  # px, the RMS miss of its corners
    distance: float | None = None  # m to the board's middle, if the squares' size is given
    corners: Array | None = field(default=None, repr=False, metadata={"stored": False})
    misses: Array | None = field(default=None, repr=False, metadata={"stored": False})


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    board: Board
    error: float  # px, the RMS miss of all corners
    doubts: dict[str, float]  # px, half the 90 % interval of fx, fy, cx and cy
    coverage: float  # the share of the picture within the corners' outline
    photos: tuple[BoardPhoto, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Fit:
    calibration: Calibration
    points: Array  # (photo, corner, 3) in the camera's frame, in squares
    misses: Array  # (photo, corner, 2)

    @property
    def errors(self) -> Array:
        return np.sqrt(np.square(self.misses).sum(-1).mean(-1))

    @property
    def intrinsics(self) -> Array:
        return np.concatenate([self.calibration.focal, self.calibration.centre])


def calibrate(
    photos: Iterable[str | os.PathLike[str]],
    board: Board | None = None,
    square: float | None = None,
    model: Model = "opencv",
) -> Calibrated:
    """Calibrate from photos, or folders of them. By default the `board` is counted in them.

    The side of a `square`, in metres, changes no intrinsics. It gives each board's distance.
    """
    paths = listed_photos(photos)
    if not paths:
        raise InputError("no photos were given.")
    if square is not None and not 0.0005 <= square <= 1:
        raise InputError(f"a square's side is in metres, such as 0.025; {square:g} is not likely.")
    if board and not 3 <= min(board) <= max(board) <= 100:
        raise InputError("a board must have from 3 to 100 inner corners along each side.")
    size = usual_size(paths)
    board, corners = _detected(paths, size, board)
    left_out = _unusable(paths, corners, size)
    used = [index for index, why in enumerate(left_out) if not why]
    fit = _fitted(corners[used], board, size, model)
    # A bent board or a shaken photo would spoil the rest.
    while len(used) > _FEWEST + 1 and fit.errors.max() > max(3 * np.median(fit.errors), 0.5):
        left_out[used.pop(fit.errors.argmax())] = f"its corners miss by {fit.errors.max():.1f} px"
        fit = _fitted(corners[used], board, size, model)
    doubts = _doubts(fit, corners[used], board)
    seen = [BoardPhoto(path, why) for path, why in zip(paths, left_out, strict=True)]
    for row, index in enumerate(used):
        distance = square and square * float(np.linalg.norm(fit.points[row].mean(axis=0)))
        figures = float(fit.errors[row]), distance, corners[index], fit.misses[row]
        seen[index] = BoardPhoto(paths[index], "", *figures)
    coverage = cv2.contourArea(cv2.convexHull(corners[used].reshape(-1, 2))) / (size[0] * size[1])
    error = float(np.sqrt(np.square(fit.errors).mean()))
    named = dict(zip(("fx", "fy", "cx", "cy"), doubts.tolist(), strict=True))
    notes = _notes(fit.calibration, error, named["fx"], coverage)
    return Calibrated(fit.calibration, board, error, named, coverage, tuple(seen), tuple(notes))


def _detected(
    paths: Sequence[Path], size: tuple[int, int], given: Board | None
) -> tuple[Board, Array]:
    """The board, and its corners (photo, corner, 2), which are NaN where it was not found."""

    def read(path: Path) -> Array:
        return read_sized(path, size, "the other photos")

    def guess() -> Board | None:
        return guessed_board(map(read, evenly(paths, _VOTERS)))

    if not (board := given or guess()):
        raise InputError(
            "no checkerboard was found. It must be whole and sharp, with a light rim, and with no "
            "markers in its squares. If it is, count its inner corners, as in --board 9x6."
        )
    corners = np.full((len(paths), board[0] * board[1], 2), np.nan, np.float32)
    with progress("Finding corners", len(paths), "photo") as advance:
        for row, path in zip(corners, paths, strict=True):
            if (found := corners_in(read(path), board)) is not None:
                row[:] = found
            advance()
    missed = np.isnan(corners[:, 0, 0]).mean() > 0.5
    if given and missed and (other := guess()) and other != (max(given), min(given)):
        raise InputError(
            f"most photos show no board of {given[0]} × {given[1]} inner corners. It seems to have "
            f"{other[0]} × {other[1]}: count the points where four squares meet."
        )
    return board, corners


def _unusable(paths: Sequence[Path], corners: Array, size: tuple[int, int]) -> list[str]:
    """Why each photo is of no use, or nothing. Repeats would make the fit look surer than it is."""
    why = ["no whole board was found" * bool(np.isnan(own).any()) for own in corners]
    kept: list[int] = []
    for index in (index for index, cause in enumerate(why) if not cause):
        same = np.abs(corners[kept] - corners[index]).max(axis=(1, 2)) < max(size) / 200
        if same.any():
            why[index] = f"the board is as in {paths[kept[same.argmax()]].name}"
        else:
            kept.append(index)
    if len(kept) < _FEWEST:
        raise InputError(
            f"the whole board is seen in {len(kept)} different poses, and {_FEWEST} are the least. "
            f"Ten to twenty are better. {_TILT_IT}"
        )
    for index in np.delete(kept, even_indices(len(kept), _MOST)):
        why[index] = f"{_MOST} photos are enough"
    return why


def _fitted(corners: Array, board: Board, size: tuple[int, int], model: Model) -> _Fit:
    rows, columns = np.divmod(np.arange(board[0] * board[1]), board[0])
    grid = np.stack([columns, rows, 0 * rows], -1).astype(np.float32)
    known, seen = [grid[None]] * len(corners), list(corners[:, None])
    try:
        if model == "fisheye":
            flags = cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
            found = cv2.fisheye.calibrate(
                known, seen, size, np.eye(3), np.zeros(4), flags=flags, criteria=_STOP
            )
        else:
            found = cv2.calibrateCamera(known, seen, size, np.eye(3), np.zeros(5))
        _, matrix, terms, turns, shifts = found
        calibration = Calibration(*size, matrix, terms, model=model)
    except (cv2.error, InputError):
        raise InputError(f"these photos give no calibration. {_TILT_IT}") from None
    rotations = Rotation.from_rotvec(np.reshape(turns, (-1, 3))).as_matrix()
    points = grid @ rotations.swapaxes(1, 2) + np.reshape(shifts, (-1, 1, 3))
    return _Fit(calibration, points, np.nan_to_num(calibration.project(points) - corners, nan=1e3))


def _doubts(fit: _Fit, corners: Array, board: Board) -> Array:
    """A jackknife over the photos, since the errors of one photo's corners go together."""
    camera, count = fit.calibration, min(len(corners), _FOLDS)
    size, fold = (camera.width, camera.height), np.arange(len(corners)) % count
    others = [_fitted(corners[fold != k], board, size, camera.model) for k in range(count)]
    errors = np.std([other.intrinsics for other in others], axis=0) * np.sqrt(count - 1)
    doubts = stats.t.ppf(0.95, count - 1) * errors
    sides = fit.points - fit.points[:, :1]
    normals = np.cross(sides[:, 1], sides[:, board[0]])
    if np.abs(normals @ normals.T).min() > np.cos(_LEAST_TILT) or doubts[0] > camera.focal[0] / 4:
        raise InputError(f"these photos cannot tell the focal length. {_TILT_IT}")
    return doubts


def _notes(camera: Calibration, error: float, doubt: float, coverage: float) -> Iterable[str]:
    if (share := doubt / camera.focal[0]) > 0.01:
        yield f"The focal length is only known to {100 * share:.1f} %. Add photos. {_TILT_IT}"
    if coverage < 0.6:
        yield (
            f"The corners cover {100 * coverage:.0f} % of the picture, and the distortion beyond "
            "them is a guess. Add photos with the board at the picture's edges."
        )
    if error > max(1, camera.width / 1500):
        wide = " For a very wide lens, try --fisheye." * (camera.model != "fisheye")
        yield f"The corners miss by {error:.1f} px. Is the board flat, and the focus fixed?{wide}"
