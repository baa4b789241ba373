"""Simulated people as a CSV of tracks, and episodes with their annotations as Parquet."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import shapely
from scipy.spatial import cKDTree

from realgap import files, formats
from realgap.arrays import Array
from realgap.people.crowd.footage import Footage
from realgap.people.crowd.neighbours import pairs
from realgap.people.patterns import MOVING, Patterns
from realgap.people.tracks import ALONE

_ACTIVITIES = ("walking", "walking together", "standing", "talking")
_AT_GATE = 1.5  # m
_HEADING = formats.heading("episodes")
_AT_SPOT = 1.5  # m beyond three standard deviations
_STRANGER = 3.0  # m within which the nearest stranger is noted


def write_tracks(path: Path, footage: Footage, episode: int) -> None:
    """`time,id,x,y,group` in seconds and metres. The group is empty for someone alone."""
    own = footage.rows(episode)
    table = {
        "time": (own["frame"] * footage.step).round(4),
        "id": own["id"],
        **{axis: own[axis].round(3) for axis in "xy"},
        "group": pa.array(own["group"], mask=own["group"] == ALONE),
    }
    sink, plain = pa.BufferOutputStream(), pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(table), sink, plain)
    files.write(path, f"{','.join(table)}\n".encode() + sink.getvalue().to_pybytes())


def save_episodes(
    folder: str | Path, footage: Footage, patterns: Patterns | None = None
) -> list[Path]:
    """Write people.parquet, things.parquet, episodes.parquet and, of a robot, steps.parquet.

    With `patterns`, people are also annotated with their gates and spots.
    """
    own = {n: v for n, v in footage.values.items() if not n.startswith("object.")}
    tables = {
        "people": _people(footage) | (_places(footage, patterns) if patterns else {}),
        "things": _things(footage),
        "episodes": {"episode": np.arange(footage.count), **own},
    }
    if footage.signals:
        episode, frame = np.nonzero(np.isfinite(list(footage.signals.values())).any(axis=0))
        signals = {name: values[episode, frame] for name, values in footage.signals.items()}
        tables["steps"] = {
            "episode": episode,
            "frame": frame,
            "time": frame * footage.step,
            **signals,
        }
    with files.together(folder := Path(folder)):
        if "steps" not in tables:
            files.remove(folder / "steps.parquet")  # of earlier episodes
        for name, columns in tables.items():
            about = {"table": name, "simulated": True, "step": footage.step}
            table = pa.table(columns, metadata={"realgap": json.dumps(_HEADING | about)})
            pyarrow.parquet.write_table(table, sink := pa.BufferOutputStream(), compression="zstd")
            files.write(folder / f"{name}.parquet", sink.getvalue().to_pybytes())
    return [folder / f"{name}.parquet" for name in tables]


def _named(index: Array, names: Mapping[str, Any] | tuple[str, ...]) -> pa.Array:
    """Empty where the index is below 0."""
    indices = pa.array(index, pa.int32(), mask=index < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(list(names), pa.string()))


def _numbered(*columns: Array) -> Array:
    """A number from 0 for each different row of these whole numbers."""
    keys = np.zeros(len(columns[0]), int)
    for column in columns:
        keys = np.unique(keys * (column.max(initial=0) + 2) + column + 1, return_inverse=True)[1]
    return keys


def _people(footage: Footage) -> dict[str, Any]:
    rows = footage.people
    alone, moment = rows["group"] == ALONE, _numbered(rows["episode"], rows["frame"])
    party = _numbered(moment, rows["group"], rows["id"] * alone)
    size, stands = np.bincount(party)[party], np.hypot(rows["vx"], rows["vy"]) <= MOVING
    place, nearest = rows["x"] + 1j * rows["y"], np.full(len(party), np.inf)
    for first in range(0, moment.max(initial=0) + 1, 1000):
        begin, end = np.searchsorted(moment, [first, first + 1000])
        a, b = (
            begin + own for own in pairs(moment[begin:end] - first, place[begin:end], _STRANGER)
        )
        apart = np.where(party[a] == party[b], np.inf, abs(place[a] - place[b]))
        np.minimum.at(nearest, np.append(a, b), np.tile(apart, 2))
    return {
        **{name: rows[name] for name in ("episode", "frame")},
        "time": rows["frame"] * footage.step,
        "id": rows["id"],
        **{name: rows[name] for name in ("x", "y", "yaw", "vx", "vy")},
        "group": pa.array(rows["group"], mask=alone),
        "group_size": size,
        "activity": _named(2 * stands + (size > 1), _ACTIVITIES),
        "nearest_stranger": pa.array(nearest, mask=np.isinf(nearest)),
    }


def _places(footage: Footage, patterns: Patterns) -> dict[str, Any]:
    rows = footage.people
    who, position = _numbered(rows["episode"], rows["id"]), np.c_[rows["x"], rows["y"]]
    gates = shapely.STRtree(shapely.linestrings([gate.ends for gate in patterns.gates.values()]))
    firsts = np.unique(who, return_index=True)[1]
    lasts = len(who) - 1 - np.unique(who[::-1], return_index=True)[1]
    found = {}
    for name, ends, cut in (
        ("origin", firsts, 1 if footage.signals else 0),
        ("destination", lasts, rows["frame"].max(initial=0)),
    ):
        people, near = gates.query_nearest(
            shapely.points(position[ends]), _AT_GATE, all_matches=False
        )
        gate = np.full(len(ends), -1)
        gate[people] = near
        found[name] = _named(np.where(rows["frame"][ends] == cut, -1, gate)[who], patterns.gates)
    spot = np.full(len(who), -1)
    if spots := list(patterns.spots.values()):
        stands = np.flatnonzero(np.hypot(rows["vx"], rows["vy"]) <= MOVING)
        apart, near = cKDTree([one.centre for one in spots]).query(position[stands])
        reach = np.array([3 * max(one.spread) + _AT_SPOT for one in spots])
        spot[stands] = np.where(apart < reach[near], near, -1)
    return found | {"spot": _named(spot, patterns.spots)}


def _things(footage: Footage) -> dict[str, Any]:
    things = footage.things()
    table = np.reshape(list(things.values()), (-1, footage.count, 5)).transpose(1, 0, 2)
    episode, thing = np.nonzero(np.isfinite(table[..., 0]))
    columns = zip(("x", "y", "yaw", "length", "width"), table[episode, thing].T, strict=True)
    return {"episode": episode, "thing": _named(thing, things), **dict(columns)}
