"""CARMEN logs: flat laser scans, each with its laser's pose."""

import gzip
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, choices, listed, several
from realgap.logs.readers import limits
from realgap.sites.readers.content import HEADER_BYTES, POINTS, Content, hold
from realgap.sites.readers.sweeps import aimed
from realgap.sites.scan import Scan, Sweep, planar

_KINDS = ("ROBOTLASER1", "FLASER", "ROBOTLASER2", "RLASER")  # the first that a log has is read
_STEPS = {400: 0.25, 401: 0.25, 540: 0.5, 541: 0.5, 1080: 0.25, 1081: 0.25}  # degrees, by beams
_STEPS |= dict.fromkeys((682, 683, 725, 726, 768, 769), 360 / 1024)
_SICK_CODES = ((8.183, 8.1911), (32.759, 32.768), (80.0, math.inf))  # m, in each of its modes


class _Line(NamedTuple):
    ranges: Array
    pose: tuple[float, ...]  # x, y, yaw
    time: float | None
    fan: tuple[float, float] | None = None  # the first beam's angle and the step, rad
    reach: float | None = None


def read(path: Path, topic: str | None) -> Content:
    found: dict[str, list[_Line]] = {}
    settings: dict[str, str] = {}
    notes, beams = [], 0
    for number, line in enumerate(_lines(path), 1):
        kind, *words = line.split() or [""]
        if kind == "PARAM" and len(words) > 1:
            settings[words[0]] = words[1]
        elif kind in _KINDS:
            try:
                parsed = _new(words) if kind.startswith("ROBOT") else _old(words)
            except (ValueError, IndexError) as error:
                if line.endswith("\n") or not found:
                    reason = error if isinstance(error, ValueError) else "it is cut short"
                    raise InputError(f"line {number} is no whole {kind}: {reason}.") from None
                notes.append(f"Left out line {number}, the last, which is cut short.")
                continue
            found.setdefault(kind, []).append(parsed)
            hold(beams := beams + len(parsed.ranges), POINTS, "beams")
    if not found:
        raise InputError(f"it holds no laser scans: no line begins with {listed(_KINDS)}.")
    if topic and topic.upper() in _KINDS and topic.upper() not in found:
        raise InputError(f'it has no "{topic}". {choices(topic, found, "Its lasers")}')
    kind = next(kind for kind in ((topic or "").upper(), *_KINDS) if kind in found)
    if others := [other for other in found if other != kind]:
        notes.append(f"Read its {kind} lines. For {listed(others)}, give that as --topic.")
    sweeps = _sweeps(found[kind], settings, "rear" if kind == "RLASER" else "front", notes)
    points = np.concatenate([sweep.points for sweep in sweeps])
    return Content(Scan(points, flat=True, sweeps=sweeps, notes=tuple(notes)), 1.0, up="z")


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as start:
        opener: Any = gzip.open if start.read(2) == b"\x1f\x8b" else open
    size = 0
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(HEADER_BYTES):
            limits.hold(size := size + len(line), limits.TEXT_BYTES, "bytes of text")
            yield line


def _counted(words: list[str], at: int) -> tuple[Array, list[str]]:
    """The numbers that `words[at]` counts, and the words after them."""
    count = int(words[at])
    if not 0 <= count < len(words) - at:
        raise ValueError(f"it promises {count} readings")
    return np.array(words[at + 1 : at + 1 + count], float), words[at + 1 + count :]


def _pose_and_time(rest: list[str], stamp: int) -> tuple[tuple[float, ...], float | None]:
    pose = tuple(float(rest[i]) for i in range(3))
    return pose, float(rest[stamp]) if len(rest) > stamp else None


def _old(words: list[str]) -> _Line:
    ranges, rest = _counted(words, 0)
    if len(rest) > 9:
        raise ValueError(f"it has more than the {len(ranges)} readings that it states")
    return _Line(ranges, *_pose_and_time(rest, 6))


def _new(words: list[str]) -> _Line:
    start, _, step, reach = (float(words[i]) for i in range(1, 5))
    ranges, rest = _counted(words, 7)
    rest = _counted(rest, 0)[1]  # past the remissions
    return _Line(ranges, *_pose_and_time(rest, max(len(rest) - 3, 6)), (start, step), reach)


def _sweeps(
    lines: list[_Line], settings: dict[str, str], side: str, notes: list[str]
) -> tuple[Sweep, ...]:
    sound = [line for line in lines if len(line.ranges) and np.isfinite(line.pose).all()]
    if not sound:
        raise InputError("none of its scans has readings and a finite pose.")
    if len(sound) < len(lines):
        notes.append(
            f"Left out {several(len(lines) - len(sound), 'scan')} with no readings or no pose."
        )
    lowest = _no_return(sound)
    fans: dict[tuple[int, float, float], Array] = {}
    sweeps = []
    for ranges, pose, time, fan, reach in sound:
        count = len(ranges)
        start, step = fan or _fan(count, settings.get(f"laser_{side}_laser_resolution"))
        if (count, start, step) not in fans:
            fans[count, start, step] = aimed(start + step * np.arange(count))
        returned = (ranges > 0) & (ranges < min(lowest, reach or math.inf))
        ranges = np.where(returned, ranges, np.nan)
        sweeps.append(
            Sweep(planar(pose[2], *pose[:2]), fans[count, start, step], ranges, time=time)
        )
    count, start, step = next(iter(fans))
    notes.append(
        f"Its {count} beams start at {math.degrees(start):.4g}°, {math.degrees(step):.4g}° apart."
    )
    lowest = min(lowest, sound[0].reach or math.inf)
    if lowest < math.inf:
        notes.append(f"A range of {lowest:.4g} m or more is taken as no return.")
    return tuple(sweeps)


def _fan(count: int, stated: str | None) -> tuple[float, float]:
    """An even count is the odd one without its last beam, so one beam always points ahead."""
    half = max(count // 2, 1)
    step = _STEPS.get(count, 90 / half)
    # A setting that does not fit the count of beams is a default that the driver did not use.
    if stated and count not in (180, 181, 360, 361) and 90 <= float(stated) * count <= 361:
        step = float(stated)
    return -math.radians(step * half), math.radians(step)


def _no_return(lines: list[_Line]) -> float:
    """The least range that means no return: a SICK's code, or a heap at the greatest reading."""
    ranges = np.concatenate([line.ranges for line in lines])
    ranges = ranges[np.isfinite(ranges)]
    top = ranges.max(initial=0)
    if all((line.reach or 0) < 82 for line in lines):
        for low, high in _SICK_CODES:
            if low <= top <= high:
                return low
    heap, below = (ranges >= 0.998 * top).sum(), (ranges >= 0.98 * top).sum()
    is_heap = heap >= 10 and heap > 2 * (below - heap) and len(np.unique(ranges[: 10**5])) > 50
    return 0.998 * top if is_heap else math.inf
