"""The picture of docs/reference/sensors.md, and what the faults cost.

python benchmarks/fault_pictures.py docs/pictures/camera-faults.jpg
"""

import sys
import time

import cv2
import numpy as np
from PIL import Image

from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.catalogue import fault_spread
from realgap.sensors.camera.faults.developing import develop, margin
from realgap.sensors.camera.frames import Frames
from realgap.vision.looks.kinds import drawn
from realgap.vision.synthesis.table_top import TableTop

CAMERA, EXTRA = Calibration.ideal(256, 192, 230), 72
CASES = [
    {},
    {"distortion[k1]": -0.3},
    {"rolling_shutter": 0.2},
    {"turn[z]": 0.1},
    {"fog": 0.5},
    {"rain": 80},
    {"motion_blur": 0.04},
    {"defocus": 2},
    {"aperture": 0.05, "focus": 0.6},
    {"drops": 0.2},
    {"dust": 0.3},
    {"glare": 0.6},
    {"vignetting": 0.9},
    {"flicker": 0.8, "rolling_shutter": 0.04},
    {"exposure": 2},
    {"white_balance[blue]": -1},
    {"shot_noise": 0.2},
    {"compression": 0.93},
    {"depth_noise": 0.05},
    {"depth_holes": 0.12},
]


def ideal(seed: int) -> Frames:
    wide = CAMERA.cropped(-EXTRA, -EXTRA, CAMERA.width + 2 * EXTRA, CAMERA.height + 2 * EXTRA)
    scene = TableTop(calibration=CAMERA, vary=("textures", "colours", "distractors"))
    luck = Randomness.seeded(seed, 1)
    shot = scene.shot(drawn(scene.spread, luck), luck, wide)
    return Frames(shot.colour[None], shot.depth[None])


def tile(frames: Frames, faults: dict[str, float]) -> np.ndarray:
    keys = Randomness.seeded(2, 1)
    assert margin(CAMERA, faults, keys) <= EXTRA
    found = develop(frames, CAMERA, faults, keys)
    picture = found.colour[0]
    if any(name.startswith("depth") for name in faults):
        levels = found.depth[0] * (140 / np.median(frames.depth))
        picture = cv2.cvtColor(cv2.convertScaleAbs(levels), cv2.COLOR_GRAY2RGB)
    framed = np.pad(picture, ((20, 4), (2, 2), (0, 0)), constant_values=255)
    title = ", ".join(f"{name} {value:g}" for name, value in faults.items()) or "no faults"
    return cv2.putText(framed, title, (3, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    frames = ideal(int(sys.argv[2]) if sys.argv[2:] else 0)
    tiles = [tile(frames, faults) for faults in CASES]
    sheet = np.vstack([np.hstack(tiles[k : k + 4]) for k in range(0, len(tiles), 4)])
    Image.fromarray(sheet).save(sys.argv[1], quality=88)
    keys = Randomness.seeded(0, 200)
    for size in (128, 128), (192, 192), (640, 480):
        many = Frames(np.broadcast_to(cv2.resize(frames.colour[0], size), (200, *size[::-1], 3)))
        start = time.process_time()
        develop(many, Calibration.ideal(*size, 570), fault_spread().draw_with(keys), keys)
        print(f"{size[0]} × {size[1]}: {5 * (time.process_time() - start):.1f} ms of CPU a picture")
