"""The commands that begin with `people`."""

import importlib
from argparse import Namespace

from realgap import extras
from realgap.cli.outcome import Outcome

_HOMES: dict[str, str] = {
    "learn": "learning",
    "show": "learning",
    "simulate": "simulating",
    "compare": "comparing",
}


def people(options: Namespace) -> Outcome:
    extras.require("people", "working with people")
    home = importlib.import_module(f"{__name__}.{_HOMES[options.action]}")
    return getattr(home, options.action)(options)
