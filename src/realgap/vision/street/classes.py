"""What a pixel or a point of the street can be."""

from enum import IntEnum


class Class(IntEnum):
    CAR = 0
    LORRY = 1
    BUS = 2
    PERSON = 3
    ROAD = 4
    PAVEMENT = 5
    BUILDING = 6
    TREE = 7
    POLE = 8  # with its lamp, sign or signal
    SKY = 9


COUNTED = (Class.CAR, Class.LORRY, Class.BUS, Class.PERSON)  # each has a box, a mask and a pose
GROUND = (Class.ROAD, Class.PAVEMENT)
NUMBERS = dict(zip(Class, (10, 18, 13, 30, 40, 48, 50, 70, 80, 100), strict=True))
"""In the files, for pixels as for points. They are SemanticKITTI's, which has none for the sky."""
