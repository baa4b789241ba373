"""The state that a window starts from, as far as its measurements tell."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import scipy

from realgap.arrays import Array, Named
from realgap.identification.footing import footings, stood
from realgap.identification.smoothing import Smooth
from realgap.parameters.names import split
from realgap.robot.model import coupled_joints
from realgap.robot.signals import components
from realgap.worlds.assembly import Assembly


@dataclass(frozen=True)
class Starts:
    """Which state signals a window sets, where each comes from, and how uncertain it is."""

    derived: Mapping[str, str]  # a speed: the position or orientation that gives it
    errors: Mapping[str, Array]  # (window,), for every state signal that is set
    stood: Mapping[str, Array] = field(default_factory=dict)  # (window,): what a footing gives

    def state(self, values: Named, rates: Named, rows: slice = slice(None)) -> dict[str, Array]:
        """The state, from measured `values` and their `rates` of change. Those are of the windows
        in `rows`, any number of times over."""
        count = len(next(iter(values.values())))
        values = {
            **values,
            **{name: np.resize(own[rows], count) for name, own in self.stood.items()},
        }
        state = {name: values[name] for name in self.errors if name not in self.derived}
        for name, source in self.derived.items():
            if split(name).quantity == "gyro":
                state[name] = body_rates(source, values, rates)["xyz".index(split(name).component)]
            else:
                state[name] = rates[source]
        return state

    def first(self, measured: Mapping[str, Smooth]) -> dict[str, Array]:
        """The state at the start of every window, as it was measured."""
        return self.state(
            {name: part.value[:, 0] for name, part in measured.items()},
            {name: part.rate[:, 0] for name, part in measured.items()},
        )


def body_rates(orientation: str, values: Named, rates: Named) -> Array:
    """Angular velocity in the body's frame, (3, ...), from a quaternion and its derivative."""
    turn, change = (np.stack([of[n] for n in components(orientation)]) for of in (values, rates))
    return 2 * (
        turn[0] * change[1:] - change[0] * turn[1:] - np.cross(turn[1:], change[1:], axis=0)
    )


def rotations(orientation: str, values: Named) -> "scipy.spatial.transform.Rotation":
    """From the body's frame to the world's."""
    parts = np.stack([values[name] for name in components(orientation)], axis=-1)
    return scipy.spatial.transform.Rotation.from_quat(parts, scalar_first=True)


def measured_starts(assembly: Assembly, measured: Mapping[str, Smooth]) -> Starts:
    """Take each speed from its own sensor or from its position, whichever is the less noisy."""
    derived, errors = {}, {}
    # Two noisy starts would strain a coupling, and its recoil would seem to tell the sides apart.
    pairs = coupled_joints(assembly.model)
    led = {follower for follower, leader in pairs if f"joint.{leader}.position" in measured}
    for name in assembly.state:
        kind, owner, quantity, component = split(name)
        if kind == "joint" and owner in led:
            continue
        # A smoothed start is also a little biased, so its error is never taken to be tiny.
        if name in measured:
            share = 0.01 if quantity in ("velocity", "gyro") else 0.001
            errors[name] = np.hypot(measured[name].value_error, share * measured[name].value.std())
        if quantity == "velocity":
            source = f"{kind}.{owner}.position" + (f"[{component}]" if component else "")
            read, factor = source, 1
        elif quantity == "gyro":
            source, factor = f"body.{owner}.orientation", 2
            read = f"{source}[{component}]"
        else:
            continue
        if read in measured:
            error = factor * np.hypot(measured[read].rate_error, 0.01 * measured[read].rate.std())
            if name not in errors or np.median(error) < np.median(errors[name]):
                derived[name], errors[name] = source, error
    return Starts(derived, {name: error[:, 0] for name, error in errors.items()})


def choose_starts(assembly: Assembly, measured: Mapping[str, Smooth]) -> Starts:
    """What is measured, and what follows from standing on the floor."""
    starts = measured_starts(assembly, measured)
    if not footings(assembly):
        return starts
    found = list(stood(assembly, starts.first(measured)))
    doubts = {name: error for name, _, error in found}
    return Starts(
        starts.derived, {**starts.errors, **doubts}, {name: own for name, own, _ in found}
    )
