"""Survey a simulated building, build its site, and train with an ideal and a fitted LiDAR."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

import realgap as rg
from realgap import sensors, sites
from realgap.evaluation import Rate
from realgap.parameters import Randomness
from realgap.report import Section, Table, Verdict, animation, write_page
from realgap.tasks import run_episodes

SCANNER: dict[str, Any] = {"mount": "laser", "beams": 36, "max_range": 8.0}
PLACED = {"start": [7, 2.2], "clutter": 24}
HIDDEN = {  # the ranges of the stand-in's faults: those of a cheap, dusty, knocked scanner
    "noise": (0.01, 0.03),
    "noise_growth": (0.005, 0.015),
    "dropout": (0.2, 0.4),
    "dropout_grazing": (0.05, 0.2),
    "mixed": (0.1, 0.3),  # a fit does not estimate this one
}
KNOCKED = (0.1, 0.2)  # rad about the upright axis, either way
TOUR = [
    (7, 1.2), (1.2, 1.2), (2.45, 3.5), (2.45, 8), (2.45, 3.4), (6.45, 3.4), (6.45, 7), (8, 7.45),
    (11.5, 7.45), (11.95, 5.5), (11.95, 3), (11, 1), (7, 1.2),
]  # fmt: skip
HEIGHT = 0.18  # m, of the scanner
SWEEPS = 1500
TRIALS = 400
COLOURS = {"ideal": "#c0392b", "fitted": "#1f77b4"}


@dataclass(frozen=True)
class Result:
    """Every rate is of the simulated stand-in, in its own building."""

    pieces: int
    faults: tuple[tuple[str, float | None, float], ...]  # name, fitted, truth
    ideal: Rate
    fitted: Rate
    success: dict[str, float]

    @property
    def overlap(self) -> bool:
        return max(self.ideal.low, self.fitted.low) < min(self.ideal.high, self.fitted.high)

    def __str__(self) -> str:
        return (
            f"Built a site of {self.pieces} pieces from {SWEEPS} simulated scans, and fitted the "
            "LiDAR to them.\nOn the simulated stand-in, among clutter, the rover reaches its goal "
            f"untouched in\n  {self.ideal} if trained with an ideal LiDAR,\n"
            f"  {self.fitted} if trained with the fitted one."
            + "\nThese drives cannot tell the two apart."
            * self.overlap
        )


def scanned(building: sites.Site, lidar: sensors.Lidar, seed: int) -> sites.Scan:
    """Simulated scans along the tour, as a floor plan."""
    along = np.linspace(0, len(TOUR) - 1, SWEEPS)
    poses = np.tile(np.eye(4), (SWEEPS, 1, 1))
    poses[:, :2, 3] = np.transpose(
        [np.interp(along, range(len(TOUR)), v) for v in np.transpose(TOUR)]
    )
    poses[:, 2, 3] = HEIGHT
    turns = np.random.default_rng(seed).uniform(-np.pi, np.pi, (SWEEPS, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(turns * [0, 0, 1]).as_matrix()
    sweeps = sensors.sweeps(lidar, building, poses, seed=seed)
    down = np.eye(4)
    down[2, 3] = -HEIGHT
    return sites.Scan(np.vstack([s.points for s in sweeps]), flat=True, sweeps=sweeps).moved(down)


def run(out: Path, seed: int = 0) -> Result:
    project, generator = rg.load(Path(__file__).parent, out=out), np.random.default_rng(seed)
    task, building = project.task, sites.Site.load(Path(__file__).parent / "building.xml")
    assert isinstance(task, rg.tasks.Navigate)
    robot = rg.Twin.ideal(project.robot).randomized(project.randomize)
    hidden: dict[str, Any] = {name: generator.uniform(*span) for name, span in HIDDEN.items()}
    turn = generator.uniform(*KNOCKED) * generator.choice([-1, 1])
    real = sensors.Lidar(**SCANNER, **hidden, turn=(0.0, 0.0, turn))
    stand_in = sites.place(robot.extended([real]), building, **PLACED)

    # Mapping gives the scanner's own poses, so the knock shows only on a later drive.
    survey = scanned(building, sensors.Lidar(**SCANNER, **hidden), 2 * seed)
    site = sites.build([survey]).site.save(out / "site")
    later = scanned(building, real, 2 * seed + 1)
    fit = sensors.fit_lidar(site, [later], sensors.Lidar(**SCANNER), seed=seed)
    fit.save(out / "site" / "lidar.json")

    policies = {}
    for name, lidar in (("ideal", sensors.Lidar(**SCANNER)), ("fitted", fit.on("laser"))):
        twin = sites.place(robot.extended([lidar]), site, **PLACED)
        policies[name] = rg.train(task, twin, project.training, seed=seed)
        policies[name].save(out / f"policy-{name}.json")
    rates = {
        n: rg.success_rate(p, task, stand_in, trials=TRIALS, seed=seed) for n, p in policies.items()
    }
    faults = tuple((n, fit.best.get(n), v) for n, v in {**hidden, "turn[z]": turn}.items())
    result = Result(
        len(site.pieces), faults, **rates, success={n: r.share for n, r in rates.items()}
    )

    keys, world = Randomness.seeded(seed, 8, "shown"), stand_in.spread.draw(1, seed=seed)
    runs = {
        f"trained with the {name} LiDAR": (
            COLOURS[name],
            run_episodes(policy, task, stand_in, keys, world, trace=True),
        )
        for name, policy in policies.items()
    }
    headline = (
        f"Trained with an ideal LiDAR, {result.ideal.percent} of simulated drives succeed; with "
        f"the fitted one, {result.fitted.percent}."
    )
    sections = [
        Section("Drives", [animation(runs, task, stand_in, "The simulated stand-in's building.")]),
        Section("The LiDAR", [Table(("Fault", "Fitted", "Truth"), faults)]),
    ]
    write_page(
        out / "report.html", "realgap: navigating", [Verdict(headline, str(result))], sections
    )
    return result
