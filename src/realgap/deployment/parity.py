"""Running an exported file against the trainer, over whole episodes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array, Named
from realgap.deployment.assembling import MEASUREMENTS
from realgap.deployment.runner import allowance, open_session
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.tasks import Task, TrainedPolicy
from realgap.tasks.cases import draw_cases
from realgap.tasks.episodes import Episodes
from realgap.tasks.sensing import inputs, observed
from realgap.worlds import Twin

_EPISODES = 16
_STEPS = 100_000  # in all; very long episodes are fewer


class Mismatch(InputError):
    """The file and the trainer give different commands."""


@dataclass(frozen=True)
class Driven:
    """Episodes that the trainer drove."""

    measurements: Array  # (step, world, signal), float32
    commands: Array  # (step, world, command)
    running: Array  # (step, world)
    successes: int
    rounding: float  # the most that float32 measurements moved a command, as a share of its range


def drive(
    policy: TrainedPolicy,
    task: Task,
    twin: Twin,
    limits: Mapping[str, tuple[float, float]],
    seed: int,
) -> Driven:
    """The trainer sees the measurements rounded to float32, as the file will."""
    count = int(np.clip(_STEPS // round(task.seconds * task.rate), 2, _EPISODES))
    episodes = Episodes(
        task, twin, draw_cases(task, twin, Randomness.seeded(seed, count, "export"))
    )
    signals, (low, high) = list(inputs(task, twin)), np.array(list(limits.values())).T
    span = np.where(high > low, high - low, 1)

    def stacked(given: Named) -> Array:
        return np.stack([given.get(name, np.zeros(count)) for name in limits], 1).clip(low, high)

    rows, state, previous, rounding = [], None, None, 0.0
    while not episodes.over:
        singles = np.stack([episodes.measured[name] for name in signals], 1).astype(np.float32)
        measured = dict(zip(signals, singles.T.astype(float), strict=True))
        unrounded = stacked(policy(episodes.observation, state)[0])
        given, state = policy(observed(task, measured, previous or measured, count), state)
        previous, commands, running = measured, stacked(given), episodes.running
        if not np.isfinite(commands[running]).all():
            raise InputError(
                f"the policy gives NaN at step {episodes.steps} of an episode, so it is not safe "
                f"to export. Look at its weights, and at {type(task).__name__}.observe."
            )
        rounding = max(rounding, float((np.abs(commands - unrounded) / span)[running].max()))
        rows.append((singles, commands, running))
        episodes.step(given)
    seen, sent, alive = (np.stack(column) for column in zip(*rows, strict=True))
    return Driven(seen, sent, alive, int(episodes.success.sum()), rounding)


def require_parity(file: bytes, driven: Driven, limits: Mapping[str, tuple[float, float]]) -> float:
    """The largest difference of a command, in its SI unit. The file carries its own state."""
    session, given = open_session(file), []
    worlds = driven.running.shape[1]
    state = {
        end.name: np.zeros((worlds, end.shape[1]), np.float32) for end in session.get_inputs()[1:]
    }
    for measurements in driven.measurements:
        commands, *rest = session.run(None, {MEASUREMENTS: measurements, **state})
        state = dict(zip(state, rest, strict=True))
        given.append(commands)
    difference = np.where(driven.running[..., None], np.abs(given - driven.commands), 0)
    allowed = allowance(driven.commands, *np.array(list(limits.values())).T)
    if (wrong := driven.running[..., None] & ~(difference <= allowed)).any():
        step, world, column = place = tuple(np.argwhere(wrong)[0])
        raise Mismatch(
            f"the file does not do what the trainer does, so nothing was written. At step {step} "
            f"of episode {world + 1}, {list(limits)[column]} is {given[step][world, column]:.8g} "
            f"from the file and {driven.commands[place]:.8g} from the trainer; they may differ by "
            f"{allowed[place]:.2g}. The task's `observe` must be a pure function of its arguments."
        )
    return float(difference.max())
