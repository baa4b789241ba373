"""Making part of the state follow a log, while the rest is simulated.

The prescribed degrees of freedom get an armature that dwarfs the robot, and each step the force
that carries that armature to the next logged value. The rest of the robot then feels their true
acceleration, which it would not if their state were overwritten.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import scipy
from mujoco.batch import Batch

from realgap.arrays import Array, Named
from realgap.parameters.names import split, whole
from realgap.robot.signals import components
from realgap.worlds.addresses import Address

_HEAVY = 1e7  # times the inertia that a degree of freedom has


def speed_of(name: str) -> str:
    """The state signal that is the rate of this one; a speed is its own."""
    stem = whole(name).rpartition(".")[0]
    _, _, quantity, component = split(name)
    rate = {"position": "velocity", "orientation": "gyro"}.get(quantity, quantity)
    return f"{stem}.{rate}" + (f"[{component}]" if component else "")


@contextmanager
def locked(batch: Batch, dofs: Iterable[int]) -> Iterator[None]:
    """Inside, these degrees of freedom cannot accelerate."""
    chosen, armature = list(dofs), batch.expand("dof_armature")
    before = armature[:, chosen]
    armature[:, chosen] = _HEAVY * batch.model.dof_M0[chosen]
    yield
    armature[:, chosen] = before


@contextmanager
def following(batch: Batch, state: Mapping[str, Address], wanted: Named) -> Iterator[None]:
    """A step taken inside ends with the state signals among `wanted`, (world,), at those values."""
    timestep = batch.model.opt.timestep
    speeds = {
        state[name].slot: speed for name, speed in _speeds(batch, state, wanted, timestep).items()
    }
    if not speeds:
        yield
        return
    dofs, forces = list(speeds), batch.bind("qfrc_applied")
    before, change = forces[:, dofs], np.stack(list(speeds.values()), 1) - batch.qvel[:, dofs]
    forces[:, dofs] = _HEAVY * batch.model.dof_M0[dofs] * change / timestep
    with locked(batch, dofs):
        yield
    forces[:, dofs] = before


def _speeds(
    batch: Batch, state: Mapping[str, Address], wanted: Named, timestep: float
) -> dict[str, Array]:
    """The speeds that reach the wanted positions in one step, or else the wanted speeds."""
    speeds = {n: v for n, v in wanted.items() if n in state and state[n].field == "qvel"}
    for name, value in wanted.items():
        if name.endswith(".orientation[w]"):
            parts = components(whole(name))
            now = scipy.spatial.transform.Rotation.from_quat(
                batch.qpos[:, [state[n].slot for n in parts]], scalar_first=True
            )
            soon = scipy.spatial.transform.Rotation.from_quat(
                np.stack([wanted[n] for n in parts], 1), scalar_first=True
            )
            turn = (now.inv() * soon).as_rotvec() / timestep
            speeds |= dict(zip(map(speed_of, parts[1:]), turn.T, strict=True))
        elif name in state and split(name).quantity == "position":
            speeds[speed_of(name)] = (value - batch.qpos[:, state[name].slot]) / timestep
    return speeds
