"""Trials in the simulated hotel. Nothing that learns may read the files named hidden*.

Its guests and their dog are replays that JuPedSim made. They halt for a robot that is in their
way, but do not step aside.
"""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import realgap as rg
from realgap import people
from realgap.parameters import Randomness
from realgap.people import RecordedPeople, Things, populate
from realgap.tasks import Outcomes, Policy, run_episodes

from .delivery import Deliver
from .sight import Signals

_PATIENCE = 4.0  # s for which a guest waits, before walking on regardless
_ROBOT = {  # drawn once, from the seed
    "actuator.*.delay": {"uniform": [0.15, 0.25], "shared": True},
    "actuator.*.gain": {"uniform": [0.85, 1.15]},
    "sensor.laser.range.noise": {"uniform": [0.01, 0.02]},
    "sensor.laser.range.dropout": {"uniform": [0.05, 0.15]},
    "sensor.laser.range.turn[z]": {"uniform": [-0.04, 0.04]},
    "sensor.laser.range.glare": {"uniform": [0.6, 0.8]},
    "sensor.laser.range.mixed": 0.1,  # no training has this one
}
_LOAD = {"body.base.mass": {"uniform": [30, 45]}}  # in each trial


class Trials(NamedTuple):
    """Each is (trial,). A trial goes on after a contact, so that all policies meet as much."""

    replay: np.ndarray  # which one it was played in
    delivered: np.ndarray  # it arrived in time, and had caused no contact
    contacts: np.ndarray  # people and pets that it drove into, and 1 if it touched anything else
    interruptions: np.ndarray  # passes between companions who stood
    seconds: np.ndarray  # until it arrived; NaN if it never did


@dataclass(frozen=True, kw_only=True)
class _Errand(Deliver):
    def failed(self, state: Signals) -> Any:
        """Only arriving ends it."""
        return self.achieved(state)


class Hotel:
    def __init__(self, folder: Path, robot: rg.Twin, task: rg.Task, seed: int) -> None:
        """`robot` is in its site, with nothing randomized."""
        drawn = robot.randomized(_ROBOT).spread.draw_with(Randomness.seeded(seed, 1, "stand-in"))
        robot = robot.randomized({name: float(value[0]) for name, value in drawn.items()} | _LOAD)
        self._seed = seed
        self.task = _Errand(**{f.name: getattr(task, f.name) for f in fields(task)})
        self.hidden = json.loads((folder / "hidden.json").read_text())
        guests, dog = (
            people.read_tracks(folder / f"hidden-{n}.parquet") for n in ("guests", "dog")
        )
        self._replays = (
            RecordedPeople(guests, patience=_PATIENCE, update_rate=5),
            RecordedPeople(
                dog, patience=_PATIENCE, update_rate=5, name="pets", radius=0.14, height=0.4
            ),
        )
        things = {
            name: people.Habit(entry["thing"], centre=(0, 0), angle=0, size=tuple(entry["size"]))
            for name, entry in self.hidden["things"].items()
        }
        self.twin = populate(robot, *self._replays, Things(things))

    def run(
        self, policy: Policy, trials: np.ndarray, trace: bool = False
    ) -> tuple[Trials, Outcomes]:
        """The trials of those numbers, which take the replays in turn."""
        replay = trials % len(self.hidden["replays"])
        keys = Randomness.seeded(self._seed, trials.max() + 1, "hotel")[trials]
        values = {**self.twin.spread.draw_with(keys.fold("world")), **self._scenes(replay)}
        scraped = np.zeros(len(trials), bool)

        def look(episodes: Any) -> None:
            solid = (n for n in episodes.task.reads if n.endswith(".contacts"))
            scraped[episodes.running & (sum(episodes.state[name] for name in solid) > 0)] = True

        ran = run_episodes(policy, self.task, self.twin, keys, values, trace=trace, after_step=look)
        arrived = ~(ran.diverged | ran.unsound) & (ran.seconds < self.task.seconds)
        contacts = scraped + ran.social["people.bumps"] + ran.social["pets.bumps"]
        seconds = np.where(arrived, ran.seconds, np.nan)
        rude = ran.social["people.interruptions"]
        delivered = arrived & (contacts == 0)
        return Trials(replay, delivered, contacts, rude, seconds), replace(ran, success=delivered)

    def _scenes(self, replay: np.ndarray) -> dict[str, np.ndarray]:
        """The parameters that start each replay, and put its things where they were."""
        start, values = replay * self.hidden["seconds"], {}
        for played in self._replays:
            # The dog is not in every replay, so its recording is the shorter.
            share = (start - played.tracks.time.min()) / played.tracks.duration
            values[f"{played.name}.start"] = share.clip(0, 1)
        for name in self.hidden["things"]:
            poses = np.array([self.hidden["replays"][k].get(name, [np.nan] * 3) for k in replay])
            values[f"habit.{name}.forced"] = np.where(np.isnan(poses[:, 0]), -1.0, 1.0)
            for part, column in zip(("shift[x]", "shift[y]", "turn"), poses.T, strict=True):
                values[f"habit.{name}.{part}"] = np.nan_to_num(column)
        return values
