"""The five bundled machines: three policies on each simulated stand-in, over three seeds.

uv run python benchmarks/five.py [MACHINE...] [--out DIR] [--seeds 0 1 2]

Seed 0 runs the whole demo, for its time and memory. Each result is kept in DIR and not measured
again, so an interrupted run goes on; delete a folder there to measure it anew.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import replace
from pathlib import Path

from tabulate import tabulate

import realgap as rg
from realgap import files
from realgap.project import recording, stages

MACHINES = ("quadruped", "grasp", "peg", "quadcopter", "excavator")
POLICIES = ("twin", "ideal", "broad")
EXAMPLES = Path(rg.__file__).parent / "examples"


def demo(name: str, out: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "realgap", "demo", name, "--out", str(out), "--json"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"realgap demo {name} failed.")
    files.write(out / "demo.json", printed)
    return json.loads(printed)["success"] | {
        "minutes": (time.perf_counter() - began) / 60,
        "CPU minutes": (used.ru_utime + used.ru_stime) / 60,
        "GB": used.ru_maxrss / 1e6,
    }


def success(name: str, kind: str, seed: int, out: Path) -> float:
    """As in the demo, with `broad/NAME.toml` on the unfitted model as a third policy."""
    project = rg.load(EXAMPLES / name, out=out)
    if not (out / "twin.json").exists():
        recording.record(project, seed=seed)
        stages.fit(project, seed)
    twin = stages.stored_twin(project)
    world = project.varied(twin) if kind == "twin" else stages.unfitted(project, twin)
    if kind == "broad":
        entries = (Path(__file__).parent / "broad" / f"{name}.toml").read_text()
        world = world.randomized(tomllib.loads(entries))
    policy = project.train(world, seed=seed)
    policy.save(out / f"policy-{kind}.json")
    real = replace(project._stand_in.placed(seed), coverage=twin.coverage)
    return stages.tried_on(real, project.task, policy, seed).share


def row(name: str, seed: int, folder: Path, kinds: list[str]) -> dict[str, float]:
    out = folder / f"{name}-{seed}"
    kept = out / "row.json"
    found = json.loads(kept.read_text()) if kept.exists() else {}
    for kind in kinds:
        if kind not in found:
            whole = seed == 0 and kind != "broad"
            found |= demo(name, out) if whole else {kind: success(name, kind, seed, out)}
            files.write(kept, json.dumps(found))
            print(name, seed, found, file=sys.stderr, flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=MACHINES)
    parser.add_argument("--out", type=Path, default=Path(tempfile.mkdtemp()))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=POLICIES)
    options = parser.parse_args()
    logging.basicConfig(level=logging.WARNING)
    if 0 in options.seeds:  # the demos first: a child's peak memory starts from its parent's
        for name in options.machines:
            row(name, 0, options.out, [kind for kind in options.policies if kind != "broad"])
    for name in options.machines:
        rows = [
            {"seed": seed} | row(name, seed, options.out, options.policies)
            for seed in options.seeds
        ]
        print(f"\n{name}, simulated\n{tabulate(rows, 'keys', 'github', '.3g')}", flush=True)


if __name__ == "__main__":
    main()
