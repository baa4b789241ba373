"""Whether a camera still sees as it did. It needs the extra "vision"."""

from realgap import extras

extras.require("vision", "watching photos")

from realgap.monitoring.photos.reference import Reference  # noqa: E402
from realgap.monitoring.photos.watching import watch_photo  # noqa: E402

__all__ = ["Reference", "watch_photo"]
