"""How arrivals, stops and stays change with the time of day, where that is more than chance."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from realgap.arrays import Array
from realgap.people.learning.seen import Seen
from realgap.people.patterns import Hours

_LEAST = 60.0  # s for which an hour of the day must have been watched
_CHANCE = 0.02  # of differences this large, if the time of day did not matter
_PRIOR = 3.0  # events' worth of belief that an hour is like the others


def hour_of(clock: Array) -> Array:
    return (clock // 3600 % 24).astype(int)


def watched_hours(seen: Seen) -> Array:
    """(24,) seconds for which each hour of the day was watched; 0 for a mere glimpse."""
    seconds = np.zeros(24)
    for start, length in zip(seen.clocks, seen.lengths, strict=True) if seen.timed else ():
        edges = 3600 * np.arange(start // 3600, (start + length) // 3600 + 2)
        seconds += np.bincount(hour_of(edges[:-1]), np.diff(edges.clip(start, start + length)), 24)
    return np.where(seconds >= _LEAST, seconds, 0)


def arrival_hours(seen: Seen, route: Array) -> list[Hours]:
    """By route: its own factors, where they differ from those of all routes together."""
    watched, count = watched_hours(seen), route.max() + 1
    if np.count_nonzero(watched) < 2:
        return [()] * count
    came, hour = ~seen.cut[:, 0], hour_of(seen.clock[seen.ends[:, 0]])
    counts = np.bincount((route * 24 + hour)[came], minlength=count * 24).reshape(count, 24)
    common = factors(counts.sum(0), watched)
    usual = np.array(common or (1.0,) * 24)
    owns = [factors(own, watched * usual) for own in counts]
    return [tuple((usual * own).tolist()) if own else common for own in owns]


def factors(counts: Array, exposure: Array) -> Hours:
    """On a rate, from (24,) events and the opportunity for them; empty if all hours are alike."""
    known = exposure > 0
    counts, exposure = counts[known], exposure[known]
    if known.sum() < 2 or counts.sum() < 5:
        return ()
    due = counts.sum() * exposure / exposure.sum()
    deviance = 2 * (counts * np.log(counts.clip(1e-9) / due)).sum()
    if chdtrc(len(due) - 1, deviance) > _CHANCE:
        return ()
    # The more the hours differ, the less each is drawn toward the mean.
    excess = ((counts - due) ** 2).sum() - due.sum()
    prior = min(_PRIOR * 10, (due**2).sum() / max(excess, 1e-9))
    found = (counts + prior) / (due + prior)
    return _filled(found * counts.sum() / (found @ due), known)


def stay_factors(hour: Array, seconds: Array) -> Hours:
    """On the length of a stay; empty unless an analysis of variance of its logarithm says so."""
    counts, logs = np.bincount(hour, minlength=24), np.log(seconds)
    known = counts > 0
    between, within = known.sum() - 1, len(logs) - known.sum()
    if between < 1 or within < 5:
        return ()
    offsets = np.bincount(hour, logs - logs.mean(), 24) / counts.clip(1)
    rest = ((logs - logs.mean() - offsets[hour]) ** 2).sum() / within
    if fdtrc(between, within, counts @ offsets**2 / between / max(rest, 1e-9)) > _CHANCE:
        return ()
    found = np.exp(offsets * counts / (counts + _PRIOR))
    return _filled((found / found[hour].mean())[known], known)


def _filled(values: Array, known: Array) -> Hours:
    """Hours that were not watched lie on a line between those that were."""
    return tuple(np.interp(np.arange(24), np.flatnonzero(known), values, period=24).tolist())
