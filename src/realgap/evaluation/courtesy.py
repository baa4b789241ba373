"""How a policy treats the people that it meets, over many episodes."""

import math
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Named
from realgap.parameters.distributions import SCORE_95
from realgap.robot.effect import FAR

MEANINGS = {
    "closest": "closest approach, m",
    "contacts": "contacts",
    "bumps": "contacts while driving at someone",
    "intrusion": "time in personal space, s",
    "crossings": "passes between companions",
    "interruptions": "passes between companions who stand",
    "delay": "delay caused to others, s",
}


@dataclass(frozen=True)
class Courtesy:
    """One social measure, for an episode. `low` to `high` is the 90 % interval of its mean."""

    name: str  # such as people.contacts
    mean: float
    low: float
    high: float
    worst: float


def courtesies(social: Named) -> tuple[Courtesy, ...]:
    """From `Outcomes.social`. A closest approach counts only the episodes with someone in them."""
    found = []
    for name, values in social.items():
        least = name.endswith(".closest")
        if len(values := values[values < FAR] if least else values):
            mean = float(values.mean())
            half = SCORE_95 * float(values.std()) / math.sqrt(max(len(values) - 1, 1))
            low = mean - half if least else max(mean - half, 0.0)
            worst = float(np.min(values) if least else np.max(values))
            found.append(Courtesy(name, mean, low, mean + half, worst))
    return tuple(found)
