"""Shots in COCO's form."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pycocotools import mask

from realgap.arrays import Array
from realgap.vision.synthesis import bop
from realgap.vision.synthesis.scene import Scene, Shot, numbers


def annotations(scene: Scene, shot: Shot) -> Iterator[dict[str, Any]]:
    """One for each thing that can be seen, and for each kind of stuff."""
    number = numbers(scene)
    regions = [(thing.category, shot.instances == i) for i, thing in enumerate(shot.things)]
    if shot.classes is not None:
        regions += [(i, shot.classes == i) for i, one in enumerate(scene.categories) if one.stuff]
    for category, region in regions:
        if region.any():
            yield {"category_id": number[category], **_region(region), "iscrowd": 0}


def document(scene: Scene, pictures: Sequence[Sequence[Any]], stuff: bool) -> dict[str, Any]:
    """The file of instances or that of stuff, from each picture's `annotations`."""
    pairs = zip(numbers(scene), scene.categories, strict=True)
    names = {number: category.name for number, category in pairs if category.stuff == stuff}
    size = {"width": scene.calibration.width, "height": scene.calibration.height}
    found = (
        {"image_id": picture, **entry}
        for picture, entries in enumerate(pictures)
        for entry in entries
        if entry["category_id"] in names
    )
    return {
        "info": {"description": "Simulated pictures, rendered by realgap"},
        "licenses": [],
        "categories": [
            {"id": number, "name": name, "supercategory": "stuff" if stuff else "object"}
            for number, name in names.items()
        ],
        "images": [
            {"id": picture, "file_name": f"{bop.FOLDER}/rgb/{picture:06d}.png", **size}
            for picture in range(len(pictures))
        ],
        "annotations": [{"id": number, **entry} for number, entry in enumerate(found, 1)],
    }


def _region(region: Array) -> dict[str, Any]:
    runs = mask.encode(np.asfortranarray(region, np.uint8))
    return {
        "bbox": mask.toBbox(runs).astype(int),
        "area": np.count_nonzero(region),
        "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
    }
