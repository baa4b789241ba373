"""What `check` reports."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from realgap.logs import Log

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Remap:
    """How to read a signal rightly: `factor` × what is now mapped to `source`, plus `offset`."""

    source: str
    factor: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Finding:
    """One mistake or doubt, with its evidence and the project file's lines that mend it."""

    kind: str
    name: str  # the joint, signal, body or clock that it concerns
    severity: Severity
    message: str
    mend: tuple[str, ...] = ()  # lines for the project file
    remaps: Mapping[str, Remap] = field(default_factory=dict, metadata={"stored": False})
    """By signal. A project turns these into lines of `mend`."""
    frames: Mapping[str, str] = field(default_factory=dict, metadata={"stored": False})
    """The frame that a vector is really in, by the vector's name."""
    is_rival: bool = field(default=False, metadata={"stored": False})
    """Whether it is only another explanation of the finding before it."""


def exclusion(log: Log, start: float, end: float) -> str:
    """The line that leaves a span of a log out."""
    return f"[logs] exclude = {{ {json.dumps(log.path.name)} = [[{start:.6g}, {end:.6g}]] }}"


def rate_line(rate: float) -> str:
    return f"[logs] rate = {rate:.5g}  # in place of time, if the samples were evenly spaced"
