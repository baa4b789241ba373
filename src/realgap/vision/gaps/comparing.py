"""Renders against photos, trait by trait.

What counts is whether the renders' range covers the photos. It may well be wider.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from realgap.arrays import Array
from realgap.parameters import Parameter, Spread, Uniform
from realgap.parameters.rules import Rule
from realgap.sensors.camera.estimating.traits import Traits, measure
from realgap.sensors.camera.faults.catalogue import fault_spread
from realgap.sensors.camera.photos import evenly, listed_photos, usual_size
from realgap.vision.gaps.levers import LEVERS, Lever, widened
from realgap.vision.looks.kinds import looks
from realgap.vision.synthesis.writing import drawn_across

MOST_PICTURES = 200  # of each kind
_TAIL = 0.05  # on each side of a range
_SCORES = np.array([-2.0, 2.0])  # the ends of a setting's distribution
_LEAST_SHARE = 0.15  # of the photos, beyond one end
_FEW = 30


@dataclass(frozen=True)
class Gap:
    """One trait. A range is the low end, the median and the high end of the middle 90 %."""

    name: str
    unit: str
    renders: tuple[float, ...]
    photos: tuple[float, ...]
    outside: float  # the share of photos beyond the renders' range
    covered: bool
    message: str
    widen: Mapping[str, tuple[float, float]]  # the new range of each setting


@dataclass(frozen=True)
class PictureGaps:
    gaps: tuple[Gap, ...]  # the widest first
    inside: float  # the share of photos within the renders' range in every trait
    rules: Mapping[str, Rule] = field(metadata={"stored": False})  # widened or not
    renders: Mapping[Path, Traits] = field(repr=False, metadata={"stored": False})
    photos: Mapping[Path, Traits] = field(repr=False, metadata={"stored": False})
    notes: tuple[str, ...] = ()


def compare_pictures(
    renders: str | os.PathLike[str],
    photos: Iterable[str | os.PathLike[str]],
    spread: Spread | None = None,
) -> PictureGaps:
    """Compare a folder of renders with photos, or folders of them.

    `spread` is what the renders were drawn from. A set from `synthesise` says so itself. Other
    renders are taken to have no faults.
    """
    found = listed_photos([renders]), listed_photos(photos)
    ours, theirs = (evenly(paths, MOST_PICTURES) for paths in found)
    size, their_size = usual_size(ours), usual_size(theirs)
    made, real = measure(ours, max(size)), measure(theirs, max(size))
    known = spread or drawn_across(Path(renders), looks().parameters)
    gaps, rules, beyond = [], {}, np.zeros(len(real), bool)
    for name, lever in LEVERS.items():
        values = _column(made, name), _column(real, name)
        outside = _outside(lever, *values)
        beyond |= outside.any(axis=1)
        sides = _short_sides(outside.sum(axis=0), *(np.isfinite(own).sum() for own in values))
        widen = {}
        for setting, trait in lever.settings.items():
            have, need = (_range(_column(pictures, trait))[::2] for pictures in (made, real))
            if new := _new_range(lever, setting, known, have, need, sides):
                widen[setting] = new
                rules[setting] = Rule(Uniform(*new))
            elif known and setting in known.rules:
                rules[setting] = known.rules[setting][1]
        drawn, seen = (tuple(_range(own).tolist()) for own in values)
        message = _message(lever, outside.mean(axis=0), sides, bool(widen))
        share = float(outside.any(axis=1).mean())
        gaps.append(Gap(name, lever.unit, drawn, seen, share, not sides.any(), message, widen))
    gaps.sort(key=lambda gap: (gap.covered, -gap.outside))
    notes = _notes(found, size, their_size, known is not None)
    return PictureGaps(tuple(gaps), float(1 - beyond.mean()), rules, made, real, tuple(notes))


def _column(pictures: Mapping[Path, Traits], trait: str) -> Array:
    return np.array([getattr(traits, trait) for traits in pictures.values()])


def _range(values: Array) -> Array:
    known = values[np.isfinite(values)]
    return np.quantile(known, [_TAIL, 0.5, 1 - _TAIL]) if len(known) else np.full(3, np.nan)


def _outside(lever: Lever, renders: Array, photos: Array) -> Array:
    """Which photos lie below, and which above, the renders; (photo, 2)."""
    low, _, high = _range(renders)
    return np.stack([photos < low - lever.slack, photos > high + lever.slack], 1)


def _short_sides(counts: Array, renders: int, photos: int) -> Array:
    """At which ends there are more photos than pictures of the renders' own kind would give."""
    chance = min(_TAIL + 1 / (renders + 1), _LEAST_SHARE)
    clear = (stats.binom.sf(counts - 1, photos, chance) < 0.05) | (counts > photos / 2)
    return clear & (counts >= _LEAST_SHARE * photos)


def _new_range(
    lever: Lever, setting: str, known: Spread | None, renders: Array, photos: Array, sides: Array
) -> tuple[float, float] | None:
    usual = fault_spread()
    spread = known or Spread(usual.parameters)
    if not sides.any() or setting not in spread.parameters:
        return None
    parameter = spread.parameters[setting]
    before = _ends(parameter, spread)
    after = widened(lever, parameter, before, renders, photos, sides)
    if np.allclose(after, before, rtol=0.02, atol=1e-4):
        return None
    # The entry will replace the default, which it must not narrow.
    both = np.concatenate([after, after if known else _ends(parameter, usual)])
    return _rounded(both.min()), _rounded(both.max())


def _ends(parameter: Parameter, spread: Spread) -> Array:
    if parameter.name not in spread.rules:
        return np.full(2, float(parameter.nominal))
    drawn = spread.rules[parameter.name][1].apply(parameter.nominal, _SCORES)
    return np.sort(drawn).clip(parameter.low, parameter.high)


def _rounded(value: Any) -> float:
    return float(f"{round(value, 4):.3g}")


def _message(lever: Lever, shares: Array, sides: Array, widens: bool) -> str:
    if not sides.any():
        return "The renders cover the photos."
    said = [
        f"{100 * share:.0f} % of the photos are {word} than the renders. {advice}".strip()
        for share, word, advice, short in zip(
            shares, (lever.less, lever.more), lever.advice, sides, strict=True
        )
        if short
    ]
    stuck = bool(lever.settings) and not widens and not any(np.compress(sides, lever.advice))
    return " ".join(said) + " No setting goes further that way." * stuck


def _notes(
    found: Sequence[Sequence[Path]], size: tuple[int, int], theirs: tuple[int, int], known: bool
) -> Iterable[str]:
    for paths, kind in zip(found, ("renders", "photos"), strict=True):
        if len(paths) > MOST_PICTURES:
            yield f"{MOST_PICTURES} of the {len(paths):,} {kind} were measured, evenly spaced."
    if len(found[0]) < _FEW:
        yield f"Under {_FEW} renders show only a part of their range, so gaps look too wide."
    if max(size) != max(theirs):
        yield (
            "The photos are {} × {} and the renders {} × {}, so the photos were scaled to match, "
            "which changes their blur and noise. Render with --camera to compare them as they are."
        ).format(*theirs, *size)
    if not known:
        yield (
            "The renders are not a set from `vision synth`, so they are taken to have no faults, "
            "and the ranges say what to add to them."
        )
