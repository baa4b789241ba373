"""What a page is made of. All text in these is shown as text, never as markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

Tone = Literal["good", "bad", "doubt", "plain"]


@dataclass(frozen=True)
class Verdict:
    """One line of the verdict at the top of a page."""

    headline: str
    detail: str = ""
    _: KW_ONLY
    tone: Tone = "plain"


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Bar:
    """A table cell: spans and marks along an axis, each with the name of its style."""

    low: float
    high: float
    spans: Sequence[tuple[str, float, float]]
    marks: Sequence[tuple[str, float]] = ()

    def place(self, value: float) -> float:
        """Per cent along the axis."""
        return min(max(100 * (value - self.low) / ((self.high - self.low) or 1), 0), 100)


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers. Numbers are rounded, and None is a dash."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | float | Bar | None]]
    caption: str = ""
    _: KW_ONLY
    folded: str = ""  # if set, the table opens from a line with this text
    legend: Sequence[tuple[str, str]] = ()  # the styles of its bars, and what they mean


@dataclass(frozen=True)
class Figure:
    """A plot, drawn when the page is written."""

    draw: Callable[[Any], None]  # given a Matplotlib figure
    caption: str
    _: KW_ONLY
    height: float = 3.0  # inches, at a width of 10


@dataclass(frozen=True)
class Animation:
    """Moving robots or people, as `animation` makes them."""

    scene: Mapping[str, Any]
    caption: str


@dataclass(frozen=True)
class Section:
    """A heading, and the blocks under it."""

    title: str
    blocks: Sequence[Text | Table | Figure | Animation]
