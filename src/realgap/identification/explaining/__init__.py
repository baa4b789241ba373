"""Finding the physics that a model lacks."""

from realgap.identification.explaining.choosing import explain

__all__ = ["explain"]
