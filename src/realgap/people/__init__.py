"""How people use a place: learned from observations, and simulated. It needs the extra "people"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.people.comparing import compare
    from realgap.people.crowd import simulate
    from realgap.people.learning import learn
    from realgap.people.measures import measure
    from realgap.people.patterns import Habit, Patterns
    from realgap.people.readers import read_observations, read_tracks
    from realgap.people.storing import load_patterns, save_patterns
    from realgap.people.tracks import Tracks

__all__ = [
    "Habit",
    "Patterns",
    "Tracks",
    "compare",
    "learn",
    "load_patterns",
    "measure",
    "read_observations",
    "read_tracks",
    "save_patterns",
    "simulate",
]

# Imported on first use, since the base install must be able to name this package.
_HOMES = {
    "comparing": ("compare",),
    "crowd": ("simulate",),
    "learning": ("learn",),
    "measures": ("measure",),
    "patterns": ("Habit", "Patterns"),
    "readers": ("read_observations", "read_tracks"),
    "storing": ("load_patterns", "save_patterns"),
    "tracks": ("Tracks",),
}

__getattr__ = extras.on_first_use(__name__, _HOMES, "people", "working with people")
