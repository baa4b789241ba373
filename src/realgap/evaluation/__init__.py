"""How well a policy holds, and where it breaks."""

from realgap.evaluation.margins import Margin
from realgap.evaluation.rates import Rate
from realgap.evaluation.stressing import Replay, Stress, replay, stress, success_rate

__all__ = ["Margin", "Rate", "Replay", "Stress", "replay", "stress", "success_rate"]
