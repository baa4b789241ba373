"""A project's trials: adding attempts to its history, and predicting its policy's success."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from realgap import evaluation, files
from realgap.errors import InputError, StorageError, at, listed
from realgap.logs.readers.headers import fold, split_unit
from realgap.logs.readers.sheets import one_line
from realgap.monitoring.trials.attempts import UNNAMED, Given, Prediction
from realgap.monitoring.trials.episodes import logged_attempts
from realgap.monitoring.trials.ledger import Ledger
from realgap.monitoring.trials.merging import Change
from realgap.monitoring.trials.sheets import headings_of
from realgap.monitoring.trials.tables import read_table
from realgap.progress import logger
from realgap.project import policies, stages
from realgap.project.arrivals import listed_logs, read_whole
from realgap.project.project import Project, task_of
from realgap.tasks import TrainedPolicy
from realgap.tasks.stamps import version_of
from realgap.worlds import Twin

WRITTEN = ("policy", "simulated", "outcome", "failure", "damage", "help", "recovery [s]", "date",
           "time", "notes", "source", "place")  # fmt: skip
"""The first columns of `trials.csv`."""
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def ledger_of(project: Project) -> Ledger:
    return Ledger(project.history / "trials")


def record(
    project: Project,
    paths: Sequence[Path],
    name: str | None = None,
    note: str = "",
    seed: int = 0,
    fleet: bool = False,
) -> list[Change]:
    """Add logs and tables of attempts. If one of them cannot be read, none is added."""
    if name is not None and not (name := one_line(name)):
        raise InputError("--policy needs a name, such as v2.")
    if name and Path(name).suffix.lower() in (".json", ".onnx") and Path(name).is_file():
        raise InputError(
            f"--policy {name}: here it takes the name of a version, such as v2, and not a file. "
            "The prediction is always for the trained policy."
        )
    trained = project.task is not None and (project.out / policies.POLICY).exists()
    policy = policies.stored_policy(project) if trained else None
    default = name or (version_of(policy) if policy else UNNAMED)
    found = listed_logs(paths)
    if paths and not found:
        raise InputError(f"{paths[0]}: there are no logs or tables in this folder.")
    given = [_read(project, path, default, bool(name), one_line(note)) for path in found]
    ledger = ledger_of(project)
    for one in given:
        ledger.require_clear(one)
    if name and not (policy or given):
        raise InputError(f'there is no trained policy to call "{name}". Run `realgap train` first.')
    with files.together(ledger.folder):
        changes = [_add(ledger, one) for one in given]
        if policy:
            unnamed = any(not attempt.policy for one in given for attempt in one.attempts)
            used = any(attempt.policy == name for attempt in ledger.attempts)
            called = name if not given or (unnamed and used) else None
            _predict(project, ledger, policy, called, seed, fleet)
    return changes


def _add(ledger: Ledger, given: Given) -> Change:
    if (change := ledger.add(given)).kept_under:
        logger.warning(
            f"{given.source}: the attempts that were known stay with {listed(change.kept_under)}. "
            f"To file them anew, delete {ledger.files_of(given.source, *change.known_from)}."
        )
    return change


def _read(project: Project, path: Path, policy: str, chosen: bool, note: str) -> Given:
    whole, home = path.resolve(), project.path.resolve().parent
    source = one_line((whole.relative_to(home) if whole.is_relative_to(home) else whole).as_posix())
    headings = headings_of(path)
    if tuple(headings[: len(WRITTEN)]) == WRITTEN:
        raise InputError(f"{path}: `realgap trials` wrote it, so its attempts count already.")
    measured = {fold(c) for s in project._signals.measurement_sources.values() for c in s.columns}
    if headings and not (measured and measured <= {fold(split_unit(h)[0]) for h in headings}):
        attempts = read_table(path, source)
        blank = [a for a in attempts if not a.policy and a.success is not None]
        if blank and not chosen and any(attempt.policy for attempt in attempts):
            raise InputError(
                f"{path}: {blank[0].place} names no policy, though other rows do. "
                "Fill it in, or give --policy."
            )
        return Given("table", source, tuple(attempts), policy, chosen)
    try:
        log = read_whole(project, path)
    except InputError as error:
        hint = ' If it is a table of attempts, give it a column "outcome".'
        raise InputError(f"{error}{hint * (path.suffix.lower() in _TABLES)}") from None
    task = task_of(project)
    with at(project.path):
        attempts = logged_attempts(log, task, _any_twin(project), source, note)
    return Given("log", source, tuple(attempts), policy, chosen)


def _any_twin(project: Project) -> Twin:
    """Judging a log takes only the robot's names and limits, so it does not wait for a fit."""
    return replace(project.varied(project.robot), coverage=stages._any_range(project))


def _predict(
    project: Project,
    ledger: Ledger,
    policy: TrainedPolicy,
    name: str | None,
    seed: int,
    fleet: bool,
) -> None:
    """A prediction is made once, and stays as it was: one made after the trials is none."""
    version = version_of(policy)
    if version not in ledger.predictions:
        try:
            twin = project.varied(stages.stored_twin(project, fleet))
            rate = evaluation.success_rate(policy, task_of(project), twin, seed=seed)
        except StorageError:
            raise
        except InputError as error:
            logger.warning(f"There is no prediction for the trained policy: {error}")
            return
        ledger.keep(Prediction(version, version, rate, twin.origin))
    named = [p.policy for p in ledger.predictions.values() if p.fingerprint == version != p.policy]
    if name and name.casefold() not in ledger.predictions and not named:
        path = ledger.keep(replace(ledger.predictions[version], policy=name))
        logger.info(
            f'"{name}" is taken to be the trained policy, {version}. If not, delete {path}.'
        )
    elif name and name.casefold() not in ledger.predictions:
        logger.info(f'"{name}" gets no prediction: the trained policy is called "{named[0]}".')
