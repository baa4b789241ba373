"""Which settings move each trait of a picture, and by how much."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from realgap.arrays import Array
from realgap.parameters import Parameter

_Map = Callable[[Any], Any]


class Scale(NamedTuple):
    """On which a change of a setting and the change that it makes in a trait are equal."""

    setting: _Map
    back: _Map
    trait: _Map


def _log(value: Array) -> Array:
    return np.log(np.maximum(value, 1e-4))


_ADDS = Scale(np.positive, np.positive, np.positive)
_TIMES = Scale(_log, np.exp, _log)
_SQUARES = Scale(np.square, lambda sums: np.sqrt(np.maximum(sums, 0)), np.square)
_SHADES = Scale(lambda lost: -np.log2(1 - lost), lambda stops: 1 - 2.0**-stops, np.positive)


@dataclass(frozen=True)
class Lever:
    """One trait that is compared."""

    title: str
    unit: str
    slack: float  # a difference below this does not matter
    less: str  # what photos are that lie below the renders
    more: str
    settings: Mapping[str, str] = field(default_factory=dict)  # each with the trait that it sets
    scale: Scale = _ADDS
    reach: tuple[float, float] = (np.inf, np.inf)  # the most that a setting falls and rises by
    advice: tuple[str, str] = ("", "")  # for `less` and for `more`, beyond the settings
    gain: float = 1.5  # only the draws near a range's end move when that end does


def _camera(fault: str, trait: str = "") -> dict[str, str]:
    return {f"camera.main.{fault}": trait or fault}


_MORE_LOOKS = "Vary textures and distractors, or put a scan of the place behind the renders."
LEVERS = {
    "exposure": Lever("Brightness", "stops", 0.15, "darker", "brighter", _camera("exposure")),
    "red": Lever(
        "Red over green", "stops", 0.05, "less red", "redder", _camera("white_balance[red]", "red")
    ),
    "blue": Lever(
        "Blue over green", "stops", 0.05, "yellower", "bluer",
        _camera("white_balance[blue]", "blue"),
    ),
    "contrast": Lever(
        "Contrast", "stops", 0.2, "flatter", "higher in contrast", _camera("contrast"), _TIMES,
        (0.5, 0.5), ("", "Darker shadows, with less ambient light, would help too."),
    ),
    "saturation": Lever(
        "Saturation", "", 0.02, "greyer", "more colourful", _camera("saturation"), _TIMES,
        (np.inf, 0.5),
    ),
    "vignetting": Lever(
        "Darker corners", "stops", 0.3, "brighter in the corners", "darker in the corners",
        _camera("vignetting"), _SHADES, (2.0, 2.0),
    ),
    "blur": Lever(
        "Blur", "px", 0.15, "sharper", "more blurred", _camera("defocus", "blur"), _SQUARES
    ),
    "noise": Lever(
        "Noise at mid grey", "levels", 0.5, "cleaner", "noisier",
        _camera("shot_noise") | _camera("read_noise"), _SQUARES,
    ),
    "compression": Lever(
        "Compression", "", 0.04, "less compressed", "more compressed", _camera("compression"),
        gain=1.1,
    ),
    "clipped": Lever(
        "White pixels", "share", 0.02, "less burnt out", "more burnt out",
        advice=("", "Add camera.main.glare, or brighter lights."),
    ),
    "detail": Lever(
        "Edges", "share", 0.03, "plainer", "busier",
        {"look.surface.repeats": "detail", "clutter.distractors.count": "detail"}, _TIMES,
        (0.7, 0.7), ("", _MORE_LOOKS), gain=4.0,
    ),
}  # fmt: skip


def widened(
    lever: Lever, parameter: Parameter, ends: Array, renders: Array, photos: Array, sides: Array
) -> Array:
    """A setting's low and high `ends`, moved by how far the photos' ends lie beyond the renders'.

    Only the `sides` that fall short are moved, and only outwards.
    """
    scale = lever.scale
    short = np.nan_to_num(scale.trait(photos) - scale.trait(renders)) * sides
    moves = (lever.gain * short).clip((-lever.reach[0], 0), (0, lever.reach[1]))
    moved = scale.back(scale.setting(ends) + moves).clip(parameter.low, parameter.high)
    return np.where(moves == 0, ends, moved)
