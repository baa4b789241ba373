"""Whether 90 % intervals hold a simulated stand-in's true values, and agree between real logs.

uv run python benchmarks/intervals.py [SEEDS] [FIRST SEED]    (real logs need REALGAP_DATA)
"""

import itertools
import logging
import os
import sys
from pathlib import Path

import numpy as np
from stand_ins import ROBOTS, hidden, logs_of, robot_of

import realgap as rg
from realgap.evaluation import Rate

# What the stand-in has and the model lacks: the parameters that then mean something else.
LACKING = {
    ("cogging",): (),
    ("backlash",): (),
    ("compliance",): (),
    ("force_offset",): (),
    ("cable_drag",): (),
    ("dead_zone",): (),
    ("lag",): ("actuator.a.delay",),
    ("stribeck",): ("joint.a.friction",),
    ("load_friction",): ("joint.a.friction",),
    ("square_damping",): ("joint.a.damping",),
    ("stribeck", "backlash", "lag"): ("joint.a.friction", "actuator.a.delay"),
    ("cogging", "force_offset", "dead_zone"): (),
    (): (),
}
SHARES = (0.15, 0.3, 0.6)  # of the strengths that `explaining.py` plants


def held(twin: rg.Twin, stand_in: rg.Twin, changed: tuple[str, ...]) -> list[bool]:
    """For each identified parameter of the dynamics. A true value of 0 is on the edge, and easy."""
    truths = {n: stand_in.spread.best.get(n, e.nominal) for n, e in twin.parameters.items()}
    return [
        found.low <= truths[name] <= found.high
        for name, found in twin.parameters.items()
        if found.identified and truths[name] and name not in changed and "noise" not in name
    ]


def cases(seeds: range) -> list[tuple[str, tuple[str, ...], float, int]]:
    robots = list(ROBOTS)
    return [
        (
            robots[(seed + turn) % 3],
            planted,
            SHARES[(seed // 3 + turn + seed * 2) % 3],
            100 * seed + turn,
        )
        for seed in seeds
        for turn, planted in enumerate(LACKING)
    ]


def agreement(twins: list[rg.Twin], noise: bool) -> str:
    """Between twins from single logs, over the parameters that both identify."""
    found = [
        {n: e for n, e in twin.parameters.items() if e.identified and (noise or "noise" not in n)}
        for twin in twins
    ]
    agree = [
        abs(a[n].value - b[n].value) <= np.hypot(a[n].high - a[n].low, b[n].high - b[n].low) / 2
        for a, b in itertools.combinations(found, 2)
        for n in a.keys() & b.keys()
    ]
    widths = [(e.high - e.low) / 2 / max(abs(e.value), 1e-12) for of in found for e in of.values()]
    return (
        f"they identify {', '.join(str(len(of)) for of in found)} parameters; {sum(agree)} of "
        f"{len(agree)} pairs agree; the median half-width is {np.median(widths):.0%} of the value"
    )


def main() -> None:
    logging.getLogger("realgap").setLevel(logging.ERROR)
    count, first = (int(word) for word in [*sys.argv[1:], *("7", "10")[len(sys.argv) - 1 :]])
    if os.environ.get("REALGAP_DATA"):
        project = rg.load(Path(__file__).parent.parent / "studies/pendulum")
        twins = [rg.fit(project.robot, log) for log in project.logs.all]
        print("Twins from the five gentle pendulum logs, one each:", agreement(twins, True))
        print("Without the sensors' noise:", agreement(twins, False), flush=True)
    hits: dict[tuple[str, ...], list[bool]] = {planted: [] for planted in LACKING}
    for name, planted, share, seed in cases(range(first, first + count)):
        robot = robot_of(name)
        stand_in = hidden(robot, list(planted), seed, share)
        twin = rg.fit(robot, logs_of(name, stand_in, seed), seed=seed)
        hits[planted] += held(twin, stand_in, LACKING[planted])
    for planted, own in hits.items():
        print(f"The model lacks {', '.join(planted) or 'nothing'}: {sum(own)} of {len(own)}")
    pooled = [hit for planted, own in hits.items() if planted for hit in own]
    if pooled:
        print("Wherever it lacks something:", Rate.of(sum(pooled), len(pooled)))


if __name__ == "__main__":
    main()
