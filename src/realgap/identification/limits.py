"""Joint limits that the logs prove false."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from realgap.identification.smoothing import smooth
from realgap.logs import Log, Series
from realgap.logs.log import samples
from realgap.robot import Robot

_SLACK = 0.01  # of the range: real stops give a little, and sensors are noisy
_IMPACT = 0.012  # s at its entry speed that a joint may sink into a stop


def false_limits(robot: Robot, logs: Sequence[Log]) -> dict[str, str]:
    """Each joint that a log takes past its limits, with the evidence."""
    found = {}
    for joint in robot.model.names("joint"):
        name, limits = f"joint.{joint}.position", robot.model.limits(joint)
        if limits is None or name not in robot.measurements:
            continue
        low, high = limits
        for log in logs:
            positions = samples([log], name)
            beyond = np.maximum(low - positions, positions - high)
            logged = (s.measurements[name] for s in log.stretches if name in s.measurements)
            if sum(_passes(series, low, high) for series in logged) >= 3:
                found[joint] = (
                    f"{log.path.name} takes {joint} to {positions[beyond.argmax()]:.3g} "
                    f"{robot.unit(name)}, past its limits of {low:.3g} to {high:.3g}"
                )
                break
    return found


def _passes(series: Series, low: float, high: float) -> int:
    """How many samples lie further past a limit than an impact on a real stop would carry them."""
    beyond = np.maximum(low - series.values, series.values - high)
    outside = beyond > 0
    entries = np.flatnonzero(outside[1:] & ~outside[:-1])
    speeds = np.abs(smooth(series, series.time[entries]).rate) if len(entries) else np.empty(0)
    visit = np.searchsorted(entries, np.arange(len(beyond)))  # 0 before the first entry
    return int((beyond > _SLACK * (high - low) + _IMPACT * np.append(0, speeds)[visit]).sum())


def lift_limits(robot: Robot, logs: Sequence[Log]) -> Robot:
    """The robot without the limits that its logs pass. The model's notes say which."""
    reasons = {
        joint: f"Lifted a false limit: {evidence}."
        for joint, evidence in false_limits(robot, logs).items()
    }
    if not reasons:
        return robot
    return replace(robot, model=robot.model.without_limits(reasons))
