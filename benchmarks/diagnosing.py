"""How often `diagnose` names a planted cause first, on simulated stand-ins.

    python benchmarks/diagnosing.py [--runs 100] [--seed 1]

A pole and a two-link arm each get a stand-in with hidden values and an effect that the twin lacks,
a twin fitted to its logs, and a linear policy that holds them upright. Then one cause at a time is
planted, at a random size that grows until an attempt fails. Diagnosis gets that attempt's log.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from stand_ins import hidden, logs_of, robot_of
from tabulate import tabulate

import realgap as rg
from realgap import effects as fx
from realgap.logs import Log
from realgap.monitoring import attempts
from realgap.monitoring.causes import Cause
from realgap.monitoring.diagnosing import diagnose
from realgap.parameters import Randomness
from realgap.tasks import Balance
from realgap.tasks.cases import draw_cases
from realgap.tasks.sensing import observed
from realgap.worlds.assembly import assemble

KINDS = (
    *("weak motor", "delay", "payload", "saturation", "dead zone", "push", "frozen sensor"),
    *("sensor zero", "sign", "swap", "stale input", "output scale", "slow loop", "hard start"),
)
LIMITS = {"pole": 2.0, "arm": {"joint.a.torque": 5.0, "joint.b.torque": 1.5}}


def label(cause: Cause) -> str:
    if cause.where == "deployment":
        return {"stale": "stale input", "scale": "output scale", "rate": "slow loop"}.get(
            cause.kind, "other"
        )
    if cause.kind in ("parameter", "effect"):
        ends = {"mass": "payload", "saturation": "saturation", "dead_zone": "dead zone"}
        return ends.get(cause.name.rpartition(".")[2], "other")
    names = {
        "gain": "weak motor",
        "stale": "frozen sensor",
        "offset": "sensor zero",
        "order": "swap",
    }
    return {**names, "policy": "hard start"}.get(
        cause.kind, cause.kind if cause.kind in KINDS else "other"
    )


class Bench:
    def __init__(self, name: str, seed: int) -> None:
        self.robot = robot = robot_of(name)
        self.joints = robot.model.names("joint")
        self.real = hidden(robot, ["square_damping"], seed, 0.3)
        self.twin = rg.fit(robot, logs_of(name, self.real, seed, count=3))
        pose = {f"joint.{j}.position": np.pi * (j == "a") for j in self.joints}
        self.task = Balance(pose=pose, rate=125, seconds=2, limit=LIMITS[name]).prepare(self.twin)
        self.policy = rg.train(self.task, self.twin, seed=seed)
        print(
            f"{name}: {rg.success_rate(self.policy, self.task, self.real, trials=50)}", flush=True
        )

    def failed_run(self, kind: str, generator: np.random.Generator) -> tuple[Log, str] | None:
        """The log, and the joint that the cause concerns; empty where it concerns none or all."""
        for tries in range(5):
            joint = str(generator.choice(self.joints))
            policy, task, real, start = self._planted(kind, joint, tries, generator)
            cases = draw_cases(task, real, Randomness.seeded(int(generator.integers(2**31)), 1))
            ((log, success),) = attempts(
                policy, task, real, replace(cases, start={**cases.start, **start})
            )
            if not success:
                whole = kind in (
                    "delay",
                    "swap",
                    "stale input",
                    "output scale",
                    "slow loop",
                    "hard start",
                )
                return log, "" if whole else joint
        return None

    def _planted(self, kind: str, joint: str, tries: int, generator: np.random.Generator) -> tuple:
        size, side, when = (
            generator.random() + tries / 3,
            generator.choice([-1, 1]),
            generator.uniform(0.3, 1),
        )
        motor, place = f"actuator.{joint}", f"joint.{joint}.position"
        limit = self.policy.ranges[f"joint.{joint}.torque"][1]
        events = {
            "weak motor": [rg.Event("weak_motor", motor, size=0.5 * 0.25**size, time=0)],
            "delay": [
                rg.Event("change", "actuator.*.delay", size=0.015 + 0.06 * size, time=0, how="add")
            ],
            "payload": [rg.Event("change", f"body.{joint}.mass", size=1.5 * 4**size, time=0)],
            "push": [
                rg.Event(
                    "push",
                    f"joint.{joint}",
                    size=side * limit * (0.3 + size),
                    time=when,
                    lasts=0.12,
                )
            ],
            "frozen sensor": [
                rg.Event("frozen_sensor", f"joint.{joint}.{q}", time=when, lasts=0.2 + 0.6 * size)
                for q in ("position", "velocity")
            ],
            "sensor zero": [
                rg.Event(
                    "misread_sensor", place, size=side * (0.08 + 0.2 * size), time=0, how="add"
                )
            ],
            "sign": [rg.Event("wrong_command", motor, size=-1, time=0)],
            "swap": [rg.Event("swapped_motors", "actuator.a", time=0, other="actuator.b")],
        }.get(kind, [])
        real, start = self.real, {}
        if kind in ("saturation", "dead zone"):
            effect = fx.Saturation(joint, saturation=limit * 0.1 * 0.15**size)
            if kind == "dead zone":
                effect = fx.DeadZone(joint, dead_zone=limit * (0.15 + 0.35 * size))
            robot = replace(real.robot, effects=(*real.robot.effects, effect))
            real = replace(
                real,
                robot=robot,
                spread=replace(real.spread, parameters=assemble(robot).parameters),
            )
        if kind == "hard start":
            start = {f"joint.{joint}.velocity": np.array([side * (1 + 3 * size)])}
        policy = (
            self._deployed(kind, size)
            if kind in ("stale input", "output scale", "slow loop")
            else self.policy
        )
        return policy, replace(self.task, events=tuple(events)), real, start

    def _deployed(self, kind: str, size: float) -> object:
        def policy(measured: dict, state: tuple | None) -> tuple:
            seen, last = state or ([], None)
            seen = [*seen, measured]
            now = seen[max(len(seen) - 3 - int(8 * size), 0)] if kind == "stale input" else measured
            sent = self.policy(observed(self.task, now, now, 1))[0]
            if kind == "output scale":
                sent = {name: 0.5 * 0.25**size * value for name, value in sent.items()}
            if kind == "slow loop" and (len(seen) - 1) % (4 + int(12 * size)):
                sent = last
            return sent, (seen, sent)

        return policy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    benches = [Bench(name, given.seed) for name in LIMITS]
    run(benches, given.runs, given.seed)


def run(benches: list[Bench], runs: int, seed: int, kinds: tuple = KINDS) -> None:
    table, counts, turn, generator = (
        {kind: Counter() for kind in kinds},
        Counter(),
        0,
        np.random.default_rng(seed),
    )
    while counts["runs"] < runs:
        kind, turn = kinds[turn % len(kinds)], turn + 1
        bench = benches[kind == "swap" or (turn - 1) // len(kinds) % 2]
        if not (made := bench.failed_run(kind, generator)):
            continue
        began, (log, joint) = time.perf_counter(), made
        found = diagnose(bench.twin, log, task=bench.task, policy=bench.policy)
        right = [label(c) == kind and (not joint or f".{joint}" in c.name) for c in found.causes]
        again = found.reproduction
        table[kind][
            label(found.causes[0]) if right[0] or label(found.causes[0]) != kind else "other"
        ] += 1
        counts.update(
            runs=1, first=right[0], three=any(right[:3]), same=bool(again and again.same_way)
        )
        counts.update(seconds=time.perf_counter() - began)
        print(
            f"{kind} {joint} of {len(bench.joints)}, {log.seconds:.2f} s: {right[:3]}, same way "
            f"{again and again.same_way}, misfit {found.misfits.max():.1f}: "
            + "; ".join(f"{c.kind} {c.name} {c.cost:.1f}" for c in found.causes[:3]),
            flush=True,
        )
    rows = [
        (
            kind,
            sum(own.values()),
            own[kind],
            ", ".join(f"{k} {n}" for k, n in own.items() if k != kind),
        )
        for kind, own in table.items()
    ]
    print(tabulate(rows, ("Planted", "Runs", "Named first", "Taken for"), "github"))
    print(dict(counts))


if __name__ == "__main__":
    main()
