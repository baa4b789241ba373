"""How many episodes make a piece of work."""

from realgap.errors import InputError
from realgap.parallel.pieces import CLUSTER
from realgap.tasks.task import Task
from realgap.worlds import Twin
from realgap.worlds.devices import CPU
from realgap.worlds.worlds import ticks_per_period

FEWEST, MOST = 512, 8192
_MOST_LASTING = 1024  # the state of an effect such as soil may take a megabyte in each world
_LOSS = 0.04  # of the time, that a cut may cost
# In what one degree of freedom of one world costs in one tick: a step's or an effect's call for
# the whole batch, and an effect's work for one world.
_CALL, _EFFECT = 500, 3
ON_DEVICE = 8192  # a GPU needs thousands of worlds to be busy, and memory for each


def require_local(device: str) -> None:
    if device != CPU and CLUSTER.get():
        raise InputError(f'the device "{device}" cannot be used on Ray. Choose one of the two.')


def piece_size(task: Task, twin: Twin, device: str = CPU) -> int:
    """The fewest episodes in a piece. It does not depend on the cores or the cluster, since an
    effect's sleep or a matrix product's rounding may depend on which worlds share a batch."""
    if device != CPU:
        require_local(device)
        return ON_DEVICE
    if any(effect.cpu_only for effect in twin.robot.effects):
        return FEWEST  # rays and crowds take far more time and memory in each world than physics
    model = twin.robot.model.compiled
    ticks = ticks_per_period(task.rate, model.opt.timestep)
    calls = ticks * sum(effect.stage == "physics" for effect in twin.robot.effects)
    # Each piece repeats Python's part of a step, which takes about as long as this many worlds do.
    python = _CALL * (1 + calls) / (ticks * model.nv + _EFFECT * calls + 1)
    most = _MOST_LASTING if any(effect.lasting for effect in twin.robot.effects) else MOST
    return min(max(round(python / _LOSS), FEWEST), most)
