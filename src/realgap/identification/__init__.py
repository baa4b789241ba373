"""From logs to a twin: how wrong the model is, and what is right."""

from realgap.identification.checks import Finding, check
from realgap.identification.comparing import Comparison, Gap, compare
from realgap.identification.fitting import fit

__all__ = ["Comparison", "Finding", "Gap", "check", "compare", "fit"]
