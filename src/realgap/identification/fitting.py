"""Fitting a twin to logs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from realgap.errors import InputError, expect, listed
from realgap.identification.comparing import describe_logs
from realgap.identification.coverage import coverage_of
from realgap.identification.explaining.choosing import explain as explained
from realgap.identification.limits import lift_limits
from realgap.identification.loops import jolted, with_far_gains, with_near_gains
from realgap.identification.posterior import Posterior, noise_posterior, posterior
from realgap.identification.replay import Replay
from realgap.identification.resting import from_rest
from realgap.identification.scales import scales_of
from realgap.identification.solving import Solution, own_gains, refine, solve, steadied
from realgap.identification.unknowns import Unknowns, choose_unknowns
from realgap.identification.validation import validate
from realgap.identification.windows import MOST, cut_windows, default_seconds
from realgap.logs import Log, Logs
from realgap.parameters import Spread
from realgap.parameters.rules import resolve
from realgap.progress import progress
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.robot.model import tied_to
from realgap.worlds import Twin
from realgap.worlds.addresses import state_addresses
from realgap.worlds.assembly import assemble
from realgap.worlds.linkages import looped
from realgap.worlds.storing import best_world
from realgap.worlds.twin import LogRecord, Validation, strays

_FITTED_SHARE = 0.75  # of each log, where there are no held-out ones
_FEW = 10  # windows, for a rough look


def fit(
    robot: Robot,
    logs: Logs | Log | Iterable[Log],
    *,
    priors: Mapping[str, Any] | None = None,
    seed: int = 0,
    explain: bool | Effect | Iterable[Effect] = False,
) -> Twin:
    """Estimate a robot's parameters from logs, with honest uncertainty.

    `priors` are entries as in `[fit]`, on top of the robot's own: a number holds a parameter, and
    a distribution is its prior. Held-out logs are only scored on; with none, the last quarter of
    each log is scored on first, and fitted to afterwards.

    With `explain`, the bundled effects that could apply are tried, and the twin gets those that
    predict left-out parts of the fit logs better. Effects given there are tried as well.
    """
    expect(robot, Robot, "A twin has one, as `twin.robot`.")
    logs, priors = Logs.of(logs), {**robot.priors, **(priors or {})}
    explain = [explain] if isinstance(explain, Effect) else explain
    robot = lift_limits(robot, logs.all)
    cut_windows(robot, logs.fit, logs.window, most=1)  # says what is lacking, before any work
    notes: list[str] = []
    if logs.rest:
        robot, at_rest, notes = from_rest(robot, logs.rest)
        known = resolve(priors, assemble(robot).parameters)
        priors = {name: entry for name, entry in at_rest.items() if name not in known} | priors
    fitted = {log.fingerprint for log in logs.fit}
    if twice := [str(log.path) for log in logs.holdout if log.fingerprint in fitted]:
        raise InputError(f"{listed(twice)}: a held-out log must not be among those fitted to.")
    seconds = logs.window or default_seconds(logs.fit)
    # One thread in BLAS is as fast on matrices this small, and keeps the result repeatable.
    with threadpool_limits(1), progress("Fitting", None, "step") as stepped:
        first, scored, data = _split(logs, seconds)
        scales = scales_of(assemble(robot), first)

        def solved(entries: Mapping[str, Any], later: Sequence[str] = ()) -> Solution:
            unknowns = choose_unknowns(assemble(robot), scales, entries)
            if not unknowns.names:
                raise InputError("[fit] holds every parameter, so there is nothing to fit.")
            return solve(unknowns, first, seconds, stepped, own_gains(unknowns, entries), later)

        few = cut_windows(robot, first, seconds, most=_FEW)
        solution = with_near_gains(solved(priors), priors, solved)
        solution = with_far_gains(solution, few, priors, solved)
        validation = explanation = None
        if explain is not False:
            own = () if explain is True else tuple(explain)
            solution, explanation = explained(solution, first, scales, own, stepped)
        if logs.holdout:
            solution = steadied(solution, logs.fit, stepped)
        if scored:
            windows = cut_windows(robot, scored, seconds)
            twin = Replay(solution.robot, windows).predict(solution.values)[0]
            validation = validate(Replay(robot, windows), twin, data, seed)
        if scored and not logs.holdout:
            solution = steadied(refine(solution, logs.fit, seconds, stepped), logs.fit, stepped)
        solution = replace(solution, notes=(*solution.notes, *notes))
        return replace(_twin(solution, logs.fit, validation, seed), explanation=explanation)


def _split(logs: Logs, seconds: float) -> tuple[Sequence[Log], Sequence[Log], str]:
    """The logs to fit first, those to score on, and the latter in words."""
    if logs.holdout:
        return logs.fit, logs.holdout, describe_logs(logs.holdout, set())
    early, late = [], []
    for log in logs.fit:
        cuts = [(s, s.start + _FITTED_SHARE * (s.end - s.start)) for s in log.stretches]
        cuts = [(s, cut if s.end - cut > seconds / 2 else s.end) for s, cut in cuts]
        early.append(replace(log, stretches=_parts(s.cut(s.start, cut) for s, cut in cuts)))
        late.append(replace(log, stretches=_parts(s.cut(cut, s.end) for s, cut in cuts)))
    if not any(log.stretches for log in late):
        return logs.fit, (), ""
    return early, late, f"the last quarter of {describe_logs(logs.fit)}, left out of a first fit"


def _parts(parts: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(part for part in parts if part)


def _twin(
    solution: Solution, logs: Sequence[Log], validation: Validation | None, seed: int
) -> Twin:
    unknowns = solution.objective.unknowns
    robot = unknowns.assembly.robot
    errors = dict(zip(robot.measurements, solution.objective.deviations, strict=True))
    dynamics = posterior(unknowns, solution.evidence, solution.point.scores, seed)
    noise = noise_posterior(unknowns, logs, errors, seed)
    notes = [*solution.notes, *_limits_of_the_fit(solution, logs, validation)]
    return replace(twin_of(unknowns, dynamics, noise, logs, notes), validation=validation)


def twin_of(
    unknowns: Unknowns,
    dynamics: Posterior,
    noise: Posterior,
    logs: Sequence[Log],
    notes: Sequence[str],
) -> Twin:
    assembly, robot = unknowns.assembly, unknowns.assembly.robot
    estimates = dynamics.estimates | noise.estimates
    best, notes = (
        {name: found.value for name, found in estimates.items()},
        [*assembly.notes, *notes],
    )
    notes += filter(None, [strays(estimates)])
    if lacking := best_world(robot, best)[1]:
        notes.append(f"twin.xml cannot hold {listed(lacking)}; twin.json does.")
    return Twin(
        robot,
        Spread(assembly.parameters, dynamics.samples | noise.samples, best),
        estimates,
        tuple(map(LogRecord.of, logs)),
        coverage_of(robot, logs),
        notes=tuple(notes),
        combinations=dynamics.combinations,
    )


def _limits_of_the_fit(
    solution: Solution, logs: Sequence[Log], validation: Validation | None
) -> Iterable[str]:
    replay = solution.objective.replay
    robot = replay.robot
    if robot.commands:
        yield (
            "An actuator's delay is that of the whole loop, from command to measured position: "
            "logs cannot tell the command's share from the sensor's."
        )
    unset = [n for n in state_addresses(robot.model.compiled) if n not in replay.starts.errors]
    model = robot.model.compiled
    following = (
        *tied_to(model, robot.measurements),
        *(model.joint(joint).name for joint in looped(model)),
    )
    placed = {f"joint.{joint}.position" for joint in following}
    unset = [name for name in unset if name not in placed]
    if joints := [n.removesuffix(".position") for n in unset if n.endswith(".position")]:
        yield f"No log gives the position of {listed(joints)}, so windows start from the model's."
    if loops := jolted(solution, logs):
        yield (
            f"Each new target throws {listed(loops)} to the force limit, too briefly for these "
            "logs to show. So do not rely on the values or intervals of their gains and delays, "
            "or of their joints' friction, damping and inertia. Log faster than the targets "
            "change, or give the real kp if it is lower."
        )
    if len(replay.windows) == MOST:
        yield f"The logs are long, so {MOST} windows spread evenly over them were fitted."
    if validation is None:
        yield "The logs are too short to keep any part out, so the twin has not been validated."
