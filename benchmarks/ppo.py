"""PPO's time to a success rate, beside Stable-Baselines3 on the same task and cores.

`speed.py` runs it. Each run is a process of its own. Both clocks leave out imports and the tests of
the policy; ours includes JAX's compiling.
"""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from timing import Row, apart, output

import realgap as rg

HERE = Path(__file__).parent
PROJECT = Path(rg.__file__).parent / "examples/randomization"
SUCCESS, TRIALS, SEEDS = 0.9, 100, 5
PEERS = {
    "Stable-Baselines3, its defaults": "--envs 1 --steps 2048 --batch 64 --test-every 2",
    "The same on 64 of our worlds": "--envs 64 --steps 64 --batch 512 --most-seconds 20",
}


def ours(seed: int) -> dict:
    import realgap.training.ppo  # noqa: F401

    project = rg.load(PROJECT)
    twin = rg.Twin.ideal(project.robot).randomized(project.randomize)
    result = {"seconds": 0.0}

    def on_round(policy: rg.tasks.TrainedPolicy) -> bool:
        result["seconds"] += time.perf_counter() - result["began"]
        share = rg.success_rate(policy, project.task, twin, trials=TRIALS).share
        result.update(reached=share >= SUCCESS, updates=result.get("updates", 0) + 1)
        print(
            f"{result['seconds']:.1f} s, update {result['updates']}: {share:.2f}", file=sys.stderr
        )
        result["began"] = time.perf_counter()
        return result["reached"]

    result["began"] = time.perf_counter()
    rg.train(project.task, twin, rg.PPO(), seed=seed, on_round=on_round)
    return result


def comparisons() -> Iterator[Row]:
    python = apart("stable-baselines3", str(HERE.parent.resolve()) + "[gym]")
    peer = (*python, HERE / "sb3_peer.py", PROJECT, "--success", SUCCESS)

    def median(*command: object) -> tuple[float, int]:
        runs = [json.loads(output(*command, seed)) for seed in range(SEEDS)]
        return statistics.median(r["seconds"] for r in runs), sum(r["reached"] for r in runs)

    seconds, reached = median(sys.executable, __file__)
    what = f"PPO to {100 * SUCCESS:.0f} % on the randomized cart-pole ({reached} of {SEEDS} seeds)"
    for name, settings in PEERS.items():
        theirs, reached = median(*peer, *settings.split(), "--seed")
        yield Row(what, seconds, f"{name} ({reached} of {SEEDS})", theirs, "s", 3, speedup=True)


if __name__ == "__main__":
    print(json.dumps(ours(int(sys.argv[1]))))
