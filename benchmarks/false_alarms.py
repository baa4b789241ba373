"""How often `watch` raises an alarm on simulated stand-ins that have not changed.

    python benchmarks/false_alarms.py [--stand-ins 24] [--logs 10]

Each stand-in has an effect that its twin lacks. It also gets one log with a motor 20 % weaker, one
with commands 10 ms later, and one of another design under the same names.
"""

import argparse
from collections import Counter
from dataclasses import replace

from stand_ins import PLANTED, ROBOTS, hidden, logs_of, robot_of

import realgap as rg

LACKING = [name for name in PLANTED if name not in ("saturation", "rate_limit")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--stand-ins", type=int, default=24)
    parser.add_argument("--logs", type=int, default=10)
    given, counts = parser.parse_args(), Counter()
    for seed in range(given.stand_ins):
        name, lacking = list(ROBOTS)[seed % len(ROBOTS)], LACKING[seed % len(LACKING)]
        robot = robot_of(name)
        real = hidden(robot, [lacking], seed, 0.3)
        twin, best = rg.fit(robot, logs_of(name, real, seed, 3)), real.spread.best
        seen = [rg.watch(twin, log) for log in logs_of(name, real, 1000 + seed, given.logs)]
        counts.update(logs=len(seen), alarms=sum(own.drift for own in seen))
        counts.update(own.verdict for own in seen)
        changes = {
            "actuator.a.gain": {"actuator.a.gain": 0.8},
            "actuator.a.delay": {"actuator.a.delay": best["actuator.a.delay"] + 0.01},
            "another robot": {"body.a.mass": 3.0, "body.a.com[z]": -0.6, "joint.a.damping": 0.5},
        }
        for label, values in changes.items():
            other = replace(real, spread=replace(real.spread, best={**best, **values}))
            seen.append(rg.watch(twin, logs_of(name, other, 2000 + seed, 1)[0]))
            counts[label] += label in seen[-1].changed or (
                label == "another robot" and seen[-1].drift
            )
        print(name, lacking, [own.changed or own.verdict for own in seen], flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
