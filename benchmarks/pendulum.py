"""The real pendulum: the twin's error and the time to fit it, beside mujoco.sysid.

uv run python benchmarks/pendulum.py    (needs REALGAP_DATA, with tools/ beside it)
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate
from timing import REALGAP, Row, apart, data, in_turns, output, seconds

import realgap as rg

STUDY = Path(__file__).parent.parent / "studies/pendulum"


def error(data: Path, model: Path, logs: list[Path]) -> float:
    """The RMS angle error in radians, by the data set's own scorer, in plain MuJoCo."""
    return float(output(sys.executable, data.parent / "tools/pendulum_error.py", model, *logs))


def errors(model: Path) -> tuple[float, float]:
    """On the two held-out logs, and on the six swing-ups."""
    folder = data() / "robots/double-pendulum"
    held_out, swing_ups = sorted(folder.glob("excitation/*"))[3:], sorted(folder.glob("swing-up/*"))
    return error(data(), model, held_out), error(data(), model, swing_ups)


def race(out: Path) -> list[float]:
    """Seconds of our whole command, from the process's start to its end, and of the peer's fit
    alone, as it prints them. Their models are left in `out`."""
    peer = (*apart("mujoco[sysid]>=4.2,<5"), data().parent / "tools/peer_fit.py", out / "peer.xml")
    ours = (*REALGAP, "fit", STUDY, "--out", out)
    return in_turns([lambda: seconds(output, *ours), lambda: float(output(*peer))], runs=5)


def comparisons() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = race(Path(name))
        own, its = (errors(Path(name, model))[0] for model in ("twin.xml", "peer.xml"))
    what = f"The whole `realgap fit`, real pendulum, to {own:.3f} rad"
    yield Row(what, ours, f"`mujoco.sysid`, to {its:.3f} rad", theirs, "s", least=3, speedup=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        ours, theirs = race(out)
        rg.Twin.ideal(rg.load(STUDY).robot).save(out / "model")
        rows = [
            ("The URDF", *errors(out / "model/twin.xml"), None, None),
            ("mujoco.sysid, tuned", *errors(out / "peer.xml"), theirs, 1),
            ("The whole realgap fit", *errors(out / "twin.xml"), ours, theirs / ours),
        ]
    headers = ("", "Held out (rad)", "Swing-ups (rad)", "Seconds", "Times as fast")
    print(tabulate(rows, headers, "github", floatfmt=("", ".3f", ".3f", ".2f", ".1f")))


if __name__ == "__main__":
    main()
