"""The real pendulum's swing-up: a policy trained on the twin, beside one trained on the URDF.

    REALGAP_DATA=... python benchmarks/swing_up.py [--seed 0] [--out DIR]

The judge is a second twin, fitted to swing-up logs too. Nothing is trained on it. Every success
rate is simulated. Twins that are in DIR already are not fitted again.
"""

import argparse
import time
from pathlib import Path

import realgap as rg

STUDY = Path(__file__).parent.parent / "studies/pendulum"


def fitted(project: rg.Project, folder: Path) -> rg.Twin:
    if not (folder / "twin.json").exists():
        rg.fit(project.robot, project.logs).save(folder)
    return rg.Twin.load(folder).randomized(project.randomize)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=STUDY / "out")
    given = parser.parse_args()
    project = rg.load(STUDY / "swing-up.toml")
    twin = fitted(project, given.out / "gentle")
    judge = fitted(rg.load(STUDY / "mixed.toml"), given.out / "judge")
    for name, subject in (("twin", twin), ("urdf", rg.Twin.ideal(project.robot))):
        began = time.perf_counter()
        policy = rg.train(project.task, subject, project.training, seed=given.seed)
        print(f"Trained on the {name} in {time.perf_counter() - began:.0f} s.")
        policy.save(given.out / f"policy-{name}-{given.seed}.json")
        places = {"its own": subject, "the twin": twin, "the judge": judge}
        for place, test in list(places.items())[subject is twin :]:
            print(f"  In {place}: {rg.success_rate(policy, project.task, test)}", flush=True)


if __name__ == "__main__":
    main()
