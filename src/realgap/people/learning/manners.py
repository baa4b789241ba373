"""How fast people walk, how strangers pass each other, and how groups hold together."""

from dataclasses import replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import several
from realgap.parameters.distributions import robust_deviation
from realgap.people import measures
from realgap.people.learning.seen import Seen
from realgap.people.learning.spots import Stands
from realgap.people.motion import quantile_by
from realgap.people.patterns import Groups, Passing, Walking, quantiles_of

ENOUGH = 10  # observations for a median or a share
MANY = 50  # for something that happens to 1 in 20
_ROOMY = 1.0  # other people a square metre, below which people choose their own speed
_PRIOR = 5.0  # parties' worth of belief that a route's pace is like the others'
_DENSITIES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 10])


def own_speeds(seen: Seen) -> Array:
    """(party,) m/s with room to choose, or as they were if few ever had it; NaN if never moving."""
    motion, count = seen.motion, len(seen.sizes)
    roomy = motion.moving & (motion.density < _ROOMY)
    free, held = (
        quantile_by(motion.party[rows], motion.speed[rows], count)
        for rows in (roomy, motion.moving)
    )
    frames = np.bincount(motion.party[roomy], minlength=count)
    known = frames >= 0.1 * np.bincount(motion.party[motion.moving], minlength=count).clip(1)
    return np.where(known, free, np.nan) if known.sum() >= ENOUGH else held


def paces_of(speeds: Array, route: Array) -> Array:
    """(route,): factors on speed."""
    known, count = np.isfinite(speeds), route.max() + 1
    if not known.any():
        return np.ones(count)
    seen = np.bincount(route[known], minlength=count)
    ratio = quantile_by(route[known], speeds[known], count) / np.median(speeds[known])
    return np.where(seen >= _PRIOR, ratio ** (seen / (seen + _PRIOR)), 1.0)


def learn_walking(seen: Seen, speeds: Array, too_few: list[str]) -> Walking:
    """`speeds` are each party's own, over the pace of its route."""
    motion, speeds = seen.motion, speeds[np.isfinite(speeds)]
    if not len(speeds):
        too_few.append("Speeds: nobody moved, so usual ones are assumed.")
        return Walking(evidence="nobody who moved: these are assumed")
    speed, who = motion.speed[motion.moving], motion.tracks.who[motion.moving]
    median = float(np.median(speed))
    own = quantile_by(who, speed, len(seen.party))[who]
    density = motion.density[motion.moving] + 1 / np.pi
    bands = [np.digitize(density, _DENSITIES) == band for band in range(1, len(_DENSITIES))]
    found = Walking(
        quantiles_of(speeds, 20),
        median,
        sway=robust_deviation(speed / own - 1),
        crowding=tuple(
            (float(density[rows].mean()), float(np.median(speed[rows])))
            for rows in bands
            if len(np.unique(who[rows])) >= ENOUGH
        ),
        seen=len(speeds),
        evidence=f"{several(len(speeds), 'party')}, in {len(speed) * motion.step:.0f} s of walking",
    )
    if len(speeds) >= ENOUGH:
        return found
    too_few.append(f"Speeds: {_only(len(speeds), 'parties moved')}, so their spread is assumed.")
    usual = Walking()
    return replace(found, speeds=tuple(one * median / usual.median for one in usual.speeds))


def learn_passing(seen: Seen, too_few: list[str]) -> Passing:
    met = measures.meetings(seen.motion)
    near, head_on = len(met.distance), int(met.head_on.sum())
    found = Passing(
        seen=near, evidence=f"{several(near, 'meeting')} within 2 m, {head_on} of them head-on"
    )
    if head_on >= ENOUGH:
        right, room = met.right[met.head_on].mean(), np.median(met.distance[met.head_on])
        found = replace(found, right=float(right), room=float(room))
    else:
        too_few.append(
            f"The side that people keep to, and the room that they give: "
            f"{_only(head_on, 'head-on meetings')}, so neither side and {found.room} m are assumed."
        )
    if near >= MANY:
        least, brushed = np.quantile(met.distance, 0.05), (met.distance < measures.BRUSH).mean()
        return replace(found, least=float(least), brushed=float(brushed))
    too_few.append(
        f"How close strangers come: {_only(near, 'meetings', MANY)}, so {found.least} m is assumed."
    )
    return found


def learn_groups(seen: Seen, stands: Stands, speeds: Array, too_few: list[str]) -> Groups:
    motion, sizes = seen.motion, seen.sizes
    count, source = int((sizes > 1).sum()), "inferred" if seen.inferred else "given"
    near, (rows, spacing) = measures.approaches(motion), measures.spacings(motion)
    found = Groups(
        tuple((np.bincount(sizes)[1:] / len(sizes)).tolist()),
        seen=count,
        evidence=f"{several(count, 'group')} ({source}) among {several(len(sizes), 'party')}; "
        f"{several(len(near.row), 'stranger')} came within 2 m of two companions",
    )
    if not count:
        too_few.append("Groups: none was seen, so everyone comes alone.")
        return found
    assumed = []
    together, alone = (speeds[np.isfinite(speeds) & kind] for kind in (sizes > 1, sizes == 1))
    if min(len(together), len(alone)) >= ENOUGH / 2:
        found = replace(found, pace=float(np.median(together) / np.median(alone)))
    else:
        assumed.append("their pace")
    if len(np.unique(motion.party[rows])) >= ENOUGH / 2:
        found = replace(found, spacing=float(np.median(spacing)))
    else:
        assumed.append("their spacing as they walk")
    whole = (stands.people > 1) & (stands.people == sizes[stands.party])
    radius = np.linalg.norm(motion.tracks.position[stands.row] - stands.place, axis=1)[whole]
    if len(np.unique(stands.party[whole])) >= 3:
        found = replace(found, circle=float(np.median(radius)))
    else:
        assumed.append("their circle as they stand")
    if len(near.row) >= MANY:
        claimed, crossed = np.quantile(near.distance, 0.1), near.between.mean()
        found = replace(found, claimed=float(claimed), crossed=float(crossed))
    else:
        assumed.append("the space that they claim")
    if assumed:
        too_few.append(
            f"Groups: too little was seen of {', or of '.join(assumed)}. That is assumed."
        )
    return found


def _only(count: int, what: str, needed: int = ENOUGH) -> str:
    return f"too few {what} ({count}, of {needed} needed)"
