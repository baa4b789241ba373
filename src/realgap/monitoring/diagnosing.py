"""Why a run on the robot went otherwise than in simulation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.arrays import Array
from realgap.identification.comparing import describe_logs
from realgap.identification.limits import lift_limits
from realgap.logs import Log, Logs
from realgap.monitoring.causes import Cause
from realgap.monitoring.conventions import whole_turns
from realgap.monitoring.deployed import Deployed, check_deployed
from realgap.monitoring.lens import MISFIT, Lens, short_windows
from realgap.monitoring.ranking import hypotheses, ranked, with_training
from realgap.monitoring.reproducing import Reproduction, reproduce
from realgap.monitoring.runs import Judged, judged
from realgap.progress import progress
from realgap.robot import Robot
from realgap.tasks import Policy, Task
from realgap.tasks.sensing import blank
from realgap.tasks.stamps import require_same_view
from realgap.tasks.task import prepared
from realgap.worlds import Twin

LASTING = MISFIT / 2  # three windows in a row with this misfit leave the twin
_AFTER = 0.3  # s of the log past the failure
_SHORTEST = 1.0  # s
_MOST_WINDOWS = 30
_STANDS_OUT = 25  # times the log's own typical misfit, which is five times the error
_SHOWN = 5
_AROUND = 8  # windows on each side, in the evidence


@dataclass(frozen=True)
class Evidence:
    """The signal that is furthest off, in the windows around that moment; (window, sample)."""

    signal: str
    times: Array  # s from the run's start; NaN where a window has no sample
    logged: Array
    predicted: Array


@dataclass(frozen=True)
class Diagnosis:
    """Why a logged run failed. Its `causes` come likeliest first."""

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
    evidence: Evidence = field(repr=False, metadata={"stored": False})


def diagnose(
    twin: Twin | Robot,
    log: Log,
    *,
    task: Task | None = None,
    policy: Policy | None = None,
    seed: int = 0,
) -> Diagnosis:
    """Rank the causes of a logged run's failure. With its task and policy, also check how the
    policy was deployed, and build a scenario in which the failure happens again."""
    twin, (log,) = Twin.of(twin), Logs.of(log).fit
    return diagnose_part(twin, *failed_part(twin, log, task), task, policy, seed)


def diagnose_part(
    twin: Twin, log: Log, real: Judged | None, task: Task | None, policy: Policy | None, seed: int
) -> Diagnosis:
    """`diagnose`, for what `failed_part` gives."""
    began, deployed = log.stretches[0].start, None
    with threadpool_limits(1), progress("Diagnosing", None, "step") as advance:
        logged = {*twin.robot.measurements, *log.stretches[0].goals}
        if task and policy and blank(prepared(task, twin), twin).keys() <= logged:
            require_same_view(policy, task, twin)
            deployed = check_deployed(policy, task, twin, log.stretches[0])
        lifted = replace(twin, robot=lift_limits(twin.robot, [log]))
        whole = Lens(lifted, short_windows(lifted.robot, [log]))
        misfits = whole.misfit(whole.base)
        lens = whole
        if len(misfits) > _MOST_WINDOWS:  # the worst windows, and others from all over
            evenly = np.linspace(0, len(misfits) - 1, _MOST_WINDOWS - 6).astype(int)
            rows = np.unique([*evenly, *np.argsort(-misfits)[:6]])
            lens = Lens(lifted, whole.windows.only(rows))
        advance()
        left = _departure(misfits)
        physical = hypotheses(lens, log, left is not None, advance)
        causes, conclusive = ranked(physical, deployed, lens, log, real, left is not None)
        found = None
        if task and policy and real and not real.success:
            found = _reproduced(causes, policy, task, twin, log, real, seed)
            if causes[0].kind == "policy" and (real.success is False or (found and found.fails)):
                causes[0], conclusive = _policy_verdict(found, deployed)
                if found and conclusive:
                    causes[0] = _or_turned(causes[0], found, policy, task, twin, log, real, seed)
        if task and policy:
            causes = with_training(causes, policy, task, twin, log.stretches[0])
    left_at = None if left is None else float(whole.windows.starts[left] - began)
    summary = "It stays within the twin's usual error throughout."
    evidence = _evidence(whole, int(misfits.argmax()) if left is None else left, began)
    if left is not None:
        span = f"{left_at:.3g} and {(left_at or 0) + whole.windows.seconds:.3g} s"
        summary = f"It leaves the twin's prediction between {span}, first in {evidence.signal}."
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
        evidence,
    )


def failed_part(twin: Twin, log: Log, task: Task | None) -> tuple[Log, Judged | None]:
    """The first episode that fails, up to a little after it does; else the first episode."""
    firsts = list({s.episode: s for s in reversed(log.stretches)}.values())[::-1]
    verdicts = [judged(task, twin, stretch) if task else None for stretch in firsts]
    place = next((i for i, real in enumerate(verdicts) if real and real.success is False), 0)
    real, first = verdicts[place], firsts[place]
    log = replace(log, stretches=tuple(s for s in log.stretches if s.episode == first.episode))
    if real and real.failed_at:
        log = log.between(first.start, first.start + max(real.failed_at + _AFTER, _SHORTEST))
    return log, real


def _evidence(lens: Lens, window: int, began: float) -> Evidence:
    windows, signal = lens.windows, lens.worst_signal(np.array([window]))
    near = slice(max(window - _AROUND, 0), window + _AROUND + 1), windows.signals.index(signal)
    times = np.where(windows.valid, windows.starts[:, None, None] + windows.offsets - began, np.nan)
    return Evidence(signal, times[near], windows.measured[near], lens.predicted[near])


def sudden(misfits: Array) -> float:
    """The misfit at which one window leaves the twin. It is lower in a log that fits very well."""
    return float(np.clip(_STANDS_OUT * np.median(misfits), MISFIT, 2 * MISFIT))


def _departure(misfits: Array) -> int | None:
    """The first window that is clearly off, or is off together with the next two."""
    lasting = np.minimum(
        misfits, np.minimum(*(np.append(misfits[k:], [0] * k)[: len(misfits)] for k in (1, 2)))
    )
    off = (misfits > sudden(misfits)) | (lasting > LASTING)
    return int(off.argmax()) if off.any() else None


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


def _or_turned(
    cause: Cause,
    found: Reproduction,
    policy: Policy,
    task: Task,
    twin: Twin,
    log: Log,
    real: Judged,
    seed: int,
) -> Cause:
    """Whole turns in the start take the policy's blame, if it fails far less without them."""
    if not (turned := whole_turns(task, twin, log)):
        return cause
    unturned = reproduce(cause, policy, task, twin, (turned.mended or log).stretches[0], real, seed)
    return turned if unturned.share < found.share / 2 else cause


def _policy_verdict(found: Reproduction | None, deployed: Deployed | None) -> tuple[Cause, bool]:
    fails = bool(found and found.fails)
    tail = "Yet from this start it does not fail in simulation, so the cause is too faint to see."
    if found and fails:
        tail = f"From this start it also fails in {100 * found.share:.0f} % of simulated tries."
    ran = ", and the policy ran as it should" * bool(deployed and deployed.matches)
    message = f"The robot did what the twin predicts{ran}. {tail}"
    return Cause("policy", "the policy", message, "policy"), fails
