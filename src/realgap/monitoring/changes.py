"""Which of a twin's parameters have moved, by the evidence of new logs.

One at a time is tried, with the rest where the twin has them. That is far sharper than a new fit,
and right for as long as few things change at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from realgap.arrays import Array
from realgap.monitoring.dials import Dial, cost_of, dials_of, turned
from realgap.monitoring.lens import MISFIT, Lens, Values
from realgap.parameters.distributions import SCORE_95
from realgap.parameters.names import matches

_SURE = 2.0  # standard errors, and one more for each nat of a dial's odds
_UNLIKELY = 3.0  # such odds count only where the errors are larger than the twin's usual
_AGEING = 0.5  # standard errors fewer, for a motor that is weaker or later
_WORTH_TRYING = 1.5  # a straight line understates a large change
_FLOOR = 0.3  # steps of a dial, by which a sound robot may differ from day to day
_UNEXPLAINED = 3.0  # the variance of the errors along any one direction
_PLAIN = 6.0  # nats
_FAR = 2.0  # widths of a 90 % interval
_MOST = 4
_TRIED = 4


@dataclass(frozen=True)
class Reading:
    """One parameter as these logs have it; `low` to `high` is its 90 % interval."""

    value: float
    low: float
    high: float
    was: float
    unit: str


@dataclass(frozen=True)
class Changes:
    changed: dict[str, Reading]
    readings: dict[str, Reading]  # of every parameter that the logs say something about
    rivals: tuple[str, ...]  # that would explain the first change about as well
    before: Array  # each window's misfit
    after: Array


def find_changes(lens: Lens) -> Changes:
    """An unlikely change can mimic two likely ones, so it is tried only if those leave a gap, or
    if one stands far out."""
    found = [_greedy(lens, _UNLIKELY)]
    rest = [r for name, r in found[0].readings.items() if name not in found[0].changed]
    far = any(abs(r.value - r.was) > _FAR * (r.high - r.low) > 0 for r in rest)
    if far or np.median(found[0].after) > 1:
        found.append(_greedy(lens, np.inf))
    return min(found, key=lambda changes: cost_of(changes.after) + _UNLIKELY * len(changes.changed))


def _greedy(lens: Lens, most_odds: float) -> Changes:
    dials, values = dials_of(lens.twin, lens.usual), dict(lens.usual)
    errors, kept, rivals = lens.base, list[Dial](), tuple[str, ...]()
    while True:
        slopes = _slopes(lens, dials, values, errors)
        shifts, doubts = _alone(lens, slopes, errors)
        # A large change leaves large errors, which inflate its own doubt. So those are tried too.
        falls = shifts**2 * np.square(slopes).sum(axis=(1, 2)) / (np.square(errors).sum() + 1e-12)
        promising = (np.abs(shifts) > _WORTH_TRYING * doubts) | (falls > 0.4)
        order = [i for i in np.argsort(-falls) if dials[i] not in kept]
        leads = [dials[i] for i in order if promising[i] and dials[i].odds < most_odds][:_TRIED]
        if np.median(lens.misfit(errors)) > MISFIT:  # slopes then rank the dials badly
            leads += [dials[i] for i in order if dials[i].odds <= 1 and dials[i] not in leads][:2]
        if len(kept) == _MOST or not (found := _sure_ones(lens, leads, values, errors)):
            break
        (cost, dial, moved, tried), *others = found
        if not kept:
            rivals = tuple(
                o.name for c, o, *_ in others if c < cost + 1 and not matches(o.name, dial.name)
            )
        kept.append(dial)
        values, errors = _together(lens, kept, moved, tried) if kept[1:] else (moved, tried)
        for spare in [d for d in kept if _is_back(d, lens.usual, values)]:
            values |= {p.name: lens.usual[p.name] for p in spare.parameters}
            errors = lens.errors([values])[0]
    kept = [dial for dial in kept if not _is_back(dial, lens.usual, values)]
    if len(kept) == 1:  # a large change was found on a grid that is coarser than its doubt
        values = _together(lens, kept, values, errors)[0]
    readings = {}
    for dial, shift, doubt in zip(dials, shifts, doubts, strict=True):
        if len(dial.parameters) == 1 and doubt < 5:
            name, shift = dial.name, 0.0 if values[dial.name] != lens.usual[dial.name] else shift
            low, value, high = (
                dial.at(shift + k * SCORE_95 * doubt, values)[name] for k in (-1, 0, 1)
            )
            readings[name] = Reading(value, low, high, lens.usual[name], dial.parameters[0].unit)
    changed = {}
    for parameter in (parameter for dial in kept for parameter in dial.parameters):
        value, was = values[parameter.name], lens.usual[parameter.name]
        if parameter.name in readings or not any(
            p.name in readings for d in kept for p in d.parameters
        ):
            rough = Reading(value, value, value, was, parameter.unit)
            changed[parameter.name] = replace(readings.get(parameter.name, rough), value=value)
    return Changes(changed, readings | changed, rivals, lens.misfit(lens.base), lens.misfit(errors))


def _sure_ones(
    lens: Lens, dials: Sequence[Dial], values: Values, errors: Array
) -> list[tuple[float, Dial, dict[str, float], Array]]:
    """The dials that have clearly moved, best first: each one's cost, values and errors."""
    if not dials:
        return []
    settings, found = [partial(dial.at, values=values) for dial in dials], []
    for dial, steps, tried in zip(dials, *turned(lens, settings, cost_of, values), strict=True):
        moved, cost = {**values, **dial.at(steps, values)}, float(cost_of(lens.misfit(tried)))
        (further,), (doubt,) = _alone(lens, _slopes(lens, [dial], moved, tried), tried)
        size = min(_steps_between(dial, values, moved, steps), abs(steps + further))
        gain = cost_of(lens.misfit(errors)) - cost
        # Beside a second change that is yet to be found, the first cannot be told precisely.
        plain = (
            np.median(lens.misfit(errors)) > MISFIT and gain > dial.odds + _PLAIN and abs(steps) > 1
        )
        needed = min(_SURE + dial.odds, 4.5) - _AGEING * dial.ages(steps)
        if plain or (size > needed * doubt and gain > 0):
            found.append((cost + dial.odds, dial, moved, tried))
    return sorted(found, key=lambda entry: entry[0])


def _is_back(dial: Dial, usual: Values, values: Values) -> bool:
    """Whether later changes have taken over nearly all of what it seemed to explain."""
    low, high = (dial.at(steps, usual) for steps in (-_FLOOR, _FLOOR))
    return all(low[name] <= values[name] <= high[name] for name in low)


def _steps_between(dial: Dial, before: Values, after: Values, steps: float) -> float:
    """Fewer than were turned, if a parameter met its bound."""
    bounded = [
        abs(after[p.name] - before[p.name]) / dial.step
        for p in dial.parameters
        if after[p.name] in (p.low, p.high)
    ]
    return max(bounded) if len(bounded) == len(dial.parameters) else abs(steps)


def _slopes(lens: Lens, dials: Sequence[Dial], values: Values, errors: Array) -> Array:
    """Over a whole step, which smooths over the sticking of dry friction."""
    return lens.errors([{**values, **dial.at(1.0, values)} for dial in dials]) - errors


def _alone(lens: Lens, slopes: Array, errors: Array) -> tuple[Array, Array]:
    """The steps of each dial that would best explain the errors, and their standard error: from
    how much the windows disagree, and from what the twin's own doubt could pass for."""
    misfit = lens.misfit(errors)
    say = (1 + misfit[:, None] / (3 * np.median(misfit) + 0.3)) ** -0.5
    slopes, errors, doubts = slopes * say, errors * say, lens.doubts * say / len(lens.doubts) ** 0.5
    # Listen most to the part of each slope that no world of the spread could have made.
    gram = np.tensordot(doubts, doubts, ((1, 2), (1, 2))) + _UNEXPLAINED * np.eye(len(doubts))
    alike = np.linalg.solve(gram, np.tensordot(doubts, slopes, ((1, 2), (1, 2))))
    heard = slopes - np.tensordot(alike.T, doubts, 1)
    sizes, pulls = (heard * slopes).sum(axis=2), (heard * errors).sum(axis=2)
    total = sizes.sum(axis=1) + 1e-12
    shifts = -pulls.sum(axis=1) / total
    left = (pulls + sizes * shifts[:, None]) / np.sqrt(1 - np.minimum(sizes / total[:, None], 0.9))
    near = (left[:, 1:] * left[:, :-1]).sum(axis=1).clip(0)
    scatter = np.maximum((np.square(left).sum(axis=1) + 2 * near) / total**2, 0.1 / total)
    passing = np.tensordot(doubts, heard, ((1, 2), (1, 2))) / total
    return shifts, np.sqrt(scatter + np.square(passing).sum(axis=0) + _FLOOR**2)


def _together(
    lens: Lens, dials: Sequence[Dial], values: dict[str, float], errors: Array
) -> tuple[dict[str, float], Array]:
    """An earlier change took up a part of the later ones, so they are adjusted together."""
    for _ in range(3):
        say = (lens.misfit(errors)[:, None] + 0.1) ** -0.5
        slopes = (_slopes(lens, dials, values, errors) * say).reshape(len(dials), -1)
        steps, moved = np.linalg.lstsq(slopes.T, -(errors * say).ravel())[0], dict(values)
        for dial, step in zip(dials, steps, strict=True):
            moved |= dial.at(step, moved)
        (tried,) = lens.errors([moved])
        if cost_of(lens.misfit(tried)) >= cost_of(lens.misfit(errors)):
            break
        values, errors = moved, tried
    return values, errors
