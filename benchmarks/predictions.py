"""How near the success that a twin predicts comes to the success achieved on a stand-in.

    python benchmarks/predictions.py [STAND-INS] [--plain]

Each simulated stand-in is a pole with hidden values and one effect that its model lacks. It must
stay upright through a push. The pushes grow from one stand-in to the next, which spreads the rates.
Twins are fitted as by `fit --explain`, or with --plain as by `fit`.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from stand_ins import PLANTED, POLE, hidden, logs_of
from tabulate import tabulate

import realgap as rg
from realgap.tasks import Balance

TRIALS = 400
PUSHES = (1.1, 2.4)  # N·m for 0.1 s, for the first stand-in and the last; the motor has 1
RANDOMIZE = {
    "joint.*.friction": {"scale": {"uniform": [0.7, 1.4]}},
    "actuator.a.delay": {"add": {"uniform": [0, 0.005]}},
}
TRAINING = rg.CrossEntropy(candidates=32, kept=6, rounds=8, attempts=6)


def pole() -> rg.Robot:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pole.xml")
        path.write_text(POLE.replace('timestep="0.004"', 'timestep="0.005"'))
        model = rg.read_model(path)
    return rg.Robot(model, ["joint.a.torque"], ["joint.a.position", "joint.a.velocity"])


def rates(robot: rg.Robot, effect: str, push: float, seed: int) -> tuple[float, float]:
    """The predicted and the achieved success, in per cent."""
    size = {"uniform": [0.7 * push, 1.3 * push]}
    task = Balance(
        rate=100,
        seconds=1.5,
        pose={"joint.a.position": np.pi},
        limit=1.0,
        events=(rg.Event("push", on="joint.a", size=size),),
    )
    stand_in = hidden(robot, [effect], seed)
    twin = rg.fit(
        robot, logs_of("pole", stand_in, seed, seconds=6), explain="--plain" not in sys.argv
    ).randomized(RANDOMIZE)
    policy = rg.train(task, twin, TRAINING, seed=seed)
    predicted = rg.success_rate(policy, task, twin, trials=TRIALS, seed=seed)
    achieved = rg.success_rate(policy, task, stand_in, trials=TRIALS, seed=1000 + seed)
    return 100 * predicted.share, 100 * achieved.share


def main(count: int) -> None:
    robot, rows, began = pole(), [], time.process_time()
    for seed, push in enumerate(np.geomspace(*PUSHES, count)):
        effect = list(PLANTED)[seed % len(PLANTED)]
        predicted, achieved = rates(robot, effect, push, seed)
        rows.append((effect, push, predicted, achieved, predicted - achieved))
        print(f"{seed + 1} of {count}", file=sys.stderr)
    headers = ("The model lacks", "Push, N·m", "Predicted, %", "Achieved, %", "Difference")
    print(tabulate(rows, headers, "github", floatfmt=".1f"))
    off = np.array([row[-1] for row in rows])
    print(
        f"\nOver {count} simulated stand-ins, the two differ by {np.abs(off).mean():.1f} points on "
        f"average (median {np.median(np.abs(off)):.1f}, largest {np.abs(off).max():.1f}). "
        f"Predicted minus achieved is {off.mean():+.1f} on average. "
        f"{time.process_time() - began:.0f} s of CPU."
    )


if __name__ == "__main__":
    main(next((int(word) for word in sys.argv[1:] if word.isdecimal()), 20))
