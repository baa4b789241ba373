"""A project: one robot, its logs, and what is to be done with them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from realgap import plugins
from realgap.errors import InputError, at
from realgap.identification import Experiment
from realgap.identification.limits import lift_limits
from realgap.logs import Log, Logs
from realgap.logs.log import samples
from realgap.monitoring import Work
from realgap.project.effects import require_effects
from realgap.project.log_files import LogFiles
from realgap.project.setting import Setting
from realgap.project.signals import Signals
from realgap.project.stand_in import StandIn
from realgap.project.teaching import pupil
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.tasks import Task, TrainedPolicy
from realgap.tasks.task import prepared
from realgap.training import PPO, CrossEntropy, train
from realgap.worlds import Twin
from realgap.worlds.devices import CPU, device_named


@dataclass(frozen=True, eq=False)
class Project:
    """What `load` returns. The logs are read when they are first asked for."""

    path: Path
    out: Path  # where stages store their results
    history: Path  # what outlives them, such as scenarios
    randomize: Mapping[str, Any]
    task: Task | None
    training: CrossEntropy | PPO
    _declared: Robot  # as the file alone describes it
    _signals: Signals
    _files: LogFiles
    _stand_in: StandIn | None
    experiment: Experiment
    _suspects: tuple[Effect, ...]  # for `fit --explain` to try beside the bundled ones
    _stress: Mapping[str, Any]
    _policy: Mapping[str, Any]  # how to call someone else's
    _fleet: Any  # `[fleet]`, as written
    _setting: Setting
    _in_setting: Mapping[str, Any]  # the entries of `[randomize]` for the sensors and the site
    _teacher: str | None = None  # `[train] imitate`
    work: Work | None = None  # `[cycles]`

    def varied(self, twin: Twin | Robot) -> Twin:
        """What policies are trained and tested across: the twin under `[randomize]`, with the
        project's LiDARs and cameras, and in its site."""
        with at(self.path):
            placed = self._setting.around(Twin.of(twin).randomized(self.randomize))
            with at("[randomize]"):
                require_effects(placed.robot, self._in_setting)
                return placed.randomized(self._in_setting)

    def without_people(self) -> "Project":
        """The project as if it had no `[people]`, for `populate` to bring in others."""
        setting, hidden = replace(self._setting, people=None), self._stand_in
        stand_in = hidden and replace(hidden, setting=setting)
        return replace(self, _setting=setting, _stand_in=stand_in)

    def stand_in(self, *, seed: int = 0) -> Twin:
        """The simulated robot that this seed hides, as a trial meets it."""
        if self._stand_in is None:
            raise InputError(f"{self.path}: it has no [stand_in].")
        with at(self.path):
            return self._stand_in.placed(seed)

    def train(self, twin: Twin | Robot, *, seed: int = 0, **settings: Any) -> TrainedPolicy:
        """`rg.train` on this very twin, as `[task]` and `[train]` say, with any imitation first."""
        task = task_of(self)
        device_named(settings.get("device", CPU))  # a missing GPU should not wait for the lessons
        with at(self.path):
            if self._teacher and isinstance(self.training, PPO) and "start" not in settings:
                logged = self._teacher == "logs"
                teacher = self.logs.fit if logged else plugins.find(self._teacher, self.path.parent)
                settings["start"] = pupil(
                    task, Twin.of(twin), teacher, self.training, seed, settings.get("checkpoint")
                )
            return train(task, twin, self.training, seed=seed, **settings)

    def read_log(self, path: str | Path) -> Log:
        """Any other log of this robot, read as the project's own are, for `diagnose` or `watch`."""
        return self._files.read_run((Path(path),), self._signals, self._goals)

    @functools.cached_property
    def _goals(self) -> list[str]:
        """A task may name them only once it has seen the robot."""
        if self.task is None or type(self.task).given is Task.given:
            return []
        try:
            return list(prepared(self.task, Twin.ideal(self._declared)).given)
        except InputError:  # it needs the twin or the site, and says so where it runs
            return list(self.task.given)

    @functools.cached_property
    def logs(self) -> Logs:
        with at(self.path):
            return self._files.read(self._signals)

    @functools.cached_property
    def robot(self) -> Robot:
        """The robot, with any false limits lifted and the loop gains that its logs hold."""
        return lift_limits(self._as_modelled, self.logs.all) if self._files.fit else self._declared

    @functools.cached_property
    def _as_modelled(self) -> Robot:
        return self._with_gains(self.logs.fit if self._declared.commands else ())

    def _with_gains(self, logs: Sequence[Log]) -> Robot:
        """A gain that the logs hold varies in a replay; elsewhere it is their median."""
        declared, commands = self._declared, []
        for command in declared.commands:
            logged = {gain: samples(logs, f"{command.name}.{gain}") for gain in ("kp", "kd")}
            medians: dict[str, Any] = {g: float(np.median(v)) for g, v in logged.items() if len(v)}
            commands.append(replace(command, **medians))
        return replace(declared, commands=tuple(commands))


def task_of(project: Project) -> Task:
    if project.task is None:
        raise InputError(f'{project.path}: it has no [task]. Add one, such as name = "balance".')
    return project.task
