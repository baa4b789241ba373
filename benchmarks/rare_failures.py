"""The search for a failure of about 1 in 10,000, beside brute force. Simulated.

    python benchmarks/rare_failures.py [--brute 1000000] [--seeds 20]

A PD controller holds a pole upright. Its mass, motor, delay and start vary, its sensors are noisy,
and it is pushed once. It fails only where several of those are bad together.
"""

import argparse
import math
from pathlib import Path

import numpy as np

import realgap as rg
from realgap.evaluation.failures import search, tried
from realgap.parameters import Randomness
from realgap.robot.importing import parse_model
from realgap.tasks import Balance

POLE = """<mujoco model="pole"><option timestep="0.02"/><worldbody><body name="pole">
<joint name="hinge" axis="0 1 0"/>
<inertial pos="0 0 0.25" mass="0.5" diaginertia="0.01 0.01 0.0001"/>
</body></worldbody></mujoco>"""
ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
SPREAD = {
    "body.pole.mass": {"normal": [0.5, 0.05]},
    "body.pole.com[z]": {"normal": [0.25, 0.015]},
    "joint.hinge.damping": {"uniform": [0, 0.02]},
    "actuator.hinge.gain": {"normal": [1, 0.1]},
    "actuator.hinge.delay": {"uniform": [0, 0.03]},
    "sensor.hinge.position.noise": 0.003,
    "sensor.hinge.velocity.noise": 0.05,
}
PUSH = rg.Event("push", "joint.hinge", size={"normal": [0, 0.28]}, time={"uniform": [0.1, 0.4]})
TASK = Balance(pose={ANGLE: 0}, seconds=1, limit=2, events=(PUSH,))


def controller(measured: dict) -> dict:
    return {TORQUE: -4 * measured[ANGLE] - 0.4 * measured[SPEED]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--brute", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    robot = rg.Robot(parse_model(POLE, Path("pole.xml")), [TORQUE], [ANGLE, SPEED])
    twin, found = rg.Twin.ideal(robot).randomized(SPREAD), []
    for seed in range(1, 1 + given.seeds):
        first = tried(controller, TASK, twin, Randomness.seeded(seed, 400, "stress"))[0]
        found.append(search(controller, TASK, twin, first, 1e-5, seed))
        print(found[-1].chance, *(f.scenario.about for f in found[-1].failures[:1]), flush=True)
    brute = rg.success_rate(controller, TASK, twin, trials=given.brute)
    truth, values = 1 - brute.share, np.array([s.chance.value for s in found])
    error, spent = np.sqrt(np.mean((values / truth - 1) ** 2)), np.mean([s.episodes for s in found])
    held = sum(s.chance.low <= truth <= s.chance.high for s in found)
    first = np.mean([s.first_failure or math.inf for s in found])
    print(
        f"Brute force: {brute.trials - brute.successes} of {brute.trials:,}, so {truth:.3g} "
        f"({1 - brute.high:.3g} to {1 - brute.low:.3g}).\n"
        f"Search: mean {values.mean():.3g}, RMS error {error:.0%}, in {spent:.0f} episodes; "
        f"{held} of {len(found)} intervals hold brute force's value.\n"
        f"First failure: {first:.0f} episodes, against {1 / truth:.0f} at random.\n"
        f"Random sampling needs {1 / (truth * error**2):,.0f} episodes for the same error."
    )


if __name__ == "__main__":
    main()
