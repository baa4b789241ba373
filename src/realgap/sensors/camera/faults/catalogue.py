"""The parameters of a camera's faults."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from realgap.arrays import Array
from realgap.errors import InputError, choices, listed
from realgap.parameters import Choice, Distribution, Normal, Parameter, Spread, Uniform
from realgap.parameters.distributions import Amount, Near
from realgap.parameters.names import split


@dataclass(frozen=True)
class Fault:
    """One quantity of a camera. At `nominal` it changes nothing."""

    unit: str
    low: float
    high: float
    severe: float | None  # plain to see, and the end of a sweep; None if it only shapes a fault
    ordinary: Distribution | None = None  # among working cameras, indoors
    nominal: float = 0.0

    @property
    def prior(self) -> Distribution | None:
        if self.severe is None:
            return None
        reach = abs(self.severe - self.nominal)
        return Near(self.nominal, reach / 4) if self.low < self.nominal else Amount.around(0, reach)


def _at_times(*values: float, among: int) -> Choice:
    return Choice((*[0.0] * (among - len(values)), *values))


# In the order in which they act. A normal draw below `low` is clipped, and so turns its fault off.
FAULTS: Mapping[str, Fault] = {
    "delay": Fault("s", 0, 10, 0.2),
    **{f"turn[{axis}]": Fault("rad", -0.5, 0.5, 0.05) for axis in "xyz"},
    **{f"shift[{axis}]": Fault("m", -1, 1, 0.02) for axis in "xyz"},
    "rolling_shutter": Fault("s", 0, 1, 0.08),
    "distortion[k1]": Fault("", -1, 1, -0.3),
    "distortion[k2]": Fault("", -1, 1, 0.3),
    "fog": Fault("1/m", 0, 100, 1.0),
    "rain": Fault("mm/h", 0, 500, 80),
    "motion_blur": Fault("s", 0, 1, 0.04, _at_times(0.002, 0.004, 0.007, among=10)),
    "aperture": Fault("m", 0, 0.2, 0.02),
    "focus": Fault("m", 0.01, 1e6, None, nominal=1.0),
    "defocus": Fault("px", 0, 100, 5, Normal(0.6, 0.45)),
    "drops": Fault("", 0, 1, 0.3),
    "dust": Fault("", 0, 1, 0.4, _at_times(0.02, among=20)),
    "glare": Fault("", 0, 10, 1.0, _at_times(0.03, 0.1, among=20)),
    "vignetting": Fault("", 0, 0.99, 0.85, Normal(0.1, 0.15)),
    "flicker": Fault("", 0, 1, 0.8),
    "flicker_rate": Fault("Hz", 0, 1e5, None, nominal=100.0),
    "exposure": Fault("stops", -12, 12, 3, Normal(0, 0.45)),
    "white_balance[red]": Fault("stops", -4, 4, 1, Normal(0, 0.15)),
    "white_balance[blue]": Fault("stops", -4, 4, 1, Normal(0, 0.2)),
    "shot_noise": Fault("", 0, 2, 0.25, Normal(0.015, 0.015)),
    "read_noise": Fault("", 0, 1, 0.05, Normal(0.001, 0.0015)),
    "contrast": Fault("", 0.1, 10, 2, Uniform(0.85, 1.2), nominal=1.0),
    "saturation": Fault("", 0, 10, 0, Uniform(0.7, 1.25), nominal=1.0),
    "sharpening": Fault("", 0, 10, 3, Normal(0, 0.5)),
    "compression": Fault("", 0, 0.99, 0.95, Normal(0.1, 0.2)),
    "depth_noise": Fault("1/m", 0, 1, 0.02),
    "depth_holes": Fault("", 0, 1, 0.3),
}


def fault_parameters(camera: str = "main") -> dict[str, Parameter]:
    """The parameters `camera.<camera>.<fault>`, by name."""
    named = {f"camera.{camera}.{quantity}": fault for quantity, fault in FAULTS.items()}
    return {
        name: Parameter(
            name, f.nominal, f.unit, f.low, f.high, prior=f.prior, swept=f.prior is not None
        )
        for name, f in named.items()
    }


def fault_spread(camera: str = "main") -> Spread:
    """The mild to moderate faults of ordinary cameras. None of them moves a label."""
    usual = {f"camera.{camera}.{name}": f.ordinary for name, f in FAULTS.items() if f.ordinary}
    return Spread(fault_parameters(camera)).randomized(usual)


def by_quantity(
    values: Mapping[str, ArrayLike], count: int, camera: str | None
) -> dict[str, Array]:
    """Every fault's value, (count,). Other things and other cameras are left aside."""
    found = {quantity: np.full(count, float(fault.nominal)) for quantity, fault in FAULTS.items()}
    cameras = set()
    for name, value in values.items():
        kind, owner, _, _ = split(name)
        quantity = name.removeprefix(f"camera.{owner}.")
        if kind == name and name not in FAULTS:
            raise InputError(f'a camera has no fault "{name}". {choices(name, FAULTS, "Faults")}')
        if quantity in FAULTS and (not owner or camera in (None, owner)):
            cameras |= {owner} - {""}
            found[quantity] = _checked(name, FAULTS[quantity], value, count)
    if len(cameras) > 1:
        raise InputError(f"these are the faults of {listed(sorted(cameras))}. Name the camera.")
    return found


def _checked(name: str, fault: Fault, value: ArrayLike, count: int) -> Array:
    given = np.asarray(value, float)
    if given.shape not in ((), (1,), (count,)):
        raise InputError(f"{name} needs one value, or one for each of the {count} pictures.")
    if (wrong := given[~((given >= fault.low) & (given <= fault.high))]).size:
        raise InputError(f"{name} must be from {fault.low:g} to {fault.high:g}, not {wrong[0]:g}.")
    return np.broadcast_to(given, count)
