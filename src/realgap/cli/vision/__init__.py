"""The commands that begin with `vision`."""

import importlib
from argparse import Namespace

from realgap import extras
from realgap.cli.outcome import Outcome

_HOMES: dict[str, str] = {
    **dict.fromkeys(("calibrate", "estimate", "compare"), "cameras"),
    **dict.fromkeys(("train", "locate", "adapt"), "locating"),
    "synth": "synthesising",
}


def vision(options: Namespace) -> Outcome:
    extras.require("vision", "working with cameras")
    home = importlib.import_module(f"{__name__}.{_HOMES[options.action]}")
    return getattr(home, options.action)(options)
