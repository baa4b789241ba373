"""A fleet's findings, by name and in words."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from realgap.errors import listed
from realgap.monitoring.fleet.odd import FEWEST, Departure
from realgap.monitoring.fleet.pooling import Pool
from realgap.monitoring.fleet.result import Difference, Quantity
from realgap.monitoring.fleet.traits import Traits
from realgap.monitoring.fleet.units import Alone
from realgap.parameters.names import whole
from realgap.worlds import Twin
from realgap.worlds.twin import Estimate

_FEW = 5  # units; with fewer, the spread owes much to the scatter that was expected
_WORSE = 4.0
_MOST_RIVALS = 3
_WIDER = 1.5  # among many units, two 90 % intervals often miss each other by chance


def difference(traits: Traits, found: Departure, own: Twin, usual: Twin) -> Difference:
    members = traits.members[found.trait]
    value, centre = (np.mean([t.parameters[n].value for n in members]) for t in (own, usual))
    rivals = tuple(traits.names[trait] for trait in found.rivals[:_MOST_RIVALS])
    unit = usual.parameters[members[0]].unit
    return Difference(traits.names[found.trait], float(value), float(centre), unit, rivals)


def quantities(
    unseen: Twin, twins: Mapping[str, Twin], odd: Sequence[str], faults: Collection[str]
) -> dict[str, Quantity]:
    """Those that are identified in most units, and the `faults` that make a unit odd."""
    found, own = {}, {unit: _estimates(twin) for unit, twin in twins.items()}
    combined = dict.fromkeys(name for twin in twins.values() for name in twin.combinations)
    for name in (*combined, *unseen.parameters):
        units = {unit: of[name] for unit, of in own.items() if name in of}
        fleet = _estimates(unseen).get(name)
        if fleet and (name in faults or 2 * sum(e.identified for e in units.values()) > len(twins)):
            usual = [e for unit, e in units.items() if unit not in odd]
            lows = [e.value + _WIDER * (e.low - e.value) for e in usual]
            differs = max(lows) > min(e.value + _WIDER * (e.high - e.value) for e in usual)
            found[name] = Quantity(fleet.unit, fleet.value, fleet.low, fleet.high, differs, units)
    return found


def _estimates(twin: Twin) -> dict[str, Estimate]:
    return {**twin.combinations, **twin.parameters}


def gain_notes(pool: Pool) -> list[str]:
    if not pool.gain:
        return []
    value = pool.unknowns.values(pool.scores[None])[pool.gain][0]
    return [
        f"This motion fixes only ratios to {pool.gain}, so the fleet's centre has it at "
        f"{value:.2g}. A unit's gain is relative to that: a unit whose masses and friction all "
        "seem larger alike is taken to have weaker motors."
    ]


def fleet_notes(
    units: Mapping[str, Alone], odd: Sequence[str], pooled: Sequence[str], untold: Sequence[str]
) -> Iterator[str]:
    if odd and len(pooled) < len(units):
        yield f"The spread for a unit not yet seen leaves out {listed(odd)}."
    elif odd:
        yield f"The spread for a unit not yet seen is widened by {listed(odd)}, as was asked."
    if len(units) < FEWEST:
        yield f"Where two units differ, either may be at fault. It takes {FEWEST} to flag one."
    if len(pooled) < _FEW:
        yield f"The spread rests on only {len(pooled)} units, so it owes much to its prior."
    if untold:
        yield (
            f"The logs cannot tell {listed(dict.fromkeys(map(whole, untold)))}, or only some of "
            "their components. A unit may be odd in these unnoticed, and the spread keeps their "
            "prior wherever the logs allow."
        )
    for name, unit in units.items():
        others = [other.gaps for other in units.values() if other is not unit]
        worse = {s: gap / np.median([g[s] for g in others]) for s, gap in unit.gaps.items()}
        if worse[signal := max(worse, key=lambda signal: worse[signal])] > _WORSE:
            yield (
                f"Even its own fit predicts {signal} of {name} {worse[signal]:.0f} times worse "
                "than is usual. It may have a fault that no parameter describes, which would not "
                "flag it. Run `realgap check` and `realgap fit --explain` on its logs."
            )
