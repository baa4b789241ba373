"""What an exported file says about itself. Each entry is JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

import mujoco
import numpy as np
import onnx

from realgap import files, formats
from realgap.deployment.parity import Driven
from realgap.robot import Robot
from realgap.robot.drives import add_drives
from realgap.worlds import Twin

_REFERENCE_STEPS = 8
_MANUAL = (
    "Input 0 is (batch, signal): measurements in SI units, as in the metadata's `inputs`. "
    "Output 0 is (batch, command), as in its `outputs`. Call it `rate` times a second. "
    "If there is an input `state`, give zeros at the start, and then the last `next_state`."
)


@dataclass(frozen=True)
class Input:
    name: str
    unit: str


@dataclass(frozen=True)
class Output:
    name: str
    unit: str
    low: float
    high: float


def loop_gains(robot: Robot) -> dict[str, dict[str, float]]:
    """The kp and kd of each loop as the robot is to set them, and so without the fitted gain.

    They are by command. A loop of the model that no command drives has its `target`, 0, too.
    """
    spec = robot.model.spec()
    commands = {actuator: name for name, actuator in add_drives(spec, robot.commands)[0].items()}
    model, gains = spec.compile(), {}
    for actuator in map(model.actuator, range(model.nactuator)):
        kp, kd = (0.0 - actuator.biasprm[1:3]).tolist()
        if actuator.biastype[0] == mujoco.mjtBias.mjBIAS_AFFINE and (kp or kd):
            entry = {"kp": kp, "kd": kd}
            if actuator.gear[0] != 1:
                entry["gear"] = float(actuator.gear[0])
            if actuator.name not in commands:
                entry["target"] = 0.0
            gains[commands.get(actuator.name, f"actuator.{actuator.name}.ctrl")] = entry
    return gains


def origin(twin: Twin, fingerprint: str) -> dict[str, Any]:
    """Logs go by their names alone: a folder says nothing on the robot, and may be private."""
    logs = [
        {
            "name": PureWindowsPath(log.path).name,  # this splits at either kind of slash
            "fingerprint": log.fingerprint,
            "simulated": log.simulated,
        }
        for log in twin.logs
    ]
    model = twin.robot.model.name
    return {"origin": twin.origin, "model": model, "fingerprint": fingerprint, "logs": logs}


def reference(driven: Driven) -> dict[str, Sequence[Sequence[float]]]:
    """The start of the longest episode, with the trainer's commands."""
    world = driven.running.sum(axis=0).argmax()
    both = {"measurements": driven.measurements, "commands": driven.commands}
    # By way of text, so that each has only the digits of a float32.
    return {
        name: rows[:_REFERENCE_STEPS, world].astype(np.float32).astype(str).astype(float).tolist()
        for name, rows in both.items()
    }


def described(model: onnx.ModelProto, entries: Mapping[str, Any]) -> bytes:
    """The whole file."""
    model.doc_string = _MANUAL
    for key, value in {**formats.heading("onnx"), **entries}.items():
        model.metadata_props.add(key=key, value=json.dumps(files.plain(value), ensure_ascii=False))
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString(deterministic=True))
