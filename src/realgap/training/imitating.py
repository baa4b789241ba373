"""A first policy that copies a controller, or the operator behind some logs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from realgap import extras
from realgap.arrays import Array, Named
from realgap.errors import InputError, listed
from realgap.logs import Log, Stretch
from realgap.parallel.pieces import cut, side_by_side
from realgap.parameters import Randomness
from realgap.progress import progress
from realgap.robot import Robot
from realgap.robot.effect import TIME
from realgap.tasks import NeuralPolicy, Policy, Task
from realgap.tasks.cases import Cases, draw_cases
from realgap.tasks.controllers import started
from realgap.tasks.cutting import piece_size
from realgap.tasks.episodes import Episodes
from realgap.tasks.sensing import blank, observed
from realgap.tasks.stamps import stamp
from realgap.tasks.task import apart, command_ranges, practised, prepared
from realgap.training.settings import PPO
from realgap.training.squads import stream
from realgap.worlds import Twin

_HELP = (1.0, 0.5, 0.0, 0.0)  # the teacher's part in the commands that are sent, round by round
_JOLT = 0.3  # of PPO's first exploration, so that the teacher shows how to recover
_LEAST_WORLDS = 16
_DOUBT = 0.2  # the noise on a logged command in the history, or copying the last one would do


def imitate(
    task: Task,
    twin: Twin | Robot,
    teacher: Policy | Log | Iterable[Log],
    method: PPO | None = None,
    *,
    seed: int = 0,
) -> NeuralPolicy:
    """A policy with `method`'s layers and memory that does as the teacher does, for `train` to
    start from.

    A controller is asked in the twin's worlds, for `method.lessons` steps, and more and more about
    the states that the pupil itself gets into (DAgger). Logs are copied as they are.
    """
    extras.require("learn", "imitation")
    from realgap.training.pupil import Pupil

    twin, method, none = Twin.of(twin), method or PPO(), np.zeros(0)
    task = prepared(practised(task), twin)
    inputs = tuple(observed(task, blank(task, twin), blank(task, twin), 1))
    policy = NeuralPolicy(
        inputs, command_ranges(task, twin), task.rate, method.memory, none, none, (),
        trained_on=twin.origin, stamp=stamp(task, twin),
    )  # fmt: skip
    generator = np.random.default_rng([seed, 1])
    with threadpool_limits(1):
        if not callable(teacher):
            logs = [teacher] if isinstance(teacher, Log) else list(teacher)
            shown = [_logged(policy, task, s, generator) for log in logs for s in log.stretches]
            if not shown:
                raise InputError("there is no log to imitate.")
            return Pupil(policy, method.layers, 1, generator).learn(
                *map(np.vstack, zip(*shown, strict=True))
            )
        pupil = Pupil(policy, method.layers, len(_HELP), generator)
        task = replace(task, seconds=(lasts := method.seconds or task.seconds), hold=0.0)
        count = max(round(method.lessons / (len(_HELP) * lasts * task.rate)), _LEAST_WORLDS)
        keys = Randomness.seeded(seed, count, "imitate")
        begin = partial(Episodes, task, twin, timestep=method.timestep)
        parts, jolt = cut(count, piece_size(task, twin)), _JOLT * method.exploration
        with progress("Imitating", len(_HELP), "round") as advance:
            for number, share in enumerate(_HELP):
                cases = draw_cases(task, twin, keys.fold(number), practice=True)
                pieces = [(cases[rows], stream(generator, n)) for n, rows in enumerate(parts)]
                lesson = partial(_lesson, policy, teacher, begin, share, jolt)
                seen, wanted, streams = zip(
                    *side_by_side(lesson, pieces, in_turn=True), strict=True
                )
                generator.bit_generator.state = streams[0].bit_generator.state
                policy = pupil.learn(np.vstack(seen), np.vstack(wanted))
                advance()
    return policy


def _lesson(
    policy: NeuralPolicy,
    teacher: Policy,
    begin: Callable[[Cases], Episodes],
    share: float,
    jolt: float,
    piece: tuple[Cases, np.random.Generator],
) -> tuple[Array, Array, np.random.Generator]:
    """What the policy saw at each step, the shares that the teacher wanted there, and where the
    piece's noise has got to."""
    episodes, generator = begin(piece[0]), piece[1]
    ask, history, features, wanted = started(teacher, episodes, told=True), None, [], []
    while not episodes.over:
        seen, given = policy.stacked(episodes.observation), _shares(policy, ask(), episodes.count)
        now = policy.features(seen, history)
        features.append(now[episodes.running])
        wanted.append(given[episodes.running])
        if share < 1:
            given = share * given + (1 - share) * policy.forward(policy.normalised(now))
        given = (given + jolt * generator.standard_normal(given.shape)).clip(-1, 1)
        episodes.step(policy.commands(given))
        history = policy.remember(seen, given, history)
    return np.vstack(features), np.vstack(wanted), generator


def _logged(
    policy: NeuralPolicy, task: Task, stretch: Stretch, generator: np.random.Generator
) -> tuple[Array, Array]:
    """The same from a log, whose measurements stand for the state that goals are made from."""
    time = np.arange(max(int((stretch.end - stretch.start) * task.rate), 1)) / task.rate
    measured = {n: series.at(stretch.start + time) for n, series in stretch.measurements.items()}
    goals = apart(task.start(Randomness.seeded(0, 101, "resting")))[1]
    if varied := [name for name, value in goals.items() if np.ptp(value)]:
        raise InputError(
            f"the task draws {listed(varied)} for each episode, and a log does not say what it "
            "was. Fix it in the task's settings, or imitate a controller."
        )
    state = {name: np.full(len(time), np.mean(value)) for name, value in goals.items()}
    try:
        measured |= task.goals({**measured, **state, TIME: time})
        measured = {name: np.broadcast_to(value, len(time)) for name, value in measured.items()}
        previous = {name: np.r_[value[:1], value[:-1]] for name, value in measured.items()}
        seen = policy.stacked(observed(task, measured, previous, len(time)))
    except KeyError as error:
        raise InputError(f"the logs cannot be imitated without {error}, which they lack.") from None
    edges = stretch.start + np.arange(len(time) + 1) / task.rate
    sent = {name: series.mean_between(edges) for name, series in stretch.commands.items()}
    wanted, history, features = _shares(policy, sent, len(time)), None, []
    recalled = wanted + _DOUBT * generator.standard_normal(wanted.shape)
    for now, given in zip(seen[:, None], recalled[:, None], strict=True):
        features.append(policy.features(now, history))
        history = policy.remember(now, given, history)
    return np.vstack(features), wanted


def _shares(policy: NeuralPolicy, commands: Named, count: int) -> Array:
    shares = [
        (2 * np.broadcast_to(commands.get(name, 0.0), count) - low - high) / (high - low)
        for name, (low, high) in policy.ranges.items()
    ]
    if not np.isfinite(shares).all():
        raise InputError("the controller to imitate gave NaN or infinity.")
    return np.transpose(shares).clip(-1, 1)
