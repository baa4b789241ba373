"""Finds an object in pictures with a locator that realgap exported.

It needs only NumPy, OpenCV and ONNX Runtime.

    runner = Runner("locator.onnx")
    seen = runner.locate(picture)  # uint8 RGB, (row, column, 3), of the calibrated size
    if seen.pixel is not None:
        reach_for(seen.position)  # m; x right, y down, z ahead

`python -m locator_runner MODEL PHOTO...` prints what it sees.
"""

from .searching import Runner, Sighting

__all__ = ["Runner", "Sighting"]
