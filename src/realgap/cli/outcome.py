"""What a command comes to."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Outcome:
    data: Any  # for --json
    text: str
    status: int = 0
