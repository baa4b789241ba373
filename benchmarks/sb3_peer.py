"""How long Stable-Baselines3's PPO takes to reach a success rate on a project's task.

It needs PyTorch, so run it in an environment of its own, which has `stable-baselines3` and realgap:

    python benchmarks/sb3_peer.py PROJECT --seed 0 --success 0.9 --most-seconds 600

Prints one JSON line. `seconds` is the wall time of set-up and training, without imports and tests.
"""

import argparse
import json
import sys
import time

import numpy as np
import stable_baselines3
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

import realgap as rg
from realgap.deployment.environments import VectorEnvironment


class Adapter(VecEnv):
    """A `VectorEnvironment` with same-step restarts, in Stable-Baselines3's own interface."""

    def __init__(self, env: VectorEnvironment) -> None:
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> np.ndarray:
        seen, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return seen

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple:
        seen, rewards, terminated, truncated, info = self.env.step(self.actions)
        ended, infos = terminated | truncated, [{} for _ in seen]
        for row in np.flatnonzero(ended):
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row]),
                "is_success": bool(info["final_info"]["is_success"][row]),
            }
        return seen, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: object = None) -> list:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: object = None) -> None:
        raise NotImplementedError("the worlds share one environment")

    def env_method(self, method_name: str, *args: object, **kwargs: object) -> list:
        raise NotImplementedError("the worlds share one environment")

    def env_is_wrapped(self, wrapper_class: type, indices: object = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("project")
    add("--seed", type=int, default=0)
    add("--success", type=float, default=0.9, help="the share of trials to reach")
    add("--most-seconds", type=float, default=600, help="of training; the last update finishes")
    add("--trials", type=int, default=100)
    add("--test-every", type=int, default=1, help="updates between tests")
    add("--envs", type=int, default=64)
    add("--steps", type=int, default=64, help="in each world, for each update")
    add("--batch", type=int, default=512)
    add("--epochs", type=int, default=10)
    add("--learning-rate", type=float, default=3e-4)
    add("--discount", type=float, default=0.99)
    add("--gae", type=float, default=0.95)
    add("--entropy", type=float, default=0.0)
    add("--log-std", type=float, default=0.0, help="of the exploration at the start")
    add("--layers", type=int, nargs="+", default=[64, 64])
    add("--torch-threads", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    given = arguments()
    torch.set_num_threads(given.torch_threads)
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports much of PyTorch
    project = rg.load(given.project)
    twin = rg.Twin.ideal(project.robot).randomized(project.randomize)

    began = time.perf_counter()
    env = VectorEnvironment(project.task, twin, given.envs, autoreset_mode="SameStep")
    scaled = VecNormalize(Adapter(env), gamma=given.discount)
    model = PPO(
        "MlpPolicy",
        scaled,
        learning_rate=given.learning_rate,
        n_steps=given.steps,
        batch_size=given.batch,
        n_epochs=given.epochs,
        gamma=given.discount,
        gae_lambda=given.gae,
        ent_coef=given.entropy,
        policy_kwargs={"net_arch": given.layers, "log_std_init": given.log_std},
        seed=given.seed,
        device="cpu",
    )
    policy = env.controller(
        lambda seen: model.predict(scaled.normalize_obs(seen), deterministic=True)[0]
    )
    seconds, share = time.perf_counter() - began, None
    while share is None or (share < given.success and seconds < given.most_seconds):
        began = time.perf_counter()
        model.learn(given.test_every * given.envs * given.steps, reset_num_timesteps=False)
        seconds += time.perf_counter() - began
        share = rg.success_rate(policy, project.task, twin, trials=given.trials).share
        print(f"{seconds:.1f} s, {model.num_timesteps} steps: {share:.2f}", file=sys.stderr)
    result = {
        "learner": f"stable-baselines3 {stable_baselines3.__version__}",
        "reached": share >= given.success,
        "seconds": round(seconds, 2),
        "steps": model.num_timesteps,
        "success": share,
        "settings": vars(given),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
