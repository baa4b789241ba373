import numpy as np
import pytest

import realgap as rg
from realgap.tasks import Balance, LinearPolicy

ANGLE, TORQUE = "joint.hinge.position", "joint.hinge.torque"


@pytest.fixture(scope="session")
def upright():
    return Balance(pose={ANGLE: np.pi}, rate=100, seconds=1.2, limit=2)


@pytest.fixture(scope="session")
def holder():
    """A PD controller, as a trained policy."""
    inputs, gains = ("joint.hinge.error", "joint.hinge.speed"), np.array([[-0.6, -0.5]])
    return LinearPolicy(inputs, {TORQUE: (-2.0, 2.0)}, 100, gains, np.zeros(1))


@pytest.fixture(scope="session")
def real_pole(recorded):
    """The simulated stand-in that `fitted_pole` was fitted to."""
    return rg.load(recorded)._stand_in.hidden(0)
