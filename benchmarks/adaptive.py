"""A policy with a memory beside one without, where the load changes in mid-episode. Simulated.

    python benchmarks/adaptive.py [--seeds 3] [--steps 300000]

An arm must hold a load level, within 0.03 rad for the last half second of three. It drops most of
the load on the way. Its motor is 20 ms late and its sensors are noisy, so high gains do not work.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import realgap as rg
from realgap.robot.importing import parse_model

ARM = """<mujoco model="arm"><option timestep="0.01"/><worldbody><body name="arm">
<joint name="shoulder" axis="0 -1 0" damping="0.05"/>
<inertial pos="0.25 0 0" mass="0.5" diaginertia="0.0001 0.01 0.01"/>
</body></worldbody></mujoco>"""
ANGLE, SPEED = "joint.shoulder.position", "joint.shoulder.velocity"
SPREAD = {
    "body.arm.mass": {"uniform": [0.3, 0.9]},
    "actuator.shoulder.delay": 0.02,
    "sensor.shoulder.position.noise": 0.002,
    "sensor.shoulder.velocity.noise": 0.05,
}
DROP = rg.Event("dropped_payload", "body.arm", size={"uniform": [0.2, 0.8]})


@dataclass(frozen=True, kw_only=True)
class Level(rg.Task):
    def reward(self, state: dict, commands: dict) -> np.ndarray:
        return 1 / (1 + np.abs(state[ANGLE]) / 0.1)

    def failed(self, state: dict) -> np.ndarray:
        return np.abs(state[ANGLE]) > 1

    def achieved(self, state: dict) -> np.ndarray:
        return np.abs(state[ANGLE]) < 0.03


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=300_000)
    given = parser.parse_args()
    robot = rg.Robot(parse_model(ARM, Path("arm.xml")), ["joint.shoulder.torque"], [ANGLE, SPEED])
    twin = rg.Twin.ideal(robot).randomized(SPREAD)
    task = Level(seconds=3, hold=0.5, limit=6, events=(DROP,))
    for seed in range(given.seeds):
        for memory in (0.0, 1.0):
            policy = rg.train(task, twin, rg.PPO(steps=given.steps, memory=memory), seed=seed)
            rate, mass = rg.success_rate(policy, task, twin), policy.infers.get("body.arm.mass", 0)
            print(
                f"seed {seed}, memory {memory:g} s: {rate}; tells {mass:.0%} of the mass",
                flush=True,
            )


if __name__ == "__main__":
    main()
