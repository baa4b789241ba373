"""A check on the evidence by simulation, which does not rest on its derivatives."""

from collections.abc import Mapping

import numpy as np

from realgap.arrays import Array
from realgap.identification.replay import Replay
from realgap.identification.unknowns import Unknowns
from realgap.identification.windows import cut_windows
from realgap.monitoring.fleet.units import Alone

_WINDOWS = 100


def ill_served(unknowns: Unknowns, units: Mapping[str, Alone], centre: Array) -> set[str]:
    """The half of the units that lose most when the fleet's centre replaces their own values.

    Evidence is linearised at each unit's optimum, and can be far too sure away from it, as for a
    joint that friction held still. A unit that the centre predicts well is not odd, whatever that
    evidence says.
    """
    robot, losses = unknowns.assembly.robot, {}
    usual = np.median([list(unit.gaps.values()) for unit in units.values()], axis=0)
    for name, unit in units.items():
        windows = cut_windows(robot, unit.logs, unit.window, most=_WINDOWS)
        values = unknowns.values(np.array([unit.scores, centre]))
        errors = (Replay(robot, windows).predict(values) - windows.measured) / usual[:, None]
        squares = np.where(windows.valid, np.nan_to_num(errors**2, nan=1e6), 0)
        own, central = squares.sum(axis=(1, 2, 3)) / windows.valid.sum()
        losses[name] = central - own
    middle = np.median(list(losses.values()))
    return {name for name, loss in losses.items() if loss >= middle}
