"""White, grey and black boxes on the real pendulum and the real ball-screw.

uv run python benchmarks/learning.py [SEEDS]    (needs REALGAP_DATA and the extra `learn`)
"""

import os
import sys
import time
from pathlib import Path

import realgap as rg

STUDIES = Path(__file__).parent.parent / "studies"


def main() -> None:
    if not os.environ.get("REALGAP_DATA"):
        sys.exit(__doc__)
    for name in ("pendulum", "ball-screw"):
        project = rg.load(STUDIES / name)
        twin = rg.fit(project.robot, project.logs)
        for seed in range(int(sys.argv[1]) if sys.argv[1:] else 1):
            wall, processor = time.perf_counter(), time.process_time()
            boxes = rg.fit_boxes(twin, project.logs, seed=seed)
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            print(f"\n{name}, seed {seed}: {wall:.0f} s, and {processor:.0f} s of processor time")
            print(boxes, flush=True)


if __name__ == "__main__":
    main()
