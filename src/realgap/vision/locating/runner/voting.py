"""Where the network's cells say that the object's centre is."""

from typing import Any

import numpy as np

CELL, CELL_CENTRE = 16, 4.0  # px: the network votes once for each cell, as seen from here in it
RADIUS, RADII = 42.0, (30.0, 58.0)  # px, of the sphere that holds the object: usual, and trained
CORE = 0.45  # radii from the centre, within which every cell should say that the object is there


class Votes:
    """The network's votes in one picture, (row, column, 5), as a list of cells.

    A cell gives the log odds that the object's centre is near; the way to that centre, in `RADIUS`;
    and the logarithms of the object's radius and of its own likely error, in the same unit.
    """

    def __init__(self, votes: Any) -> None:
        self._cells = cell_centres(*votes.shape[:2]).reshape(-1, 2)
        votes = votes.reshape(len(self._cells), -1).astype(float)
        self._presence = (1 + np.tanh(votes[:, 0] / 2)) / 2
        self._centres = self._cells + RADIUS * votes[:, 1:3]
        self._radii, self._errors = RADIUS * np.exp(votes[:, 3:5].clip(-5, 2)).T

    def peaks(self, most: int) -> list[tuple[float, Any, float]]:
        """What is `agreed` at the likeliest places."""
        peaks: list[tuple[float, Any, float]] = []
        left = self._presence.copy()
        while len(peaks) < most and left.max() > 0.05:
            cell = left.argmax()
            peaks.append(self.agreed(self._centres[cell], self._radii[cell]))
            left[cell] = left[np.linalg.norm(self._cells - peaks[-1][1], axis=1) < peaks[-1][2]] = 0
        return peaks

    def agreed(self, pixel: Any, radius: float) -> tuple[float, Any, float]:
        """The presence, centre and radius of an object that is about at `pixel`."""
        for _ in range(3):
            near = np.exp(-2 * np.sum((self._centres - pixel) ** 2, axis=1) / radius**2)
            near *= np.linalg.norm(self._cells - pixel, axis=1) < max(radius, CELL)
            weights = near * self._presence / self._errors**2
            if not weights.sum() > 0:
                return 0.0, pixel, radius
            weights /= weights.sum()
            pixel, radius = weights @ self._centres, float(weights @ self._radii)
        apart = np.linalg.norm(self._cells - pixel, axis=1)
        core = apart <= max(CORE * radius, apart.min())
        return float(self._presence[core].mean()), pixel, radius


def cell_centres(rows: int, columns: int) -> Any:
    """(row, column, 2): the pixel of each cell, as column and row."""
    return CELL_CENTRE + CELL * np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1)
