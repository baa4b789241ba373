"""One attempt at the task, and the success that simulation predicted for its policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from realgap.evaluation import Rate

UNNAMED = "unnamed"


@dataclass(frozen=True)
class Attempt:
    source: str  # its file
    place: str  # in that file, such as "line 4" or "episode 2"
    success: bool | None  # None if undecided; it is then named, and not counted
    keys: tuple[str, ...]  # fingerprints, by which it is known when it is given again
    policy: str = ""  # the version
    simulated: bool = False
    failure: str = ""  # its kind; or why the attempt is undecided
    damage: str | None = None  # empty for none, and None where nobody recorded it
    help: str | None = None
    recovery: float | None = None  # s
    day: str = ""  # as 2025-03-14
    time: str = ""  # of day, as 09:30:00
    conditions: Mapping[str, str] = field(default_factory=dict)
    notes: str = ""

    @property
    def moment(self) -> str:
        """Empty unless both the day and the time are known."""
        return f"{self.day} {self.time}" if self.day and self.time else ""

    @property
    def where(self) -> str:
        return ", ".join(filter(None, (self.source, self.place)))


@dataclass(frozen=True)
class Given:
    """One file, as it was at one call."""

    kind: str  # "log" or "table"
    source: str
    attempts: tuple[Attempt, ...]
    policy: str = UNNAMED  # for those that name none
    chosen: bool = False  # the user named that policy


@dataclass(frozen=True)
class Prediction:
    policy: str  # the version
    fingerprint: str  # of the trained policy that was simulated
    success: Rate
    tested_on: str  # which twin, in words
