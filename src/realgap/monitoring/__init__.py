"""Back from the robot: why a run failed, how real trials went, and whether the twin still holds."""

from realgap.monitoring.attempting import attempts
from realgap.monitoring.causes import Cause
from realgap.monitoring.changes import Reading
from realgap.monitoring.diagnosing import Diagnosis, diagnose
from realgap.monitoring.repairing import Repair, repair
from realgap.monitoring.watching import Watched, watch

__all__ = [
    "Cause",
    "Diagnosis",
    "Reading",
    "Repair",
    "Watched",
    "attempts",
    "diagnose",
    "repair",
    "watch",
]
