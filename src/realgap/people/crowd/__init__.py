"""Simulated people, as effects in `Worlds`. They need the extra "people"."""

from realgap import extras

extras.require("people", "simulating people")

from realgap.people.crowd.exporting import save_episodes  # noqa: E402
from realgap.people.crowd.footage import Footage  # noqa: E402
from realgap.people.crowd.people import People  # noqa: E402
from realgap.people.crowd.populating import populate  # noqa: E402
from realgap.people.crowd.replay import Replay  # noqa: E402
from realgap.people.crowd.scrambling import unstructured  # noqa: E402
from realgap.people.crowd.simulating import simulate  # noqa: E402
from realgap.people.crowd.things import Things  # noqa: E402

__all__ = [
    "Footage",
    "People",
    "Replay",
    "Things",
    "populate",
    "save_episodes",
    "simulate",
    "unstructured",
]
