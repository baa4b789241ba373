"""How often `fit --explain` names a simulated stand-in's planted effect, and adds none to none.

uv run python benchmarks/explaining.py [SEEDS] [FIRST SEED]
"""

import logging
import sys

from stand_ins import PLANTED, ROBOTS, hidden, logs_of, robot_of

import realgap as rg
from realgap.evaluation import Rate

BUNDLED = [name for name in PLANTED if name != "cogging"]


def found(name: str, planted: list[str], seed: int) -> rg.Twin:
    robot = robot_of(name)
    logs = logs_of(name, hidden(robot, planted, seed), seed)
    return rg.fit(robot, logs, seed=seed, explain=True)


def main() -> None:
    logging.getLogger("realgap").setLevel(logging.ERROR)
    count, first = (int(word) for word in [*sys.argv[1:], *("3", "0")[len(sys.argv) - 1 :]])
    robots, named, clean = list(ROBOTS), [], []
    for seed in range(first, first + count):
        for turn, effect in enumerate([*BUNDLED, *[None] * 2 * len(robots)]):
            name = robots[(seed + turn) % len(robots)]
            said = found(name, [effect] if effect else [], 100 * seed + turn).explanation
            kept = [(tried.name, tried.part.split()[0]) for tried in said.kept]
            right = kept[:1] == [(effect, "a")] if effect else not kept
            (named if effect else clean).append(right)
            gains = [f"{t.name} {t.part} {t.gain:.0%}" for t in said.kept]
            print(f"{'ok  ' if right else 'MISS'} {name}, {effect}: {gains}", flush=True)
    print("Named first:", Rate.of(sum(named), len(named)))
    print("None added: ", Rate.of(sum(clean), len(clean)))


if __name__ == "__main__":
    main()
