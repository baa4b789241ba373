"""How well a policy holds, and where it breaks."""

from realgap.evaluation.margins import Margin
from realgap.evaluation.rates import Rate
from realgap.evaluation.stressing import Stress, stress, success_rate

__all__ = ["Margin", "Rate", "Stress", "stress", "success_rate"]
