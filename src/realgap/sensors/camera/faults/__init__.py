"""What a real camera does to an ideal picture."""

from realgap.sensors.camera.faults.catalogue import FAULTS, fault_parameters, fault_spread
from realgap.sensors.camera.faults.developing import develop, follow, margin, nudged
from realgap.sensors.camera.faults.shot import Motion

__all__ = [
    "FAULTS",
    "Motion",
    "develop",
    "fault_parameters",
    "fault_spread",
    "follow",
    "margin",
    "nudged",
]
