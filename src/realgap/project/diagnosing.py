"""Diagnosing a project's failed runs, and repairing its policy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from realgap import files, monitoring
from realgap.errors import InputError, at, several
from realgap.monitoring import Diagnosis, Repair
from realgap.project import policies, versions
from realgap.project.arrivals import read_whole
from realgap.project.project import Project, task_of
from realgap.tasks import Policy
from realgap.tasks.stamps import version_of
from realgap.worlds import Twin


def diagnose(
    project: Project, twin: Twin, path: Path, policy: Policy | None, seed: int
) -> tuple[Diagnosis, Path | None]:
    """Also gives the file of the scenario that it stored, if any."""
    log = read_whole(project, path)
    task = None if project._setting else project.task
    with at(path):
        found = monitoring.diagnose(
            twin.randomized(project.randomize), log, task=task, policy=policy, seed=seed
        )
    files.store(project.out / "diagnosis.json", "diagnosis", found)
    return found, next(iter(_store(project, [found])), None)


def repair(
    project: Project, twin: Twin, paths: Sequence[Path], seed: int, accept: bool, device: str
) -> Repair:
    """The new twin and policy go to `repair/`, and replace the old ones only if accepted."""
    if project._setting:
        raise InputError(
            f"{project.path}: `repair` cannot rerun a site, people, a LiDAR or a camera. Use "
            "`realgap watch --update`, and then `realgap train`."
        )
    if not paths:
        raise InputError("there is no log of an attempt to repair from.")
    old, varied = policies.stored_policy(project), twin.randomized(project.randomize)
    logs, stored = (
        [read_whole(project, path) for path in paths],
        policies.stored_scenarios(project, varied),
    )
    found = monitoring.repair(
        old,
        task_of(project),
        varied,
        logs,
        project.training,
        scenarios=stored,
        seed=seed,
        device=device,
    )
    new_twin = replace(found.twin, spread=replace(found.twin.spread, rules=twin.spread.rules))
    _store(project, found.diagnoses)
    with files.together(project.out):
        new_twin.save(project.out / "repair")
        found.policy.save(project.out / "repair" / policies.POLICY)
    if accept and found.offered:
        old.save(project.history / "policies" / f"{version_of(old)}.json")
        count = len({log.fingerprint for log in logs})
        reason = f"repaired from {several(count, 'log')}"
        with files.together(project.out):
            found.policy.save(project.out / policies.POLICY)
            versions.install(project, twin, new_twin, reason)
    return found


def _store(project: Project, diagnoses: Iterable[Diagnosis]) -> list[Path]:
    made = (found.reproduction for found in diagnoses)
    stored = (policies.keep_scenario(project, own.scenario) for own in made if own and own.fails)
    return [path for path in stored if path]
