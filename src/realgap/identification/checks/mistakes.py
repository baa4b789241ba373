"""The mistakes that might have been made in mapping joints, each with the way to undo it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.errors import listed
from realgap.identification.checks.judge import Judge
from realgap.identification.checks.reading import Axis, Reading

ODDS = 5.0  # nats against any one mistake having been made
_MEASURED, _COMMANDED = ("position", "velocity"), ("torque", "target", "target_velocity")
_PLACES = ("position", "target")
_DEGREE, _TURN = math.pi / 180, 2 * math.pi
_UNITS = {
    False: {
        "degrees": _DEGREE,
        "turns": _TURN,
        "milliradians": 1e-3,
        "radians, but converted as degrees": 1 / _DEGREE,
    },
    True: {"millimetres": 1e-3, "centimetres": 1e-2, "inches": 0.0254, "micrometres": 1e-6},
}
_SHIFTS = (-math.pi, -2.3, -math.pi / 2, -0.9, -0.5, -0.22, 0.22, 0.5, 0.9, math.pi / 2, 2.3)
_LAGS = (-0.2, -0.1, -0.05, -0.025, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8)
_GAINS = (0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 2.5, 5.0, 10.0, 30.0, 100.0, 1000.0)
_MOST_SWAPS = 120


@dataclass(frozen=True)
class Mistake:
    kind: str
    names: tuple[str, ...]  # one for each finding
    joints: tuple[str, ...]
    signals: tuple[str, ...]
    claim: str  # with `{size}` and `{inverse}`
    undo: Callable[[Reading, float], Reading]
    sizes: Sequence[float] = (0.0,)  # to try; the best of several is refined
    odds: float = ODDS

    @property
    def is_vague(self) -> bool:
        """A unit with no name, whose size is only estimated."""
        return self.kind == "unit" and "{inverse}" in self.claim

    def says(self, size: float) -> str:
        inverse = 1 / size if size else 0
        return self.claim.replace("{size}", f"{size:.3g}").replace("{inverse}", f"{inverse:.3g}")


def mapping_mistakes(judge: Judge, reading: Reading) -> Iterator[Mistake]:
    axes = judge.axes
    for group in [[axis] for axis in axes] + ([axes] if len(axes) > 1 else []):
        yield from _signs(group)
        for mistake in _units(group, judge, reading):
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
            names = axis.having(*_MEASURED, *_COMMANDED)
            yield _on(
                [axis],
                "sign",
                names,
                "all of its signals seem to have the wrong sign",
                _times(names, -1),
            )
            yield _on(
                [axis],
                "offset",
                axis.having(*_PLACES),
                "its zero seems to be off by {size}",
                _plus(axis),
                _SHIFTS,
            )
            claim = (
                "the loop's gains seem to be {inverse} times the real ones, as in a firmware's "
                "own units"
            )
            yield _on(
                [axis], "gain", [target], claim, _factor(target), (1e-4, *_GAINS[:5], *_GAINS[-5:])
            )


def _on(
    axes: Sequence[Axis],
    kind: str,
    signals: Sequence[str],
    claim: str,
    undo: Callable[[Reading, float], Reading],
    sizes: Sequence[float] = (0.0,),
    odds: float = ODDS,
) -> Mistake:
    """A mistake in some signals of each of some joints. A finding names the narrowest it can."""
    own = {axis.joint: [name for name in axis.signals.values() if name in signals] for axis in axes}
    names = tuple(
        found[0] if len(found) == 1 else f"joint.{j}" for j, found in own.items() if found
    )
    subject = (
        listed(signals)
        if len(signals) <= 4
        else f"{listed(signals[:3])} and {len(signals) - 3} more"
    )
    return Mistake(
        kind,
        names,
        tuple(j for j in own if own[j]),
        tuple(signals),
        f"{subject}: {claim}",
        undo,
        sizes,
        odds + (len(axes) > 1),
    )


def _times(
    names: Sequence[str], factor: float | None = None
) -> Callable[[Reading, float], Reading]:
    def undo(reading: Reading, size: float) -> Reading:
        for name in names:
            reading = reading.changed(name, factor or size)
        return reading

    return undo


def _plus(axis: Axis, roles: Sequence[str] = _PLACES) -> Callable[[Reading, float], Reading]:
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


def _sets(axes: Sequence[Axis], choices: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The distinct, non-empty sets of signals that have these roles."""
    found = (tuple(name for axis in axes for name in axis.having(*roles)) for roles in choices)
    return [names for names in dict.fromkeys(found) if names]


def _signs(axes: Sequence[Axis]) -> Iterator[Mistake]:
    choices = (("position",), ("velocity",), _MEASURED, _COMMANDED, (*_MEASURED, *_COMMANDED))
    for names in _sets(axes, choices):
        yield _on(axes, "sign", names, "the sign seems to be flipped", _times(names, -1))


def _units(axes: Sequence[Axis], judge: Judge, reading: Reading) -> Iterator[Mistake]:
    logs, rows, first = judge.logs, judge.rows, axes[0]
    alike = [axis for axis in axes if axis.slides == first.slides]
    loops = ("target", "target_velocity")
    choices = (("position",), ("velocity",), _MEASURED, loops, _PLACES, (*_MEASURED, *loops))
    for names in _sets(alike, choices):
        speeds = all(name.endswith("velocity") for name in names)
        known = _UNITS[first.slides] | ({"rpm": _TURN / 60} if speeds and not first.slides else {})
        if not first.slides and all(reading.remap(name).source in logs.whole for name in names):
            known |= {f"counts, {2**bits} to a turn": _TURN / 2**bits for bits in (10, 12, 14, 16)}
        largest = max(np.abs(reading.value(logs, name, rows)).max() for name in names)
        for unit, factor in known.items():
            if 0.003 < largest * factor < 1e5 and (factor < 1 or largest < 3):
                yield _on(
                    alike, "unit", names, f"the unit seems to be {unit}", _times(names, factor)
                )
        claim = (
            "the unit seems to be another, such as counts or a motor's side of a gear, about "
            "{inverse} to one SI unit"
        )
        spread = max(reading.value(logs, name, rows).std() for name in names)
        if spread > 4 and not speeds:
            sizes = [size / spread for size in (0.1, 0.2, 0.35, 0.6, 1.0, 1.6)]
            yield _on(alike, "unit", names, claim, _times(names), sizes, ODDS + 3)
        for a, b in ((a, b) for axis in alike[:1] for _, _, a, b in judge.pairs(axis, reading)):
            if a.std() > 0 and b.std() > 0 and not 0.55 < (ratio := a.std() / b.std()) < 1.8:
                for size in (ratio, 1 / ratio):
                    yield _on(alike, "unit", names, claim, _times(names), (size,), ODDS + 3)
    for roles in (("position",), ("target",), _PLACES):
        if len(roles) == 1 or first.having("target"):
            yield from _normalised(alike, roles, judge, reading)


def _normalised(
    axes: Sequence[Axis], roles: Sequence[str], judge: Judge, reading: Reading
) -> Iterator[Mistake]:
    """Positions as a share of the joint's range, or in a servo's counts about mid-turn."""
    own = {name: axis for axis in axes for name in axis.having(*roles)}
    values = {name: reading.value(judge.logs, name, judge.rows) for name in own}
    if not own:
        return
    low, high = min(v.min() for v in values.values()), max(v.max() for v in values.values())

    def spanning(
        ends: dict[str, tuple[float, float]], spans: dict
    ) -> Callable[[Reading, float], Reading]:
        def undo(reading: Reading, _: float) -> Reading:
            for name, (first, last) in ends.items():
                factor = (spans[name][1] - spans[name][0]) / (last - first)
                reading = reading.changed(name, factor, spans[name][0] - factor * first)
            return reading

        return undo

    full = {name: axis.limits or (-math.pi, math.pi) for name, axis in own.items()}
    for top in (1.0, 100.0):
        if 0.2 * top < max(high, -low) <= 1.005 * top:
            # A gripper opens from zero; the other joints swing both ways.
            ends = {
                n: (0.0 if "grip" in n.lower() and v.min() >= 0 else -top, top)
                for n, v in values.items()
            }
            claim = f"the unit seems to be normalised, with ±{top:g} for the joint's range"
            touches = max(high, -low) > 0.985 * top and all(axis.limits for axis in axes)
            odds = ODDS + (-2 if touches else 1) + 3 * (top == 1)
            yield _on(axes, "unit", list(own), claim, spanning(ends, full), odds=odds)
    if not axes[0].slides and low >= 0 and 400 < high <= 4096:
        turn = dict.fromkeys(own, (-math.pi, math.pi))
        claim = "the unit seems to be counts, 4096 to a turn, with zero at 2048"
        yield _on(axes, "unit", list(own), claim, spanning(dict.fromkeys(own, (0, 4096)), turn))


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
        (_PLACES, shifts),
    ):
        if sizes and len(names := axis.having(*roles)) == len(roles):
            yield _on([axis], "offset", names, claim, _plus(axis, roles), sizes)


def _drives(axes: Sequence[Axis], judge: Judge) -> Iterator[Mistake]:
    def held_back(names: Sequence[str], sign: int) -> Callable[[Reading, float], Reading]:
        return lambda r, size: replace(
            r, lags={**r.lags, **{n: r.lags.get(n, 0) + sign * size for n in names}}
        )

    driven = [axis for axis in axes if axis in judge.torques.axes]
    for names in _sets(driven, [("torque",)]):
        claim = "the gain seems far off: the joint gets {size} times the mapped command"
        yield _on(driven, "gain", names, claim, _times(names), _GAINS)
        claim = "the motion seems to follow {size} s after the command"
        yield _on(driven, "delay", names, claim, held_back(names, 1), _LAGS)
    for names in _sets([axis for axis in axes if "position" in axis.signals], [("velocity",)]):
        yield _on(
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
            _MEASURED,
            _COMMANDED,
            (*_MEASURED, *_COMMANDED),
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
                found = _on(mine, "order", list(sources), f"these {claim}", _moved(sources))
                yield replace(found, odds=ODDS + (len(mine) > 2))


def _moved(sources: dict[str, str]) -> Callable[[Reading, float], Reading]:
    return lambda reading, _: reading.moved(sources)
