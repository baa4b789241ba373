"""From logs to a twin: how wrong the model is, and what is right."""

from realgap.identification.checks.checking import check
from realgap.identification.checks.finding import Finding
from realgap.identification.comparing import Comparison, compare
from realgap.identification.excitation.designing import excite
from realgap.identification.excitation.experiment import Excitation, Experiment
from realgap.identification.fitting import fit
from realgap.identification.learning.learning import Boxes, fit_boxes

__all__ = [
    "Boxes",
    "Comparison",
    "Excitation",
    "Experiment",
    "Finding",
    "check",
    "compare",
    "excite",
    "fit",
    "fit_boxes",
]
