"""Commands for the next experiment."""

from realgap.identification.excitation.designing import excite
from realgap.identification.excitation.experiment import Aim, Excitation, Experiment, Limit

__all__ = ["Aim", "Excitation", "Experiment", "Limit", "excite"]
