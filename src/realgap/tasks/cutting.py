"""How many episodes make a piece of work."""

import mujoco

from realgap.errors import InputError
from realgap.parallel.pieces import CLUSTER
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble
from realgap.worlds.devices import CPU

# Each piece repeats Python's part of a step. That takes as long as the physics of 5 to 20 worlds
# with contacts, and of 100 to 250 worlds otherwise, so these keep the loss to a few percent.
HEAVY, LIGHT = 512, 2048
ON_DEVICE = 8192  # a GPU needs thousands of worlds to be busy, and memory for each


def require_local(device: str) -> None:
    if device != CPU and CLUSTER.get():
        raise InputError(f'the device "{device}" cannot be used on Ray. Choose one of the two.')


def piece_size(twin: Twin, device: str = CPU) -> int:
    """The fewest episodes in a piece. It depends on the robot alone, since an effect that sleeps
    or the rounding of a matrix product may depend on which worlds share a batch."""
    if device != CPU:
        require_local(device)
        return ON_DEVICE
    assembly = assemble(twin.robot)
    touches = not assembly.model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    interrupted = any(effect.stage == "physics" for effect in twin.robot.effects)
    return HEAVY if touches and not interrupted else LIGHT
