"""What happened in a batch of episodes among people, as tables."""

import re
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.people.crowd.effect import DAYTIME
from realgap.people.tracks import Tracks
from realgap.sites.movable import AWAY

_COLUMNS = {
    "id": "id", "group": "group", "x": "position[x]", "y": "position[y]", "yaw": "yaw",
    "vx": "velocity[x]", "vy": "velocity[y]",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Footage:
    """The people and things in a batch of traced episodes, for `save_episodes`."""

    step: float  # s between frames
    people: Named  # (row,): episode, frame, id, group, x, y, yaw, vx and vy; in that order of rows
    values: Named  # (episode,): the parameters
    signals: Named = field(default_factory=dict)  # (episode, frame): the robot's, NaN once it ends

    @classmethod
    def of(cls, trace: Named, values: Named, rate: float, *, name: str = "people") -> Self:
        """From the `trace` and `values` of `run_episodes(..., trace=True)`, and the task's rate."""
        if f"object.{name}1.id" not in trace:
            raise InputError(f'these episodes were not traced, or had no crowd "{name}".')
        own = {n: v for n, v in trace.items() if not n.startswith("object.")}
        # A trace begins after the first step.
        signals = {n: np.pad(v, ((0, 0), (1, 0)), constant_values=np.nan) for n, v in own.items()}
        return cls(1 / rate, in_order([rows_of(trace, name, 1)]), values, signals)

    @property
    def count(self) -> int:
        return len(self.values[DAYTIME.name])

    def rows(self, episode: int) -> Named:
        first, end = np.searchsorted(self.people["episode"], [episode, episode + 1])
        return {name: column[first:end] for name, column in self.people.items()}

    def tracks(self, episode: int, *, daytime: float | None = None) -> Tracks:
        own = self.rows(episode)
        time, position = own["frame"] * self.step, np.c_[own["x"], own["y"]]
        return Tracks.of(
            time, own["id"], position, group=own["group"], daytime=daytime, name="simulated"
        )

    def things(self) -> dict[str, Array]:
        """Each solid thing: (episode, 5) of x, y, yaw, length and width; NaN where it is absent."""
        found = {}
        for stem in (
            n.removesuffix(".yaw") for n in self.values if re.match(r"object\..*\.yaw$", n)
        ):
            parts = ("position[x]", "position[y]", "yaw", "size[x]", "size[y]")
            table = np.stack([self.values[f"{stem}.{part}"] for part in parts], 1) * [1, 1, 1, 2, 2]
            there = self.values[f"{stem}.position[z]"] != AWAY
            found[stem.removeprefix("object.")] = np.where(there[:, None], table, np.nan)
        return found


def rows_of(signals: Named, name: str, first: int, every: int = 1) -> Named:
    """A row for each person in each `every`th column of the signals, from the frame `first` on."""
    bodies = [n.removesuffix(".id") for n in signals if re.fullmatch(rf"object\.{name}\d+\.id", n)]
    tables = {
        column: np.array([signals[f"{body}.{signal}"][:, every - 1 :: every] for body in bodies])
        for column, signal in _COLUMNS.items()
    }
    at = np.nonzero(tables["id"] > 0)
    found = {column: table[at] for column, table in tables.items()}
    whole = {column: found[column].astype(int) for column in ("id", "group")}
    return {"episode": at[1], "frame": first + at[2], **found, **whole}


def in_order(parts: list[Named]) -> Named:
    joined = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    order = np.lexsort((joined["id"], joined["frame"], joined["episode"]))
    return {name: column[order] for name, column in joined.items()}
