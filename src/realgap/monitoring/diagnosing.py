"""Why a run on the robot went otherwise than in simulation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.arrays import Array
from realgap.identification.comparing import describe_logs
from realgap.identification.coverage import beyond
from realgap.identification.limits import lift_limits
from realgap.logs import Log
from realgap.monitoring import conventions, mishaps, physics
from realgap.monitoring.causes import Cause
from realgap.monitoring.changes import find_changes
from realgap.monitoring.deployed import Deployed, check_deployed
from realgap.monitoring.dials import cost_of
from realgap.monitoring.lens import Lens, short_windows
from realgap.monitoring.reproducing import Reproduction, reproduce
from realgap.monitoring.runs import Judged, judged
from realgap.monitoring.watching import MISFIT, thinned, unfamiliar
from realgap.progress import progress
from realgap.robot import Robot
from realgap.tasks import Policy, Task
from realgap.tasks.sensing import blank
from realgap.tasks.stamps import require_same_view
from realgap.worlds import Twin
from realgap.worlds.reach import advice

_AFTER = 0.3  # s of the log past the failure, and the least that is looked at in all
_SHORTEST = 1.0
_MOST_WINDOWS = 40
_SHOWN = 5
_CONVINCING = 0.6  # of the mismatch


@dataclass(frozen=True)
class Diagnosis:
    log: str
    data: str  # what kind of log it is, in words
    outcome: str  # by the task; empty without one
    causes: tuple[Cause, ...]  # the likeliest first
    conclusive: bool
    summary: str
    left_at: float | None  # s from the run's start at which it leaves the twin's prediction
    deployed: Deployed | None  # None without a policy
    reproduction: Reproduction | None
    times: Array = field(repr=False)  # of each window's middle
    misfits: Array = field(repr=False)  # its error, in units of the expected one


def diagnose(
    twin: Twin | Robot,
    log: Log,
    task: Task | None = None,
    policy: Policy | None = None,
    *,
    seed: int = 0,
) -> Diagnosis:
    """Rank the causes of a logged run's failure. With its task and policy, also check how the
    policy was deployed, and build a scenario in which the failure happens again."""
    twin = Twin.of(twin)
    log, real = _failed_part(twin, log, task)
    began, deployed = log.stretches[0].start, None
    with threadpool_limits(1), progress("Diagnosing", None, "step") as advance:
        if task and policy and set(blank(task, twin)) == set(twin.robot.measurements):
            require_same_view(policy, task, twin)
            deployed = check_deployed(policy, task, twin, log.stretches[0])
        lifted = replace(twin, robot=lift_limits(twin.robot, [log]))
        whole = Lens(lifted, short_windows(lifted.robot, [log]))
        misfits = whole.misfit(whole.base)
        lens = whole
        if len(misfits) > _MOST_WINDOWS:  # the worst windows, and others from all over
            evenly = np.linspace(0, len(misfits) - 1, _MOST_WINDOWS - 8).astype(int)
            rows = np.unique([*evenly, *np.argsort(-misfits)[:8]])
            lens = Lens(lifted, thinned(whole.windows, rows))
        advance()
        left = _departure(misfits)
        physical = _physical(lens, log, began, left is not None, advance)
        causes, conclusive = _ranked(physical, deployed, lens, log, real, left is not None)
        found = None
        if task and policy and real and real.success is False:
            found = _reproduced(causes, policy, task, twin, log, real, seed)
            if causes[0].kind == "policy":
                causes[0], conclusive = _policy_verdict(found)
    left_at = None if left is None else float(whole.windows.starts[left] - began)
    summary = "It stays within the twin's usual error throughout."
    if left is not None:
        signal = whole.worst_signal(np.array([left]))
        summary = f"It leaves the twin's prediction between {left_at:.3g} and {whole.windows.starts[left] - began + whole.windows.seconds:.3g} s, first in {signal}."
    return Diagnosis(
        str(log.path),
        describe_logs([log]),
        real.reason if real else "",
        tuple(causes[:_SHOWN]),
        conclusive,
        summary + " The log cannot tell the cause for sure." * (not conclusive),
        left_at,
        deployed,
        found,
        whole.windows.starts + whole.windows.seconds / 2 - began,
        np.sqrt(misfits),
    )


def _failed_part(twin: Twin, log: Log, task: Task | None) -> tuple[Log, Judged | None]:
    """The first episode that fails, up to a little after it does; else the first episode."""
    firsts = list({s.episode: s for s in reversed(log.stretches)}.values())[::-1]
    verdicts = [judged(task, twin, stretch) if task else None for stretch in firsts]
    place = next((i for i, real in enumerate(verdicts) if real and real.success is False), 0)
    real, first = verdicts[place], firsts[place]
    log = replace(log, stretches=tuple(s for s in log.stretches if s.episode == first.episode))
    if real and real.failed_at:
        log = log.between(first.start, first.start + max(real.failed_at + _AFTER, _SHORTEST))
    return log, real


def _departure(misfits: Array) -> int | None:
    """The first window that is clearly off, or is off together with the next two."""
    lasting = np.minimum(
        misfits, np.minimum(*(np.append(misfits[k:], [0] * k)[: len(misfits)] for k in (1, 2)))
    )
    off = (misfits > 2 * MISFIT) | (lasting > MISFIT / 2)
    return int(off.argmax()) if off.any() else None


def _physical(lens: Lens, log: Log, began: float, departed: bool, advance: object) -> list[Cause]:
    """Every hypothesis that fits better than the twin as it is, best first."""
    base = lens.misfit(lens.base)
    found = list(mishaps.freezes(lens, log, began))
    if not departed:  # a small change shows only in all the windows together
        moved = find_changes(lens).changed
        if not moved:
            return []
    found += physics.parameters(lens, began)
    if departed:
        onset = int(np.argmax(base > max(min(2 * MISFIT, base.max() / 2), base.max() / 10)))
        for more in (
            conventions.misreadings(lens, log),
            mishaps.pushes(lens, began, onset),
            physics.effects(lens, log),
        ):
            found += more
            advance()  # type: ignore[operator]
    else:
        found = [replace(c, cost=c.cost - 5 * any(n in c.name for n in moved)) for c in found]
    before, floor = float(cost_of(base)), float(cost_of(np.minimum(base, 0.5)))
    better = sorted((cause for cause in found if cause.cost < before), key=lambda cause: cause.cost)
    return [
        replace(c, explains=min((before - c.cost + 1) / (before - floor + 1e-9), 1.0))
        for c in better
    ]


def _ranked(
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
    physical, twin = list(distinct.values()), lens.twin
    checked = sorted(conventions.checked(twin, log), key=lambda cause: cause.cost)
    causes = [*(deployed.causes if deployed else ()), *(c for c in checked if not c.cost)]
    reach = [
        Cause(
            "reach",
            found[0].signal,
            f"The run goes beyond the twin's logs: {advice(found)}",
            "twin",
        )
        for _, found in beyond(twin.robot, twin.coverage, [log])
    ]
    convincing = bool(physical) and (physical[0].explains or 0) > _CONVINCING
    conclusive = bool(causes) or convincing
    off = lens.misfit(lens.base) > MISFIT
    if (
        departed
        and not convincing
        and reach
        and off.any()
        and unfamiliar(twin, lens.windows)[off].mean() > 0.5
    ):
        causes, reach = [*causes, *reach], []
    elif departed and not convincing:
        signal = lens.worst_signal(np.flatnonzero(off) if off.any() else np.arange(len(off)))
        reach.insert(
            0,
            Cause(
                "unknown", signal, "No one known cause accounts for most of the mismatch.", "robot"
            ),
        )
    causes += physical[:3]
    if deployed and not deployed.matches and not deployed.causes and deployed.mismatch is not None:
        message = "This policy would not have sent the logged commands, and no known slip accounts for that. Did another one run?"
        causes.append(Cause("deployment", "the policy", message, "deployment"))
    elif not departed and not physical and not (real and real.success):
        message = "The robot did what the twin predicts for these commands. If the run failed, the commands are at fault."
        causes.append(Cause("policy", "the policy", message, "policy"))
    return [*causes, *reach, *(c for c in checked if c.cost)] or [_NOTHING], conclusive


_NOTHING = Cause("none", "", "The run succeeds, and the robot does what the twin predicts.", "twin")


def _reproduced(
    causes: Sequence[Cause],
    policy: Policy,
    task: Task,
    twin: Twin,
    log: Log,
    real: Judged,
    seed: int,
) -> Reproduction | None:
    """By the likeliest cause that fails in the same way, or else that fails at all."""
    found = []
    for cause in [c for c in causes if c.values or c.events or c.kind in ("policy", "reach")][:3]:
        stretch = (cause.mended or log).stretches[0]
        true = judged(task, twin, stretch) if cause.mended else real
        found.append(reproduce(cause, policy, task, twin, stretch, true, seed))
        if found[-1].same_way:
            break
    best = max(found, key=lambda own: (own.same_way, own.fails), default=None)
    name = f"run-{log.fingerprint[:8]}"
    return best and replace(
        best,
        scenario=replace(best.scenario, name=name, about=f"{log.path.name}: {best.scenario.about}"),
    )


def _policy_verdict(found: Reproduction | None) -> tuple[Cause, bool]:
    fails = bool(found and found.fails)
    message = (
        "The twin was right: the robot did what it predicts, and the policy was deployed as it is. "
    )
    if found and fails:
        message += f"From this start the policy also fails in {found.share:.0%} of simulated tries."
    else:
        message += "Yet the policy does not fail from this start in simulation, so the cause is too faint to see."
    return Cause("policy", "the policy", message, "policy"), fails
