"""What pictures show of the camera that took them."""

from realgap.sensors.camera.estimating.traits import Traits, measure, traits_of

__all__ = ["Traits", "measure", "traits_of"]
