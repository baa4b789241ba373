"""Logs of a policy's attempts on a simulated robot, as the runner would write them."""

from pathlib import Path

import numpy as np

from realgap.arrays import Named
from realgap.logs import Log, Series, Stretch
from realgap.parameters import Randomness
from realgap.tasks import Policy, Task, sensing
from realgap.tasks.cases import Cases, draw_cases
from realgap.tasks.controllers import started
from realgap.tasks.episodes import Episodes
from realgap.tasks.task import prepared
from realgap.worlds import Twin
from realgap.worlds.running import column
from realgap.worlds.worlds import ticks_per_period

_REACTION = 0.3  # s from a failure until someone stops the robot


def attempts(
    policy: Policy, task: Task, twin: Twin, cases: Cases | Randomness, *, rate: float | None = None
) -> list[tuple[Log, bool]]:
    """Each attempt's log, and whether it succeeded. A log's `rate` is a multiple of the task's."""
    task = prepared(task, twin)
    cases = draw_cases(task, twin, cases) if isinstance(cases, Randomness) else cases
    robot, each = twin.robot, round((rate or task.rate) / task.rate)  # rows to a step
    stride = ticks_per_period(each * task.rate, robot.model.compiled.opt.timestep)
    timestep = 1 / (task.rate * each * stride)
    episodes = Episodes(task, twin, cases, stop=False, timestep=timestep, every_tick=each > 1)
    act, rows = started(policy, episodes), list[Named]()
    going = success = np.ones(len(cases), bool)
    steps = np.full(len(cases), episodes.length + 1)  # the last one only logs where the task ended
    while episodes.steps < steps.max():
        measured, state = episodes.measured, episodes.state
        episodes.step(act())
        # What effects give is there only after a step.
        followed = {name: episodes.trace.true[name] for name in robot.prescribed}
        rows.append(
            {n: state.get(n, v[:, 0]) for n, v in followed.items()}
            | {**measured, **episodes.commands}
        )
        between = {**episodes.trace.measured, **followed}
        held = {**episodes.commands, **{name: measured[name] for name in task.given}}
        rows += [{**column(between, k * stride - 1), **held} for k in range(1, each)]
        if episodes.steps <= episodes.length:
            failed = sensing.each(task, "failed", task.failed(episodes.state), len(cases), bool)
            ended = going & (failed | ~episodes.running)
            stopped = round(episodes.steps - 1 + _REACTION * task.rate)
            steps = np.where(ended, min(max(stopped, 1), episodes.length + 1), steps)
            going = going & ~ended
            success = going & episodes.success
    lengths = (steps - 1) * each + 1
    found = []
    for world, length in enumerate(lengths):
        time, blank = np.arange(length) / (each * task.rate), np.zeros(len(cases))
        commands, seen, goals = (
            {
                n: Series(time, np.array([row.get(n, blank)[world] for row in rows[:length]]))
                for n in names
            }
            for names in (robot.command_names, (*robot.measurements, *robot.prescribed), task.given)
        )
        stretch = Stretch(0.0, time[-1], commands, seen, goals=goals)
        log = Log(Path(f"attempt-{world + 1}"), (stretch,), simulated=True)
        found.append((log, bool(success[world])))
    return found
