"""Joint limits that the logs prove false."""

from collections.abc import Sequence

import numpy as np

from realgap.logs import Log
from realgap.logs.log import samples
from realgap.robot import Robot

_SLACK = 0.01  # of the range: real stops give a little, and sensors are noisy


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
            if (beyond > _SLACK * (high - low)).sum() >= 3:
                found[joint] = (
                    f"{log.path.name} takes {joint} to {positions[beyond.argmax()]:.3g} "
                    f"{robot.unit(name)}, past its limits of {low:.3g} to {high:.3g}"
                )
                break
    return found


def lift_limits(robot: Robot, logs: Sequence[Log]) -> Robot:
    """The robot without the limits that its logs pass. The model's notes say which."""
    reasons = {
        joint: f"Lifted a false limit: {evidence}."
        for joint, evidence in false_limits(robot, logs).items()
    }
    if not reasons:
        return robot
    model = robot.model.without_limits(reasons)
    return Robot(model, robot.commands, robot.measurements, robot.effects)
