"""The street's textures. Each is pale, to be tinted, and joins its own copies."""

import cv2
import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.vision.textures import fractal, random_texture

WINDOWS = {  # half their width, their sill and their head, as shares of a bay and a storey
    "sashes": (0.2, 0.25, 0.8),
    "casements": (0.3, 0.3, 0.75),
    "balconies": (0.22, 0.1, 0.82),
    "offices": (0.46, 0.3, 0.85),
}
FACADES = tuple(WINDOWS)
SHOPS = ("shop", "arcade", "house")
ARBITRARY = 48  # textures of anything, which follow the named ones

_SIDE = 128  # px


def facings(seed: int) -> tuple[dict[str, int], list[Array]]:
    """The number of each named texture, and all the textures."""
    rng = np.random.default_rng(abs(seed))
    named = {
        "grain": _mottled(rng, 4, 0.9, 0.3),
        "leaves": _mottled(rng, 12, 0.9, 1.0),
        "slabs": _slabs(rng),
        **{name: _facade(rng, name) for name in FACADES},
        **{name: _shop(rng, name) for name in SHOPS},
    }
    textures = [np.dstack([(255 * shades).astype(np.uint8)] * 3) for shades in named.values()]
    textures += [random_texture(rng, _SIDE) for _ in range(ARBITRARY)]
    return {name: number for number, name in enumerate(named)}, textures


def joining(rng: Generator, side: int, cells: float, roughness: float) -> Array:
    """Square noise from 0 to 1 whose opposite edges match."""
    quarter = fractal(rng, (side // 2, side // 2), cells, roughness)
    return np.pad(quarter, (0, side // 2), "symmetric")


def _mottled(rng: Generator, cells: float, roughness: float, strength: float) -> Array:
    return 1 - strength * joining(rng, _SIDE, cells, roughness)


def _panel(
    shades: Array, across: tuple[float, float], up: tuple[float, float], shade: float
) -> None:
    """Fill a rectangle, given in shares of the texture from its lower left corner."""
    (left, right), (low, high) = (np.rint(_SIDE * np.array(s)).astype(int) for s in (across, up))
    shades[_SIDE - high : _SIDE - low, left:right] = shade


def _slabs(rng: Generator) -> Array:
    shades = np.kron(rng.uniform(0.88, 1, (4, 4)), np.ones((_SIDE // 4,) * 2))
    shades[:: _SIDE // 4] = shades[:, :: _SIDE // 4] = 0.6
    return shades * _mottled(rng, 8, 0.9, 0.1)


def _facade(rng: Generator, name: str) -> Array:
    shades, (half, low, high) = 0.92 * _mottled(rng, 6, 0.9, 0.12), WINDOWS[name]
    _panel(shades, (0.46 - half, 0.54 + half), (low - 0.05, high + 0.04), 1.0)
    _panel(shades, (0.5 - half, 0.5 + half), (low, high), 0.27)
    _panel(shades, (0.49, 0.51), (low, high), 0.85)
    if name == "sashes":
        _panel(shades, (0.5 - half, 0.5 + half), (0.53, 0.55), 0.85)
    if name == "balconies":
        _panel(shades, (0.15, 0.85), (0.04, 0.36), 0.55)
    return cv2.blur(shades, (2, 2))


def _shop(rng: Generator, name: str) -> Array:
    shades = _mottled(rng, 6, 0.9, 0.12)
    _panel(shades, (0, 1), (0, 0.1), 0.65)
    if name == "shop":
        _panel(shades, (0.06, 0.66), (0.15, 0.7), 0.3)
        _panel(shades, (0.72, 0.93), (0, 0.7), 0.22)
        for left in np.arange(0.2, 0.8, 0.07):  # its name
            _panel(shades, (left, left + rng.uniform(0.02, 0.055)), (0.8, 0.89), 0.45)
    elif name == "arcade":
        for left in (0.07, 0.57):
            _panel(shades, (left, left + 0.36), (0.05, 0.78), 0.25)
    else:
        _panel(shades, (0.1, 0.3), (0, 0.62), 0.4)
        for left in (0.44, 0.72):
            _panel(shades, (left, left + 0.18), (0.3, 0.7), 0.25)
    return shades
