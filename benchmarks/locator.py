"""Locators that are trained on renders alone, on real photos of a cluttered table.

REALGAP_DATA=... uv run python benchmarks/locator.py [defaults] [kinds] [adapting] [--out DIR]

"defaults" runs `vision train` as a user would, and scores all the photos. The other two score the
second half of the photos, and only "adapting" learns from the first. Locators that are in DIR
already are not trained again.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from realgap import vision
from realgap.parallel.pieces import side_by_side
from realgap.sensors import read_calibration
from realgap.sensors.camera.photos import listed_photos, read_photo
from realgap.vision.locating.accuracy import LEAST_VISIBLE, Accuracy, accuracy
from realgap.vision.locating.training import usual_looks

SCENE = Path(os.environ["REALGAP_DATA"]) / "vision/tabletop"
OBJECTS = {"duck": 9, "can": 5, "drill": 8}
KINDS = ("pose", "textures", "colours", "lights", "distractors", "occluders", "faults")
QUICK = {"pictures": 500, "distance": (0.5, 1.5)}  # for the many locators of the table of kinds
LABELLED = 10  # photos
PHOTOS = listed_photos([SCENE / "rgb"])
FIRST, SECOND = PHOTOS[: len(PHOTOS) // 2], PHOTOS[len(PHOTOS) // 2 :]


def mesh_file(name: str) -> Path:
    return SCENE / f"models/obj_{OBJECTS[name]:06d}.ply"


def scored(locator: vision.Locator, name: str, *halves: list[Path]) -> list[Accuracy]:
    labels = vision.read_labels(SCENE, object=OBJECTS[name], least_visible=LEAST_VISIBLE)
    shown = [label.photo for label in labels if any(label.photo in half for half in halves)]
    seen = side_by_side(
        lambda path: locator.locate(read_photo(path)), shown, "locating", "photo", here=True
    )
    sightings = dict(zip(shown, seen, strict=True))
    return [
        accuracy(locator.calibration, {p: s for p, s in sightings.items() if p in half}, labels)
        for half in halves
    ]


def trained(name: str, out: Path) -> vision.Locator:
    folder = out / name
    if not (folder / "locator.json").exists():
        command = "vision", "train", mesh_file(name), "--unit", "mm", "--out", folder
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "realgap", *command, "--camera", SCENE / "camera.json"],
            stdout=subprocess.DEVNULL,
        )
        used = os.wait4(child.pid, 0)[2]
        print(
            f"{name}: {(time.perf_counter() - began) / 60:.1f} min, "
            f"{(used.ru_utime + used.ru_stime) / 60:.1f} of CPU, {used.ru_maxrss / 2**20:.1f} GB",
            flush=True,
        )
    return vision.Locator.load(folder)


def defaults(out: Path, names: list[str]) -> None:
    rows, boards = [], listed_photos([SCENE.parent / "checkerboard"])
    for name in names:
        locator, began = trained(name, out), time.process_time()
        whole, second = scored(locator, name, PHOTOS, SECOND)
        each = (time.process_time() - began) / whole.photos
        wrong = sum(locator.locate(read_photo(path)).pixel is not None for path in boards)
        errors = whole.lateral, second.lateral, whole.spatial
        shares = whole.lateral_near, whole.spatial_near, whole.missed
        figures = (100 * figure for figure in (*errors, *shares))
        rows.append((name, whole.photos, *figures, f"{wrong} of {len(boards)}", each))
    errors = "lateral cm", "second half", "3-D cm", "lateral < 3 cm %", "3-D < 3 cm %", "missed %"
    print(tabulate(rows, ("", "photos", *errors, "found where absent", "CPU s"), floatfmt=".2f"))


def show(row: str, results: list[Accuracy]) -> None:
    cells = (f"{100 * one.lateral:.2f} ({100 * one.lateral_near:.0f})" for one in results)
    print(f"| {row} | {' | '.join(cells)} |", flush=True)


def kinds(out: Path, names: list[str]) -> None:
    camera = read_calibration(SCENE / "camera.json")
    rows = {"none": ((), {})} | {f"+ {k}": (KINDS[: i + 1], {}) for i, k in enumerate(KINDS)}
    rows["no backbone"] = KINDS, {"backbone": None}
    for row, (varied, settings) in rows.items():
        results = []
        for name in names:
            folder = out / f"{name}-{row.split()[-1]}"
            if not (folder / "locator.json").exists():
                mesh = vision.read_mesh(mesh_file(name), "mm")
                spread = usual_looks(mesh, QUICK["distance"], varied)
                vision.train(mesh, camera, spread=spread, **QUICK, **settings).save(folder)
            results += scored(vision.Locator.load(folder), name, SECOND)
        show(row, results)


def adapting(out: Path, names: list[str]) -> None:
    few = [FIRST[index] for index in np.linspace(0, len(FIRST) - 1, LABELLED).astype(int)]
    show("defaults", [scored(trained(name, out), name, SECOND)[0] for name in names])
    for method in "finetune", "adversarial", "consistency":
        results = []
        for name in names:
            folder = out / f"{name}-{method}"
            if not (folder / "locator.json").exists():
                labels = (
                    vision.read_labels(SCENE, object=OBJECTS[name])
                    if method == "finetune"
                    else None
                )
                photos = few if labels else FIRST
                vision.adapt(trained(name, out), photos, method, labels=labels).save(folder)
            results += scored(vision.Locator.load(folder), name, SECOND)
        show(method, results)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (defaults, kinds, adapting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts))
    parser.add_argument("--objects", nargs="+", choices=OBJECTS, default=list(OBJECTS))
    parser.add_argument("--out", type=Path, default=Path("out/locators"))
    options = parser.parse_args()
    print(f"{', '.join(options.objects)}: the median lateral error in cm (and % within 3 cm)")
    for part in options.parts:
        parts[part](options.out, options.objects)
