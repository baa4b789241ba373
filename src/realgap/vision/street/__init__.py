"""A street with vehicles, people and weather, as a camera and a LiDAR see it."""

from realgap.vision.street.scene import Street

__all__ = ["Street"]
