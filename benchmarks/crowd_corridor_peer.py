"""The half of crowd_corridor.py that needs PedPy and JuPedSim, and not realgap.

It reads the job that is named, adds JuPedSim's tracks, and prints each one's Voronoi density and
speed by frame, in the 2 m of the corridor from y = 0 to -2.
"""

import json
import sys
from pathlib import Path

import jupedsim
import numpy as np
import pandas as pd
import pedpy

AREA = pedpy.MeasurementArea([(0, -2), (1.8, -2), (1.8, 0), (0, 0)])
# Only the straight part counts. Tracked heads lean a little past its walls.
STRAIGHT = pedpy.WalkableArea([(-0.05, -3.8), (1.85, -3.8), (1.85, 3), (-0.05, 3)])
TICK, FILLING = 0.01, 10.0  # s


def jupedsim_rows(run: dict) -> list[tuple]:
    """People come at the run's rate, and wait outside until there is room on the gate."""
    rng, rows, waiting = np.random.default_rng(0), [], 0
    model = jupedsim.CollisionFreeSpeedModel()
    simulation = jupedsim.Simulation(model=model, geometry=run["walls"], dt=TICK)
    out = simulation.add_exit_stage([(-1, -6.4), (2.8, -6.4), (2.8, -5.9), (-1, -5.9)])
    journey = simulation.add_journey(jupedsim.JourneyDescription([out]))
    (first, second), chances = np.array(run["gate"]), np.linspace(0, 1, len(run["speeds"]))
    for frame in range(round((FILLING + run["seconds"]) / run["step"])):
        waiting += rng.poisson(run["per_second"] * run["step"])
        for share in rng.random(3 * waiting):
            place = tuple(first + share * (second - first))
            if waiting and not list(simulation.agents_in_range(place, 0.45)):
                speed = np.interp(rng.random(), chances, run["speeds"])
                simulation.add_agent(
                    jupedsim.CollisionFreeSpeedModelAgentParameters(
                        position=place, desired_speed=speed, journey_id=journey, stage_id=out
                    )
                )
                waiting -= 1
        simulation.iterate(round(run["step"] / TICK))
        if frame * run["step"] >= FILLING:
            rows += [(agent.id, frame, *agent.position) for agent in simulation.agents()]
    return rows


def diagram(rows: list, step: float) -> list[list[float]]:
    data = pd.DataFrame(rows, columns=["id", "frame", "x", "y"]).astype({"id": int, "frame": int})
    whole = pedpy.TrajectoryData(data=data, frame_rate=1 / step)
    speeds = pedpy.compute_individual_speed(
        traj_data=whole, frame_step=1, speed_calculation=pedpy.SpeedCalculation.BORDER_SINGLE_SIDED
    )
    data = data[data.y.between(-3.75, 2.95)].assign(x=lambda own: own.x.clip(-0.04, 1.84))
    tracks = pedpy.TrajectoryData(data=data, frame_rate=1 / step)
    cells = pedpy.compute_individual_voronoi_polygons(traj_data=tracks, walkable_area=STRAIGHT)
    density, cut = pedpy.compute_voronoi_density(
        individual_voronoi_data=cells, measurement_area=AREA
    )
    speed = pedpy.compute_voronoi_speed(
        traj_data=tracks,
        individual_speed=speeds,
        individual_voronoi_intersection=cut,
        measurement_area=AREA,
    )
    both = density.merge(speed, on="frame").query("density > 0")
    return [both.density.tolist(), both.speed.tolist()]


def main() -> None:
    found = []
    for run in json.loads(Path(sys.argv[1]).read_text()):
        tracks = run["tracks"] | {"JuPedSim": jupedsim_rows(run)}
        found.append({name: diagram(rows, run["step"]) for name, rows in tracks.items()})
    print(json.dumps(found))


if __name__ == "__main__":
    main()
