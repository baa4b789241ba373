"""Learning policies across a spread."""

from realgap.training.cross_entropy import CrossEntropy, train, train_each

__all__ = ["CrossEntropy", "train", "train_each"]
