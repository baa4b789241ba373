"""Every task and teacher gives under `jax.jit` what it gives in NumPy, or says that it cannot."""

from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap import plugins
from realgap.examples.grasp.probing import Probe
from realgap.examples.quadcopter.survey import Survey
from realgap.parameters import Randomness
from realgap.tasks.cases import draw_cases
from realgap.tasks.catalogue import BUNDLED
from realgap.tasks.controllers import started
from realgap.tasks.episodes import Episodes

EXAMPLES = Path(rg.__file__).parent / "examples"
ANGLE, KEYS = "joint.hinge.position", Randomness.seeded(0, 16)
SETTINGS = {"balance": {}, "swing_up": {"fastest": 0.5, "hold": 0.5}}
RECORDING = {"quadcopter": Survey(), "grasp": Probe()}
ON_THE_CPU = ("navigate", "hotel", "see")  # by their planner, or their camera


def answers(task, state, measured, previous, commands):
    judged = (task.failed, task.achieved, task.margin, task.goals, task.averaged)
    seen = task.observe(measured, previous)
    return seen, task.reward(state, commands), [method(state) for method in judged]


def moment(task, twin, policy):
    """A few steps into an episode. The worlds' clocks are then set to all parts of it."""
    episodes = Episodes(task, twin, draw_cases(task, twin, KEYS), stop=False)
    act = started(policy, episodes)
    for _ in range(4):
        episodes.step(act())
    steps = np.linspace(1, episodes.length, episodes.count).round()
    practice = {n: v + 0 * steps for n, v in task.practise(KEYS).items() if n.startswith("goal.")}
    # On a whole step it might meet a mark in a task's timetable, where rounding would decide.
    state = {**episodes.state, **practice, "world.time": (steps + 0.1) / task.rate}
    measured = {**episodes.measured, **task.goals(state)}
    return episodes, (state, measured, episodes.previous, episodes.commands)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_task(pole, name, same_compiled):
    assert BUNDLED[name].cpu_only == (name not in SETTINGS)
    if name in SETTINGS:
        task, twin = (
            BUNDLED[name](pose={ANGLE: 3.0}, limit=1, **SETTINGS[name]),
            rg.Twin.ideal(pole),
        )
        task = task.prepare(twin)
        _, given = moment(task, twin, lambda _: {"joint.hinge.torque": np.linspace(-1, 1, 16)})
        same_compiled(lambda *of: answers(task, *of), given, answers(task, *given), least=1e-5)


@pytest.mark.parametrize(
    "name",
    [p.parent.name for p in sorted(EXAMPLES.glob("*/*.toml")) if p.parent.name not in ON_THE_CPU],
)
def test_the_tasks_and_the_teacher_of_an_example(name, same_compiled):
    project = rg.load(EXAMPLES / name)
    twin = project._stand_in.placed(0) if project._stand_in else rg.Twin.ideal(project.robot)
    named = ":" in (project._teacher or "")
    teacher = plugins.find(project._teacher, project.path.parent)() if named else None
    for task in filter(None, (project.task, RECORDING.get(name))):
        task = task.prepare(twin)
        episodes, given = moment(task, twin, lambda _: {})
        taught = teacher if task.method == "ppo" else None
        values = episodes.values

        def asked(values, state, measured, *rest, task=task, taught=taught):
            known = {**measured, **values, **state}
            lesson = taught and taught(known, *[None] * (name == "quadruped"))
            return answers(task, state, measured, *rest), lesson

        assert not task.cpu_only
        same_compiled(asked, (values, *given), asked(values, *given), least=2e-5)
