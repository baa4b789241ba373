"""PPO's time to a success rate, beside Stable-Baselines3 on the same task and cores.

    python benchmarks/ppo.py PYTHON [--seeds 5]

PYTHON is that of a throw-away environment with `stable-baselines3` and realgap. Each run is a
process of its own. Both clocks leave out imports and the tests of the policy; ours includes
JAX's compiling.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import realgap as rg

HERE = Path(__file__).parent
PROJECT = Path(rg.__file__).parent / "examples/randomization"
SUCCESS, TRIALS = 0.9, 100
PEERS = {
    "SB3, its defaults": "--envs 1 --steps 2048 --batch 64 --test-every 2",
    "SB3, on our vector environment": "--envs 64 --steps 64 --batch 512 --most-seconds 20",
}


def ours(seed: int) -> dict:
    import realgap.training.ppo  # noqa: F401

    project = rg.load(PROJECT)
    twin = rg.Twin.ideal(project.robot).randomized(project.randomize)
    result = {"seconds": 0.0}

    def watch(policy: rg.tasks.Trained) -> bool:
        result["seconds"] += time.perf_counter() - result["began"]
        share = rg.success_rate(policy, project.task, twin, trials=TRIALS).share
        result.update(reached=share >= SUCCESS, updates=result.get("updates", 0) + 1)
        print(
            f"{result['seconds']:.1f} s, update {result['updates']}: {share:.2f}", file=sys.stderr
        )
        result["began"] = time.perf_counter()
        return result["reached"]

    result["began"] = time.perf_counter()
    rg.train(project.task, twin, rg.PPO(), seed=seed, watch=watch)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", nargs="?")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seed", type=int, help="run only realgap, once")
    given = parser.parse_args()
    if given.seed is not None:
        print(json.dumps(ours(given.seed)))
        return
    peer = [given.python, HERE / "sb3_peer.py", PROJECT, "--success", str(SUCCESS)]
    commands = {"realgap": [sys.executable, __file__]}
    commands |= {name: [*peer, *settings.split()] for name, settings in PEERS.items()}
    medians = {}
    for name, command in commands.items():
        runs = [
            json.loads(subprocess.check_output([*command, "--seed", str(seed)]))
            for seed in range(given.seeds)
        ]
        medians[name] = statistics.median(run["seconds"] for run in runs)
        print(
            f"{name}: median {medians[name]:.1f} s, {medians[name] / medians['realgap']:.1f} times "
            f"realgap's; "
            f"{sum(run['reached'] for run in runs)} of {len(runs)} reached {SUCCESS:.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
