"""A project's stages from training on: its policy, stress tests, scenarios and export."""

from collections.abc import Sequence
from pathlib import Path

from realgap import deployment, evaluation, files, plugins, training
from realgap.errors import InputError, at
from realgap.evaluation import Replay, Stress
from realgap.progress import logger
from realgap.project.project import Project, task_of
from realgap.project.teaching import pupil_beside
from realgap.tasks import EachWorld, Policy, Scenario, TrainedPolicy
from realgap.tasks.policy import POLICY
from realgap.tasks.scenario import extended
from realgap.worlds import Twin
from realgap.worlds.devices import CPU

CHECKPOINT = "checkpoint.npz"


def stored_policy(project: Project) -> TrainedPolicy:
    task_of(project)
    if not (project.out / POLICY).exists():
        raise InputError(f"{project.out / POLICY} is missing. Run `realgap train` first.")
    return TrainedPolicy.load(project.out / POLICY)


def named_policy(project: Project, name: str) -> Policy:
    """A policy's `.json`, an `.onnx` file, or a controller as "module:object"."""
    layout = dict(project._policy)
    each, suffix = layout.pop("each_world", False), Path(name).suffix.lower()
    if suffix == ".json":
        return TrainedPolicy.load(name)
    if suffix == ".onnx":
        return deployment.OnnxPolicy.load(name, layout or None)
    if ":" not in name:
        raise InputError(f'--policy "{name}" is no .json or .onnx file, nor "module:object".')
    controller = plugins.find(name, project.path.parent)
    return EachWorld(controller) if each else controller


def scenario_folder(project: Project) -> Path:
    return project.history / "scenarios"


def stored_scenarios(project: Project, twin: Twin) -> list[Scenario]:
    """Those that suit the robot as it is now."""
    found = []
    for path in sorted(scenario_folder(project).glob("*.json")):
        scenario = Scenario.load(path)
        try:
            scenario.case(extended(twin, [scenario]), task_of(project).seconds)
        except InputError as error:
            logger.warning(f"{path} is left out, since it no longer suits the project: {error}")
        else:
            found.append(scenario)
    return found


def train(
    project: Project, twin: Twin, seed: int, scenarios: bool = False, device: str = CPU
) -> TrainedPolicy:
    task_of(project)
    files.refuse_newer(project.out / POLICY)
    varied = project.varied(twin)
    mixed = stored_scenarios(project, varied) if scenarios else []
    if scenarios and not mixed:
        raise InputError(
            f"{scenario_folder(project)} has no scenario. `realgap stress` stores them."
        )
    checkpoint = project.out / CHECKPOINT
    policy = project.train(varied, seed=seed, scenarios=mixed, checkpoint=checkpoint, device=device)
    policy.save(project.out / POLICY)
    if isinstance(project.training, training.PPO):
        files.remove(checkpoint)
        files.remove(pupil_beside(checkpoint))
    return policy


def stress(
    project: Project,
    twin: Twin,
    policy: Policy,
    seed: int,
    trials: int | None = None,
    engine: str = "mujoco",
    device: str = CPU,
) -> Stress:
    """Replays the stored scenarios, and stores each new failure as one."""
    task, varied = task_of(project), project.varied(twin)
    settings = {**project._stress, **({} if trials is None else {"trials": trials})}
    files.refuse_newer(project.out / "stress.json")
    stored = stored_scenarios(project, varied)
    with at(project.path):
        result = evaluation.stress(
            policy,
            task,
            varied,
            seed=seed,
            scenarios=stored,
            engine=engine,
            device=device,
            **settings,
        )
    files.store(project.out / "stress.json", "stress", result)
    for failure in result.search.failures if result.search else ():
        keep_scenario(project, failure.scenario)
    return result


def keep_scenario(project: Project, scenario: Scenario) -> Path | None:
    """One of that name stays as it is, since the user may have edited it."""
    path = scenario_folder(project) / f"{scenario.name}.json"
    try:
        if not path.exists():
            scenario.save(path)
    except InputError as error:
        logger.warning(f"{error} The scenario is not stored.")
        return None
    return path


def replay(
    project: Project, twin: Twin, policy: Policy, paths: Sequence[Path]
) -> tuple[Replay, ...]:
    scenarios, twin = [Scenario.load(path) for path in paths], project.varied(twin)
    for path, scenario in zip(paths, scenarios, strict=True):
        with at(path):
            case = scenario.case(extended(twin, [scenario]), task_of(project).seconds)
            if any(incident.time[0] >= task_of(project).seconds for incident in case.incidents):
                raise InputError("one of its events comes after the task's seconds.")
    return evaluation.replay(policy, task_of(project), twin, scenarios)


def export(project: Project, twin: Twin, policy: TrainedPolicy, seed: int) -> "deployment.Export":
    varied = project.varied(twin)
    return deployment.export(policy, task_of(project), varied, project.out, seed=seed)
