"""Simulated seconds a second for 256 worlds with people in them, and how the cost grows.

uv run python benchmarks/crowd_speed.py [SECONDS]

The rover of `demo navigate` circles in a hall that grows with its crowd, at one person to 8 m².
Two fifths of the parties are groups, and one in five stops. The same worlds with nobody in them
are timed beside each. CPU time adds up all threads, so it is the rate on one core.
"""

import math
import sys
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

import realgap as rg
from realgap.examples import navigate
from realgap.people import populate
from realgap.people.crowd.rehearsing import scene_of
from realgap.people.patterns import Area, Gate, Groups, Patterns, Route, Spot
from realgap.robot.importing import read_model
from realgap.sensors import Lidar

WORLDS, CROWDS = 256, (20, 40, 80, 160, 320)
COMMANDS = {"actuator.left.ctrl": 8.0, "actuator.right.ctrl": 10.0}


def hall(people: int, per_hour: float = 1.0) -> Patterns:
    half = math.sqrt(8 * people) / 2
    corners = ((-half, -half), (half, -half), (half, half), (-half, half))
    sides = [0.95 * np.array([corners[k - 1], corners[k]]) for k in range(4)]
    routes = {
        str(k): Route(str(k), str((k + 2) % 4), per_hour, stops={"middle": 0.2}) for k in range(4)
    }
    return Patterns(
        Area((corners,)),
        {str(k): Gate(tuple(map(tuple, side))) for k, side in enumerate(sides)},
        routes,
        {"middle": Spot((0, 0), (half / 2, half / 2), (2, 20))},
        groups=Groups((0.6, 0.3, 0.1)),
    )


def timed(twin: rg.Twin, seconds: float) -> tuple[float, float, float]:
    """Seconds of wall and of CPU time for each simulated second, and the people in a world."""
    worlds = rg.Worlds(twin.robot, twin.spread.draw(WORLDS, seed=0), count=WORLDS)
    worlds.advance(COMMANDS, 5)
    wall, cpu, present = time.perf_counter(), time.process_time(), []
    for _ in range(round(10 * seconds)):
        present.append(np.mean(worlds.advance(COMMANDS, 5).true.get("people.present", 0)))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return wall / (WORLDS * seconds), cpu / (WORLDS * seconds), float(np.mean(present))


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 10.0
    model, rows = read_model(Path(navigate.__file__).with_name("rover.xml")), []
    for lidar, crowds in (([], CROWDS), ([Lidar("laser", beams=36, max_range=8)], CROWDS[:1])):
        empty = rg.Twin.ideal(rg.Robot(model, COMMANDS, effects=lidar))
        wall, bare, _ = timed(empty, seconds)
        name = "rover" + " and LiDAR" * len(lidar)
        rows.append((name, 0, 1 / wall, 1 / bare, None))
        for people in crowds:
            patterns = hall(people, people / scene_of(hall(people)).demand.people[0])
            wall, cpu, present = timed(populate(empty, patterns), seconds)
            rows.append((name, present, 1 / wall, 1 / cpu, 1e6 * (cpu - bare) / present))
    headers = ("", "people", "s a wall second", "s a CPU second", "CPU µs a person and second")
    print(tabulate(rows, headers, floatfmt=".0f"))


if __name__ == "__main__":
    main()
