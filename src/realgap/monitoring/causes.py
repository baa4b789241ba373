"""What a diagnosis finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from realgap.logs import Log
from realgap.tasks import Event

_UNSTORED = {"stored": False}


@dataclass(frozen=True)
class Cause:
    kind: str  # see docs/how-to/diagnose.md
    name: str  # the signal, part or parameter that it concerns
    message: str
    where: str  # such as "deployment", "convention" or "robot"
    explains: float | None = None  # the share of the mismatch that it accounts for
    values: Mapping[str, float] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    effects: tuple[Mapping[str, Any], ...] = ()
    """Those three make it happen in simulation."""
    cost: float = field(default=0.0, metadata=_UNSTORED)  # of its errors, in nats
    odds: float = field(default=0.0, metadata=_UNSTORED)  # against it beforehand, in nats
    mended: Log | None = field(default=None, repr=False, metadata=_UNSTORED)  # what really went on


def from_the_start(kind: str, on: str = "*", size: float | None = None, **more: Any) -> Event:
    """A mistake, which is there throughout and is to be mended, not trained for."""
    return Event(kind, on, size=size, time=0.0, train=False, **more)
