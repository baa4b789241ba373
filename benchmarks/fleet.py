"""Whether `fleet` flags the odd one of eight simulated units, and its spread covers a ninth.

uv run python benchmarks/fleet.py [DESIGNS] [FIRST SEED]    (real logs need REALGAP_DATA)
"""

import logging
import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from stand_ins import ROBOTS, hidden, logs_of, robot_of
from threadpoolctl import threadpool_limits

import realgap as rg
from realgap.evaluation import Rate
from realgap.identification.combinations import combinations
from realgap.identification.evidence import Quadratic
from realgap.identification.unknowns import Unknowns
from realgap.logs import Logs
from realgap.monitoring import fit_fleet
from realgap.monitoring.fleet.fitting import pooled, sorted_out
from realgap.monitoring.fleet.odd import find_odd
from realgap.monitoring.fleet.scatter import Hierarchy
from realgap.monitoring.fleet.units import fit_alone
from realgap.worlds.assembly import assemble

UNITS, NINTHS = 8, 50
# One deviation between units, as a share. Each design has half to one and a half times these.
SCATTER = {
    "body.*.mass": 0.02,
    "body.*.com[z]": 0.01,
    "joint.*.armature": 0.03,
    "joint.*.damping": 0.1,
    "joint.*.friction": 0.15,
    "actuator.*.gain": 0.03,
    "actuator.*.delay": 0.05,
}
FAULTS = {
    "weak motor": ("actuator.{}.gain", {"scale": {"uniform": [0.65, 0.8]}}),
    "worn bearing": ("joint.{}.friction", {"scale": {"uniform": [2, 3]}}),
    "late commands": ("actuator.{}.delay", {"add": {"uniform": [0.01, 0.02]}}),
    "heavy link": ("body.{}.mass", {"scale": {"uniform": [1.25, 1.5]}}),
    "thick grease": ("joint.{}.damping", {"scale": {"uniform": [2, 3]}}),
}
LACKING = ("cogging", "force_offset", "cable_drag", "dead_zone")  # every unit has one, weakened


def varied(twin: rg.Twin, rules: dict, count: int, seed: int) -> list[rg.Twin]:
    drawn = twin.randomized(rules).spread.draw(count, seed=seed)
    worlds = [{name: float(values[i]) for name, values in drawn.items()} for i in range(count)]
    return [replace(twin, spread=replace(twin.spread, best=world)) for world in worlds]


def design(seed: int) -> tuple[rg.Robot, dict[str, Logs], dict[str, str], list[rg.Twin]]:
    """Logs of eight sound units and one with each fault, those faults, and units not yet seen."""
    name, generator = list(ROBOTS)[seed % 3], np.random.default_rng(seed)
    robot, size = robot_of(name), generator.uniform(0.5, 1.5)
    typical = hidden(robot, [LACKING[seed % 4]], seed, 0.3)
    rules = {n: {"scale": {"normal": [1, size * share]}} for n, share in SCATTER.items()}
    built = varied(typical, rules, UNITS + len(FAULTS) + NINTHS, seed)
    units, faults = {f"unit {i}": built[i] for i in range(UNITS)}, {}
    for turn, kind in enumerate(FAULTS):
        faults[kind] = FAULTS[kind][0].format(generator.choice(robot.model.names("joint")))
        (units[kind],) = varied(built[UNITS + turn], {faults[kind]: FAULTS[kind][1]}, 1, seed)
    logs = {
        label: Logs.of(logs_of(name, unit, 100 * seed + i, 2, 10.1))
        for i, (label, unit) in enumerate(units.items())
    }
    return robot, logs, faults, built[-NINTHS:]


def covered(intervals: Mapping, told: list[str], ninths: list[rg.Twin]) -> float:
    """The share of the true values of units not yet seen that lie within their intervals."""
    truths = {n: np.array([u.spread.best[n] for u in ninths]) for n in ninths[0].spread.best}
    truths |= {p.name: column for p, column in combinations(assemble(ninths[0].robot), truths)}
    names = [name for name in told if name in truths and name in intervals and "noise" not in name]
    return np.mean(
        [(intervals[n].low <= truths[n]) & (truths[n] <= intervals[n].high) for n in names]
    )


def score(tally: dict, unknowns: Unknowns, alone: dict, faults: dict, ninths: list) -> None:
    """One fleet with no fault and one with each. They share the fits of their sound units."""
    sound, generator = [name for name in alone if name not in faults], np.random.default_rng(0)
    fleet = pooled(unknowns, {name: alone[name] for name in sound}, 0)
    told = list(fleet.quantities)
    tally["False alarms in fleets with no fault"].append(bool(fleet.odd))
    tally["covered, no fault"].append(covered(fleet.quantities, told, ninths))
    shares = []
    for turn, (kind, parameter) in enumerate(faults.items()):
        units = {name: alone[name] for name in (*sound[:turn], kind, *sound[turn + 1 :])}
        odd, pool, sizes = sorted_out(unknowns, units, generator, lambda: None)
        unseen = pool.unseen(sizes, generator, 0)
        shares.append(covered(unseen.estimates | unseen.combinations, told, ninths))
        tally["Flagged"].append(kind in odd)
        tally[f"Flagged: {kind}"].append(kind in odd)
        tally["A sound unit flagged in a fleet with a fault"].append(bool(odd.keys() - {kind}))
        if kind in odd:
            names = [pool.traits.names[t] for t in (odd[kind][0].trait, *odd[kind][0].rivals[:3])]
            tally["Named first, of those flagged"].append(names[0] == parameter)
            tally[f"Named first: {kind}"].append(names[0] == parameter)
            tally["Named first or as a rival"].append(parameter in names)
    tally["covered, one fault"].append(np.mean(shares))


def false_alarms(count: int) -> Rate:
    """Of the test alone, on evidence that is drawn instead of fitted, which allows more fleets."""
    generator, alarms = np.random.default_rng(0), 0
    hierarchy = Hierarchy(np.zeros(4), 1e3 * np.eye(4), np.eye(4))
    for _ in range(count):
        scatter = np.hypot(generator.uniform(0.5, 3, 4), 0.5)
        rows = scatter * generator.standard_normal((UNITS, 4))
        units = {str(i): Quadratic(2 * np.eye(4), 2 * row) for i, row in enumerate(rows)}
        alarms += bool(find_odd(hierarchy, units, units, generator, lambda: None, np.ones(4)))
    return Rate.of(alarms, count)


def show(tally: dict) -> None:
    for label, own in sorted(tally.items()):
        if label.startswith("covered"):
            each = ", ".join(f"{share:.0%}" for share in own)
            print(f"A ninth unit's values {label}: {np.mean(own):.0%} (by design: {each})")
        else:
            print(f"{label}: {Rate.of(sum(own), len(own))}")


def main() -> None:
    logging.getLogger("realgap").setLevel(logging.ERROR)
    count, first = (int(word) for word in [*sys.argv[1:], *("12", "201")[len(sys.argv) - 1 :]])
    if os.environ.get("REALGAP_DATA"):
        project = rg.load(Path(__file__).parent.parent / "studies/pendulum")
        print("The five gentle logs of the real pendulum, as five units:")
        print(fit_fleet(project.robot, {log.path.stem: log for log in project.logs.all}))
    tally: dict[str, list] = defaultdict(list)
    for seed in range(first, first + count):
        robot, logs, faults, ninths = design(seed)
        with threadpool_limits(1):
            score(tally, *fit_alone(robot, logs), faults, ninths)
        print(f"Design {seed - first + 1} of {count}", file=sys.stderr, flush=True)
    show(tally)
    print("False alarms on drawn evidence:", false_alarms(10 * count))


if __name__ == "__main__":
    main()
