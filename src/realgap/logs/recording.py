"""What a log file holds, before any of it is matched to a robot."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from realgap.arrays import Array


@dataclass(frozen=True)
class Column:
    """One numeric series, as the file has it.

    `time` is in seconds since the episode began and in the file's order, so it may repeat or run
    backwards; it is None where there is no clock. Columns of one table share one `time` array.
    A missing or unreadable value is NaN. A row with no readable time stamp is left out.
    """

    values: Array
    time: Array | None
    _: KW_ONLY
    unit: str | None = None  # as the file spells it, where it states one
    clock: str | None = None  # where `time` came from: a column, "header.stamp" or "rate"
    lines: Array | None = None  # the line or row of each value in its file, from 1


@dataclass(frozen=True)
class Episode:
    """One unbroken take. Most files hold one; a data set holds many."""

    columns: Mapping[str, Column]
    constants: Mapping[str, float] = field(default_factory=dict)  # numbers in the file's header


@dataclass(frozen=True)
class Recording:
    """A log file, a folder, or several files that were recorded together."""

    path: Path
    format: str
    episodes: tuple[Episode, ...]
    _: KW_ONLY
    notes: tuple[str, ...] = ()  # choices made on reading, such as which clock
    warnings: tuple[str, ...] = ()  # what could not be read
    robot_description: str | None = None  # the URDF, where a bag carries one
    stated_duration: float | None = None  # s; what a data set says of frames that are absent

    @property
    def duration(self) -> float | None:
        """Seconds recorded, summed over the episodes; None with no clock."""
        total = None
        for episode in self.episodes:
            clocks = {id(c.time): c.time for c in episode.columns.values()}.values()
            times = [time for time in clocks if time is not None and len(time)]
            if times:
                span = max(t.max() for t in times) - min(t.min() for t in times)
                total = (total or 0.0) + float(span)
        return self.stated_duration if total is None else total
