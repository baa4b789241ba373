"""Where a task wants to know what has become of the ground."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from realgap import plugins
from realgap.arrays import Array, namespace
from realgap.effects.soil.grid import Grid, share
from realgap.errors import InputError, at
from realgap.parameters.distributions import is_number

_MOST_POINTS = 200
T = TypeVar("T")


@dataclass(frozen=True)
class Line:
    """Gives `soil.<name>.depth[i]` at evenly spaced points: m below the first ground."""

    name: str
    start: tuple[float, float]
    end: tuple[float, float]
    points: int = 10

    def __post_init__(self) -> None:
        freeze(self, start=2, end=2)
        if not 1 <= self.points <= _MOST_POINTS:
            raise InputError(f"points must be from 1 to {_MOST_POINTS}, not {self.points}.")

    @property
    def signals(self) -> list[str]:
        return [f"soil.{self.name}.depth[{i}]" for i in range(self.points)]


@dataclass(frozen=True)
class Area:
    """Gives `soil.<name>.volume`: the m³ that a rectangle has gained since the start."""

    name: str
    low: tuple[float, float]
    high: tuple[float, float]

    def __post_init__(self) -> None:
        freeze(self, low=2, high=2)
        if not np.less(self.low, self.high).all():
            raise InputError("low must be less than high, in both x and y.")


class Gauges:
    """All the lines and areas of one grid."""

    def __init__(self, grid: Grid, lines: Sequence[Line], areas: Sequence[Area]) -> None:
        self.names = [name for line in lines for name in line.signals]
        self.names += [f"soil.{area.name}.volume" for area in areas]
        if len(set(self.names)) < len(self.names):
            raise InputError("two lines, or two areas, have the same name.")
        places = [np.linspace(line.start, line.end, line.points) for line in lines]
        for line, points in zip(lines, places, strict=True):
            if not grid.holds(*points.T).all():
                raise InputError(f'the line "{line.name}" leaves the grid. See corner and size.')
        self._probes = grid.probes(*np.vstack([np.zeros((0, 2)), *places]).T[:, :, None])
        self._weights = np.zeros((len(areas), grid.shape[0] * grid.shape[1]))
        nodes = grid.nodes.reshape(2, -1).T
        for weights, area in zip(self._weights, areas, strict=True):
            low, high = (share((side - nodes) / grid.cell + 0.5) for side in (area.low, area.high))
            weights[:] = (high - low).prod(axis=1) * grid.cell**2
            if not weights.any():
                raise InputError(f'the area "{area.name}" is off the grid. See corner and size.')

    def read(self, heights: Array) -> Array:
        """(gauge, world). The signals are the changes in these."""
        volumes = self._weights @ heights.reshape(len(heights), -1).T
        return namespace(heights).vstack([-self._probes.of(heights), volumes])


def parsed(made: type[T], entries: Iterable[Any]) -> tuple[T, ...]:
    """Lines or areas, from themselves or from a project file's tables."""
    found = []
    with at(f"{made.__name__.lower()}s"):
        for entry in [entries] if isinstance(entries, Mapping) else entries:
            if isinstance(entry, Mapping):
                plugins.check_settings(made, entry)
            elif not isinstance(entry, made):
                raise InputError(f'each must be a table, {{ name = "...", ... }}, not {entry!r}.')
            found.append(made(**entry) if isinstance(entry, Mapping) else entry)
    return tuple(found)


def freeze(owner: object, **counts: int) -> None:
    """Make these settings of a frozen dataclass tuples of that many numbers."""
    for name, count in counts.items():
        given = getattr(owner, name)
        numbers = given.tolist() if isinstance(given, np.ndarray) else given
        listed = isinstance(numbers, tuple | list) and len(numbers) == count
        if not (listed and all(map(is_number, numbers))):
            raise InputError(f"{name} must be a list of {count} numbers, not {given!r}.")
        object.__setattr__(owner, name, tuple(map(float, numbers)))
