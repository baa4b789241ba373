"""Every mistake that is worth trying on a robot's joints."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from realgap.identification.checks.judge import Judge
from realgap.identification.checks.mistake import (
    COMMANDED,
    MEASURED,
    ODDS,
    PLACES,
    Mistake,
    mistake_in,
    scaling,
    signal_sets,
)
from realgap.identification.checks.reading import Axis, Reading
from realgap.identification.checks.unit_mistakes import unit_mistakes

_SHIFTS = (-math.pi, -2.3, -math.pi / 2, -0.9, -0.5, -0.22, 0.22, 0.5, 0.9, math.pi / 2, 2.3)
_LAGS = (-0.2, -0.1, -0.05, -0.025, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8)
_GAINS = (0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 2.5, 5.0, 10.0, 30.0, 100.0, 1000.0)
_MOST_SWAPS = 120


def mapping_mistakes(judge: Judge, reading: Reading) -> Iterator[Mistake]:
    axes = judge.axes
    for group in [[axis] for axis in axes] + ([axes] if len(axes) > 1 else []):
        yield from _signs(group)
        for mistake in unit_mistakes(group, judge, reading):
            if all(
                abs(reading.remap(name).factor) == 1 for name in mistake.signals
            ):  # one unit each
                yield mistake
        yield from _drives(group, judge)
    for axis in axes:
        yield from _offsets(axis, judge, reading)
    yield from _orders(axes, judge, reading)
    for body in judge.torques.bodies:
        yield Mistake(
            "inertia",
            (body.mass,),
            tuple(a.joint for a in judge.torques.axes),
            (),
            f"{body.body} seems to weigh {{size}} times what the model says",
            _factor(body.mass),
            (0.03, 0.1, 0.25, 4.0, 10.0, 30.0),
            ODDS + 1,
        )
    yield Mistake(
        "clock",
        ("time",),
        tuple(axis.joint for axis in axes),
        (),
        "the clock seems to have the wrong unit or rate: each of its seconds is {size} s",
        lambda r, size: replace(r, pace=r.pace * size),
        (0.001, 0.1, 0.2, 0.5, 0.8, 1.25, 2.0, 5.0, 10.0),
        ODDS + 1,
    )


def loop_mistakes(judge: Judge, reading: Reading) -> Iterator[Mistake]:
    """Those that a joint and its target share, so that only the load on the loop shows them."""
    for axis in judge.torques.axes:
        if target := axis.signals.get("target"):
            names = axis.having(*MEASURED, *COMMANDED)
            yield mistake_in(
                [axis],
                "sign",
                names,
                "all of its signals seem to have the wrong sign",
                scaling(names, -1),
            )
            yield mistake_in(
                [axis],
                "offset",
                axis.having(*PLACES),
                "its zero seems to be off by {size}",
                _plus(axis),
                _SHIFTS,
            )
            claim = (
                "the loop's gains seem to be {inverse} times the real ones, as in a firmware's "
                "own units"
            )
            yield mistake_in(
                [axis], "gain", [target], claim, _factor(target), (1e-4, *_GAINS[:5], *_GAINS[-5:])
            )


def _plus(axis: Axis, roles: Sequence[str] = PLACES) -> Callable[[Reading, float], Reading]:
    def undo(reading: Reading, size: float) -> Reading:
        for role in roles:
            if role in axis.signals:
                reading = reading.changed(
                    axis.signals[role], offset=size / axis.ratios.get(role, 1)
                )
        return reading

    return undo


def _factor(name: str) -> Callable[[Reading, float], Reading]:
    return lambda r, size: replace(r, factors={**r.factors, name: r.factors.get(name, 1) * size})


def _signs(axes: Sequence[Axis]) -> Iterator[Mistake]:
    choices = (("position",), ("velocity",), MEASURED, COMMANDED, (*MEASURED, *COMMANDED))
    for names in signal_sets(axes, choices):
        yield mistake_in(axes, "sign", names, "the sign seems to be flipped", scaling(names, -1))


def _offsets(axis: Axis, judge: Judge, reading: Reading) -> Iterator[Mistake]:
    if "position" not in axis.signals:
        return
    middle = float(np.median(reading.value(judge.logs, axis.signals["position"], judge.rows)))
    shifts = [] if axis.slides else list(_SHIFTS)
    if axis.limits and not axis.limits[0] < middle < axis.limits[1]:
        shifts += [sum(axis.limits) / 2 - middle]
    apart = [
        float((b - a).mean()) for _, role, a, b in judge.pairs(axis, reading) if role == "target"
    ]
    apart = [shift for shift in apart if abs(shift) > (0.005 if axis.slides else 0.15)]
    claim = "the zero seems to have moved: {size} must be added"
    for roles, sizes in (
        (("position",), shifts + apart),
        (("target",), [-s for s in apart]),
        (PLACES, shifts),
    ):
        if sizes and len(names := axis.having(*roles)) == len(roles):
            yield mistake_in([axis], "offset", names, claim, _plus(axis, roles), sizes)


def _drives(axes: Sequence[Axis], judge: Judge) -> Iterator[Mistake]:
    def held_back(names: Sequence[str], sign: int) -> Callable[[Reading, float], Reading]:
        return lambda r, size: replace(
            r, lags={**r.lags, **{n: r.lags.get(n, 0) + sign * size for n in names}}
        )

    driven = [axis for axis in axes if axis in judge.torques.axes]
    for names in signal_sets(driven, [("torque",)]):
        claim = "the gain seems far off: the joint gets {size} times the mapped command"
        yield mistake_in(driven, "gain", names, claim, scaling(names), _GAINS)
        claim = "the motion seems to follow {size} s after the command"
        yield mistake_in(driven, "delay", names, claim, held_back(names, 1), _LAGS)
    for names in signal_sets(
        [axis for axis in axes if "position" in axis.signals], [("velocity",)]
    ):
        yield mistake_in(
            axes,
            "delay",
            names,
            "it seems to trail the position by {size} s",
            held_back(names, -1),
            _LAGS,
        )


def _orders(axes: Sequence[Axis], judge: Judge, reading: Reading) -> Iterator[Mistake]:
    pairs = list(itertools.combinations(axes, 2))
    if len(pairs) > _MOST_SWAPS:  # then only those with a joint that fits badly
        worst = {a.joint: 0.0 for a in axes}
        for clue in judge.clues(reading):
            worst[clue.joint] = max(worst[clue.joint], clue.misfit)
        pairs = sorted(pairs, key=lambda pair: -worst[pair[0].joint] - worst[pair[1].joint])[
            :_MOST_SWAPS
        ]
    orders: list[tuple[tuple[Axis, ...], tuple[Axis, ...], str]]
    orders = [(pair, pair[::-1], "seem to be swapped") for pair in pairs]
    if len(axes) > 2:
        whole, by_name = tuple(axes), tuple(sorted(axes, key=lambda axis: axis.joint))
        ranks = tuple(whole[by_name.index(axis)] for axis in whole)
        for other in (whole[::-1], whole[1:] + whole[:1], whole[-1:] + whole[:-1], by_name, ranks):
            orders.append((whole, other, "seem to be in another order"))
    for mine, theirs, claim in orders:
        seen = set()
        for roles in (
            ("position",),
            ("velocity",),
            MEASURED,
            COMMANDED,
            (*MEASURED, *COMMANDED),
        ):
            sources = {
                a.signals[role]: b.signals[role]
                for a, b in zip(mine, theirs, strict=True)
                for role in roles
                if a is not b and role in a.signals and role in b.signals
            }
            if roles != ("velocity",) and len({axis in judge.torques.axes for axis in mine}) > 1:
                continue  # a torque would be judged before the swap and not after, or the reverse
            if sources and set(sources) == set(sources.values()) and tuple(sources) not in seen:
                seen.add(tuple(sources))
                found = mistake_in(mine, "order", list(sources), f"these {claim}", _moved(sources))
                yield replace(found, odds=ODDS + (len(mine) > 2))


def _moved(sources: dict[str, str]) -> Callable[[Reading, float], Reading]:
    return lambda reading, _: reading.moved(sources)
