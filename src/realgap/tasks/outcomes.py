"""Running a policy through whole episodes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.parallel.pieces import cut, side_by_side
from realgap.parameters import Randomness
from realgap.robot.effect import Surface
from realgap.tasks.cases import Cases, draw_cases
from realgap.tasks.controllers import Policy
from realgap.tasks.cutting import piece_size
from realgap.tasks.episodes import Episodes
from realgap.tasks.policy import LinearPolicy
from realgap.tasks.scoring import Scores
from realgap.tasks.task import Task
from realgap.worlds import Twin
from realgap.worlds.devices import CPU

_MOST_SURFACES = 120


@dataclass(frozen=True)
class Outcomes:
    """Each is (world,)."""

    success: Array
    reward: Array  # the mean per step; steps after a failure earn nothing
    seconds: Array  # until the failure or the end
    diverged: Array  # the simulation blew up, which counts as a failure
    unsound: Array  # the policy gave NaN or infinity, which counts as one too
    margin: Array  # the least of the task's `margin`; NaN if it has none
    effort: Array  # the RMS command, as a share of its limit
    values: Named  # the parameters that each world really had, before any event
    trace: Named  # if asked for: true signals, commands, `reward` and `margin`, (world, step)
    surfaces: tuple[tuple[float, Surface], ...] = ()  # with a trace: the first world's, by time
    social: Named = field(default_factory=dict)  # among people: `people.contacts` and the like


def run_episodes(
    policy: Policy,
    task: Task,
    twin: Twin,
    cases: Cases | Randomness,
    values: Mapping[str, Array | float] | None = None,
    *,
    trace: bool = False,
    after_step: Callable[[Episodes], None] | None = None,
    **settings: Any,
) -> Outcomes:
    """One episode for each case, or for each key in a world drawn from the twin's spread.

    With keys, `values` gives the worlds' parameters instead of a draw. `settings` are those of
    `Episodes`: `timestep`, `engine`, `device` and `reads`. A large batch is cut into pieces,
    so a controller must not count on the number or the order of its worlds.
    """
    if isinstance(cases, Randomness):
        cases = draw_cases(task, twin, cases, values)
    run = partial(_run, task, twin, trace, after_step, settings)
    if trace or after_step:  # both follow all the worlds, step by step
        return run((policy, cases))
    size = piece_size(task, twin, settings.get("device", CPU))
    pieces = [(_share(policy, rows), cases[rows]) for rows in cut(len(cases), size)]
    return _joined(list(side_by_side(run, pieces, in_turn=True)))


def _share(policy: Policy, rows: slice) -> Policy:
    """The policy of some of the worlds, where each has its own."""
    if isinstance(policy, LinearPolicy) and policy.weights.ndim == 3:
        bias = policy.bias[rows] if policy.bias.ndim == 2 else policy.bias
        return replace(policy, weights=policy.weights[rows], bias=bias)
    return policy


def _joined(parts: Sequence[Outcomes]) -> Outcomes:
    def whole(each: list[Any]) -> Any:
        if isinstance(each[0], Mapping):
            return {name: np.concatenate([part[name] for part in each]) for name in each[0]}
        return np.concatenate(each) if isinstance(each[0], np.ndarray) else each[0]

    return Outcomes(*(whole([getattr(part, f.name) for part in parts]) for f in fields(Outcomes)))


def _run(
    task: Task,
    twin: Twin,
    trace: bool,
    after_step: Callable[[Episodes], None] | None,
    settings: Mapping[str, Any],
    piece: tuple[Policy, Cases],
) -> Outcomes:
    policy, cases = piece
    episodes = Episodes(task, twin, cases, **settings)
    scores, kept, surfaces = Scores(episodes, policy, trace), [], []
    stride, rate = -(-episodes.length // _MOST_SURFACES), episodes.task.rate
    for row in scores.play(singly=bool(trace or after_step)):
        if trace:
            kept.append(row)
            due = episodes.over or (episodes.steps - 1) % stride == 0
            if due and (ground := episodes.worlds.surface):
                first = ground._replace(heights=np.array(ground.heights[:1]))
                surfaces.append((episodes.steps / rate, first))
        if after_step:
            after_step(episodes)
    fetch = scores.device.fetch
    lasted, kept = fetch(scores.lasted), fetch(kept)
    return Outcomes(
        fetch(episodes.success),
        fetch(scores.reward) / episodes.length,
        lasted / rate,
        fetch(episodes.worlds.diverged),
        fetch(episodes.unsound),
        fetch(scores.least),
        np.sqrt(fetch(scores.effort) / len(episodes.ranges) / np.maximum(lasted, 1)),
        episodes.values,
        {name: np.stack([row[name] for row in kept], 1) for name in (kept[0] if kept else ())},
        tuple(surfaces),
        fetch(scores.social),
    )
