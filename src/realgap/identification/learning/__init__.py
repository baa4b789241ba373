"""Grey and black boxes: networks that are trained on logs, and run as effects."""

from realgap.identification.learning.learning import Boxes, learn
from realgap.identification.learning.scoring import BoxGap, Share

__all__ = ["BoxGap", "Boxes", "Share", "learn"]
