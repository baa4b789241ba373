"""The units that a joint's signals might really be in."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from realgap.identification.checks.judge import Judge
from realgap.identification.checks.mistake import (
    MEASURED,
    ODDS,
    PLACES,
    Mistake,
    mistake_in,
    scaling,
    signal_sets,
)
from realgap.identification.checks.reading import Axis, Reading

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
# Nats. A smaller unit always keeps within the limits, so it would win wherever a stop gives way.
_RARE = {"milliradians": 5.0}


def unit_mistakes(axes: Sequence[Axis], judge: Judge, reading: Reading) -> Iterator[Mistake]:
    logs, rows, first = judge.logs, judge.rows, axes[0]
    alike = [axis for axis in axes if axis.slides == first.slides]
    loops = ("target", "target_velocity")
    choices = (("position",), ("velocity",), MEASURED, loops, PLACES, (*MEASURED, *loops))
    for names in signal_sets(alike, choices):
        speeds = all(name.endswith("velocity") for name in names)
        known = _UNITS[first.slides] | ({"rpm": _TURN / 60} if speeds and not first.slides else {})
        if not first.slides and all(reading.remap(name).source in logs.whole for name in names):
            known |= {f"counts, {2**bits} to a turn": _TURN / 2**bits for bits in (10, 12, 14, 16)}
        largest = max(np.abs(reading.value(logs, name, rows)).max() for name in names)
        for unit, factor in known.items():
            if 0.003 < largest * factor < 1e5 and (factor < 1 or largest < 3):
                claim, odds = f"the unit seems to be {unit}", ODDS + _RARE.get(unit, 0.0)
                yield mistake_in(alike, "unit", names, claim, scaling(names, factor), odds=odds)
        claim = (
            "the unit seems to be another, such as counts or a motor's side of a gear, about "
            "{inverse} to one SI unit"
        )
        spread = max(reading.value(logs, name, rows).std() for name in names)
        if spread > 4 and not speeds:
            sizes = [size / spread for size in (0.1, 0.2, 0.35, 0.6, 1.0, 1.6)]
            yield mistake_in(alike, "unit", names, claim, scaling(names), sizes, ODDS + 3)
        for a, b in ((a, b) for axis in alike[:1] for _, _, a, b in judge.pairs(axis, reading)):
            if a.std() > 0 and b.std() > 0 and not 0.55 < (ratio := a.std() / b.std()) < 1.8:
                for size in (ratio, 1 / ratio):
                    yield mistake_in(alike, "unit", names, claim, scaling(names), (size,), ODDS + 3)
    for roles in (("position",), ("target",), PLACES):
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
            yield mistake_in(axes, "unit", list(own), claim, spanning(ends, full), odds=odds)
    if not axes[0].slides and low >= 0 and 400 < high <= 4096:
        turn = dict.fromkeys(own, (-math.pi, math.pi))
        claim = "the unit seems to be counts, 4096 to a turn, with zero at 2048"
        yield mistake_in(
            axes, "unit", list(own), claim, spanning(dict.fromkeys(own, (0, 4096)), turn)
        )
