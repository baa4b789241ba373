"""How renders differ from photos, and which settings would close the gap."""

from realgap.vision.gaps.comparing import Gap, PictureGaps, compare_pictures

__all__ = ["Gap", "PictureGaps", "compare_pictures"]
