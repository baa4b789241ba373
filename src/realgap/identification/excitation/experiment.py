"""What is asked of an experiment, and what `excite` answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters.distributions import is_number

MOST_ROWS = 200_000
_BAND = (0.2, 5.0)  # Hz
_UNSTORED = {"stored": False}


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The settings of `[excite]`. Names may hold `*`, and values are in SI units."""

    seconds: float = 10.0
    rate: float = 100.0  # Hz, of the commands and of the log to come
    band: Sequence[float] | None = None  # Hz: the slowest and fastest tone
    aim: Sequence[str] = ()  # parameters; by default, all that the experiment can narrow well
    limits: Mapping[str, float | Sequence[float]] = field(default_factory=dict)  # ±size, or a range
    start: Mapping[str, float] = field(default_factory=dict)  # joint positions
    rounds: int = 8  # of the search for each phrase

    def __post_init__(self) -> None:
        if self.seconds < 1 or self.rate < 5 or not 20 <= self.seconds * self.rate <= MOST_ROWS:
            raise InputError(
                "seconds must be 1 or more, rate 5 Hz or more, and seconds × rate from 20 to "
                f"{MOST_ROWS} rows."
            )
        if self.rounds < 1:
            raise InputError("rounds must be 1 or more.")
        if isinstance(self.aim, str) or not all(isinstance(name, str) for name in self.aim):
            raise InputError('aim must be a list of names, such as ["joint.*.friction"].')
        if self.band is not None and not (
            _is_range(self.band) and self.band[0] > 0 and self.band[1] <= self.rate / 4
        ):
            raise InputError(
                f"band must be [low, high] in Hz, above 0 and up to {self.rate / 4:g}, a quarter "
                "of the rate."
            )
        for name, limit in self.limits.items():
            if not (limit > 0 if isinstance(limit, int | float) else _is_range(limit)):
                raise InputError(
                    f'limits: "{name}" must be a size above 0 or [low, high], not {limit!r}.'
                )

    @property
    def tones(self) -> tuple[float, float]:
        """The band, or the default one."""
        low, high = self.band or (_BAND[0], min(_BAND[1], self.rate / 8))
        return low, high


@dataclass(frozen=True)
class Limit:
    """The range that a signal must keep to, and the furthest that any checked world went."""

    low: float
    high: float
    unit: str
    source: Literal["given", "model", "logs"]
    least: float = 0.0
    most: float = 0.0


@dataclass(frozen=True)
class Aim:
    """The width of a parameter's 90 % interval, and a linear forecast of it with the new log."""

    unit: str
    now: float
    expected: float


@dataclass(frozen=True, eq=False)
class Excitation:
    """Commands to play from `start`, at rest. Each is held until the next row."""

    subject: str  # what they were designed on, in words
    seconds: float
    rate: float
    start: Mapping[str, float]
    aims: Mapping[str, Aim]
    limits: Mapping[str, Limit]
    worlds: int  # how many draws from the spread kept every limit
    notes: tuple[str, ...]
    time: Array = field(repr=False, metadata=_UNSTORED)  # (row,)
    commands: Named = field(repr=False, metadata=_UNSTORED)  # (row,)
    bands: Named = field(repr=False, metadata=_UNSTORED)
    """Each limited signal's least and greatest value over those worlds, (2, row)."""


def _is_range(value: object) -> bool:
    pair = isinstance(value, list | tuple) and len(value) == 2 and all(map(is_number, value))
    return pair and value[0] < value[1]  # type: ignore[index]
