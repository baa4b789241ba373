"""Train the cart-pole with and without randomization, and test both in changed worlds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import realgap as rg
from realgap import report
from realgap.parameters import Randomness
from realgap.tasks import run_episodes
from realgap.training import train_each

PAIRS = 9
TRIALS = 100
DELAYS = np.arange(0, 101, 10)  # ms
SOURCE = 'A. Bock, "Trained in Simulation: Why Robots Need Messy Practice Worlds" (2026)'
KINDS = ("fixed", "randomized")

# key: (what it is, its changes, the published successes of the two kinds)
CONDITIONS: dict[str, tuple[str, Any, tuple[int, int] | None]] = {
    "same": ("unchanged", {}, (100, 100)),
    "long": ("pole twice as long", {"body.pole.length": 2.0}, (97, 100)),
    "heavy": ("pole four times as heavy", {"body.pole.mass": 0.4}, (100, 100)),
    "late40": ("40 ms late", {"sensor.*.delay": 0.04}, (20, 100)),
    "late60": ("60 ms late", {"sensor.*.delay": 0.06}, (0, 100)),
    "late80": ("80 ms late", {"sensor.*.delay": 0.08}, None),  # published: both fail
    "noise": ("strong noise", {"world.noise": 1.0}, (57, 100)),
    "mix": ("a random mix", None, (51, 97)),  # drawn from the training ranges
}


@dataclass(frozen=True)
class Result:
    """Successes in `trials` simulated episodes, over `pairs` training seeds."""

    conditions: dict[str, dict[str, Any]]  # the median of each kind, its range, and the article's
    delays: dict[str, list]  # "ms", and for each kind the counts by seed and delay
    pairs: int = PAIRS
    trials: int = TRIALS
    simulated: bool = True

    def rows(self) -> list[list[str]]:
        rows = []
        for key, found in self.conditions.items():
            rows.append([CONDITIONS[key][0]])
            for kind in KINDS:
                low, high = found["range"][kind]
                published = found["published"][kind] if found["published"] else "fails"
                rows[-1] += [f"{found[kind]:g} ({low} to {high})", str(published)]
        return rows

    def __str__(self) -> str:
        lines = [f"Successes of {self.trials}, simulated: median (range) of {self.pairs} seeds.\n"]
        for row in (["", "fixed", "published", "randomized", "published"], *self.rows()):
            lines.append("{:26}{:18}{:12}{:18}{}".format(*row))
        return "\n".join(lines)


def run(out: Path, seed: int = 0, pairs: int = PAIRS, device: str = "cpu") -> Result:
    project = rg.load(Path(__file__).parent)
    task, ideal = project.task, rg.Twin.ideal(project.robot)
    assert task is not None and isinstance(project.training, rg.CrossEntropy)
    varied = ideal.randomized(project.randomize)
    tests = [varied if c is None else ideal.randomized(c) for _, c, _ in CONDITIONS.values()]
    tests += [ideal.randomized({"sensor.*.delay": ms / 1000}) for ms in DELAYS.tolist()]
    counts = {}
    for kind, twin in zip(KINDS, (ideal, varied), strict=True):
        seeds = range(seed * pairs, (seed + 1) * pairs)
        policies = train_each(task, twin, project.training, seeds=seeds, device=device)
        counts[kind] = np.array([_successes(policy, task, tests, seed) for policy in policies])
    conditions = {
        key: {
            **{kind: float(np.median(counts[kind][:, i])) for kind in KINDS},
            "range": {k: [int(counts[k][:, i].min()), int(counts[k][:, i].max())] for k in KINDS},
            "published": dict(zip(KINDS, published, strict=True)) if published else None,
        }
        for i, (key, (_, _, published)) in enumerate(CONDITIONS.items())
    }
    delays = {kind: counts[kind][:, len(CONDITIONS) :].tolist() for kind in KINDS}
    result = Result(conditions, {"ms": DELAYS.tolist(), **delays}, pairs)
    _write_page(result, out / "report.html")
    return result


def _successes(policy: Any, task: rg.Task, tests: list[rg.Twin], seed: int) -> Any:
    """A policy's successes in each test, all in one batch. Every policy meets the same worlds."""
    keys = Randomness.seeded(seed, TRIALS, "test")
    drawn = [
        rg.Worlds(test.robot, test.spread.draw_with(keys), count=TRIALS).values for test in tests
    ]
    values = {name: np.concatenate([each[name] for each in drawn]) for name in drawn[0]}
    everyone = keys[np.tile(np.arange(TRIALS), len(tests))]
    outcomes = run_episodes(policy, task, tests[0], everyone, values)
    return outcomes.success.reshape(len(tests), TRIALS).sum(axis=1)


def _write_page(result: Result, path: Path) -> None:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axvspan(0, 40, color="#eceff2", label="delays of randomized training")
        for side, (kind, colour) in enumerate(zip(KINDS, ("#e07b00", "#1769c2"), strict=True)):
            counts = np.array(result.delays[kind])
            axes.plot(DELAYS, counts.T, color=colour, alpha=0.3, lw=0.8)
            axes.plot(DELAYS, np.median(counts, axis=0), "o-", color=colour, lw=2.5, label=kind)
            published = [
                (CONDITIONS[key][2] or (0, 0))[side] for key in ("same", "late40", "late60")
            ]
            axes.plot([0, 40, 60], published, "x", ms=10, color=colour, label=f"{kind}, published")
        axes.set(xlabel="delay of the measurements (ms)", ylabel=f"successes of {result.trials}")
        figure.legend(loc="outside upper center", ncols=5)

    mix = result.conditions["mix"]
    verdict = report.Verdict(
        f"In a random mix of worlds, the randomized policy succeeds {mix['randomized']:g} times in "
        f"{result.trials}, and the fixed one {mix['fixed']:g} times.",
        f"Medians of {result.pairs} training seeds, all simulated. Published: 97 and 51.",
        tone="good" if mix["randomized"] > mix["fixed"] else "bad",
    )
    table = report.Table(
        ("Condition", "Fixed", "Published", "Randomized", "Published"),
        result.rows(),
        f"Successes of {result.trials}: the median and range over the seeds, beside {SOURCE}.",
    )
    ours = report.Text(
        "The article leaves these open, so they are ours: a 1 m pole, varied from 0.8 m; a fall at "
        "12° or 2.4 m; starts within ±0.05; time upright as the reward; strong noise of 0.05 on "
        "positions and 0.2 on speeds; a mix drawn from the training ranges; and one "
        "semi-implicit Euler step for each step of the policy."
    )
    plot = report.Figure(draw, "Bold lines are medians, and thin ones single seeds.", height=3.6)
    sections = [report.Section("Conditions", [table, ours]), report.Section("Delay", [plot])]
    report.write_page(path, "Training in messy worlds", [verdict], sections)
