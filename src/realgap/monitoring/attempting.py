"""Logs of a policy's attempts on a simulated robot, as the runner would write them."""

from pathlib import Path

import numpy as np

from realgap.arrays import Named
from realgap.logs import Log, Series, Stretch
from realgap.parameters import Randomness
from realgap.tasks import Policy, Task, run_episodes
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
    outcomes = run_episodes(policy, task, twin, cases, timestep=timestep)
    episodes = Episodes(task, twin, cases, stop=False, timestep=timestep, every_tick=each > 1)
    act, rows = started(policy, episodes), list[Named]()
    steps = np.minimum(np.round((outcomes.seconds + _REACTION) * task.rate), episodes.length + 1)
    lengths = (steps.astype(int) - 1) * each + 1
    while len(rows) < lengths.max():
        measured, state = episodes.measured, episodes.state
        episodes.step(act())
        # What effects give is there only after a step.
        followed = {name: episodes.trace.true[name] for name in robot.prescribed}
        rows.append(
            {n: state.get(n, v[:, 0]) for n, v in followed.items()}
            | {**measured, **episodes.commands}
        )
        between = {**episodes.trace.measured, **followed}
        rows += [{**column(between, k * stride - 1), **episodes.commands} for k in range(1, each)]
    found = []
    for world, length in enumerate(lengths):
        time, blank = np.arange(length) / (each * task.rate), np.zeros(len(cases))
        commands, seen = (
            {
                n: Series(time, np.array([row.get(n, blank)[world] for row in rows[:length]]))
                for n in names
            }
            for names in (robot.command_names, (*robot.measurements, *robot.prescribed))
        )
        log = Log(
            Path(f"attempt-{world + 1}"), (Stretch(0.0, time[-1], commands, seen),), simulated=True
        )
        found.append((log, bool(outcomes.success[world])))
    return found
