"""The commands that train, test and export a policy."""

import math
from argparse import Namespace
from pathlib import Path

from realgap import deployment, extras, files
from realgap.cli.outcome import Outcome
from realgap.errors import InputError
from realgap.evaluation import Rate, wording
from realgap.parameters.distributions import SCORE_95
from realgap.project import Project, load, policies, stages
from realgap.project.project import task_of
from realgap.report import terminal
from realgap.report.failures import write_replays, write_stress
from realgap.report.policies import write_training
from realgap.worlds import Twin
from realgap.worlds.devices import CPU, device_named

_IN_BULLET = 100  # trials, unless told otherwise


def train(options: Namespace) -> Outcome:
    device_named(options.device)
    project = load(options.project, out=options.out)
    twin = _subject(project, options)
    policy = policies.train(project, twin, options.seed, options.scenarios, options.device)
    page, varied = project.out / "train.html", project.varied(twin)
    write_training(page, policy, task_of(project), varied, options.seed)
    wrote = f"Wrote {project.out / policies.POLICY} and {page}. `realgap stress` tests it."
    return Outcome(policy, terminal.paragraphs(terminal.show_policy(policy), wrote))


def stress(options: Namespace) -> Outcome:
    if _is_locator(options.project):
        extras.require("vision", "testing a locator")
        from realgap.cli.vision import stressing

        return stressing.stress(options)
    for name in "photos", "pictures", "object", "tolerance", "faults":
        if getattr(options, name) is not None:
            raise InputError(f"--{name} is for a locator, and {options.project} holds none.")
    project, trials = load(options.project, out=options.out), options.trials
    if trials == 0:
        raise InputError("--trials must be at least 1.")
    if options.engine == "pybullet":
        extras.require("pybullet", "--engine pybullet")
        trials = _IN_BULLET if trials is None else trials
    task, page = task_of(project), project.out / "stress.html"
    named = options.policy
    policy = policies.named_policy(project, named) if named else policies.stored_policy(project)
    twin = _subject(project, options)
    varied = project.varied(twin)
    if options.scenario:
        if (options.engine, options.device, options.require) != ("mujoco", CPU, None):
            raise InputError(
                "--scenario replays in MuJoCo, and takes no --engine, --device or --require."
            )
        replays = policies.replay(project, twin, policy, options.scenario)
        write_replays(page, replays, policy, task, varied)
        text = terminal.paragraphs(wording.as_text(wording.replay_rows(replays)), f"Report: {page}")
        return Outcome(
            {"replays": replays, "report": page}, text, int(not all(r.success for r in replays))
        )
    engine, device = options.engine, device_named(options.device).name
    result = policies.stress(project, twin, policy, options.seed, trials, engine, device)
    write_stress(page, result, policy, task, varied)
    met = options.require is None or result.success.low >= options.require
    home, failures = policies.scenario_folder(project), result.search and result.search.failures
    failed = [home / f"{failure.scenario.name}.json" for failure in failures or ()]
    stored = f"The failures are stored in {home}\n"
    text = terminal.paragraphs(
        str(result),
        terminal.wrapped(_required(options.require, result.success)),
        stored * bool(failed and all(path.exists() for path in failed)) + f"Report: {page}",
    )
    data = {**files.plain(result), "required": options.require, "met": met, "report": page}
    return Outcome(data, text, int(not met))


def _is_locator(path: Path) -> bool:
    """In a folder that holds both, the project comes first, and `locator.json` names the other."""
    if path.is_dir():
        return (path / "locator.json").exists() and not (path / "realgap.toml").exists()
    return path.name in ("locator.json", "locator.onnx")


def export(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    twin = _twin(project, options)
    result = None
    with files.together(project.out):
        if not options.twin:
            if not (project.out / policies.POLICY).exists():
                raise InputError(
                    f"{project.out / policies.POLICY} is missing. Run `realgap train` first, or "
                    "`realgap export --twin` for the twin alone."
                )
            try:
                result = policies.export(
                    project, twin, policies.stored_policy(project), options.seed
                )
            except deployment.Mismatch as error:
                return Outcome({"refused": str(error)}, terminal.wrapped(f"Refused: {error}"), 1)
        handover = deployment.write_handover(
            twin.randomized(project.randomize), project.out, seed=options.seed
        )
    wrote = f"For other trainers: {', '.join(path.name for path in handover.files[:3])}."
    text = terminal.paragraphs(
        str(result or ""), wrote, terminal.bullets(handover.notes) * options.twin
    )
    return Outcome({**(files.plain(result) or {}), "handover": handover}, text)


def _subject(project: Project, options: Namespace) -> Twin:
    task_of(project)
    return _twin(project, options)


def _twin(project: Project, options: Namespace) -> Twin:
    if options.ideal and options.fleet:
        raise InputError("give --ideal or --fleet, not both.")
    return (
        Twin.ideal(project.robot) if options.ideal else stages.stored_twin(project, options.fleet)
    )


def _required(rate: float | None, success: Rate) -> str:
    if rate is None:
        return ""
    met = success.low >= rate
    verdict = "met" if met else "not met"
    text = f"--require {rate:g} is {verdict}: the interval's lower end is {success.low:.5g}."
    if not met and success.share == 1 and rate < 1:
        needed = math.ceil(SCORE_95**2 * rate / (1 - rate))
        text += f" Showing it takes --trials {needed}, with no failure."
    return text
