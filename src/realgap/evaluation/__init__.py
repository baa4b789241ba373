"""How well a policy holds, and where it breaks."""

from realgap.evaluation.rates import Rate
from realgap.evaluation.stressing import Replay, Stress, replay, stress, success_rate

__all__ = ["Rate", "Replay", "Stress", "replay", "stress", "success_rate"]
