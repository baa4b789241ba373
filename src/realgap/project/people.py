"""`[people]`: who and what a robot meets, as learned from a place or as recorded there."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from realgap import extras
from realgap.errors import InputError, at
from realgap.project.tables import Table, expanded
from realgap.worlds import Twin

_KEYS = ("path", "tracks", "most", "unstructured", "daytime", "patience")
_ONLY_WITH = {"most": "path", "unstructured": "path", "patience": "tracks"}


@dataclass(frozen=True, eq=False)
class Company:
    """Its files are opened when first needed. With both, the patterns give only their things."""

    path: Path | None
    tracks: Path | None
    most: int | None
    unstructured: bool
    daytime: tuple[float, ...]
    patience: float

    def around(self, twin: Twin) -> Twin:
        from realgap.people.crowd.populating import populate

        daytime = (self.daytime[0], self.daytime[-1]) if self.daytime else None
        return populate(
            twin, *self._opened, unstructured=self.unstructured, most=self.most, daytime=daytime
        )

    @functools.cached_property
    def _opened(self) -> list[Any]:
        from realgap.people.companions import with_groups
        from realgap.people.crowd.replay import RecordedPeople
        from realgap.people.crowd.things import Things
        from realgap.people.readers.reading import read_tracks
        from realgap.people.storing import load_patterns

        patterns = [load_patterns(self.path)] if self.path else []
        if not self.tracks:
            return patterns
        seen = read_tracks(self.tracks)
        played = RecordedPeople(
            with_groups(seen) if seen.group is None else seen, patience=self.patience
        )
        return [played, *(Things(p.habits, p.links) for p in patterns if p.habits)]


def parse_company(entries: Any, folder: Path) -> Company | None:
    if entries is None:
        return None
    extras.require("people", "[people]")
    from realgap.people.checking import clock_seconds

    table = Table(entries, _KEYS)
    path, tracks = (folder / expanded(entries[k]) if k in entries else None for k in _KEYS[:2])
    if not (path or tracks):
        raise InputError(
            'it needs path = "...", the folder that `people learn` wrote, or tracks = "...", '
            "a file of tracks."
        )
    for key, kind in _ONLY_WITH.items():
        if key in entries and (kind == "tracks") != bool(tracks):
            raise InputError(
                f"{key} is for {'recorded people' if kind == 'tracks' else 'new people'}."
            )
    most, unstructured = entries.get("most"), entries.get("unstructured", False)
    if most is not None and type(most) is not int:
        raise InputError(f"most must be a whole number, not {most!r}.")
    if not isinstance(unstructured, bool):
        raise InputError(f"unstructured must be true or false, not {unstructured!r}.")
    with at("daytime"):
        daytime = tuple(map(clock_seconds, table.many("daytime")))
        if len(daytime) > 2:
            raise InputError("give one time of day, or a first and a last.")
    return Company(path, tracks, most, unstructured, daytime, table.number("patience", 0.0))
