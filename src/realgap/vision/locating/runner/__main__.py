"""Prints where a locator sees its object in some photos."""

import sys

import cv2

from . import Runner

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: python -m locator_runner MODEL PHOTO...")
    runner = Runner(sys.argv[1])
    for path in sys.argv[2:]:
        photo = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        try:
            print(path, "cannot be read" if photo is None else runner.locate(photo))
        except ValueError as error:
            sys.exit(f"{path}: {error}")
