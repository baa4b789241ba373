"""`realgap vision train`, `locate` and `adapt`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.cli.outcome import Outcome
from realgap.errors import InputError
from realgap.parallel.pieces import side_by_side
from realgap.progress import logger
from realgap.project.randomizing import randomized_by
from realgap.report import terminal
from realgap.sensors.camera.calibration_files import read_calibration
from realgap.sensors.camera.photos import listed_photos, read_photo
from realgap.vision.backbone import Backbone
from realgap.vision.labels import Label, object_number, read_labels
from realgap.vision.locating import adapting, training
from realgap.vision.locating.accuracy import Accuracy, accuracy, scored
from realgap.vision.locating.collages import Collages
from realgap.vision.locating.drawing import drawn_on
from realgap.vision.locating.locator import EXPORTED, FILE, Locator
from realgap.vision.locating.marks import read_marks
from realgap.vision.locating.prospects import farthest
from realgap.vision.locating.runner import Sighting
from realgap.vision.looks.kinds import KINDS
from realgap.vision.meshes.reading import read_mesh


def train(options: Namespace) -> Outcome:
    mesh, calibration = read_mesh(options.mesh, options.unit), read_calibration(options.camera)
    distance = options.distance and tuple(options.distance)
    pictures = training.PICTURES if options.pictures is None else options.pictures
    training.require_trainable(mesh, calibration, distance, pictures)
    usual = training.usual_looks(mesh, distance, KINDS if options.vary is None else options.vary)
    spread, folder = randomized_by(usual, options.randomize), options.out or Path("locator")
    files.refuse_newer(folder / FILE)
    base = _backbone(options.backbone)
    # Written first, so that a wrong look or a folder that cannot be written shows at once.
    shown = Collages.of(mesh, spread, 160, options.seed)[range(24)][0]
    _write(folder / "training.jpg", np.vstack([np.hstack([*row]) for row in np.split(shown, 4)]))
    logger.info(f"{folder / 'training.jpg'} shows pictures like those that it learns from.")
    locator = training.trained(mesh, calibration, spread, distance, pictures, base, options.seed)
    return _saved(
        locator, folder, f"Pictures like those it learned from: {folder / 'training.jpg'}"
    )


def locate(options: Namespace) -> Outcome:
    locator, photos = Locator.load(options.locator), listed_photos(options.photos)
    labels = options.labels and _labels(locator, options)
    if labels:  # all is checked before any photo is drawn
        scored(photos, labels)
    for photo in photos:
        read_photo(photo, locator.calibration)
    folder = options.out or _folder(options.locator) / "located"
    drawings = _drawings(photos, folder)

    def look(index: int) -> Sighting:
        picture = read_photo(photos[index], locator.calibration)
        find = next(iter(locator.runner.finds(picture)), None)
        _write(drawings[index], drawn_on(picture, locator, find))
        return locator.runner.sighting(find)

    seen = list(side_by_side(look, range(len(photos)), "locating", "photo", here=True))
    measured = labels and accuracy(
        locator.calibration, dict(zip(photos, seen, strict=True)), labels
    )
    images = [
        {"path": photo, **files.plain(one), "drawing": drawing}
        for photo, one, drawing in zip(photos, seen, drawings, strict=True)
    ]
    text = terminal.paragraphs(
        terminal.table(
            ("photo", "column", "row", "x (m)", "y (m)", "z (m)", "confidence"),
            [_row(photo, one) for photo, one in zip(photos, seen, strict=True)],
        ),
        f'"{locator.mesh.name}" was found in {sum(one.pixel is not None for one in seen)} of '
        f"{len(seen)}. Drawings: {folder}",
        _shown(measured) if measured else "",
    )
    return Outcome({"images": images, "accuracy": measured}, text)


def adapt(options: Namespace) -> Outcome:
    locator, photos = Locator.load(options.locator), listed_photos(options.photos)
    source = _folder(options.locator).resolve()
    folder = options.out or source.with_name(f"{source.name}-adapted")
    if folder.resolve() == source:
        raise InputError(f"{folder} holds the locator to adapt, which is kept. Give another --out.")
    files.refuse_newer(folder / FILE)
    if options.labels and options.labels.is_file() and options.labels.suffix.lower() != ".json":
        labels: Sequence | None = read_marks(options.labels, photos, locator.calibration)
    else:
        labels = options.labels and _labels(locator, options)
    adapted = adapting.adapt(
        locator,
        photos,
        options.method or ("finetune" if labels else "consistency"),
        labels=labels,
        pictures=adapting.PICTURES if options.pictures is None else options.pictures,
        seed=options.seed,
    )
    return _saved(adapted, folder, "Compare the two on photos that it has not learned from.")


def _backbone(name: str | None) -> Backbone | None:
    """The one that was asked for. The default one is done without where it cannot be had."""
    if name is not None:
        return None if name.lower() == "none" else Backbone.load(name)
    try:
        return Backbone.load()
    except InputError as error:
        logger.warning(f"{error} Training goes on without one, so clutter will mislead it.")
        return None


def _saved(locator: Locator, folder: Path, remark: str) -> Outcome:
    locator.save(folder)
    base, mesh = locator.network.eye.backbone, locator.mesh
    reach = min(farthest(mesh, locator.calibration), (locator.distance or (0, np.inf))[1])
    data = {
        "locator": folder,
        "onnx": folder / EXPORTED,
        "object": mesh.name,
        "size": np.ptp(mesh.bounds, axis=0),
        "backbone": base and base.name,
        "history": locator.history,
    }
    size = " × ".join(f"{100 * side:.3g}" for side in np.ptp(mesh.bounds, axis=0))
    return Outcome(
        data,
        terminal.paragraphs(
            terminal.wrapped(
                f'The locator of "{mesh.name}" ({size} cm) was {", then ".join(locator.history)}. '
                + (
                    f"Its backbone is the pretrained {base.name}."
                    if base
                    else "It has no backbone."
                )
                + f" With this camera it can find the object up to about {reach:.2g} m away."
            ),
            f"Locator: {folder}\nFor the robot: {folder / EXPORTED}\n{remark}",
        ),
    )


def _labels(locator: Locator, options: Namespace) -> list[Label]:
    number = object_number(options.labels, locator.mesh.name, options.object)
    return read_labels(options.labels, object=number)


def _folder(given: Path) -> Path:
    return given if given.is_dir() else given.parent


def _drawings(photos: Sequence[Path], folder: Path) -> list[Path]:
    """One for each photo, which is none of the photos and no other's drawing."""
    taken, drawings = {str(photo.resolve()).casefold() for photo in photos}, []
    for number, photo in enumerate(photos, 1):
        drawing = folder / f"{photo.stem}.located.jpg"
        while str(drawing.resolve()).casefold() in taken:
            drawing = drawing.with_name(f"{number}-{drawing.name}")
        taken.add(str(drawing.resolve()).casefold())
        drawings.append(drawing)
    return drawings


def _write(path: Path, picture: Array) -> None:
    files.write(path, cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes())


def _row(photo: Path, seen: Sighting) -> list[str]:
    if seen.pixel is None or seen.position is None:
        return [str(photo), "not found", "", "", "", "", f"{seen.confidence:.2f}"]
    numbers = *(f"{n:.1f}" for n in seen.pixel), *(f"{n:.3f}" for n in seen.position)
    return [str(photo), *numbers, f"{seen.confidence:.2f}"]


def _shown(measured: Accuracy) -> str:
    rows = [
        (name, f"{100 * error:.2f}", f"{100 * share:.0f}")
        for name, error, share in (
            ("lateral", measured.lateral, measured.lateral_near),
            ("in 3-D", measured.spatial, measured.spatial_near),
        )
    ]
    return (
        f"In the {measured.photos} labelled photos that show 70 % of it or more, it was missed in "
        f"{100 * measured.missed:.0f} %.\n"
        + terminal.table(("error", "median (cm)", "within 3 cm (%)"), rows)
    )
