"""Any task as a Gymnasium environment, in one world or in a batch."""

from typing import Any

import numpy as np

from realgap import extras
from realgap.arrays import Array
from realgap.errors import InputError, choices
from realgap.robot import Robot
from realgap.tasks.episodes import Episodes
from realgap.tasks.task import Task
from realgap.worlds import Twin

with extras.importing("an environment"):
    import gymnasium
    from gymnasium.envs.registration import EnvSpec
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space

    from realgap.deployment.spaces import TaskArrays

_RESERVE = 256  # the fewest episodes to draw ahead: building a batch has a high fixed cost

Info = dict[str, Any]


class Environment(TaskArrays, gymnasium.Env[Array, Array]):
    """Each episode has a newly drawn world, start, events and noise.

    An action is a share from -1 to 1 of each command's range. `terminated` is a failure, and
    `truncated` the end of the task's time. The info has `diverged`, and `is_success` at the end.
    """

    def __init__(self, task: Task, twin: Twin | Robot) -> None:
        super().__init__(task, twin)
        self.observation_space, self.action_space = self._spaces()
        self.spec = EnvSpec(f"realgap/{type(task).__name__}", lambda **_: Environment(task, twin))
        self._episodes: Episodes | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._episodes = self._drawn(self.np_random, 1)
        return self._stacked(self._episodes.observation)[0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        episodes = _begun(self._episodes)
        reward = float(episodes.step(self._commands(action))[0])
        failed, ended = not episodes.running[0], episodes.over
        info = {"diverged": bool(episodes.worlds.diverged[0])}
        if ended:
            info["is_success"] = bool(episodes.success[0])
        return self._stacked(episodes.observation)[0], reward, failed, ended and not failed, info


class VectorEnvironment(TaskArrays, VectorEnv):
    """`count` of `Environment` in one batch of worlds, each of which restarts by itself."""

    def __init__(
        self,
        task: Task,
        twin: Twin | Robot,
        count: int,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if not (isinstance(count, int | np.integer) and count >= 1):
            raise InputError(f"the count of worlds must be a whole number from 1, not {count!r}.")
        modes = [mode.value for mode in AutoresetMode]
        if autoreset_mode not in [*modes, *AutoresetMode]:
            hint = choices(str(autoreset_mode), modes, "The modes")
            raise InputError(f'there is no autoreset mode "{autoreset_mode}". {hint}')
        super().__init__(task, twin)
        self.num_envs, self.autoreset_mode = int(count), AutoresetMode(autoreset_mode)
        self.metadata = {"render_modes": [], "autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._episodes: Episodes | None = None
        self._reserve: Episodes | None = None
        self._used = 0  # of the reserve
        self._due = np.zeros(count, bool)  # the worlds whose next step is a restart

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """`options={"reset_mask": mask}` restarts only the worlds in that mask."""
        super().reset(seed=seed)
        if seed is not None:
            self._reserve = None
        if (mask := (options or {}).get("reset_mask")) is None:
            self._episodes = self._drawn(self.np_random, self.num_envs)
            self._due = np.zeros(self.num_envs, bool)
        else:
            mask = np.asarray(mask)
            if mask.dtype != bool or mask.shape != (self.num_envs,):
                raise InputError(
                    f"reset_mask must be {self.num_envs} booleans, one for each world."
                )
            self._restart(mask)
        return self._stacked(_begun(self._episodes).observation), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        episodes, stepped = _begun(self._episodes), ~self._due
        rewards = episodes.step(self._commands(actions, self.num_envs)) * stepped
        self._restart(self._due)
        failed, ended = ~episodes.running, episodes.ended
        seen = self._stacked(episodes.observation)
        info = _masked("diverged", episodes.worlds.diverged, stepped)
        if ended.any():
            info |= _masked("is_success", episodes.success, ended)
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._due = ended
            elif self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = _final(seen, info, ended)
                self._restart(ended)
                seen = self._stacked(episodes.observation)
        return seen, rewards, failed, ended & ~failed, info

    def _restart(self, mask: Array) -> None:
        episodes, rows = _begun(self._episodes), np.flatnonzero(mask)
        if not len(rows):
            return
        if self._reserve is None or self._used + len(rows) > self._reserve.count:
            self._reserve = self._drawn(self.np_random, max(_RESERVE, 2 * self.num_envs))
            self._used = 0
        episodes.restart(rows, self._reserve, self._used + np.arange(len(rows)))
        self._used += len(rows)
        self._due = self._due & ~mask


def _begun(episodes: Episodes | None) -> Episodes:
    if episodes is None:
        raise gymnasium.error.ResetNeeded("call reset() first.")
    return episodes


def _masked(name: str, flags: Array, has: Array) -> Info:
    """Gymnasium pairs each entry with a mask of the worlds that have it."""
    return {name: flags & has, f"_{name}": has.copy()}


def _final(seen: Array, info: Info, ended: Array) -> Info:
    """The info of a step in which the worlds that ended have restarted already."""
    last = np.full(len(seen), None)
    for row in np.flatnonzero(ended):
        last[row] = seen[row]
    return {
        **_masked("diverged", info["diverged"], ~ended),
        "final_obs": last,
        "_final_obs": ended.copy(),
        "final_info": info | _masked("diverged", info["diverged"], ended),
        "_final_info": ended.copy(),
    }
