"""How often `watch` alarms on photos, unchanged and with planted faults.

    REALGAP_DATA=... python benchmarks/photo_watch.py

Every photo is judged against a reference that does not hold it. Faults are planted with `develop`,
and every photo, changed or not, is then saved as JPEG.
"""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tabulate import tabulate

from realgap.monitoring.photos.reference import Reference
from realgap.monitoring.photos.watching import watch_photo
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import develop
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.photos import listed_photos, read_photo
from realgap.sensors.camera.tones import encoded, linear

DATA = Path(os.environ["REALGAP_DATA"]) / "vision"
CAMERA = Calibration.ideal(640, 480, 550)
MOUNT, EXPOSURE = "camera.main.mount", "camera.main.exposure"
CASES = {  # the faults, and the name that should be given
    "Unchanged": ({}, None),
    "Turned by 0.25°": ({"turn[y]": np.radians(0.25)}, MOUNT),
    "Tilted by 3°": ({"turn[x]": np.radians(3)}, MOUNT),
    "Rolled by 1°": ({"turn[z]": np.radians(1)}, MOUNT),
    "Half a stop darker": ({"exposure": -0.5}, EXPOSURE),
    "A stop brighter": ({"exposure": 1}, EXPOSURE),
    "Two stops darker": ({"exposure": -2}, EXPOSURE),
    "0.3 stops less blue": ({"white_balance[blue]": -0.3}, "camera.main.white_balance[blue]"),
    "A shadow over one side": ({"shadow": 1}, "light.scene.pattern"),
    "1.5 px of defocus": ({"defocus": 1.5}, "camera.main.defocus"),
}
Trial = tuple[list[np.ndarray], list[np.ndarray]]  # the reference, and the photos to judge


def photos(folder: str) -> list[np.ndarray]:
    return [read_photo(path) for path in listed_photos([DATA / folder])]


def fixed(few: bool) -> Iterator[Trial]:
    """A fixed camera, before which a person waves a board that fills up to half of the view."""
    every = photos("checkerboard")
    for first, second in (every[:6], every[6:]), (every[6:], every[:6]):
        yield (first[:1] if few else first), second


def collages() -> Iterator[Trial]:
    """Simulated: one real photo as the scene, with pieces of others that come and go, and noise."""
    every, random = photos("tabletop"), np.random.default_rng(1)
    for scene in every[5::10]:
        made = []
        for _ in range(10):
            cover = np.zeros(scene.shape[:2], np.uint8)
            for x, y, long, short, turn in random.uniform(
                (100, 80, 40, 25, 0), (540, 400, 110, 70, 180), (4, 5)
            ).astype(int):
                cv2.ellipse(cover, (x, y), (long, short), float(turn), 0, 360, 1, -1)
            mixed = np.where(cover[..., None], every[random.integers(len(every))], scene)
            faults = {"shot_noise": 0.03, "exposure": random.normal(0, 0.05)}
            made.append(planted(mixed, faults, int(random.integers(1 << 30))))
        yield made[:8], made[8:]


def carried() -> Iterator[Trial]:
    """A camera that is carried round a table. Its first 50 photos are the reference."""
    every = photos("tabletop")
    yield every[:50], every[50::2]


def planted(photo: np.ndarray, faults: dict[str, float], seed: int = 0) -> np.ndarray:
    if "shadow" in faults:
        shade = 1 - 0.5 * np.clip((220 - np.arange(480)) / 60, 0, 1, dtype=np.float32)
        return encoded(linear(photo) * shade[:, None, None])
    return develop(Frames(photo[None]), CAMERA, faults, Randomness.seeded(seed, 1)).colour[0]


def judged(trials: Iterator[Trial], folder: Path) -> dict[str, str]:
    def saved(photo: np.ndarray, name: object) -> Path:
        Image.fromarray(photo).save(path := folder / f"{name}.jpg", quality=90)
        return path

    counts, seconds = defaultdict(list), []
    for usual, new in trials:
        reference = Reference.of([saved(photo, k) for k, photo in enumerate(usual)])
        for case, (faults, name) in CASES.items():
            for photo in new:
                path, start = saved(planted(photo, faults), "new"), time.process_time()
                seen = watch_photo(reference, path)
                seconds.append(time.process_time() - start)
                named = name in seen.changed and seen.verdict == "changed"
                counts[case].append(named if name else seen.drift)
                if name and name != MOUNT:
                    counts["Light or focus taken for a nudge"].append(MOUNT in seen.changed)
    shares = {case: f"{sum(own)} of {len(own)}" for case, own in counts.items()}
    return shares | {"CPU seconds a photo": f"{np.mean(seconds):.2f}"}


if __name__ == "__main__":
    kinds = {
        "Fixed, 6 or 7 photos": fixed(False),
        "Fixed, 1 photo": fixed(True),
        "Collages (simulated)": collages(),
        "Carried": carried(),
    }
    with tempfile.TemporaryDirectory() as scratch:
        found = {kind: judged(trials, Path(scratch)) for kind, trials in kinds.items()}
    rows = [(case, *(own[case] for own in found.values())) for case in found["Carried"]]
    print(tabulate(rows, ["", *found], "github"))
