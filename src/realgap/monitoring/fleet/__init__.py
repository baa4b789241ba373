"""Several units of one design: what they share, which is odd, and what the next may be like."""

from realgap.monitoring.fleet.fitting import fit_fleet
from realgap.monitoring.fleet.result import Difference, Fleet, Quantity, Unit

__all__ = ["Difference", "Fleet", "Quantity", "Unit", "fit_fleet"]
