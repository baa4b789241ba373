"""Playing commands open loop, from a pose at which the robot rests."""

from collections.abc import Mapping

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters.names import split
from realgap.worlds.assembly import assemble
from realgap.worlds.storing import best_world
from realgap.worlds.twin import Twin
from realgap.worlds.worlds import Trace, Worlds

_CLEAR = 0.1  # of a joint's range: nearer to a stop than this, it starts in the middle instead


def play(worlds: Worlds, start: Mapping[str, Array | float], commands: Named, ticks: int) -> Trace:
    """Hold each row of the commands, (world, row), for `ticks` steps. The last row only ends them.

    The trace begins with the start, so every `ticks`-th value belongs to a row. It is NaN for a
    world that blew up.
    """
    first = worlds.reset(start, commands={name: sent[:, :1] for name, sent in commands.items()})
    held = {name: np.repeat(sent[:, :-1], ticks, axis=1) for name, sent in commands.items()}
    later = worlds.advance(held, next(iter(held.values())).shape[1])
    blown = worlds.diverged[:, None]
    true, measured = (
        {
            name: np.where(blown, np.nan, np.hstack([a.get(name, v[:, :1]), v]))
            for name, v in b.items()
        }
        for a, b in ((first.true, later.true), (first.measured, later.measured))
    )
    return Trace(true, measured)


def rest(
    twin: Twin, wanted: Mapping[str, float] | None = None
) -> tuple[dict[str, float], dict[str, float]]:
    """A pose clear of the stops, and the commands that keep it from falling onto them.

    The pose holds the `wanted` joint positions, and the others only where they leave the model's.
    """
    robot, assembly = twin.robot, assemble(twin.robot)
    model = best_world(robot, twin.spread.best)[0].compile()
    data, pose, holding = mujoco.MjData(model), dict(wanted or {}), {}
    for joint in robot.model.names("joint"):
        name = f"joint.{joint}.position"
        if limits := robot.model.limits(joint):
            share = (data.joint(joint).qpos[0] - limits[0]) / (limits[1] - limits[0])
            if not _CLEAR < share < 1 - _CLEAR:
                pose.setdefault(name, sum(limits) / 2)
        if name in pose:
            data.joint(joint).qpos = pose[name]
    mujoco.mj_forward(model, data)
    for name in robot.command_names:
        _, joint, quantity, _ = split(name)
        actuator = model.actuator(assembly.actuators[name])
        gain = actuator.gainprm[0] or 1
        if quantity == "target":
            holding[name] = float(data.joint(joint).qpos[0])
        elif quantity == "ctrl" and actuator.biasprm[1] == -gain:  # the model's own position loop
            holding[name] = float(data.actuator(actuator.id).length[0])
        elif quantity == "force" or (
            quantity == "torque"
            and (robot.model.limits(joint) or f"joint.{joint}.position" in pose)
        ):
            load = data.joint(joint).qfrc_bias[0] - data.joint(joint).qfrc_passive[0]
            holding[name] = float(load / gain)
        else:
            low, high = assembly.command_limits(name)
            one_sided = not low < 0 < high and np.isfinite(high - low)
            holding[name] = (low + high) / 2 if one_sided else 0.0
    return pose, holding
