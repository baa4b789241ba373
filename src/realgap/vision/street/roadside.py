"""What lines a street. Each prop faces along its x, towards the road, from its origin's foot."""

import math

import numpy as np

from realgap.vision.street.classes import Class
from realgap.vision.street.facings import FACADES, SHOPS, WINDOWS
from realgap.vision.street.parts import Look, Prop

LAMP = (1.8, 0.0, 6.5)  # m, where a lamp post's light hangs
DEPTH = 12.0  # m, of a building

_SHOP, _STOREY, _BAY = 3.8, 3.1, 2.8  # m
_WALLS = (
    *((0.66, 0.36, 0.28), (0.55, 0.33, 0.27), (0.86, 0.78, 0.62), (0.9, 0.88, 0.83)),
    *((0.64, 0.64, 0.64), (0.85, 0.68, 0.45), (0.62, 0.7, 0.76), (0.82, 0.64, 0.58)),
)
_FRONTS = ((0.25, 0.42, 0.33), (0.6, 0.2, 0.18), (0.25, 0.33, 0.55), (0.8, 0.78, 0.7), (0.4,) * 3)
_PANE = Look((0.2, 0.24, 0.28), gloss=0.6, glow=(1.0, 0.82, 0.48))
_STEEL, _BLACK = Look((0.4, 0.42, 0.44), gloss=0.3), Look((0.1, 0.1, 0.1))
_SIGNALS = ((1.0, 0.15, 0.1), (1.0, 0.7, 0.1), (0.1, 1.0, 0.5))


def building(width: float, height: float, rng: np.random.Generator) -> Prop:
    made, sides = Prop(Class.BUILDING), (-width / 2, width / 2)
    storeys, bays = max(1, round((height - _SHOP) / _STOREY)), max(1, round(width / _BAY))
    top, deep = _SHOP + storeys * _STOREY, (-DEPTH, 0.0)
    wall, front = (among[rng.integers(len(among))] for among in (_WALLS, _FRONTS))
    facade, shop = (among[rng.integers(len(among))] for among in (FACADES, SHOPS))
    made.box(deep, sides, (0, _SHOP), Look(front, shop, (max(1, round(width / 5)), 1)))
    made.box(deep, sides, (_SHOP, top), Look(wall, facade, (bays, storeys)))
    stone = Look(tuple(0.45 + 0.4 * shade for shade in wall))
    for z, out in ((_SHOP, 0.12), (top, 0.3)):
        made.box((-DEPTH, out), (sides[0] - out, sides[1] + out), (z - 0.15, z + 0.2), stone)

    half, low, high = WINDOWS[facade]
    for bay, storey in rng.integers((bays, storeys), size=(bays * storeys // 4, 2)).tolist():
        left, right = [width * ((bay + 0.5 + way * half) / bays - 0.5) for way in (-1, 1)]
        sill, head = [_SHOP + _STOREY * (storey + share) for share in (low, high)]
        made.box((0, 0.02), (left, right), (sill, head), _PANE)
    awning, chimney = rng.random(2) < (0.35, 0.6)
    if awning:
        cloth = Look(_FRONTS[rng.integers(len(_FRONTS))])
        made.box((0, 1.1), (-0.35 * width, 0.35 * width), (2.75, 2.95), cloth)
    if chimney:
        made.box((-3, -1.5), (sides[0] + 0.5, sides[0] + 1.6), (top, top + 2), Look(wall))
    return made


def tree(rng: np.random.Generator) -> Prop:
    made = Prop(Class.TREE)
    trunk, crown, tall, yellow = rng.uniform((2.8, 1.2, 0.9, 0), (3.8, 2.1, 1.5, 1)).tolist()
    bark, middle = Look((0.36, 0.28, 0.2), "grain", (1, 3)), trunk + 0.8 * crown * tall
    made.rod((0, 0, 0), (0, 0, trunk), 0.09 * crown, bark)
    greens = [
        Look(((0.4 + 0.3 * yellow**2) * s, 0.75 * s, 0.28 * s), "leaves") for s in (0.7, 0.95)
    ]
    clumps = rng.uniform((-1, -1, -1, 0.35), (1, 1, 1, 0.6), (14, 4)).tolist()
    for index, (x, y, z, size) in enumerate(clumps):
        out = 0.75 * crown / max(1, math.hypot(x, y, z))
        centre = x * out, y * out, middle + z * out * tall
        made.ball(centre, (size * crown, size * crown, 0.85 * size * crown), greens[z > 0])
        if index < 3:
            made.rod((0, 0, trunk - 0.3), centre, 0.05 * crown, bark)
    return made


def lamp_post() -> Prop:
    made, (out, _, high) = Prop(Class.POLE, "lamp"), LAMP
    made.rod((0, 0, 0), (0, 0, 1.2), 0.12, _STEEL)
    made.rod((0, 0, 0), (0, 0, high - 0.4), 0.08, _STEEL)
    made.rod((0, 0, high - 0.4), (out, 0, high + 0.15), 0.05, _STEEL)
    made.ball((out, 0, high + 0.1), (0.4, 0.18, 0.12), Look((0.8,) * 3, glow=(1.0, 0.92, 0.7)))
    return made


def sign(rng: np.random.Generator) -> Prop:
    """It faces along x, so it is set across the road."""
    made, high = Prop(Class.POLE, "sign"), rng.uniform(2.4, 3.0)
    made.rod((0, 0, 0), (0, 0, high), 0.05, _STEEL)
    if rng.random() < 0.6:
        made.rod((0.05, 0, high), (0.07, 0, high), 0.36, Look((0.8, 0.1, 0.1)))
        made.rod((0.07, 0, high), (0.08, 0, high), 0.25, Look((0.95, 0.95, 0.95)))
    else:
        made.box((0.05, 0.07), (-0.3, 0.3), (high - 0.35, high + 0.35), Look((0.1, 0.3, 0.75)))
    return made


def signal(rng: np.random.Generator) -> Prop:
    """A traffic light, which faces along x."""
    made, lit = Prop(Class.POLE, "signal"), rng.integers(3)
    made.rod((0, 0, 0), (0, 0, 2.6), 0.07, _STEEL)
    made.box((-0.12, 0.12), (-0.19, 0.19), (2.6, 3.6), _BLACK)
    for index, colour in enumerate(_SIGNALS):
        look = Look(colour, glow=colour) if index == lit else Look(tuple(c / 4 for c in colour))
        made.ball((0.12, 0, 3.42 - 0.32 * index), (0.04, 0.12, 0.12), look)
    return made
