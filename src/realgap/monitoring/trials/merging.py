"""Adding a file's attempts to those that are known, so that each counts once."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from realgap.monitoring.trials.attempts import Attempt, Given
from realgap.monitoring.trials.likeness import copies_of, started_anew


@dataclass(frozen=True)
class Change:
    """What one file did to the count."""

    path: str
    new: int
    known: int
    corrected: int
    removed: int
    known_from: tuple[str, ...]  # other files that had some of its attempts
    kept_under: tuple[str, ...]  # other versions than the chosen one, which known attempts keep


def merged(known: Sequence[Attempt], given: Given) -> tuple[list[Attempt], Change]:
    """An attempt that is given again keeps its policy, unless its row names one."""
    return (_with_log if given.kind == "log" else _with_table)(list(known), given)


def _with_log(known: list[Attempt], given: Given) -> tuple[list[Attempt], Change]:
    """A log is known by its signals and not its name, since a logger may use one name for all."""
    pairs = _Pairs(known, list({attempt.keys[0]: attempt for attempt in given.attempts}.values()))
    pairs.match(range(len(known)), lambda _, a: a.keys[0])
    pairs.match(range(len(known)), lambda _, a: a.keys[-1])
    cut_short = [i for i, a in enumerate(known) if a.source == given.source and a.success is None]
    pairs.match(cut_short, lambda _, a: a.place or "episode 0")
    result = list(known)
    for j, attempt in enumerate(pairs.new):
        if (i := pairs.found.get(j)) is None:
            result.append(replace(attempt, policy=given.policy))
        elif known[i].success is None and known[i].keys[0] != attempt.keys[0]:
            result[i] = replace(attempt, policy=given.policy)
        else:  # the task may have changed, and so the verdict
            judged = replace(known[i], success=attempt.success, failure=attempt.failure)
            notes = known[i].notes or attempt.notes
            result[i] = replace(judged, recovery=attempt.recovery, notes=notes)
    return result, pairs.change(given, 0)


def _with_table(known: list[Attempt], given: Given) -> tuple[list[Attempt], Change]:
    """A table takes the place of what it was before."""
    own = [i for i, attempt in enumerate(known) if attempt.source == given.source]
    if started_anew([known[i] for i in own], given.attempts):
        for i in own:
            known[i] = replace(known[i], source=f"{given.source} (earlier)")
        own = []
    pairs = _Pairs(known, given.attempts)
    pairs.match_table(own, copies_of(known, given))
    before = {j: known[i].policy for j, i in pairs.found.items()}
    rows = [
        replace(attempt, policy=attempt.policy or before.get(j, given.policy))
        for j, attempt in enumerate(given.attempts)
    ]
    gone = {*pairs.found.values(), *own}
    first = min(gone, default=len(known))
    rest = [attempt for i, attempt in enumerate(known) if i > first and i not in gone]
    return [*known[:first], *rows, *rest], pairs.change(given, len(gone) - len(pairs.found))


class _Pairs:
    """For each new attempt, the known one that it is."""

    def __init__(self, known: Sequence[Attempt], new: Sequence[Attempt]) -> None:
        self.known, self.new = known, new
        self.found: dict[int, int] = {}

    def match(self, among: Sequence[int], key: Callable[[int, Attempt], Hashable]) -> None:
        """Pair those that are still free and have the same key, which must not be empty."""
        taken = set(self.found.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for rank, i in enumerate(among):
            if i not in taken:
                waiting[key(rank, self.known[i])].append(i)
        for j, attempt in enumerate(self.new):
            if j not in self.found and (own := key(j, attempt)) and waiting[own]:
                self.found[j] = waiting[own].popleft()

    def match_table(self, own: Sequence[int], copies: Sequence[int]) -> None:
        """Rows that are alike can be told apart only by their order."""
        self.match(own, lambda rank, a: (rank, a.keys))
        counts = Counter(self.known[i].keys for i in own) | Counter(a.keys for a in self.new)
        self.match(own, lambda _, a: counts[a.keys] == 1 and a.keys)
        self.match(copies, lambda _, a: a.keys)
        self.match([*own, *copies], lambda _, a: a.moment)
        self.match(own, lambda rank, _: rank + 1)
        self.match(own, lambda _, a: a.keys)
        self.match(copies, lambda rank, a: not a.moment and rank + 1)

    def change(self, given: Given, removed: int) -> Change:
        both = [(self.known[i], self.new[j]) for j, i in self.found.items()]
        same = [(a, b) for a, b in both if (a.keys[0], a.success) == (b.keys[0], b.success)]
        others = {a.policy for a, b in same if given.chosen and not b.policy} - {given.policy}
        return Change(
            given.source,
            len(self.new) - len(both),
            len(same),
            len(both) - len(same),
            removed,
            tuple(sorted({a.source for a, _ in both} - {given.source})),
            tuple(sorted(others)),
        )
