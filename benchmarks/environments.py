"""Steps a second of the Gymnasium environments, on a project's task under random actions.

python benchmarks/environments.py src/realgap/examples/randomization/realgap.toml
"""

import argparse
import time

import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

import realgap as rg
from realgap.deployment.environments import Environment, VectorEnvironment


def report(env: VectorEnv, steps: int) -> None:
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, *env.action_space.shape))
    began, ends = time.process_time(), 0
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        ends += (terminated | truncated).sum()
    speed = steps * env.num_envs / (time.process_time() - began)
    print(
        f"{type(env).__name__} of {env.num_envs}: {speed:.0f} steps a second of CPU time; "
        f"{ends / steps:.1f} episodes end at each step"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project")
    project = rg.load(parser.parse_args().project)
    task, twin = project.task, rg.Twin.ideal(project.robot).randomized(project.randomize)
    report(SyncVectorEnv([lambda: Environment(task, twin)] * 16), 150)
    for count, steps in ((16, 500), (100, 400), (1000, 100)):
        report(VectorEnvironment(task, twin, count), steps)
