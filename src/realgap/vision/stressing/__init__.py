"""How far each fault of a camera can go before a locator fails."""

from realgap.vision.stressing.sweeping import LocatorStress, stress

__all__ = ["LocatorStress", "stress"]
