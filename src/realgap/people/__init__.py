"""How people use a place: learned from observations, and simulated. It needs the extra "people"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.people.comparing import CrowdComparison, compare
    from realgap.people.crowd.exporting import save_episodes
    from realgap.people.crowd.footage import Footage
    from realgap.people.crowd.populating import populate
    from realgap.people.crowd.replay import RecordedPeople
    from realgap.people.crowd.simulating import simulate
    from realgap.people.crowd.things import Things
    from realgap.people.learning.learning import learn
    from realgap.people.observations import Observations
    from realgap.people.patterns import Habit, Patterns
    from realgap.people.readers.reading import read_tracks
    from realgap.people.readers.staff import read_observations
    from realgap.people.tracks import Tracks

__all__ = [
    "CrowdComparison",
    "Footage",
    "Habit",
    "Observations",
    "Patterns",
    "RecordedPeople",
    "Things",
    "Tracks",
    "compare",
    "learn",
    "populate",
    "read_observations",
    "read_tracks",
    "save_episodes",
    "simulate",
]

# Imported on first use, since the base install must be able to name this package.
_HOMES = {
    "comparing": ("CrowdComparison", "compare"),
    "crowd.exporting": ("save_episodes",),
    "crowd.footage": ("Footage",),
    "crowd.populating": ("populate",),
    "crowd.replay": ("RecordedPeople",),
    "crowd.simulating": ("simulate",),
    "crowd.things": ("Things",),
    "learning.learning": ("learn",),
    "observations": ("Observations",),
    "patterns": ("Habit", "Patterns"),
    "readers.reading": ("read_tracks",),
    "readers.staff": ("read_observations",),
    "tracks": ("Tracks",),
}

__getattr__, __dir__ = extras.on_first_use(__name__, _HOMES, "people")
