"""One drafted entry of `[commands]` or `[measurements]`."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Guess:
    entry: dict[str, Any]
    reasons: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(self.entry.get("columns") or [self.entry["column"]])
