"""The batched simulator, and the twin that it runs. Nothing else steps physics."""

from realgap.worlds.twin import Estimate, Twin
from realgap.worlds.worlds import Trace, Worlds

__all__ = ["Estimate", "Trace", "Twin", "Worlds"]
