"""Whether a table is one that was read before. Neither its name nor its rows alone can tell."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from realgap.monitoring.trials.attempts import Attempt, Given

_TELLING = 4  # different rows, which two tables hardly share by chance


def started_anew(old: Sequence[Attempt], new: Sequence[Attempt]) -> bool:
    """Whether a file was emptied and used for later days, rather than its date corrected."""
    before, now = ({a.day for a in own if a.success is not None} for own in (old, new))
    if not before or not now or "" in before | now or min(now) <= max(before):
        return False
    if all(a.time for a in old):
        return 2 * _shared(old, new, lambda a: a.time) <= len(old)
    return [a.success for a in old] != [a.success for a in new[: len(old)]]


def is_doubtful(known: Sequence[Attempt], given: Given) -> bool:
    """Whether too few of the rows once read under this name are left to call it a correction."""
    old, new = [a for a in known if a.source == given.source], given.attempts
    if given.kind == "log" or started_anew(old, new):
        return False
    decided = [attempt for attempt in old if attempt.success is not None]
    in_place = sum(
        a.success == b.success is not None
        and (a.time == b.time if a.time else a.day in ("", b.day))
        for a, b in zip(old, new, strict=False)
    )
    left = max(in_place, _shared(decided, new, lambda a: a.moment or a.keys))
    return len(decided) >= _TELLING and 2 * left <= len(decided)


def copies_of(known: Sequence[Attempt], given: Given) -> list[int]:
    """The attempts of tables that are this one, at some stage, under another name."""
    tables: dict[str, list[int]] = defaultdict(list)
    for i, attempt in enumerate(known):
        if attempt.source != given.source:
            tables[attempt.source].append(i)
    return [i for own in tables.values() if _is_copy([known[i] for i in own], given) for i in own]


def _is_copy(old: Sequence[Attempt], given: Given) -> bool:
    new = given.attempts
    fewer = min(len(old), len(new))
    if 2 * _shared([a for a in old if a.moment], new, lambda a: a.keys) > fewer:
        return True
    same = [(a, b) for a, b in zip(old, new, strict=False) if a.keys == b.keys]
    if 2 * len(same) > fewer and len({a.notes for a, _ in same}) >= _TELLING:
        return True
    # Bare outcomes may repeat by chance, so a policy of another name makes another table.
    if given.chosen and all((b.policy or given.policy) != a.policy for a, b in same):
        return False
    varied = len({a.keys for a, _ in same}) >= _TELLING
    mixed = len(same) >= 2 * _TELLING and len({a.success for a, _ in same}) > 1
    return len(same) == fewer and (len(old) == len(new) or varied or mixed)


def _shared(
    old: Sequence[Attempt], new: Sequence[Attempt], key: Callable[[Attempt], Hashable]
) -> int:
    return (Counter(map(key, old)) & Counter(map(key, new))).total()
