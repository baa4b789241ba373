"""Learning policies across a spread."""

from realgap.training.cross_entropy import CrossEntropy, train

__all__ = ["CrossEntropy", "train"]
