"""The real pendulum: the twin's error and the time to fit it, beside mujoco.sysid.

uv run python benchmarks/pendulum.py    (needs REALGAP_DATA, with tools/ beside it)
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

import realgap as rg

STUDY = Path(__file__).parent.parent / "studies/pendulum"
RUNS = 3


def output(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def error(data: Path, model: Path, logs: list[Path]) -> float:
    """The RMS angle error in radians, by the data set's own scorer, in plain MuJoCo."""
    return float(output(sys.executable, data.parent / "tools/pendulum_error.py", model, *logs))


def errors(data: Path, model: Path) -> tuple[float, float]:
    """On the two held-out logs, and on the six swing-ups."""
    folder = data / "robots/double-pendulum"
    held_out, swing_ups = sorted(folder.glob("excitation/*"))[3:], sorted(folder.glob("swing-up/*"))
    return error(data, model, held_out), error(data, model, swing_ups)


def main() -> None:
    if not os.environ.get("REALGAP_DATA"):
        sys.exit(__doc__)
    data, project = Path(os.environ["REALGAP_DATA"]).resolve(), rg.load(STUDY)
    peer = (
        "uv",
        "run",
        "--no-project",
        "--with",
        "mujoco[sysid]>=4.2,<5",
        data.parent / "tools/peer_fit.py",
    )
    times: dict[str, list[float]] = {"peer": [], "fit": [], "command": []}
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        for _ in range(RUNS):
            times["peer"].append(float(output(*peer, out / "peer.xml")))
            started = time.perf_counter()
            rg.fit(project.robot, rg.load(STUDY).logs)
            times["fit"].append(time.perf_counter() - started)
            started = time.perf_counter()
            output(sys.executable, "-m", "realgap", "fit", STUDY, "--out", out)
            times["command"].append(time.perf_counter() - started)
        rg.Twin.ideal(project.robot).save(out / "model")
        theirs, ours, whole = map(statistics.median, times.values())
        rows = [
            ("The URDF", *errors(data, out / "model/twin.xml"), None, None),
            ("mujoco.sysid, tuned", *errors(data, out / "peer.xml"), theirs, 1),
            ("rg.fit, with reading the logs", *errors(data, out / "twin.xml"), ours, ours / theirs),
            ("The whole realgap fit command", None, None, whole, whole / theirs),
        ]
    headers = ("", "Held out (rad)", "Swing-ups (rad)", "Seconds", "Ratio")
    print(tabulate(rows, headers, "github", floatfmt=("", ".3f", ".3f", ".1f", ".2f")))


if __name__ == "__main__":
    main()
