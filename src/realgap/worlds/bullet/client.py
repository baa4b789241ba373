"""Loading PyBullet, keeping it quiet, and sharing its clients."""

import ctypes
import functools
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from realgap.arrays import Array
from realgap.extras import require

_MOST_SPARE = 4  # a client takes a tenth of a second to start, and holds 30 MB
_GIVE = 1e-9  # of every constraint, so that redundant ones can be solved
_spare: list[int] = []


def require_extra() -> None:
    """Raise InputError unless PyBullet is installed."""
    require("pybullet", "the second engine")


@functools.cache
def library() -> Any:
    require_extra()
    with silenced(2):  # it announces its build time
        return importlib.import_module("pybullet")


@functools.cache
def _runtime() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if os.name == "nt" else None)


@contextmanager
def silenced(descriptor: int = 1) -> Iterator[None]:
    """Inside, what C code prints goes nowhere."""
    _runtime().fflush(None)
    kept, nowhere = os.dup(descriptor), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, descriptor)
        yield
    finally:
        _runtime().fflush(None)
        os.dup2(kept, descriptor)
        os.close(kept)
        os.close(nowhere)


class Client:
    """One empty simulation. Its attributes are PyBullet's, with functions bound to it."""

    def __init__(self, timestep: float, gravity: Array, direct: bool) -> None:
        bullet = library()
        self.id: int = _spare.pop() if _spare else bullet.connect(bullet.DIRECT)
        self.shapes: dict[tuple[int, bytes], int] = {}
        """The collision shape of each geom, at each size, which its worlds share."""
        self.setGravity(*gravity)
        self.direct = direct
        """Whether it solves constraints by pivoting, and not by Bullet's usual iterations."""
        self.setPhysicsEngineParameter(
            fixedTimeStep=timestep,
            constraintSolverType=bullet.CONSTRAINT_SOLVER_LCP_DANTZIG
            if direct
            else bullet.CONSTRAINT_SOLVER_LCP_SI,
            globalCFM=_GIVE * timestep * direct,
            minimumSolverIslandSize=0,  # each world is solved by itself
            numSolverIterations=500,
            solverResidualThreshold=1e-11,
            deterministicOverlappingPairs=1,
        )

    def __getattr__(self, name: str) -> Any:
        found = getattr(library(), name)
        if callable(found):
            found = functools.partial(found, physicsClientId=self.id)
        setattr(self, name, found)
        return found

    def release(self) -> None:
        with silenced():
            if len(_spare) < _MOST_SPARE:
                self.resetSimulation()
                _spare.append(self.id)
            else:
                self.disconnect()


def xyzw(quat: Array) -> list[float]:
    """MuJoCo's quaternion in Bullet's order."""
    return [*quat[1:], quat[0]]
