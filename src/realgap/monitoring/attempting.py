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

_REACTION = 0.3  # s from a failure until someone stops the robot


def attempts(
    policy: Policy, task: Task, twin: Twin, cases: Cases | Randomness
) -> list[tuple[Log, bool]]:
    """Each attempt's log, and whether it succeeded."""
    task = prepared(task, twin)
    cases = draw_cases(task, twin, cases) if isinstance(cases, Randomness) else cases
    outcomes = run_episodes(policy, task, twin, cases)
    episodes = Episodes(task, twin, cases, stop=False)
    act, rows = started(policy, episodes), list[Named]()
    lengths = np.minimum(
        np.round((outcomes.seconds + _REACTION) * task.rate), episodes.length + 1
    ).astype(int)
    while len(rows) < lengths.max():
        measured = episodes.measured
        episodes.step(act())
        rows.append({**measured, **episodes.commands})
    robot, found = twin.robot, []
    for world, length in enumerate(lengths):
        time, blank = np.arange(length) / task.rate, np.zeros(len(cases))
        commands, seen = (
            {
                n: Series(time, np.array([row.get(n, blank)[world] for row in rows[:length]]))
                for n in names
            }
            for names in (robot.command_names, robot.measurements)
        )
        log = Log(
            Path(f"attempt-{world + 1}"), (Stretch(0.0, time[-1], commands, seen),), simulated=True
        )
        found.append((log, bool(outcomes.success[world])))
    return found
