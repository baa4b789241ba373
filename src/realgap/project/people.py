"""`[people]`: who and what a robot meets, as learned from a place or as recorded there."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from realgap import extras
from realgap.errors import InputError, at
from realgap.project.tables import Table, expanded
from realgap.worlds import Twin

_KEYS = ("path", "replay", "most", "unstructured", "daytime", "patience")
_ONLY_WITH = {"most": "path", "unstructured": "path", "patience": "replay"}


@dataclass(frozen=True, eq=False)
class Company:
    """Its files are opened when first needed. With both, the patterns give only their things."""

    path: Path | None
    replay: Path | None
    most: int | None
    unstructured: bool
    daytime: tuple[float, ...]
    patience: float

    def around(self, twin: Twin) -> Twin:
        from realgap.people.crowd import populate

        daytime = (self.daytime[0], self.daytime[-1]) if self.daytime else None
        return populate(
            twin, *self._opened, unstructured=self.unstructured, most=self.most, daytime=daytime
        )

    @functools.cached_property
    def _opened(self) -> list[Any]:
        from realgap.people.companions import with_groups
        from realgap.people.crowd import Replay, Things
        from realgap.people.readers import read_tracks
        from realgap.people.storing import load_patterns

        patterns = [load_patterns(self.path)] if self.path else []
        if not self.replay:
            return patterns
        tracks = read_tracks(self.replay)
        played = Replay(with_groups(tracks) if tracks.group is None else tracks, self.patience)
        return [played, *(Things(p.habits, p.links) for p in patterns if p.habits)]


def parse_company(entries: Any, folder: Path) -> Company | None:
    if entries is None:
        return None
    extras.require("people", "[people]")
    from realgap.people.checking import clock_seconds

    table = Table(entries, _KEYS)
    path, replay = (folder / expanded(entries[k]) if k in entries else None for k in _KEYS[:2])
    if not (path or replay):
        raise InputError(
            'it needs path = "...", the folder that `people learn` wrote, or replay = "...", '
            "a file of tracks."
        )
    for key, kind in _ONLY_WITH.items():
        if key in entries and (kind == "replay") != bool(replay):
            raise InputError(f"{key} is for {'a replay' if kind == 'replay' else 'new people'}.")
    most, unstructured = entries.get("most"), entries.get("unstructured", False)
    if most is not None and type(most) is not int:
        raise InputError(f"most must be a whole number, not {most!r}.")
    if not isinstance(unstructured, bool):
        raise InputError(f"unstructured must be true or false, not {unstructured!r}.")
    with at("daytime"):
        daytime = tuple(map(clock_seconds, table.many("daytime")))
        if len(daytime) > 2:
            raise InputError("give one time of day, or a first and a last.")
    return Company(path, replay, most, unstructured, daytime, table.number("patience", 0.0))
