"""Plant known mistakes in real logs, and count those that `check` finds by kind and name.

uv run python benchmarks/planted_mistakes.py [pendulum] [arm] [quadcopter]    (needs REALGAP_DATA)
"""

import itertools
import logging
import math
import os
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from tabulate import tabulate

import realgap as rg
from realgap.logs import Log, Series, Stretch

STUDIES = Path(__file__).parent.parent / "studies"
QUADCOPTER = """
model = "body.xml"
[logs]
fit = ["${REALGAP_DATA}/robots/quadcopter/*.csv"]
time = "t"
[measurements]
"body.base.position" = ["px", "py", "pz"]
"body.base.orientation" = { columns = ["qx", "qy", "qz", "qw"], order = "xyzw" }
"body.base.velocity" = ["vx", "vy", "vz"]
"body.base.gyro" = ["imu_gyro_x", "imu_gyro_y", "imu_gyro_z"]
"body.base.accelerometer" = { columns = ["imu_acc_x", "imu_acc_y", "imu_acc_z"], unit = "g" }
"""
BARE_BODY = """<mujoco><worldbody><body name="base"><freejoint name="base"/>
<inertial pos="0 0 0" mass="0.027" diaginertia="1.66e-5 1.66e-5 2.93e-5"/>
</body></worldbody></mujoco>"""


@dataclass(frozen=True)
class Case:
    kind: str
    what: str
    names: tuple[str, ...]  # a finding's name must hold one of these
    robot: rg.Robot
    logs: list[Log]


def edited(logs: list[Log], edit: Callable[[dict[str, Series]], dict[str, Series]]) -> list[Log]:
    def change(stretch: Stretch) -> Stretch:
        new = edit({**stretch.commands, **stretch.measurements})
        commands, measurements = (
            {name: new.get(name, series) for name, series in old.items()}
            for old in (stretch.commands, stretch.measurements)
        )
        return replace(stretch, commands=commands, measurements=measurements)

    return [log.edited(change) for log in logs]


def mapped(logs: list[Log], names: list[str], function: Callable) -> list[Log]:
    """`function(values, time)` in place of each named signal."""
    return edited(
        logs,
        lambda s: {n: Series(s[n].time, function(s[n].values, s[n].time)) for n in names if n in s},
    )


def remodelled(robot: rg.Robot, element: str, **changes: Callable) -> rg.Robot:
    """The robot from a model file in which one element's attributes are changed."""
    root = ET.fromstring(robot.model.xml)
    found = root.find(element)
    for key, change in changes.items():
        numbers = np.array(found.get(key, "0").split(), float) if key != "limited" else None
        found.set(key, " ".join(map(str, np.atleast_1d(change(numbers)))))
    with tempfile.TemporaryDirectory() as folder:
        ET.ElementTree(root).write(path := Path(folder, "model.xml"))
        return rg.Robot(rg.read_model(path), robot.commands, robot.measurements)


def clock_cases(robot: rg.Robot, logs: list[Log]) -> Iterator[Case]:
    """`check` reads a clock's faults from its stamps, so they are planted there."""
    time, generator = next(iter(logs[0].clocks.values()))[0], np.random.default_rng(0)
    step, late = np.median(np.diff(time)), np.arange(len(time)) > len(time) // 2
    time = time + generator.normal(0, step / 1000, len(time))  # as if stamped, where a rate made it
    for what, stamps in {
        "jitters by 30 % of a step": time + generator.uniform(-0.3, 0.3, len(time)) * step,
        "jumps 0.5 s ahead": time + 0.5 * late,
        "runs 0.2 s backwards": time - 0.2 * late,
        "is made up from the row number": step * np.arange(len(time)),
    }.items():
        yield Case(
            "clock",
            what,
            ("stamps",),
            robot,
            [replace(logs[0], clocks={"stamps": (stamps,)}), *logs[1:]],
        )


def joint_cases(robot: rg.Robot, logs: list[Log]) -> Iterator[Case]:
    joints = robot.model.names("joint")
    for j in joints:
        p, v, c = (f"joint.{j}.{role}" for role in ("position", "velocity", "torque"))
        low, high = robot.model.limits(j) or (-math.pi, math.pi)
        peak = max(np.abs(s.measurements[p].values).max() for log in logs for s in log.stretches)
        own = np.concatenate([s.measurements[p].values for log in logs for s in log.stretches])
        plants: list[tuple[str, str, list[str], Callable]] = [
            ("sign", "of the measurements", [p, v], lambda x, t: -x),
            ("sign", "of the command", [c], lambda x, t: -x),
            ("sign", "shared by command and measurements", [p, v, c], lambda x, t: -x),
            ("unit", "degrees", [p, v], lambda x, t: np.degrees(x)),
            ("unit", "counts", [p], lambda x, t: np.round(x * 4096 / (2 * math.pi))),
            (
                "unit",
                "normalised to ±100",
                [p],
                lambda x, t, a=low, b=high: (x - a) / (b - a) * 200 - 100,
            ),
            ("offset", "0.5 rad", [p], lambda x, t: x + 0.5),
            ("offset", "a quarter turn", [p], lambda x, t: x - math.pi / 2),
            ("gain", "command logged 10 times too large", [c], lambda x, t: 10 * x),
            ("gain", "command logged 5 times too small", [c], lambda x, t: x / 5),
            ("delay", "60 ms", [c], lambda x, t: np.interp(t + 0.06, t, x)),
            (
                "excitation",
                "position stuck for 1 s",
                [p],
                lambda x, t: np.where(abs(t - 4.5) < 0.5, np.interp(4, t, x), x),
            ),
            ("excitation", "joint never moves", [p, v, c], lambda x, t: 0 * x),
            (
                "limit",
                "position saturates",
                [p],
                lambda x, t, o=own: np.clip(x, *np.percentile(o, [10, 90])),
            ),
        ]
        if v in robot.measurements:
            plants += [
                ("sign", "of the velocity alone", [v], lambda x, t: -x),
                ("unit", "velocity in rpm", [v], lambda x, t: x * 30 / math.pi),
            ]
        for kind, what, names, function in plants:
            yield Case(kind, what, (j,), robot, mapped(logs, names, function))

        narrow = {"range": lambda _, p=peak: [-0.6 * p, 0.6 * p], "limited": lambda _: "true"}
        changed = remodelled(robot, f".//joint[@name='{j}']", **narrow)
        yield Case("limit", "false, at 60 % of the motion", (j,), changed, logs)
        body = robot.model.compiled.body(robot.model.compiled.joint(j).bodyid[0]).name
        for what, changes in {
            "impossible inertia": {"diaginertia": lambda x: np.sort(x) * [1, 1, 30]},
            "mass in grams": {"mass": lambda x: 1000 * x},
            "inertia in kg·cm²": {"diaginertia": lambda x: 1e4 * x},
        }.items():
            changed = remodelled(robot, f".//body[@name='{body}']/inertial", **changes)
            yield Case("inertia", what, (body,), changed, logs)
    for a, b in itertools.pairwise(joints):
        for what, roles in (
            ("measurements swapped", ("position", "velocity")),
            ("commands swapped", ("torque",)),
            ("both swapped", ("position", "velocity", "torque")),
        ):
            swaps = {f"joint.{x}.{r}": f"joint.{y}.{r}" for x, y in ((a, b), (b, a)) for r in roles}
            swapped = edited(
                logs, lambda s, swaps=swaps: {x: s[y] for x, y in swaps.items() if y in s}
            )
            yield Case("order", what, (a, b), robot, swapped)
    yield from clock_cases(robot, logs)


def body_cases(robot: rg.Robot, logs: list[Log]) -> Iterator[Case]:
    def vector(signals: dict[str, Series], quantity: str) -> np.ndarray:
        names = [name for name in signals if name.startswith(f"body.base.{quantity}[")]
        return np.column_stack([signals[name].values for name in names])

    def turn(signals: dict[str, Series]) -> Rotation:
        return Rotation.from_quat(vector(signals, "orientation"), scalar_first=True)

    plants: list[tuple[str, str, str, Callable]] = [
        ("frame", "orientation", "xyzw read as wxyz", lambda x, s: np.roll(x, -1, axis=1)),
        ("frame", "orientation", "wxyz read as xyzw", lambda x, s: np.roll(x, 1, axis=1)),
        ("frame", "orientation", "inverted", lambda x, s: x * [1, -1, -1, -1]),
        ("frame", "gyro", "in the world's frame", lambda x, s: turn(s).apply(x)),
        ("frame", "gyro", "x and y swapped", lambda x, s: x[:, [1, 0, 2]]),
        ("frame", "gyro", "forward-right-down", lambda x, s: x * [1, -1, -1]),
        ("frame", "velocity", "in the body's frame", lambda x, s: turn(s).apply(x, inverse=True)),
        ("frame", "accelerometer", "gravity on y", lambda x, s: x[:, [0, 2, 1]] * [1, 1, -1]),
        ("frame", "accelerometer", "gravity on x", lambda x, s: x[:, [2, 0, 1]]),
        ("frame", "accelerometer", "upside down", lambda x, s: x * [1, -1, -1]),
        ("unit", "accelerometer", "g", lambda x, s: x / 9.80665),
        ("unit", "gyro", "degrees a second", lambda x, s: np.degrees(x)),
        ("unit", "position", "millimetres", lambda x, s: 1000 * x),
        ("unit", "velocity", "centimetres a second", lambda x, s: 100 * x),
    ]
    for kind, quantity, what, function in plants:

        def plant(
            signals: dict[str, Series], quantity: str = quantity, function: Callable = function
        ) -> dict:
            names = [name for name in signals if name.startswith(f"body.base.{quantity}[")]
            new = function(vector(signals, quantity), signals)
            return {
                name: Series(signals[name].time, new[:, i].copy()) for i, name in enumerate(names)
            }

        yield Case(kind, f"{quantity}: {what}", (quantity,), robot, edited(logs, plant))
    yield from clock_cases(robot, logs)


def machine(name: str) -> tuple[rg.Robot, list[Log], Iterator[Case]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "body.xml").write_text(BARE_BODY)
        Path(folder, "realgap.toml").write_text(QUADCOPTER)
        project = rg.load(
            {"pendulum": STUDIES / name, "arm": STUDIES / "industrial-arm"}.get(name, folder)
        )
        robot, logs = project.robot, list(project.logs.fit)
    return robot, logs, (body_cases if name == "quadcopter" else joint_cases)(robot, logs)


def is_found(case: Case, findings: list) -> bool:
    raised = [finding for finding in findings if finding.severity != "note"]
    return any(f.kind == case.kind and any(n in f.name for n in case.names) for f in raised)


def main() -> None:
    if not os.environ.get("REALGAP_DATA"):
        sys.exit(__doc__)
    logging.getLogger("realgap").setLevel(logging.ERROR)
    names = sys.argv[1:] or ["pendulum", "arm", "quadcopter"]
    counts: dict[str, dict[str, list[bool]]] = {}
    for name in names:
        robot, logs, cases = machine(name)
        clean = rg.check(robot, logs)
        print(f"{name}, unaltered: {[(f.severity, f.kind, f.name) for f in clean]}", flush=True)
        for case in cases:
            findings = [f for f in rg.check(case.robot, case.logs) if f not in clean]
            counts.setdefault(case.kind, {}).setdefault(name, []).append(is_found(case, findings))
            if not is_found(case, findings) or os.environ.get("VERBOSE"):
                instead = [(f.severity, f.kind, f.name) for f in findings]
                mark = "found" if is_found(case, findings) else "missed"
                if any(f.kind == case.kind and case.names[0] in f.name for f in clean):
                    mark += " (noted on the unaltered logs)"
                print(
                    f"  {mark} {case.kind}, {case.what}, {'/'.join(case.names)}: {instead}",
                    flush=True,
                )
    counts["all"] = {n: [hit for row in counts.values() for hit in row.get(n, [])] for n in names}
    rows = [
        [kind, *(f"{sum(row[n])} of {len(row[n])}" if n in row else "" for n in names)]
        for kind, row in counts.items()
    ]
    print(tabulate(rows, ["Kind", *names], tablefmt="github"))


if __name__ == "__main__":
    main()
