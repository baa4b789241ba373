"""How scenes vary in looks, as named parameters of a spread."""

from realgap.vision.looks.kinds import KINDS, drawn, looks

__all__ = ["KINDS", "drawn", "looks"]
