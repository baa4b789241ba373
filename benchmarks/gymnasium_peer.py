"""Steps a second of Gymnasium's vectorised InvertedPendulum, on a given model, at its best.

It needs `gymnasium[mujoco]` and not realgap: python gymnasium_peer.py MODEL FRAME_SKIP
"""

import os
import sys
import time

import gymnasium
import numpy as np

SECONDS = 1.0


def speed(mode: str, count: int) -> float:
    settings = {"xml_file": sys.argv[1], "frame_skip": int(sys.argv[2])}
    env = gymnasium.make_vec("InvertedPendulum-v5", count, mode, **settings)
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (100, count, 1)) * env.action_space.high
    began, steps = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < SECONDS:
        env.step(actions[steps % len(actions)])
        steps += 1
    env.close()
    return steps * count / spent


if __name__ == "__main__":
    cores = os.cpu_count() or 1
    ways = [("sync", 16), ("sync", 64), ("async", cores), ("async", 4 * cores)]
    print(max(speed(*way) for way in ways))
