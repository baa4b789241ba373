"""Closing what is left of the gap with the user's own photos."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from realgap.arrays import Array
from realgap.descent import Layers
from realgap.errors import InputError, choices
from realgap.parallel.pieces import side_by_side
from realgap.sensors.camera.photos import listed_photos, read_photo
from realgap.vision.labels import Label
from realgap.vision.locating import studies
from realgap.vision.locating.accuracy import by_photo
from realgap.vision.locating.collages import Collages
from realgap.vision.locating.excerpts import Excerpts
from realgap.vision.locating.learning import BATCH, learned, lessons_from, taught
from realgap.vision.locating.lessons import mistakes
from realgap.vision.locating.locator import Locator
from realgap.vision.locating.marks import Mark
from realgap.vision.locating.network import WIDTH, Network
from realgap.vision.locating.studies import Study
from realgap.vision.locating.training import require_pictures

Method = Literal["finetune", "adversarial", "consistency"]
METHODS = "finetune", "adversarial", "consistency"
PICTURES = 800  # cut from the photos; as many are rendered, so that nothing is forgotten
MOST_PHOTOS = 2000
_PASSES, _RATE = 3, 1e-3
_JUDGE, _REVERSED = 64, 0.1  # the judge's width, and how hard the features are turned against it


def adapt(
    locator: Locator,
    photos: Iterable[Path | str],
    method: Method = "consistency",
    *,
    labels: Sequence[Label] | Sequence[Mark] | None = None,
    pictures: int = PICTURES,
    seed: int = 0,
) -> Locator:
    """A locator that has also learned from `photos`, which are files or folders.

    "finetune" learns from their `labels`. "adversarial" makes its features in photos and renders
    hard to tell apart. "consistency" learns to give, in every changed copy of a photo, the answer
    that it gives in the photo itself.
    """
    if method not in METHODS:
        raise InputError(f'"{method}" is no method. {choices(method, METHODS, "The methods")}')
    if (labels is None) == (method == "finetune"):
        needs = "needs labels" if labels is None else 'takes no labels; "finetune" does'
        raise InputError(f'the method "{method}" {needs}.')
    require_pictures(pictures)
    paths = list(dict.fromkeys(path.resolve() for path in listed_photos(photos)))
    if len(paths) > MOST_PHOTOS:
        raise InputError(f"{len(paths)} photos are more than the limit of {MOST_PHOTOS}.")
    for path in paths:  # before any long work
        read_photo(path, locator.calibration)
    studied = _studied(locator, paths, method, labels)
    network, eye = locator.network, locator.network.eye
    collages = Collages.of(locator.mesh, locator.spread, pictures, seed + 1, locator.atlas.anchors)
    excerpts = Excerpts(locator, studied, collages, pictures)
    courses = [
        lessons_from(collages.__getitem__, pictures, eye, "making pictures"),
        lessons_from(excerpts.__getitem__, pictures, eye, "cutting up the photos", here=True),
    ]
    fixed, own = network.layers[: network.stem], network.layers[network.stem :]
    judge = _judge(seed) if method == "adversarial" else []
    loss = partial(_contested if judge else taught, network, list(fixed))
    updates = 2 * _PASSES * pictures // BATCH
    layers = learned([*own, *judge], loss, courses, updates, _RATE, seed, "adapting")
    made = f"adapted by {method} on {len(studied)} of {len(paths)} photos with seed {seed}"
    adapted = replace(network, layers=[*fixed, *layers[: len(own)]])
    return replace(locator, network=adapted, history=(*locator.history, made))


def _studied(locator: Locator, paths: Sequence[Path], method: str, labels: Any) -> list[Study]:
    study: Callable[[Path], Study] = partial(studies.believed, locator)
    if labels is not None:
        own: dict[Path, Any] = by_photo(labels)
        paths = [path for path in paths if path in own]
        if not paths:
            raise InputError("none of the photos has a label.")
        read = studies.marked if isinstance(labels[0], Mark) else studies.labelled

        def study(path: Path) -> Study:
            return read(locator, path, own[path])

    studied = list(side_by_side(study, paths, "looking at the photos", "photo", here=True))
    if method == "adversarial":
        return studied
    if not any(one.poses for one in studied):
        raise InputError(
            f"in none of the {len(paths)} photos is the locator sure of the object. Label a few."
            if labels is None
            else "no label shows 70 % of the object."
        )
    # Where the locator is unsure, what it would learn to be clutter may be the object.
    return [one for one in studied if one.poses or labels is not None]


def _judge(seed: int) -> list[Array]:
    rng = np.random.default_rng([seed, 5])
    return [rng.normal(0, WIDTH**-0.5, (WIDTH, _JUDGE)), np.zeros(_JUDGE), np.zeros(_JUDGE)]


def _contested(network: Network, fixed: list[Array], layers: Layers, batches: Any) -> Any:
    """A judge learns which cells are from photos, and the features to fool it (Ganin 2016)."""
    *own, kernel, bias, weights = layers
    rendered, real = (network.answers([*fixed, *own], b.inputs, kept) for b, kept in batches)
    total = mistakes(rendered.votes, rendered.parts, batches[0][0].answers)
    for sign, answer in (-1, rendered), (1, real):
        turned = (
            jax.lax.stop_gradient((1 + _REVERSED) * answer.features) - _REVERSED * answer.features
        )
        total += jnp.mean(jax.nn.softplus(-sign * jax.nn.relu(turned @ kernel + bias) @ weights))
    return total
