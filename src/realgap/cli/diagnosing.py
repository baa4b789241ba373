"""`diagnose` and `repair`."""

from argparse import Namespace

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.errors import InputError, StorageError
from realgap.monitoring.repairing import USABLE
from realgap.progress import logger
from realgap.project import Project, diagnosing, load, policies, stages
from realgap.project.arrivals import listed_logs
from realgap.project.loading import apart_from_logs
from realgap.project.project import task_of
from realgap.report import terminal
from realgap.report.diagnosis import show_diagnosis, show_repair, write_diagnosis
from realgap.tasks import Policy
from realgap.tasks.stamps import require_same_view
from realgap.worlds import Twin


def diagnose(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    twin, page = stages.stored_twin(project, options.fleet), project.out / "diagnosis.html"
    policy = _policy(project, twin, options.policy)
    found, scenario = diagnosing.diagnose(project, twin, options.log, policy, options.seed)
    write_diagnosis(page, found, twin.randomized(project.randomize), project.task, policy)
    stored = f"Stored {scenario}\n" * bool(scenario)
    text = terminal.paragraphs(show_diagnosis(found), f"{stored}Report: {page}")
    return Outcome({**files.plain(found), "scenario": scenario, "report": page}, text)


def repair(options: Namespace) -> Outcome:
    if options.fleet and options.accept:
        raise InputError(
            "a repair suits one unit, so it cannot replace the fleet's policy. Leave out --accept, "
            "and give the folder of its results to `realgap export --out`."
        )
    home, logs = apart_from_logs(options.project, options.logs)
    project = load(home, out=options.out)
    twin, paths = stages.stored_twin(project, options.fleet), listed_logs(logs)
    found = diagnosing.repair(project, twin, paths, options.seed, options.accept, options.device)
    place = f"It and its twin are in {project.out / 'repair'}."
    why = "does worse than the old one somewhere" if found.new.share >= USABLE else "mostly fails"
    verdict = f"The new policy is not offered: it {why}. {place}"
    if found.offered:
        verdict = f"The new policy is no worse anywhere. {place}"
        verdict += " --accept takes both." * (not options.fleet)
    if accepted := found.offered and options.accept:
        verdict = "The new twin and policy are now the project's, and the old ones are in history/."
    data = {**files.plain(found), "accepted": accepted}
    return Outcome(
        data,
        terminal.paragraphs(show_repair(found), terminal.wrapped(verdict)),
        int(not found.offered),
    )


def _policy(project: Project, twin: Twin, name: str | None) -> Policy | None:
    if project._setting:
        logger.warning(
            "no site, LiDAR or camera is replayed, so this diagnoses the robot, not its policy."
        )
        return None
    if name and name != "none":
        task_of(project)
        return policies.named_policy(project, name)
    if name or not project.task or not (project.out / policies.POLICY).exists():
        return None
    try:
        policy = policies.stored_policy(project)
        require_same_view(policy, project.task, twin)
    except StorageError:
        raise
    except InputError as error:
        logger.warning(f"going on without the policy: {error}")
        return None
    return policy
