"""From logs to a twin: how wrong the model is, and what is right."""

from realgap.identification.checks import Finding, check
from realgap.identification.comparing import Comparison, Gap, compare
from realgap.identification.excitation import Excitation, Experiment, excite
from realgap.identification.fitting import fit
from realgap.identification.learning import Boxes, learn

__all__ = [
    "Boxes",
    "Comparison",
    "Excitation",
    "Experiment",
    "Finding",
    "Gap",
    "check",
    "compare",
    "excite",
    "fit",
    "learn",
]
