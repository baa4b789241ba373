"""Vehicles, each built from the measures of its side view."""

from typing import NamedTuple

import numpy as np

from realgap.vision.street.classes import Class
from realgap.vision.street.parts import Look, Prop


class Shape(NamedTuple):
    """Metres. The first three are the whole body's, without its mirrors or a load."""

    length: float
    width: float
    height: float
    belt: float  # the height at which the windows begin
    deck: float  # the body's height behind the cabin
    bonnet: float  # lengths, from the nose back: to the windscreen's foot,
    screen: float  # under the windscreen,
    back: float  # under the rear window,
    boot: float  # and from there to the tail
    wheel: float  # radius
    glazed: float  # the share of the cabin's sides that has windows
    load: float = 0.0  # the height of a box behind the cabin


SHAPES = {
    "saloon": (Class.CAR, Shape(4.6, 1.8, 1.44, 0.93, 0.95, 1.15, 0.75, 0.65, 0.6, 0.32, 1)),
    "hatchback": (Class.CAR, Shape(3.9, 1.72, 1.5, 0.95, 0.95, 0.85, 0.7, 0.4, 0.05, 0.3, 1)),
    "estate": (Class.CAR, Shape(4.7, 1.88, 1.7, 1.1, 1.1, 1.15, 0.6, 0.25, 0.04, 0.36, 1)),
    "van": (Class.CAR, Shape(5.2, 1.98, 2.15, 1.25, 1.25, 0.75, 0.7, 0, 0.02, 0.34, 0.2)),
    "pickup": (Class.LORRY, Shape(5.4, 1.9, 1.85, 1.22, 1.15, 1.35, 0.5, 0, 2.1, 0.41, 1)),
    "lorry": (Class.LORRY, Shape(8.2, 2.4, 2.75, 1.8, 1.0, 0.06, 0.2, 0, 6.2, 0.48, 0.6, 3.6)),
    "bus": (Class.BUS, Shape(11.5, 2.5, 3.05, 1.4, 1.4, 0.03, 0.15, 0, 0.02, 0.48, 0.92)),
}

_AXLE = (-0.24, 0.01, 0.02)  # m out from the body's side: a tyre's two faces, and the hub's
_PAINTS = (
    *((shade, shade, shade * 1.03) for shade in (0.1, 0.3, 0.55, 0.7, 0.9, 0.92)),
    *(
        (0.68, 0.1, 0.1),
        (0.12, 0.22, 0.5),
        (0.3, 0.48, 0.68),
        (0.14, 0.33, 0.24),
        (0.85, 0.66, 0.15),
    ),
)
_GLASS = Look((0.12, 0.16, 0.2), gloss=0.9)
_RUBBER, _TRIM = Look((0.07, 0.07, 0.07)), Look((0.15, 0.15, 0.16))
_HUB, _PLATE = Look((0.62, 0.63, 0.65), gloss=0.5), Look((0.88, 0.86, 0.7))
_HEADLAMP = Look((0.85, 0.87, 0.88), glow=(1.0, 0.98, 0.88))
_TAIL_LAMP = Look((0.6, 0.06, 0.06), glow=(1.0, 0.14, 0.1))


def varied(shape: Shape, variety: float, rng: np.random.Generator) -> Shape:
    """Its length and height each change by up to the share `variety`, and its width by half that.
    Then its bonnet, slants and boot share out the length anew, and its belt and wheels move."""
    long, high, wide, waist, wheel, *runs = 1 + variety * rng.uniform(-1, 1, 9)
    before = np.array([shape.bonnet, shape.screen, shape.back, shape.boot])
    after = before * np.square(runs)
    room = max(before.sum(), 0.8 * shape.length)  # some roof must be left
    bonnet, screen, back, boot = (after * long * min(1, room / after.sum())).tolist()
    low = high * waist**0.4
    return shape._replace(
        length=shape.length * long,
        width=shape.width * (1 + wide) / 2,
        height=shape.height * high,
        belt=shape.belt * low,
        deck=shape.deck * low,
        bonnet=bonnet,
        screen=screen,
        back=back,
        boot=boot,
        wheel=shape.wheel * high * wheel**0.5,
        load=shape.load * high,
    )


def vehicle(name: str, shape: Shape, rng: np.random.Generator, driven: bool) -> Prop:
    """Its origin is on the road under its middle. Only one that is `driven` lights its lamps."""
    made = Prop(SHAPES[name][0], name)
    paint, other = (Look(_PAINTS[i], gloss=0.5) for i in rng.integers(len(_PAINTS), size=2))
    _body(made, shape, paint, other)
    _cabin(made, shape, paint)
    _ends(made, shape, driven)
    for x in (shape.length / 2 - 2.5 * shape.wheel, -0.3 * shape.length):
        for side in (-1, 1):
            inner, outer, hub = ((x, side * (shape.width / 2 + y), shape.wheel) for y in _AXLE)
            made.rod(inner, outer, shape.wheel, _RUBBER)
            made.rod(outer, hub, 0.58 * shape.wheel, _HUB)
    return made


def _nose(shape: Shape) -> float:
    """The height of the bonnet's front edge."""
    return shape.belt - min(0.17 * shape.bonnet, 0.25 * shape.belt)


def _body(made: Prop, shape: Shape, paint: Look, other: Look) -> None:
    nose, sides = shape.length / 2, (-shape.width / 2, shape.width / 2)
    floor, cowl, rear = 0.7 * shape.wheel, nose - shape.bonnet, shape.boot - nose
    made.box((cowl, nose), sides, (floor, _nose(shape)), paint)
    made.slope((nose, _nose(shape)), (cowl, shape.belt), sides, paint)
    made.box((rear, cowl), sides, (floor, shape.belt), paint)
    made.box((-nose, rear), sides, (floor, shape.deck), _TRIM if shape.load else paint)
    if shape.load:
        made.box((-nose, rear - 0.2), sides, (shape.deck, shape.load), other)


def _cabin(made: Prop, shape: Shape, paint: Look) -> None:
    cowl, rear = shape.length / 2 - shape.bonnet, shape.boot - shape.length / 2
    front, back = cowl - shape.screen, rear + shape.back  # of the roof
    side = shape.width / 2 - (0.12 if shape.back else 0.03)
    glass, frame = (-side, side), (-side - 0.015, side + 0.015)
    eaves = shape.height - 0.05 * shape.height**2 + 0.04
    windows = shape.belt, eaves
    made.box((back, front), glass, windows, _GLASS)
    made.box((back - 0.01, front + 0.01), frame, (eaves, shape.height), paint)
    for foot, top in [(cowl, front), (rear, back)][: 2 if shape.back else 1]:
        made.slope((foot, shape.belt), (top, eaves), glass, _GLASS)
        for y in glass:
            made.rod((foot, y, shape.belt), (top, y, eaves), 0.045, paint)
    blind = front - shape.glazed * (front - back)
    if shape.glazed < 1:
        made.box((back - 0.01, blind), frame, windows, paint)
    panes = max(1, round((front - blind) / 1.1))
    for x in np.linspace(blind, front, panes + 1)[1:-1].tolist():
        made.box((x - 0.05, x + 0.05), frame, windows, paint)
    for y in (-1, 1):
        mirror = y * side, y * (shape.width / 2 + 0.14)
        made.box((cowl - 0.3, cowl - 0.2), mirror, (shape.belt, shape.belt + 0.13), _TRIM)


def _ends(made: Prop, shape: Shape, driven: bool) -> None:
    half, floor = shape.width / 2, 0.7 * shape.wheel
    for way, lamp, top in ((1, _HEADLAMP, _nose(shape)), (-1, _TAIL_LAMP, shape.deck)):
        end, top = way * shape.length / 2, min(top, 1.1) - 0.06
        face, bumper = (end - way * 0.1, end + way * 0.02), (end - way * 0.2, end + way * 0.05)
        made.box(bumper, (-half - 0.01, half + 0.01), (floor - 0.02, floor + 0.16), _TRIM)
        made.box((end, end + way * 0.06), (-0.25, 0.25), (floor + 0.17, floor + 0.28), _PLATE)
        lamp = lamp if driven else Look(lamp.colour)
        for y in (-1, 1):
            made.box(face, (y * 0.58 * half, y * (half + 0.005)), (top - 0.15, top), lamp)
        if way > 0:
            made.box(face, (-0.5 * half, 0.5 * half), (top - 0.17, top), _TRIM)
