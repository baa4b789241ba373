"""How closely Bullet follows MuJoCo under the same commands, and what it costs.

uv run python benchmarks/engines.py [TWIN_FOLDER...]    (needs REALGAP_DATA and `pybullet`)
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import realgap as rg
from realgap.robot import Command

STUDIES = Path(__file__).parent.parent / "studies"
LEG = """
<body name="thigh{0}" pos="{1} {2} 0"><joint name="hip{0}"/><geom fromto="0 0 0 -.08 0 -.15"/>
  <body name="shank{0}" pos="-.08 0 -.15"><joint name="knee{0}"/><geom fromto="0 0 0 .08 0 -.15"/>
</body></body>
"""
FOUR_LEGS = """
<mujoco>
  <default><joint axis="0 1 0" armature=".01" damping=".1" frictionloss=".1" range="-60 60"/>
    <geom type="capsule" size=".015"/></default>
  <worldbody><geom type="plane" size="1 1 1"/>
    <body name="trunk" pos="0 0 .316"><freejoint/><geom type="box" size=".22 .08 .04"/>{}</body>
  </worldbody>
</mujoco>
"""


def compare(
    name: str, twin: rg.Twin | rg.Robot, size: float, level: float = 0.0, seconds: float = 2.0
) -> None:
    """Drive 50 draws with sines, in blocks of 10 ms as a policy would."""
    twin, count, places, costs = rg.Twin.of(twin), 50, [], []
    names = twin.robot.command_names
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (len(names), count))
    for engine in ("mujoco", "pybullet"):
        began = time.process_time()
        worlds = rg.Worlds(twin.robot, twin.spread.draw(count), count=count, engine=engine)
        ticks, blocks = max(round(0.01 / worlds.timestep), 1), []
        for now in np.arange(0, seconds, ticks * worlds.timestep):
            waves = {n: level + size * np.sin(4 * now + phases[i]) for i, n in enumerate(names)}
            true = worlds.advance(waves, ticks).true
            blocks.append([values[:, -1] for n, values in true.items() if ".position" in n])
        places.append(np.array(blocks))
        costs.append((time.process_time() - began) / (len(blocks) * ticks * count) * 1e6)
        assert not worlds.diverged.any()
    gaps = np.abs(places[0] - places[1]).max(axis=(0, 1))
    print(
        f"{name}, {seconds} s: largest gap in a position {np.median(gaps):.1e} (median world), "
        f"{gaps.max():.1e} (worst), in a motion of {np.ptp(places[0], axis=0).max():.2f}; "
        f"{costs[0]:.0f} µs a step in MuJoCo and {costs[1]:.0f} in Bullet",
        flush=True,
    )


def main() -> None:
    if not os.environ.get("REALGAP_DATA"):
        sys.exit(__doc__)
    for folder in sys.argv[1:]:
        compare(folder, rg.Twin.load(folder), 0.8, seconds=5.0)
    compare("quadcopter", rg.load(STUDIES / "quadcopter").robot, 0.003, 0.44, seconds=1.0)
    compare("car", rg.load(STUDIES / "car").robot, 0.1, 0.1)
    arm = rg.read_model(Path(os.environ["REALGAP_DATA"]) / "robots/so101/so101_new_calib.xml")
    arm_robot = rg.Robot(arm, [f"joint.{joint}.target" for joint in arm.names("joint")])
    compare("SO-101 within its stops", arm_robot, 0.1, 0.3)
    compare("SO-101 into its stops", arm_robot, 2.5)
    corners = [(x, y) for x in (-0.2, 0.2) for y in (-0.12, 0.12)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "legs.xml"
        path.write_text(FOUR_LEGS.format("".join(LEG.format(i, *c) for i, c in enumerate(corners))))
        legs = rg.read_model(path)
    loops = [Command(f"joint.{joint}.target", kp=40, kd=1) for joint in legs.names("joint")]
    compare("four legs on a floor", rg.Robot(legs, loops), 0.1, seconds=1.0)


if __name__ == "__main__":
    main()
