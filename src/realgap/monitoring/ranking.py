"""Setting the possible causes of a failure against each other."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from realgap.identification.coverage import beyond
from realgap.logs import Log, Stretch
from realgap.monitoring import conventions, mishaps, physics
from realgap.monitoring.causes import Cause
from realgap.monitoring.changes import find_changes
from realgap.monitoring.deployed import Deployed
from realgap.monitoring.dials import cost_of, weight_of
from realgap.monitoring.lens import MISFIT, Lens
from realgap.monitoring.runs import Judged, state_at
from realgap.monitoring.watching import unfamiliar
from realgap.tasks import Policy, Task
from realgap.tasks.cases import usual_starts
from realgap.worlds import Twin
from realgap.worlds.reach import advice, outside

_CONVINCING = 0.6  # of the mismatch
_ALL = 0.95
_PHYSICAL = 4
_AGAIN = 2.0  # nats for each better cause of the same kind
_OTHER_POLICY = (
    "This policy would not have sent the logged commands, and no known slip accounts for that. "
    "Did another one run?"
)
_COMMANDS = (
    "The robot did what the twin predicts for these commands. If the run failed, look at what "
    "sent them, or at a change too faint for this log to show."
)


def hypotheses(lens: Lens, log: Log, departed: bool, advance: Callable[[], object]) -> list[Cause]:
    """Every one that fits the log better than the twin as it is, best first."""
    base, began = lens.misfit(lens.base), log.stretches[0].start
    changes = find_changes(lens)  # a small change shows only in all the windows together
    found, moved = [*mishaps.freezes(lens, log, began), *physics.several(changes)], changes.changed
    before, floor = float(cost_of(base)), float(cost_of(np.minimum(base, 0.5)))
    off = float(np.mean(base > MISFIT))

    def explained(gain: float) -> float:
        """Of all the excess cost; or, where only a few windows are off, of the error in those."""
        brief = 1 - np.exp(-gain / (2 * off * weight_of(len(base)))) if 0 < off < 0.4 else 0.0
        return float(np.clip(max(gain / (before - floor + 1e-9), brief), 0, 1))

    if departed or moved:
        onset = int(np.argmax(base > max(min(2 * MISFIT, base.max() / 2), base.max() / 10)))
        worst = int(base.argmax())
        for more in (
            physics.parameters(lens, began),
            conventions.misreadings(lens, log),
            mishaps.pushes(lens, began, onset),
            mishaps.pushes(lens, began, worst) if worst > onset + 2 else (),
            physics.effects(lens, log),
        ):
            found += more
            advance()
        # Links are slow to try, so only where nothing simpler will do.
        best = min(found, key=lambda cause: cause.cost + cause.odds)
        if departed and explained(before - best.cost) < _ALL:
            found += mishaps.link_pushes(lens, began, worst if worst > onset + 2 else onset)
    kept = [c for c in found if c.cost + c.odds < before or c.name == ", ".join(moved)]
    return [
        replace(cause, explains=explained(before - cause.cost))
        for cause in sorted(kept, key=lambda cause: cause.cost + cause.odds)
    ]


def ranked(
    physical: Sequence[Cause],
    deployed: Deployed | None,
    lens: Lens,
    log: Log,
    real: Judged | None,
    departed: bool,
) -> tuple[list[Cause], bool]:
    """The causes in order, and whether the first is convincing."""
    distinct: dict[tuple[str, str], Cause] = {}
    for cause in physical:
        distinct.setdefault((cause.kind, "" if cause.where == "convention" else cause.name), cause)
    physical, twin = _varied(list(distinct.values())), lens.twin
    checked = list(conventions.checked(twin, log))
    causes = [*(deployed.causes if deployed else ()), *(c for c in checked if not c.cost)]
    doubts = [
        Cause(
            "reach",
            found[0].signal,
            f"The run goes beyond the twin's logs: {advice(found)}",
            "twin",
        )
        for _, found in beyond(twin.robot, twin.coverage, [log])
    ]
    convincing = bool(physical) and (physical[0].explains or 0) > _CONVINCING
    conclusive, misfits = bool(causes) or convincing, lens.misfit(lens.base)
    off = np.flatnonzero(misfits >= min(MISFIT, misfits.max()))
    if departed and not convincing:
        if doubts and unfamiliar(twin, lens.windows)[off].mean() > 0.5:
            causes, doubts = [*causes, *doubts], []
        else:
            message = "No one known cause accounts for most of the mismatch."
            doubts.insert(0, Cause("unknown", lens.worst_signal(off), message, "robot"))
    causes += physical
    if deployed and deployed.mismatch is not None and not (deployed.matches or deployed.causes):
        causes.append(Cause("deployment", "the policy", _OTHER_POLICY, "deployment"))
    elif not (causes or departed):
        fine = Cause(
            "none", "", "The run succeeds, and the robot does what the twin predicts.", "twin"
        )
        causes.append(
            fine if real and real.success else Cause("policy", "the policy", _COMMANDS, "policy")
        )
        conclusive = causes[0] is fine
    return [*causes, *doubts, *(c for c in checked if c.cost)], conclusive


def _varied(causes: Sequence[Cause]) -> list[Cause]:
    """The best few. Near-copies of one explanation must not crowd out another kind."""
    repeats = [[c.kind for c in causes[:i]].count(cause.kind) for i, cause in enumerate(causes)]
    order = np.argsort(
        [c.cost + c.odds + _AGAIN * n for c, n in zip(causes, repeats, strict=True)], stable=True
    )
    return [causes[i] for i in order[:_PHYSICAL]]


def _span(low: float, high: float) -> str:
    first, last = f"{low:.3g}", f"{high:.3g}"
    return f"only at {first}" if first == last else f"from {first} to {last}"


def with_training(
    causes: Sequence[Cause], policy: Policy, task: Task, twin: Twin, stretch: Stretch
) -> list[Cause]:
    """The causes, with what of this run the policy's training never had."""
    trained, found = getattr(policy, "training_ranges", {}), []
    for cause in causes:
        spans = {name: trained[name] for name in cause.values if name in trained}
        new = [n for n, (low, high) in spans.items() if not low <= cause.values[n] <= high]
        had = "; ".join(f"{n} {_span(*spans[n])}" for n in new)
        found.append(
            replace(cause, message=f"{cause.message} Training had {had}.") if had else cause
        )
    starts = usual_starts(task, twin)
    for name, value in state_at(stretch, np.array([stretch.start])).items():
        usual = starts.get(name, np.zeros(1) if name.endswith(".velocity") else None)
        if found[0].kind == "policy" and usual is not None:
            low, high = float(usual.min()), float(usual.max())
            if outside(twin.robot, name, (low, high), value)[0]:
                message = f"{name} starts at {value[0]:.3g}, not within {low:.3g} to {high:.3g}."
                found.insert(1, Cause("reach", name, message, "training"))
    return found
