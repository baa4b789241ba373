"""How often the 90 % intervals of identified parameters hold a simulated stand-in's true values.

uv run python benchmarks/intervals.py [STAND-INS]
"""

import logging
import shutil
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

import realgap as rg
from realgap.evaluation import Rate
from realgap.project.recording import record

EXAMPLE = Path(rg.__file__).parent / "examples/pendulum"
COGGING = '"joint.arm.cogging" = { uniform = [0.002, 0.005] }'


def covered(folder: Path, seed: int) -> dict[str, bool]:
    project = rg.load(folder)
    record(project, seed)
    truth = project._stand_in.hidden(seed).spread.best
    estimates = rg.fit(project.robot, project.logs, seed=seed).parameters
    return {
        name: found.low <= truth.get(name, found.nominal) <= found.high
        for name, found in estimates.items()
        if found.identified and truth.get(name, found.nominal) != 0  # 0 is on the edge, and easy
    }


def main() -> None:
    logging.getLogger("realgap").setLevel(logging.ERROR)
    rows = []
    for label, line in (("Only what the twin can express", ""), ("Cogging too", COGGING)):
        with tempfile.TemporaryDirectory() as name:
            folder = shutil.copytree(EXAMPLE, Path(name, "project"))
            text = (folder / "realgap.toml").read_text()
            (folder / "realgap.toml").write_text(text.replace(COGGING, line))
            runs = [covered(folder, seed) for seed in range(int((sys.argv[1:] or [20])[0]))]
        for what, is_noise in (("dynamics", False), ("sensor noise", True)):
            hits = [
                hit for run in runs for n, hit in run.items() if n.endswith("noise") == is_noise
            ]
            rows.append((label, what, str(Rate.of(sum(hits), len(hits)))))
    print(tabulate(rows, ("The stand-in has", "Parameters", "Held"), "github"))


if __name__ == "__main__":
    main()
