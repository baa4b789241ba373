"""Whether a camera still sees as it did. It needs the extra "vision"."""

from realgap import extras

extras.require("vision", "watching photos")
