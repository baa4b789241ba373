"""What a run comes to, in a few sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator

from realgap.errors import several
from realgap.identification import Finding
from realgap.project import Run
from realgap.report.blocks import Tone, Verdict
from realgap.report.boxes import boxes_verdict
from realgap.report.explanation import explanation_verdict
from realgap.report.failures import stress_verdicts, tone_of
from realgap.report.page import number
from realgap.worlds import Twin
from realgap.worlds.twin import strays


def verdicts(run: Run) -> Iterator[Verdict]:
    if any(log.simulated for log in run.twin.logs):
        yield Verdict(
            "The robot here is a simulated stand-in.",
            "It has hidden values and effects. Nothing here was measured on hardware.",
        )
    gravest = run.findings[0].severity if run.findings else None
    if gravest == "error":
        yield _check_verdict(run, "bad")
    if run.twin.logs:
        yield twin_verdict(run.twin)
    if run.twin.explanation:
        yield explanation_verdict(run.twin.explanation)
    if run.boxes:
        yield boxes_verdict(run.boxes)
    if run.stress:
        yield from stress_verdicts(run.stress)
    if trials := run.stand_in:
        yield Verdict(
            f"On the stand-in, the policy trained on the twin succeeds in {trials.twin.percent} "
            f"of trials, and the one trained on the model in {trials.ideal.percent}.",
            f"Twin: {trials.twin}. Model: {trials.ideal}.",
            tone=tone_of(trials.twin.share),
        )
    if run.export:
        yield Verdict(
            f"The policy is exported as {run.export.policy.name}, with {run.export.runner.name}.",
            f"Its commands equal the trainer's within {run.export.difference:.1e}, over "
            f"{run.export.steps} simulated steps."
            + "".join(f" Note: {n}" for n in run.export.notes),
            tone="good",
        )
    if run.unexported:
        yield Verdict("The policy is not exported.", run.unexported, tone="bad")
    if gravest == "warning":
        yield _check_verdict(run, "doubt")


def _check_verdict(run: Run, tone: Tone) -> Verdict:
    headline = count_findings(run.findings) + " Nothing was fitted." * run.stopped
    return Verdict(headline, run.findings[0].message.partition("\n")[0], tone=tone)


def by_message(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped: dict[str, list[Finding]] = {}
    for finding in findings:
        grouped.setdefault(finding.message, []).append(finding)
    return grouped


def count_findings(findings: Iterable[Finding]) -> str:
    counts = Counter(
        same[0].severity for same in by_message(f for f in findings if not f.is_rival).values()
    )
    parts = [several(count, severity) for severity, count in counts.items()]
    return f"The check found {', '.join(parts) or 'nothing wrong'}."


def twin_verdict(twin: Twin) -> Verdict:
    fitted = [found for found in twin.parameters.values() if not found.held]
    told = (
        f"The logs identify {sum(f.identified for f in fitted)} of "
        f"{several(len(fitted), 'fitted parameter')}."
    )
    found, far = twin.validation, strays(twin.parameters)
    told += f" {far}" * bool(far)
    if found is None:
        return Verdict(
            "The twin is not validated: the logs are too short to keep a part out.",
            told,
            tone="doubt",
        )
    headline, _, figure = found.verdict.partition(": ")
    worst = sorted(found.model, key=lambda name: found.model[name] / (found.twin[name] + 1e-12))[:4]
    which = f", in the {len(worst)} of {len(found.model)} signals that gain least"
    gaps = [
        f"{name} {number(found.model[name])} → {number(found.twin[name])} {found.units[name]}"
        for name in found.model
        if name in worst
    ]
    return Verdict(
        f"{headline}.",
        f"{figure[0].upper()}{figure[1:]} RMS error over {several(found.windows, 'window')} of "
        f"{found.seconds:g} s{which * (len(found.model) > len(worst))}: {'; '.join(gaps)}. {told}",
        tone=("doubt" if far else "good") if found.better else "bad",
    )
