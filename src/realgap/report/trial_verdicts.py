"""Trials in sentences, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping

from realgap.errors import listed, several
from realgap.evaluation.rates import Chance
from realgap.monitoring.trials.merging import Change
from realgap.monitoring.trials.results import Comparison, Trials
from realgap.monitoring.trials.versions import Claim, Version
from realgap.report.blocks import Tone, Verdict

_MOST_NAMED = 8
_CLOSE = 0.2  # agreement means little while the gap may be larger than this


def kind_of(simulated: bool) -> str:
    return "simulated" if simulated else "real"


def change_sentence(change: Change) -> str:
    counts = {
        "new": change.new,
        "counted already": change.known,
        "corrected": change.corrected,
        "no longer in it, and dropped": change.removed,
    }
    parts = "; ".join(f"{count} {what}" for what, count in counts.items() if count)
    twice = f" It repeats {listed(change.known_from)}." * bool(change.known_from)
    return f"{change.path}: {parts}.{twice}"


def trial_verdicts(trials: Trials) -> Iterator[Verdict]:
    if not trials.versions:
        yield Verdict("No attempt counts yet.", "Add logs or a table: realgap trials FILE...")
    for version in trials.versions:
        yield _success(version)
        kind = kind_of(version.simulated)
        if (decline := version.decline) and decline.declines:
            yield Verdict(
                f"{version.policy} gets worse as the day goes on, in {kind} attempts.",
                f"Over {several(decline.days, 'day')}, it succeeds in {decline.early} in the first "
                f"half of a day, and in {decline.late} in the second (p = {decline.p:.2g}).",
                tone="bad",
            )
        if version.claim:
            yield _claim(version, version.claim)
    if trials.comparison:
        yield _comparison(trials.comparison)
    for one in trials.untried:
        detail = f"Simulation across {one.tested_on} predicts {one.success}."
        yield Verdict(f"{one.policy} has no attempts yet.", detail)
    if undecided := trials.undecided:
        named = [f"{a.where}{' (simulated)' * a.simulated}: {a.failure}." for a in undecided]
        more = f" trials.csv names {len(named) - _MOST_NAMED} more." * (len(named) > _MOST_NAMED)
        yield Verdict(
            f"Undecided, and not counted: {several(len(undecided), 'attempt')}.",
            f"{' '.join(named[-_MOST_NAMED:])}{more} If any was stopped because it went badly, "
            "the rates above are too high: enter it in a table as a failure.",
            tone="doubt",
        )


def _points(gap: Chance) -> str:
    value, low, high = (f"{round(100 * share):+}" for share in (gap.value, gap.low, gap.high))
    return f"{value} points (90 % interval {low} to {high})"


def _counts(kinds: Mapping[str, int]) -> str:
    return listed(f"{kind} ({count})" for kind, count in kinds.items())


def _success(version: Version) -> Verdict:
    kind, gap, said = kind_of(version.simulated), version.gap, [f"{version.success}."]
    headline = f"{version.policy} succeeds in {version.success.percent} of {kind} attempts"
    headline += f" (not counting {version.undecided} undecided)" * bool(version.undecided)
    tone: Tone = "doubt" if version.undecided else "plain"
    if version.predicted and gap:
        predicted = version.predicted.success
        if not version.agrees:
            ending, tone = ("below", "bad") if gap.value < 0 else ("above", "doubt")
            headline += f", {ending} the predicted {predicted.percent}"
        elif max(gap.high, -gap.low) > _CLOSE:
            headline += f"; they are too few to confirm or refute the predicted {predicted.percent}"
            tone = "doubt"
        else:
            headline, tone = (
                f"{headline}, which agrees with the predicted {predicted.percent}",
                "good",
            )
        said.append(
            f"Simulation across {version.predicted.tested_on} gave {predicted}. "
            f"Achieved minus predicted is {_points(gap)}."
        )
    else:
        said.append("There is no prediction for this version.")
    if version.failures:
        said.append(f"Failures: {_counts(version.failures)}.")
    for what, tally in (("Damage", version.damage), ("Help", version.help)):
        if tally:
            kinds = f": {_counts(tally.kinds)}" * bool(tally.kinds.keys() - {"yes"})
            said.append(f"{what} in {tally.rate.successes} of {tally.rate.trials}{kinds}.")
    if recovery := version.recovery:
        said.append(
            f"Recovery takes {recovery.typical:.3g} s (the median of {recovery.attempts}), "
            f"and {recovery.slowest:.3g} s at most."
        )
    if (decline := version.decline) and not decline.declines:
        said.append(
            f"No decline shows within {several(decline.days, 'day')} (p = {decline.p:.2g})."
        )
    return Verdict(f"{headline}.", " ".join(said), tone=tone)


def _claim(version: Version, claim: Claim) -> Verdict:
    kind = kind_of(version.simulated)
    what = f"A {kind} success rate of {100 * claim.rate:g} % for {version.policy}"
    if claim.shown:
        return Verdict(
            f"{what} is shown.", "The whole 90 % interval is at least that.", tone="good"
        )
    if claim.more_without_failure is None:
        detail = "No feasible number of trials can show it."
    else:
        detail = f"It takes {several(claim.more_without_failure, 'more trial')} with no failure"
        if claim.more_at_this_rate is None:
            detail += "; at the rate so far, no number would do"
        elif claim.more_at_this_rate != claim.more_without_failure:
            detail += f", or about {claim.more_at_this_rate:,} at the rate so far"
        detail += ". Fix the number first: stopping when the figure looks good flatters it."
    if claim.refuted:
        return Verdict(f"{what} is higher than the attempts allow.", detail, tone="bad")
    return Verdict(f"{what} is not shown yet.", detail, tone="doubt")


def _comparison(found: Comparison) -> Verdict:
    kind, names = kind_of(found.simulated), (found.first, found.second)
    detail = (
        f"{found.second} minus {found.first} is {_points(found.difference)}; "
        f"p = {found.p:.2g} by Fisher's exact test."
    )
    if found.better:
        other = names[found.better == found.first]
        caution = "That assumes that both were tried in the same conditions."
        return Verdict(f"{found.better} beats {other} in {kind} attempts.", f"{detail} {caution}")
    if found.more:
        detail += (
            f" If these are the true rates, about {found.more[0]:,} more trials of {names[0]} and "
            f"{found.more[1]:,} of {names[1]} would tell them apart four times in five."
        )
    return Verdict(
        f"The {kind} attempts cannot tell {names[0]} from {names[1]}.", detail, tone="doubt"
    )
