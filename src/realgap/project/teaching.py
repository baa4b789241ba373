"""`[train] imitate`: the policy that training starts from, kept for a run that is killed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from realgap.logs import Log
from realgap.parameters import Randomness
from realgap.tasks import Policy, Task, TrainedPolicy, run_episodes
from realgap.tasks.stamps import fingerprint, stamp
from realgap.tasks.task import practised
from realgap.training import PPO, imitate
from realgap.worlds import Twin

_PROBES = 4  # episodes


def pupil_beside(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"{checkpoint.stem}-start.json")


def pupil(
    task: Task,
    twin: Twin,
    teacher: Policy | Sequence[Log],
    method: PPO,
    seed: int,
    checkpoint: str | Path | None,
) -> TrainedPolicy:
    """As `imitate`. With a `checkpoint`, the same lessons are not taken twice."""
    if checkpoint is None:
        return imitate(task, twin, teacher, method, seed=seed)
    if not callable(teacher):
        shown: object = [log.fingerprint for log in teacher]
    else:  # it is code, so it is known by what it does in a few worlds
        done = run_episodes(teacher, practised(task), twin, Randomness.seeded(seed, _PROBES))
        shown = done.values, done.reward, done.effort
    lessons = fingerprint(shown, stamp(task, twin), replace(method, checkpoint_every=0), seed)
    path = pupil_beside(Path(checkpoint))
    if path.exists() and (kept := TrainedPolicy.load(path)).stamp.get("lessons") == lessons:
        return kept
    taught = imitate(task, twin, teacher, method, seed=seed)
    replace(taught, stamp={**taught.stamp, "lessons": lessons}).save(path)
    return taught
