"""The batched simulator, and the twin that it runs. Nothing else steps physics."""

from realgap.worlds.twin import Twin
from realgap.worlds.worlds import Trace, Worlds

__all__ = ["Trace", "Twin", "Worlds"]
