"""The pose in which the mesh best explains what the network sees.

Clutter often looks like some part of an object, but seldom like all its parts in their places. All
lengths here are in radii, as seen from a camera that faces the place where the object may be.
"""

from typing import Any, NamedTuple

import numpy as np

PARTS = 32  # patches of the object's surface
SPOT, SPOT_CENTRE = 8, 1.5  # px: the network describes each spot, as seen from here in it
VIEW_SIDE, VIEW_RADIUS = 112, 52.0  # px, of the views of the mesh

_STEP = SPOT / VIEW_RADIUS
_LINE = (np.arange(0, VIEW_SIDE, SPOT) + SPOT_CENTRE - (VIEW_SIDE - 1) / 2) / VIEW_RADIUS
_FINE = _STEP / 3  # between the nodes of the grid of evidence
_AXIS = _FINE * np.arange(-34, 35)
_SHIFTS, _SIZES = _STEP * np.arange(-2, 3), (0.85, 1.0, 1.18)  # of the first search
_NAMED = 0.035  # what the evidence of the parts counts, beside the likeness to the words
_HIDDEN, _ELSE = 0.3, 0.1  # these bound what one part counts against a pose, and for it
_ROUNDS = 64, 32, 24, 16, 12, 8, 8  # how many poses go on from each
_TRIES = 12
_SPANS = np.array([0.1, 0.1, 0.12, 0.055, 0.055, 0.055])  # of the first: turn, shift, log size
_TILT = 0.3  # rad: a view holds only about this far from its own pose
_GROWTH = 0.8  # size counts to this power, or a pose would shrink into the best of the object
_GLANCED = 1200  # views, where time counts for more than the best fit


class Match(NamedTuple):
    score: float  # about 0.15 for clutter, and 0.5 for a clear view of the object
    shift: Any  # (2,)
    size: float
    rotation: Any  # (3, 3), from the mesh's frame


def evidence(parts: Any, words: Any, inside: Any, middle: Any, radius: float) -> Any:
    """(node, node, kind): how much each place speaks for no part, each part, and each word.

    `parts` and `words` are the network's, for a picture in which the object may be at `middle`.
    Spots that are not `inside` the photo say nothing.
    """
    clutter = parts[..., :1]
    ratios = np.log((PARTS * parts[..., 1:] + _HIDDEN * clutter + 1e-6) / (clutter + _ELSE))
    kinds = np.concatenate([np.zeros_like(clutter), _NAMED * ratios, words], -1) * inside
    across, down = (
        _between((centre + radius * _AXIS - SPOT_CENTRE) / SPOT, len(parts)) for centre in middle
    )
    return across @ np.tensordot(down, kinds, 1)


class Matcher:
    """Views of the mesh. Each has `points` (point, 5): a column and a row of spots, the depth, the
    part and the word; the mesh's rotation; and the area of its outline."""

    def __init__(self, points: Any, rotations: Any, areas: Any) -> None:
        column, row, _, part, word = points.astype(int).transpose(2, 0, 1)
        self._points = np.stack([_LINE[column], _LINE[row], points[..., 2]], 1, dtype=np.float32)
        self._spots, self._kinds = row * len(_LINE) + column, np.stack([part, 1 + PARTS + word])
        self._rotations, self._weights = rotations, np.sqrt(areas / max(areas.mean(), 1e-9))

    def best(self, field: Any, thorough: bool) -> Match:
        """The best pose in a grid of `evidence`."""
        rng = np.random.default_rng(0)
        views, poses = self._starts(field, None if thorough else _GLANCED)
        for index, kept in enumerate(_ROUNDS if thorough else _ROUNDS[2:5]):
            views, poses = np.repeat(views[:kept], _TRIES), np.repeat(poses[:kept], _TRIES, axis=0)
            tried = rng.normal(0, _SPANS * 0.8**index, poses.shape)
            tried[::_TRIES] = 0
            poses += tried
            scores = self._scores(field, views, poses)
            # Each start goes on from its own best try, so that different poses stay in the race.
            own = scores.reshape(-1, _TRIES).argmax(axis=1) + np.arange(0, len(scores), _TRIES)
            own = own[np.argsort(-scores[own], kind="stable")]
            views, poses, scores = views[own], poses[own], scores[own]
        weights = np.exp((scores - scores[0]) / (0.2 * abs(scores[0]) + 1e-9))
        weights *= np.linalg.norm(poses[:, 3:5] - poses[0, 3:5], axis=1) < 0.3
        *shift, size = weights @ poses[:, 3:] / weights.sum()
        rotation = _turns(poses[:1, :3])[0] @ self._rotations[views[0]]
        return Match(float(scores[0]), np.array(shift), float(np.exp(size)), rotation)

    def _starts(self, field: Any, count: int | None) -> tuple[Any, Any]:
        """The views at a few places and sizes; the best views first, each at its best place."""
        across, down, sizes = (grid.ravel() for grid in np.meshgrid(_SHIFTS, _SHIFTS, _SIZES))
        shifts = np.stack([across, down])
        columns, rows = _nodes(shifts[:, None] + _LINE[:, None] * sizes)
        table = field[rows[:, None], columns[None]].transpose(0, 1, 3, 2).reshape(-1, len(sizes))
        part, word = self._spots[:count] * field.shape[-1] + self._kinds[:, :count]
        scores = np.zeros((len(part), len(sizes)), np.float32)
        for point in range(0, part.shape[1], 1 if count is None else 2):
            scores += table[part[:, point]]
            scores += table[word[:, point]]
        scores *= self._weights[:count, None] * sizes**_GROWTH
        views = np.argsort(-scores.max(axis=1), kind="stable")[: _ROUNDS[0]]
        places = scores[views].argmax(axis=1)
        still = np.zeros((len(views), 3))
        return views, np.column_stack([still, shifts.T[places], np.log(sizes[places])])

    def _scores(self, field: Any, views: Any, poses: Any) -> Any:
        """The mean evidence where each pose puts its view's points, with more for larger ones."""
        sizes = np.exp(poses[:, 5])
        turned = (_turns(poses[:, :3])[:, :2] * sizes[:, None, None]).astype(np.float32)
        nodes = _nodes(turned @ self._points[views] + poses[:, 3:5, None].astype(np.float32))
        places = (nodes[:, 1] * len(_AXIS) + nodes[:, 0]) * field.shape[-1]
        scores = field.take(places + self._kinds[:, views]).sum(axis=0).mean(axis=1)
        scores = scores * self._weights[views] * sizes**_GROWTH
        return scores - 0.05 * np.abs(scores) * np.sum(poses[:, :2] ** 2, axis=1) / _TILT**2


def _nodes(places: Any) -> Any:
    return (np.rint(places * (1 / _FINE)).astype(int) + len(_AXIS) // 2).clip(0, len(_AXIS) - 1)


def _between(places: Any, count: int) -> Any:
    """The matrix that interpolates `count` samples at `places`. Beyond them it fades to 0."""
    return (1 - np.abs(places[:, None] - np.arange(count))).clip(0).astype(np.float32)


def _turns(vectors: Any) -> Any:
    """(n, 3, 3) from small rotation vectors, by Cayley's formula."""
    cross = np.cross(np.eye(3), vectors[:, None] / 2)
    share = 2 / (1 + np.sum(vectors**2, axis=1) / 4)
    return np.eye(3) + share[:, None, None] * (cross + cross @ cross)
