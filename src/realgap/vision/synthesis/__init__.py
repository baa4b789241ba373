"""Labelled sets of rendered pictures."""

from realgap.vision.synthesis.table_top import TableTop
from realgap.vision.synthesis.writing import synthesise

__all__ = ["TableTop", "synthesise"]
