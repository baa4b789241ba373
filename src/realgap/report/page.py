"""The one writer of HTML."""

import math
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from realgap import files
from realgap.report.blocks import Figure, Section, Verdict
from realgap.report.pictures import picture


def write_page(
    path: str | Path, title: str, verdicts: Sequence[Verdict], sections: Sequence[Section]
) -> None:
    """Write a page that needs no network and no other file."""
    import jinja2  # as below: the terminal's views share this module

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("realgap.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"svg": _svg, "number": number, "kind": lambda x: type(x).__name__}
    page = environment.get_template("page.html")
    files.write(Path(path), page.render(title=title, verdicts=verdicts, sections=sections))


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"


def _svg(figure: Figure) -> Markup:
    unstamped = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    drawn = picture(figure.draw, (10, figure.height), format="svg", metadata=unstamped).decode()
    return Markup(drawn[drawn.index("<svg") :])
