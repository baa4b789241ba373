"""Scenes whose people come to the learned median speed, and a store of them.

The learned speeds already hold some dodging, starting and turning, which the simulation adds
again. A short rehearsal shows how much, and everyone's speed makes up for it.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np

from realgap.people.crowd.arriving import arrived, under_way
from realgap.people.crowd.cast import begun
from realgap.people.crowd.lures import stopping
from realgap.people.crowd.scene import Manner, Scene
from realgap.people.crowd.steering import NOWHERE, Movers
from realgap.people.crowd.walking import walked
from realgap.people.patterns import DAY, MOVING, Patterns
from realgap.progress import logger

_PEOPLE, _MOST_WORLDS = 1500, 512
_STEP, _STEPS, _SETTLING = 0.1, 70, 30
_MOST_HASTE = 1.2  # beyond this factor the speeds were edited, or a jam holds the median down


@dataclass(frozen=True)
class _Key:
    """Equal patterns share one scene, though their mappings cannot be hashed."""

    patterns: Patterns

    def __hash__(self) -> int:
        return hash(self.patterns.area)


def scene_of(patterns: Patterns) -> Scene:
    return _scene(_Key(patterns))


@functools.lru_cache(maxsize=8)
def _scene(key: _Key) -> Scene:
    scene, walking = Scene.of(key.patterns), key.patterns.walking
    haste = walking.median / _median_speed(scene) if walking.seen else 1.0
    if 1 / _MOST_HASTE < haste < _MOST_HASTE:
        return scene if haste == 1 else replace(scene, paces=scene.paces * haste)
    logger.warning(
        f"walking.median is {walking.median:.2f} m/s, but by walking.speeds people move at "
        f"{walking.median / haste:.2f}. The simulation follows the speeds."
    )
    return scene


def _median_speed(scene: Scene) -> float:
    count = int(np.clip(_PEOPLE / max(scene.demand.people.mean(), 1e-9), 1, _MOST_WORLDS))
    index, one = np.arange(count), np.ones(count)
    manner = Manner._make([one] * len(Manner._fields))
    manner = manner._replace(arrangement=index, daytime=(index + 0.5) * DAY / count)
    manner = manner._replace(stopping=stopping(scene.demand.lures, {}, count))
    robot, speeds = Movers(NOWHERE * one + 0j, 0j * one, 0 * one), []
    walkers = begun(under_way(scene, manner, scene.slots(1.0)), scene, manner, robot, None)
    for _ in range(_STEPS):
        walkers, _ = walked(
            arrived(walkers, scene, manner, _STEP), scene, manner, robot, None, _STEP
        )
        speeds.append(abs(walkers.persons.velocity[walkers.persons.present]))
    seen = np.concatenate(speeds[_SETTLING:])
    return float(np.median(seen[seen > MOVING])) if (seen > MOVING).any() else np.inf
