"""What trackers get wrong: repeated rows, stray points, gaps, and ids that are used again."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.people.motion import joined
from realgap.people.readers.jitter import steadied
from realgap.people.tracks import ALONE, Tracks

_FASTEST = 6.0  # m/s
_SLACK = 1.0  # m that a tracker may be out by
_SHORT_GAP, _LONG_GAP = 2.0, 15.0  # s: always bridged, and bridged for one who holds their course
_SAME = 0.05  # m within which two rows of one id and time are one
_MOST_SHARERS = 50


def mended(tracks: Tracks, notes: list[str]) -> Tracks:
    """Afterwards each id is one person on one unbroken visit, and each group is met once."""
    for mend in (_without_repeats, _untangled, _without_strays, _parted, _regrouped):
        tracks = mend(tracks, notes)
    return steadied(tracks, notes)


def _steps(tracks: Tracks) -> tuple[Array, Array, Array]:
    """From each row to the next: whether it is the same id, the seconds, and the metres."""
    moved = np.linalg.norm(np.diff(tracks.position, axis=0), axis=1)
    return np.diff(tracks.person) == 0, np.diff(tracks.time), moved


def _without_repeats(tracks: Tracks, notes: list[str]) -> Tracks:
    same, seconds, moved = _steps(tracks)
    repeated = np.r_[False, same & (seconds == 0) & (moved < _SAME)]
    if repeated.any():
        notes.append(f"Left out {several(int(repeated.sum()), 'row')} that repeat the one before.")
    return tracks.rows(~repeated)


def _untangled(tracks: Tracks, notes: list[str]) -> Tracks:
    """Where an id is in two places at once, each row goes on from the one who was headed there."""
    same, seconds, _ = _steps(tracks)
    shared = np.unique(tracks.who[1:][same & (seconds == 0)])
    if not len(shared):
        return tracks
    person, fresh = tracks.person.copy(), int(tracks.person.max()) + 1
    times, places = tracks.time, tracks.position @ np.array([1, 1j])
    velocity = np.zeros_like(places)
    for who in shared.tolist():
        own = np.arange(tracks.firsts[who], tracks.lasts[who] + 1)
        latest = own[:0]  # the last row so far of each who shares the id
        for rows in np.split(own, np.flatnonzero(np.diff(times[own])) + 1):
            if len(rows) > _MOST_SHARERS:
                raise InputError(
                    f"the id {tracks.person[rows[0]]} is in {len(rows)} places at one time. Each "
                    "person needs an id of their own, and the clock must tell the rows apart."
                )
            latest = latest[times[rows[0]] - times[latest] <= _SHORT_GAP + tracks.step]
            since = times[rows[0]] - times[latest]
            missed = np.abs(places[rows, None] - places[latest] - velocity[latest] * since)
            gain = (_SLACK + 2 * tracks.step - missed).clip(0) / (1 + since)
            now, before = linear_sum_assignment(gain, maximize=True)
            now, before = (side[gain[now, before] > 0] for side in (now, before))
            person[rows], fresh = fresh + np.arange(len(rows)), fresh + len(rows)
            person[rows[now]] = person[latest[before]]
            moved = places[rows[now]] - places[latest[before]]
            velocity[rows[now]] = (velocity[latest[before]] + moved / since[before]) / 2
            latest = np.r_[np.delete(latest, before), rows]
    notes.append(
        f"Found {several(len(shared), 'id')} in two places at once, such as "
        f"{tracks.person[tracks.firsts[shared[0]]]}. Each place is taken as another person. "
        "If the file joins several recordings, give them as separate files."
    )
    return replace(tracks, person=person).rows(np.lexsort((tracks.time, person)))


def _without_strays(tracks: Tracks, notes: list[str]) -> Tracks:
    same, seconds, moved = _steps(tracks)
    jump = same & (moved > _SLACK + _FASTEST * seconds)
    across = np.linalg.norm(tracks.position[2:] - tracks.position[:-2], axis=1)
    stray = jump[:-1] & jump[1:] & (across < _SLACK + _FASTEST * (seconds[:-1] + seconds[1:]))
    if not stray.any():
        return tracks
    notes.append(f"Left out {several(int(stray.sum()), 'position')} far from those on either side.")
    return tracks.rows(~np.r_[False, stray, False])


def _parted(tracks: Tracks, notes: list[str]) -> Tracks:
    same, seconds, moved = _steps(tracks)
    rows, step = np.arange(len(same)), tracks.step
    back = np.maximum(rows - max(1, round(1 / (step or 1))), tracks.firsts[tracks.who[:-1]])
    since = (tracks.time[rows] - tracks.time[back]).clip(1e-9)
    course = (tracks.position[rows] - tracks.position[back]) * (seconds / since)[:, None]
    missed = np.linalg.norm(np.diff(tracks.position, axis=0) - course, axis=1)
    holds = (seconds <= _LONG_GAP) & (missed < _SLACK + 0.4 * np.linalg.norm(course, axis=1))
    bridged = (seconds <= max(_SHORT_GAP, 2.5 * step)) | holds
    cut = same & (~bridged | (moved > _SLACK + _FASTEST * seconds))
    if (gaps := same & ~cut & (seconds > 1.9 * step)).any():
        notes.append(
            f"Bridged {several(int(gaps.sum()), 'gap')} in tracks with straight lines; the longest "
            f"is {seconds[gaps].max():.3g} s."
        )
    if not cut.any():
        return tracks
    reused = np.unique(tracks.person[1:][cut])
    notes.append(
        f"Found {several(len(reused), 'id')} used again after a long gap or a jump, such as "
        f"{reused[0]}. Each return is taken as another person: {int(cut.sum())} more in all."
    )
    piece = np.cumsum(np.r_[False, cut])
    later = piece > piece[tracks.firsts][tracks.who]
    person = np.where(later, tracks.person.max() + piece, tracks.person)
    return replace(tracks, person=person).rows(np.lexsort((tracks.time, person)))


def _regrouped(tracks: Tracks, notes: list[str]) -> Tracks:
    """Those who share a group's label, but are never there together, are different groups."""
    if tracks.group is None:
        return tracks
    group, first, last = tracks.groups, tracks.time[tracks.firsts], tracks.time[tracks.lasts]
    order = np.lexsort((first, group))
    lap = np.unique(group[order], return_inverse=True)[1] * (tracks.duration + 1)
    until = np.maximum.accumulate(last[order] + lap)
    linked = ((first[order] + lap)[1:] <= until[:-1]) & (group[order][1:] != ALONE)
    party = joined(order[:-1][linked], order[1:][linked], len(group))
    party = np.where(np.bincount(party)[party] > 1, party, ALONE)
    if (more := len(np.unique(party[party != ALONE])) - len(np.unique(group[party != ALONE]))) > 0:
        notes.append(
            f"Labels of groups are used again later: {several(more, 'more group')} in all."
        )
    return replace(tracks, group=party[tracks.who])
