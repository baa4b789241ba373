"""The torque or force that a position or speed loop asks of its motor."""

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.delay import shifted
from realgap.worlds import Worlds
from realgap.worlds.assembly import Assembly, assemble

_JOINT, _AFFINE = int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtBias.mjBIAS_AFFINE)


def loops(assembly: Assembly) -> dict[str, list[str]]:
    """`joint.<name>.torque` or `.force` of each joint under a loop, and the commands behind it.

    Where that name is itself a command, such as a feed-forward torque, it is left out.
    """
    model, found, looped = assembly.model, dict[str, list[str]](), set()
    for command, name in assembly.actuators.items():
        actuator = model.actuator(name)
        if actuator.trntype[0] == _JOINT:
            joint = model.joint(actuator.trnid[0]).name
            if joint in assembly.robot.model.names("joint"):
                effort = (
                    f"joint.{joint}.{'force' if assembly.robot.model.slides(joint) else 'torque'}"
                )
                found.setdefault(effort, []).append(command)
                looped |= {effort} if actuator.biastype[0] == _AFFINE else set()
    return {n: sent for n, sent in found.items() if n in looped and n not in assembly.actuators}


def effort_limits(assembly: Assembly, effort: str) -> tuple[float, float]:
    """Where the model saturates it; infinite where it does not."""
    model, total = assembly.model, np.zeros(2)
    for command in loops(assembly)[effort]:
        actuator = model.actuator(assembly.actuators[command])
        own = actuator.forcerange if actuator.forcelimited[0] else np.array([-np.inf, np.inf])
        total += np.sort(own * actuator.gear[0])
    if model.jnt_actfrclimited[actuator.trnid[0]]:
        total = total.clip(*model.jnt_actfrcrange[actuator.trnid[0]])
    return float(total[0]), float(total[1])


def efforts(worlds: Worlds, sent: Named, true: Named) -> dict[str, Array]:
    """Each effort before any saturation, from commands and states at the same ticks."""
    assembly, found = assemble(worlds.robot), dict[str, Array]()
    for effort, commands in loops(assembly).items():
        stem = effort.rpartition(".")[0]
        position, speed = true[f"{stem}.position"], true[f"{stem}.velocity"]
        found[effort] = np.zeros_like(position)
        for command in commands:
            actuator = assembly.model.actuator(assembly.actuators[command])
            late = worlds.values[f"actuator.{actuator.name}.delay"] / worlds.timestep
            gain = worlds.values.get(f"actuator.{actuator.name}.gain", np.ones(1))[:, None]
            gear, (constant, stiffness, damping) = actuator.gear[0], actuator.biasprm[:3]
            force = actuator.gainprm[0] * shifted(sent[command], late, 0, position.shape[1])
            force += constant + gear * (stiffness * position + damping * speed)
            found[effort] += gear * gain * force
    return found
