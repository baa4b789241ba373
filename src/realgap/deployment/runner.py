"""Runs a policy that realgap exported. It needs only NumPy and ONNX Runtime.

    with Runner("policy.onnx", log="run.csv") as runner:
        while True:  # `runner.rate` times a second
            measured, stamps = read_sensors()  # by full name, in SI units
            send(runner.step(measured, stamps))  # on `Refused`, make the robot safe

`python runner.py [FILE]` describes a policy, and checks that this machine computes it rightly.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

FORMAT, VERSION = "realgap.onnx", 1
TOLERANCE = 1e-5
_KEYS = ("version", "rate", "inputs", "outputs", "gains", "twin", "reference")
_CALLS = 11  # over which the rate is judged
_LARGEST = float(np.finfo(np.float32).max)


class Refused(ValueError):
    """The step gave no commands, and the policy's state is as it was."""


class Runner:
    """One robot's policy.

    `log` names a new CSV file. `clock` gives the time in seconds on the clock of the stamps.
    A reading is stale after `max_age` seconds, by default two periods. `slow` gives the period of
    each signal that is measured less often than the policy runs: it may be that much older, and
    may repeat. The rate of the calls may be off by the share `rate_tolerance`.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        log: str | Path | None = None,
        *,
        clock: Callable[[], float] = time.monotonic,
        max_age: float | None = None,
        slow: Mapping[str, float] | None = None,
        rate_tolerance: float = 0.2,
    ) -> None:
        path = Path(path or Path(__file__).with_name("policy.onnx"))
        self._session = open_session(path.read_bytes())
        self.metadata = read_metadata(self._session)
        if not self.metadata:
            raise ValueError(f"{path} was not exported by realgap.")
        self.rate: float = self.metadata["rate"]  # Hz
        self.inputs: list[str] = [entry["name"] for entry in self.metadata["inputs"]]
        self.outputs: list[str] = [entry["name"] for entry in self.metadata["outputs"]]
        self.gains: dict[str, dict[str, float]] = self.metadata["gains"]
        self._clock, self._slow, self._rate_tolerance = clock, dict(slow or {}), rate_tolerance
        self._max_age = 2 / self.rate if max_age is None else max_age
        for name in set(self._slow) - set(self.inputs):
            raise ValueError(f"slow: {name} is none of the inputs, {', '.join(self.inputs)}.")
        self._ends = [end.name for end in self._session.get_inputs()]
        self._loops = {  # logged too, since a target means nothing without them
            f"{name}.{key}": self.gains[name][key]
            for name in self.outputs
            if name in self.gains
            for key in ("kp", "kd")
        }
        self._episode = 0
        self._stamps: dict[str, float] = {}
        self._log: Any = None
        self._began: float | None = None
        self.reset()
        self._run([0.0] * len(self.inputs), self._state)  # the first run is the slowest
        if log is not None:
            # Each line goes to the system at once, so a killed process loses none.
            self._log = Path(log).open("x", 1, "utf-8", newline="")  # noqa: SIM115
            self._record(["time", "episode", *self.inputs, *self.outputs, *self._loops])

    def reset(self) -> None:
        """Forget the past. Call it before each new run, and after a pause."""
        self._episode += bool(self._stamps)
        self._state, self._stamps = self._zeros(), {}
        self._calls: deque[float] = deque(maxlen=_CALLS)

    def step(
        self,
        measured: Mapping[str, float] | Iterable[tuple[str, float]],
        stamps: Mapping[str, float] | float,
    ) -> dict[str, float]:
        """The commands by name. `stamps` says when each was measured, or when all were.

        Names that the policy does not need are passed over. Raises `Refused`.
        """
        now = self._clock()
        self._calls.append(now)
        values = self._numbers(measured, "value")
        each = stamps if isinstance(stamps, Mapping) else dict.fromkeys(self.inputs, stamps)
        taken = self._numbers(each, "time stamp")
        self._require_fresh(taken, now)
        self._require_rate()
        commands, state = self._run(list(values.values()), self._state)
        if not all(np.isfinite(part).all() for part in (commands, *state)):
            raise Refused("the policy gives NaN or infinity for these measurements.")
        self._state, self._stamps = state, taken
        self._began = now if self._began is None else self._began
        row = [*values.values(), *commands, *self._loops.values()]
        self._record([f"{now - self._began:.6f}", self._episode, *row])
        return {name: commands[i] for i, name in enumerate(self.outputs)}

    def check(self) -> float:
        """Replay steps that the trainer computed; the largest difference. Raises ValueError."""
        reference, state, given = self.metadata["reference"], self._zeros(), []
        for values in reference["measurements"]:
            commands, state = self._run(values, state)
            given.append(commands)
        wanted = np.array(reference["commands"], np.float32).astype(float)
        low, high = np.array([(o["low"], o["high"]) for o in self.metadata["outputs"]]).T
        difference = np.abs(given - wanted)
        if not (difference <= allowance(wanted, low, high)).all():
            raise ValueError(
                f"here its commands differ from the trainer's by {difference.max():.1e}."
            )
        return float(difference.max())

    def close(self) -> None:
        log, self._log = self._log, None
        if log:
            with suppress(OSError):
                log.close()

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        twin = self.metadata["twin"]
        lines = [f"A policy for {twin['model']} at {self.rate:g} Hz, from {twin['origin']}."]
        lines += [f"  in   {i['name']}  {i['unit']}" for i in self.metadata["inputs"]]
        for o in self.metadata["outputs"]:
            lines.append(f"  out  {o['name']}  {o['low']:g} to {o['high']:g} {o['unit']}")
        for name, gains in self.gains.items():
            lines.append(f"  loop {name}  " + ", ".join(f"{k} {v:g}" for k, v in gains.items()))
        return "\n".join(lines)

    def _zeros(self) -> list[Any]:
        return [np.zeros((1, end.shape[1]), np.float32) for end in self._session.get_inputs()[1:]]

    def _run(self, values: list[float], state: list[Any]) -> tuple[list[float], list[Any]]:
        given = [np.array([values], np.float32), *state]
        commands, *state = self._session.run(None, {n: given[i] for i, n in enumerate(self._ends)})
        return commands[0].tolist(), state

    def _numbers(self, given: Any, what: str) -> dict[str, float]:
        """One finite number for each input, in the policy's order."""
        found: dict[str, Any] = {}
        for name, value in given.items() if isinstance(given, Mapping) else given:
            if name in found:
                raise Refused(f"{name} is given twice.")
            found[name] = value
        if missing := [name for name in self.inputs if name not in found]:
            raise Refused(f"missing: the {what} of {', '.join(missing)}.")
        numbers = dict.fromkeys(self.inputs, math.nan)
        for name in self.inputs:
            with suppress(TypeError, ValueError, OverflowError):
                numbers[name] = float(found[name])
            if not abs(numbers[name]) <= _LARGEST:
                raise Refused(f"the {what} of {name} is {found[name]!r}, not a finite number.")
        return numbers

    def _require_fresh(self, taken: dict[str, float], now: float) -> None:
        for name, stamp in taken.items():
            age, most = now - stamp, self._max_age + self._slow.get(name, 0)
            if not -1 / self.rate <= age <= most:
                cause = f"stale: {age:.3g} s old" if age > 0 else f"{-age:.3g} s in the future"
                hint = " Are the stamps in seconds, on the runner's `clock`?" * (abs(age) > 10)
                raise Refused(f"{name} is {cause}, and may be up to {most:.3g} s old.{hint}")
            last = self._stamps.get(name, -math.inf)
            if stamp < last or (stamp == last and name not in self._slow):
                raise Refused(f"{name} is repeated: it is no newer than at the last step.")

    def _require_rate(self) -> None:
        """One late call moves only the mean, and calls in bursts move only the median."""
        if len(self._calls) < _CALLS:
            return
        gaps = sorted(self._calls[i + 1] - self._calls[i] for i in range(_CALLS - 1))
        rates = [1 / max(gap, 1e-9) for gap in (sum(gaps) / len(gaps), gaps[len(gaps) // 2])]
        if all(abs(rate / self.rate - 1) > self._rate_tolerance for rate in rates):
            raise Refused(f"called at {rates[0]:.3g} Hz, but the policy is for {self.rate:g} Hz.")

    def _record(self, row: list[Any]) -> None:
        try:
            if self._log:
                csv.writer(self._log, lineterminator="\n").writerow(row)
        except OSError as error:  # a full disk must not stop the robot
            self.close()
            warnings.warn(f"the log ends here: {error}", RuntimeWarning, stacklevel=3)


def open_session(file: bytes | str) -> Any:
    """On the CPU and one thread: a policy is small, and threads would add jitter."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, so they need not be printed too
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def read_metadata(session: Any) -> dict[str, Any]:
    """Empty for a file that realgap did not export."""
    entries = session.get_modelmeta().custom_metadata_map
    if entries.get("format") != json.dumps(FORMAT):
        return {}
    if json.loads(entries.get("version", "0")) > VERSION:
        raise ValueError("a newer realgap exported it. Use that one, or the runner that it wrote.")
    if lacking := [key for key in _KEYS if key not in entries]:
        raise ValueError(f"its metadata lacks {', '.join(lacking)}. Export it again.")
    return {key: json.loads(entries[key]) for key in _KEYS}


def allowance(commands: Any, low: Any, high: Any) -> Any:
    """How far a command may be off: 1e-5 of its unit, or of half its range if that is less.

    It is never less than the step between two float32, which is larger from 128 up.
    """
    step = np.spacing(np.abs(commands).astype(np.float32))
    return np.maximum(TOLERANCE * np.minimum(1, (high - low) / 2), step)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Describe a policy, and check this runtime.")
    parser.add_argument("file", nargs="?", help="by default policy.onnx beside this script")
    try:
        runner = Runner(parser.parse_args(arguments).file)
    except Exception as error:  # ONNX Runtime's errors have no class in common
        print(f"The policy cannot be opened: {error}", file=sys.stderr)
        return 2
    encoding = sys.stdout.encoding or "ascii"  # a robot's terminal may not know N·m
    print(str(runner).encode(encoding, "replace").decode(encoding))
    try:
        difference = runner.check()
    except ValueError as error:
        print(f"FAILED: {error} Do not run it on the robot.", file=sys.stderr)
        return 1
    print(f"ONNX Runtime {onnxruntime.__version__} equals the trainer within {difference:.1e}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
