"""Which units lie beyond what the others predict for them, and in what."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.identification.evidence import Quadratic
from realgap.monitoring.fleet.scatter import Hierarchy

FALSE_ALARMS = 0.05  # the share of fleets with no odd unit in which one may be flagged
FEWEST = 3  # of two units that differ, either may be the odd one
_TESTED = 2  # in each turn
_STRICTER = 5  # for a test that leaves an unflagged unit out, which narrows the rest unfairly
_FAULTS = np.array([8.0, 16.0, 32.0])  # sizes that a fault may have, in expected deviations
_RIVAL = np.log(10)  # a trait that explains the unit a tenth as well is named too
_WORSE = 0.9
_MOST_NAMED = 3
_FREEDOM = 30  # each draw counts as Student's t, for the large sizes that so few draws miss


@dataclass(frozen=True)
class Departure:
    trait: int
    size: float  # in expected deviations
    rivals: tuple[int, ...]  # traits that would explain it about as well


def find_odd(
    hierarchy: Hierarchy,
    units: Mapping[str, Quadratic],
    suspects: Collection[str],
    generator: np.random.Generator,
    stepped: Callable[[], object],
    wear: Array | float = 0.0,
) -> dict[str, tuple[Departure, ...]]:
    """Take out the suspect that the others predict worst, and test it against them, in turns.

    It looks one turn ahead, since two units with the same fault hide each other.
    """
    rest, odd = dict(units), list[str]()
    tests: dict[str, tuple[Array, Array]] = {}
    sizes, waiting = hierarchy.sizes(list(rest.values()), generator), None
    while 2 * (len(rest) - 1) > len(units) and any(name in suspects for name in rest):
        # A suspect widens these sizes itself, so they serve only to pick whom to test.
        left = [name for name in rest if name in suspects]
        rough = {
            name: chances(*_surprise(hierarchy, name, rest, sizes[::10]), wear) for name in left
        }
        tried = {}
        for name in sorted(left, key=lambda name: rough[name].min())[:_TESTED]:
            without = hierarchy.sizes([q for n, q in rest.items() if n != name], generator)
            tests[name] = _surprise(hierarchy, name, rest, without)
            tried[name] = chances(*tests[name], wear).min(), without
            stepped()
        name = min(tried, key=lambda name: tried[name][0])
        chance, sizes = tried[name]
        level = _level(units[name], hierarchy, len(units)) / (_STRICTER if waiting else 1)
        del rest[name]
        if chance < level:
            odd.append(name)
            if waiting:
                tests[waiting] = hierarchy.surprise(units[waiting], list(rest.values()), sizes)
                odd += [waiting] * bool(chances(*tests[waiting], wear).min() < level * _STRICTER)
            waiting = None
        elif waiting or odd:
            break
        else:
            waiting = name
    return {n: departures(*tests[n], _level(units[n], hierarchy, len(units))) for n in odd}


def _surprise(
    hierarchy: Hierarchy, name: str, units: Mapping[str, Quadratic], sizes: Array
) -> tuple[Array, Array]:
    return hierarchy.surprise(units[name], [q for n, q in units.items() if n != name], sizes)


def _level(unit: Quadratic, hierarchy: Hierarchy, count: int) -> float:
    """The false alarms, shared out among the units and the directions that their logs see."""
    seen = np.linalg.svd(unit.root @ hierarchy.directions * _FAULTS[0], compute_uv=False) > 1
    return FALSE_ALARMS / count / max(int(seen.sum()), 1)


def chances(pulls: Array, informations: Array, wear: Array | float = 0.0) -> Array:
    """For each trait, the chance that a usual unit departs as far in it.

    Most of the false alarms are spent on the side to which `wear`, 1 or -1, takes a trait.
    """
    distances = np.abs(pulls) / np.sqrt(np.einsum("dtt->dt", informations).clip(1e-12))
    share = 0.5 + (_WORSE - 0.5) * wear * np.sign(pulls.mean(axis=0))
    return scipy.special.stdtr(_FREEDOM, -distances).mean(axis=0) / share


def departures(pulls: Array, informations: Array, level: float) -> tuple[Departure, ...]:
    """The trait that explains an odd unit best, and more while what is left is odd too."""
    named: dict[int, tuple[int, ...]] = {}
    mean_pull, mean_information = pulls.mean(axis=0), informations.mean(axis=0)
    while len(named) < _MOST_NAMED and (not named or chances(pulls, informations).min() < level):
        told, pull = np.einsum("dtt->t", informations).clip(0) / len(pulls), pulls.mean(axis=0)
        growth = 1 + _FAULTS[:, None] ** 2 * told
        support = scipy.special.logsumexp(
            (_FAULTS[:, None] * pull) ** 2 / growth / 2 - np.log(growth) / 2, 0
        )
        best, *others = map(int, np.argsort(-support))
        named[best] = tuple(t for t in others if support[t] > support[best] - _RIVAL)
        # From here on, that trait may have any value.
        share = informations[:, :, best] / informations[:, best, best, None].clip(1e-12)
        pulls = pulls - share * pulls[:, best, None]
        informations = informations - share[:, :, None] * informations[:, None, best]
    traits = list(named)
    sizes = np.linalg.lstsq(mean_information[np.ix_(traits, traits)], mean_pull[traits])[0]
    return tuple(Departure(t, float(s), named[t]) for t, s in zip(traits, sizes, strict=True))
