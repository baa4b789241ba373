"""From drawn values to the colours, textures and gloss of what is seen."""

from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters import Randomness
from realgap.vision.textures import random_colour

PLAIN = 0.6  # the grey of a surface whose looks do not vary


class Finish(NamedTuple):
    """Of an object that has colours of its own, by the fields of `Views`."""

    colours: Array  # (view, 3), which tint its texture
    specular: Array  # (view,)
    shininess: Array


def finish(values: Named) -> Finish:
    tint = np.stack([values[f"look.object.tint[{channel}]"] for channel in "rgb"], -1)
    return Finish(
        tint * values["look.object.brightness"][:, None],
        values["look.object.specular"],
        values["look.object.shininess"],
    )


def coats(values: Named, luck: Randomness, count: int, textures: int) -> tuple[Array, Array]:
    """Looks for `count` surfaces of each view whose real ones are not known.

    Returns their colours (view, count, 3), and which of so many `textures` each has, or -1.
    """
    colours, chosen = np.empty((len(luck.keys), count, 3)), np.empty((len(luck.keys), count), int)
    for view, key in enumerate(luck.fold("coats").keys):
        rng = np.random.default_rng(key)
        textured = rng.random(count) < values["look.surface.textured"][view]
        coloured = rng.random(count) < values["look.surface.coloured"][view]
        chosen[view] = np.where(textured, rng.integers(textures, size=count), -1)
        paints = np.array([random_colour(rng) for _ in range(count)]) / 255
        # A texture has colours already, so it is only tinted.
        colours[view] = np.where(
            textured[:, None],
            np.where(coloured[:, None], 0.75 + 0.35 * paints, 1.0),
            np.where(coloured[:, None], paints, PLAIN),
        )
    return colours, chosen
