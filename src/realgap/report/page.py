"""The one writer of HTML."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from realgap import files
from realgap.report.blocks import Figure, Section, Verdict

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "realgap",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#98a2ad",
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff2",
    "legend.frameon": False,
}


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
    import matplotlib.figure  # slow to import, and only pages need it

    text = io.StringIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        canvas = matplotlib.figure.Figure((10, figure.height), layout="constrained")
        figure.draw(canvas)
        canvas.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    drawn = text.getvalue()
    return Markup(drawn[drawn.index("<svg") :])
