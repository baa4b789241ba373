"""Running a project's stages, each of which stores its result where the next will find it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from realgap import deployment, evaluation, extras, files, identification, training
from realgap.effects.catalogue import name_of, spell_effect
from realgap.errors import InputError, StorageError, at, expect
from realgap.evaluation import Rate, Stress
from realgap.identification import Boxes, Comparison, Finding
from realgap.parameters import Randomness
from realgap.progress import logger
from realgap.project import versions
from realgap.project.mending import with_lines
from realgap.project.policies import POLICY, export, scenario_folder, stress, train
from realgap.project.project import Project
from realgap.project.recording import has_real_logs, record
from realgap.tasks import Episodes, Task, TrainedPolicy
from realgap.tasks.cases import draw_cases
from realgap.tasks.task import practised, prepared
from realgap.worlds import Twin
from realgap.worlds.devices import CPU, device_named

BOXES = ("boxes.json", "grey/twin.json", "black/twin.json")
_STAND_IN_TRIALS = 200


@dataclass(frozen=True)
class StandInTrials:
    """Both policies, tried on the simulated stand-in."""

    hidden: Twin
    ideal_policy: TrainedPolicy
    ideal: Rate  # of the policy trained on the unfitted model
    twin: Rate


@dataclass(frozen=True)
class Run:
    """The results of the whole loop. What a project has no task or no logs for is None."""

    project: Project
    seed: int
    twin: Twin
    findings: tuple[Finding, ...] = ()
    stopped: bool = False  # by an error among the findings
    before: Comparison | None = None  # the unfitted model, on the same logs as `after`
    after: Comparison | None = None
    boxes: Boxes | None = None
    policy: TrainedPolicy | None = None
    stress: Stress | None = None
    export: "deployment.Export | None" = None
    unexported: str = ""  # why not
    stand_in: StandInTrials | None = None
    hidden: Mapping[str, float] = field(default_factory=dict)  # a stand-in's true values


def check(project: Project) -> list[Finding]:
    robot, logs = (
        (project._as_modelled, project.logs) if project._files.fit else (project.robot, ())
    )
    return [with_lines(found, project._signals) for found in identification.check(robot, logs)]


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def compare(project: Project) -> Comparison:
    robot, logs = project.robot, project.logs
    with at(project.path):
        comparison = identification.compare(robot, logs)
    files.store(project.out / "compare.json", "comparison", comparison)
    return comparison


def fit(project: Project, seed: int, explain: bool = False) -> Twin:
    files.refuse_newer(project.out / "twin.json")
    robot, logs = project.robot, project.logs
    with at(project.path):
        twin = identification.fit(robot, logs, seed=seed, explain=explain and project._suspects)
    twin.save(project.out)
    return twin


def fit_boxes(project: Project, twin: Twin, seed: int) -> Boxes:
    logs = project.logs
    with at(project.path):
        boxes = identification.fit_boxes(twin, logs, seed=seed)
    with files.together(project.out):
        boxes.grey.save(project.out / "grey")
        boxes.black.save(project.out / "black")
        files.store(project.out / "boxes.json", "boxes", boxes)
    return boxes


def stored_twin(project: Project, fleet: bool = False) -> Twin:
    """The twin that `fit` or `fleet` stored; for a project with no logs, the unfitted model."""
    if not (project._files.fit or fleet):
        return Twin.ideal(project.robot)
    path = project.out / ("fleet/twin.json" if fleet else "twin.json")
    if not (fleet or path.exists()) and (kept := versions.versions(project)):
        path = kept[-1].folder / "twin.json"
    if fleet and not path.exists():
        raise InputError(f"{path} is missing. Run `realgap fleet` first.")
    if not path.exists():
        raise InputError(
            f"{path} is missing. Run `realgap fit` first. To train, stress or export on the "
            "unfitted model, use --ideal."
        )
    twin = Twin.load(path, modules=project.path.parent)
    fitted, declared = twin.robot, project._declared
    # The same files may import otherwise in a later MuJoCo, and other files may give the same MJCF.
    old, new = fitted.model, declared.model
    signals = [(robot.command_names, robot.measurements) for robot in (fitted, declared)]
    if (old.source != new.source and old.imported != new.imported) or signals[0] != signals[1]:
        raise InputError(f"{path} is of another model or other signals. Run `realgap fit` again.")
    # A user's module is run afresh for each, so their effects are compared as they are spelled.
    has = [spell_effect(effect) for effect in fitted.effects]
    if added := [name_of(e) for e in declared.effects if spell_effect(e) not in has]:
        raise InputError(
            f"{path} is from before the effect {added[0]} was as it is now. Fit again."
        )
    return twin


def run(
    project: Project,
    *,
    seed: int = 0,
    force: bool = False,
    explain: bool = False,
    boxes: bool = False,
    device: str = CPU,
) -> Run:
    """Record (from a stand-in), check, compare, fit, train, stress and export.

    It goes as far as the project allows. An error from the check stops it, unless `force`.
    `device` is that of `train` and `stress`. The fit needs double precision, and stays on the CPU.
    """
    expect(project, Project, "`load` opens one.")
    device_named(device)
    if boxes:
        extras.require("learn", "learning")
    if project.task and isinstance(project.training, training.PPO):
        extras.require("learn", "PPO")
    _refuse_newer(project, boxes)
    stand_in = project._stand_in if not has_real_logs(project) else None
    if stand_in:
        logger.info("Recording from the simulated stand-in")
        record(project, seed=seed)
    logger.info("Checking the model and the logs")
    result = Run(project, seed, Twin.ideal(project.robot), tuple(check(project)))
    if has_errors(result.findings) and not force:
        return replace(result, stopped=True)
    if project.task:
        varied = project.varied(result.twin)
        with at(project.path):  # a mistake in the task should not wait for the fit
            _try_task(project.task, replace(varied, coverage=_any_range(project)), device)
    if project._files.fit or not project.task:
        logger.info("Comparing the model with the logs")
        compare(project)
        logger.info("Fitting the twin")
        twin = fit(project, seed, explain)
        scored = replace(project.logs, fit=project.logs.holdout or project.logs.fit, holdout=())
        before, after = (
            identification.compare(subject, scored) for subject in (project.robot, twin)
        )
        hidden = stand_in.hidden(seed).spread.best if stand_in else {}
        result = replace(result, twin=twin, before=before, after=after, hidden=hidden)
        if boxes:
            logger.info("Learning a grey and a black box")
            result = replace(result, boxes=fit_boxes(project, twin, seed))
    if not project.task:
        return result
    logger.info(f"Training on {result.twin.origin}")
    policy = train(project, result.twin, seed, device=device)
    logger.info("Stress-testing the policy")
    tested = stress(project, result.twin, policy, seed, device=device)
    result = replace(result, policy=policy, stress=tested)
    logger.info("Exporting the policy")
    try:
        result = replace(result, export=export(project, result.twin, policy, seed))
    except StorageError:
        raise
    except InputError as error:  # the rest of the run is still worth its report
        result = replace(result, unexported=str(error))
    if not stand_in:
        return result
    logger.info("Training on the unfitted model, and trying both policies on the stand-in")
    real = replace(stand_in.placed(seed), coverage=result.twin.coverage)
    naive = project.train(unfitted(project, result.twin), seed=seed, device=device)
    rates = (tried_on(real, project.task, p, seed) for p in (naive, policy))
    return replace(result, stand_in=StandInTrials(real, naive, *rates))


def unfitted(project: Project, twin: Twin) -> Twin:
    """The ideal model in its site. The twin lends the range of its logged commands."""
    ideal = project._setting.around(Twin.ideal(project.robot), False)
    return replace(ideal, coverage=twin.coverage)


def tried_on(real: Twin, task: Task, policy: TrainedPolicy, seed: int) -> Rate:
    """A policy's successes on a stand-in, with the events that it could practise for."""
    return evaluation.success_rate(
        policy, practised(task), real, trials=_STAND_IN_TRIALS, seed=seed
    )


def _refuse_newer(project: Project, boxes: bool) -> None:
    """Before the first stage, so that a newer release's results are not left half replaced."""
    paths = [project.out / name for name in ("compare.json", "twin.json", *BOXES * boxes)]
    if project.task:
        paths += [project.out / POLICY, project.out / "stress.json"]
        paths += sorted(scenario_folder(project).glob("*.json"))
    for path in paths:
        files.refuse_newer(path)


def _try_task(task: Task, twin: Twin, device: str) -> None:
    task = prepared(task, twin)
    if device != CPU:  # only a step shows whether its code can be compiled
        cases = draw_cases(task, twin, Randomness.seeded(0, 64))
        episodes = Episodes(task, twin, cases, device=device)
        episodes.step({})
        _ = episodes.observation


def _any_range(project: Project) -> dict[str, tuple[float, float]]:
    """Stands in for the logged range of each command until a fit has recorded it."""
    return dict.fromkeys(project.robot.command_names if project._files.fit else (), (-1.0, 1.0))
