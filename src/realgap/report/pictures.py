"""The one user of Matplotlib's writers."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from realgap import files

_STYLE = {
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


def picture(draw: Callable[[Any], None], size: tuple[float, float], **saving: Any) -> bytes:
    """What `draw` puts on a Matplotlib figure of that width and height, in inches."""
    import matplotlib.figure  # slow to import

    content = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # a browser draws the text, in its own fonts
        figure = matplotlib.figure.Figure(size, layout="constrained")
        draw(figure)
        figure.savefig(content, **saving)
    return content.getvalue()


def write_png(path: Path, draw: Callable[[Any], None], size: tuple[float, float]) -> None:
    files.write(path, picture(draw, size, format="png", dpi=110, metadata={"Software": None}))
