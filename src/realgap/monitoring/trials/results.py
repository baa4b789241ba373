"""What all the attempts show: each version of the policy, and two of them compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from realgap.errors import InputError, choices
from realgap.evaluation.rates import Chance
from realgap.monitoring.trials import statistics
from realgap.monitoring.trials.attempts import Attempt, Prediction
from realgap.monitoring.trials.versions import Version, version_from


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    simulated: bool
    difference: Chance  # the second's share minus the first's
    p: float
    better: str | None  # None if the attempts cannot tell
    more: (
        tuple[int, int] | None
    )  # further trials of each to tell them apart; None if they are level


@dataclass(frozen=True)
class Trials:
    versions: tuple[Version, ...]
    comparison: Comparison | None
    undecided: tuple[Attempt, ...]
    untried: tuple[Prediction, ...]  # of policies with no attempts yet
    attempts: tuple[Attempt, ...] = field(repr=False, metadata={"stored": False})


def results(
    attempts: Sequence[Attempt],
    predictions: Mapping[str, Prediction],
    compare: Sequence[str] | None = None,
    claim: float | None = None,
) -> Trials:
    """Without `compare`, the two newest versions are compared."""
    groups: dict[tuple[str, bool], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        groups[attempt.policy.casefold(), attempt.simulated].append(attempt)
    versions = tuple(
        version_from(own, predictions.get(name), claim)
        for (name, _), own in groups.items()
        if any(attempt.success is not None for attempt in own)
    )
    tried = {version.predicted.fingerprint for version in versions if version.predicted}
    return Trials(
        versions,
        _comparison(versions, compare),
        tuple(attempt for attempt in attempts if attempt.success is None),
        tuple(one for one in predictions.values() if one.fingerprint not in tried),
        tuple(attempts),
    )


def _comparison(versions: Sequence[Version], names: Sequence[str] | None) -> Comparison | None:
    known = {version.policy.casefold(): version.policy for version in versions}
    for name in names or ():
        if name.casefold() not in known:
            hint = choices(name, known.values(), "The versions")
            raise InputError(f'--compare: no attempt counts for the version "{name}". {hint}')
    if names and names[0].casefold() == names[1].casefold():
        raise InputError("--compare needs two different versions.")
    for simulated in (False, True):
        alike = {v.policy.casefold(): v for v in versions if v.simulated == simulated}
        wanted = [name.casefold() for name in names] if names else list(alike)[-2:]
        if len(wanted) == 2 and all(name in alike for name in wanted):
            return _compared(*(alike[name] for name in wanted))
    if names:
        raise InputError("--compare: one version's attempts are real, and the other's simulated.")
    return None


def _compared(first: Version, second: Version) -> Comparison:
    a, b = first.success, second.success
    p, needed = statistics.fisher(a, b), statistics.trials_to_tell(a.share, b.share)
    better = (second if b.share > a.share else first).policy if p <= statistics.LEVEL else None
    more = (max(needed - a.trials, 0), max(needed - b.trials, 0)) if needed else None
    gap = statistics.difference(a, b)
    return Comparison(
        first.policy, second.policy, first.simulated, gap, p, better, (0, 0) if better else more
    )
