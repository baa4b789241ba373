"""Units as people spell them, and their factors to SI."""

import math
import re

from realgap.errors import InputError, choices

_DEGREE, _TURN, _G = math.pi / 180, 2 * math.pi, 9.80665
_ANGLES = {"rad": 1.0, "mrad": 1e-3, "deg": _DEGREE, "cdeg": _DEGREE / 100, "rev": _TURN}
_LENGTHS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254, "ft": 0.3048}

FACTORS: dict[str, dict[str, float]] = {
    "rad": _ANGLES,
    "rad/s": {f"{u}/s": f for u, f in _ANGLES.items()} | {"rpm": _TURN / 60},
    "m": _LENGTHS,
    "m/s": {f"{u}/s": f for u, f in _LENGTHS.items()} | {"km/h": 1 / 3.6, "mm/min": 1e-3 / 60},
    "m/s²": {f"{u}/s²": f for u, f in _LENGTHS.items()} | {"g": _G, "mg": _G / 1000},
    "N": {"N": 1.0, "mN": 1e-3, "kN": 1e3, "kgf": _G, "gf": _G / 1000, "lbf": 4.4482216152605},
    "N·m": {
        "N·m": 1.0,
        "mN·m": 1e-3,
        "N·mm": 1e-3,
        "N·cm": 1e-2,
        "kN·m": 1e3,
        "kgf·cm": _G / 100,
        "oz·in": 0.00706155181422,
        "lbf·in": 0.11298482902762,
        "lbf·ft": 1.3558179483314,
    },
}
_SPELLINGS = (
    (r"°|degrees?", "deg"),
    (r"radians?", "rad"),
    (r"turns?|revolutions?", "rev"),
    (r"met(er|re)s?", "m"),
    (r"seconds?|sec", "s"),
    (r"[µμ]", "u"),
    (r"\^2|\*\*2|²|/s(?<=/s/s)", "2"),
    (r"[·⋅*.\-_ ]", ""),
    (r"^dps$", "deg/s"),
    (r"^kgcm$", "kgfcm"),
)


def _plain(unit: str) -> str:
    unit = unit.casefold()
    for pattern, replacement in _SPELLINGS:
        unit = re.sub(pattern, replacement, unit)
    return unit


def known_factor(unit: str, si: str) -> float | None:
    """What to multiply by to get from `unit` to `si`; None if it is no unit of that quantity."""
    return {_plain(name): factor for name, factor in FACTORS.get(si, {}).items()}.get(_plain(unit))


def factor(unit: str, si: str) -> float:
    found = known_factor(unit, si)
    if found is not None:
        return found
    if si not in FACTORS:  # an actuator's own ctrl may be any quantity
        for other in FACTORS:
            if (found := known_factor(unit, other)) is not None:
                return found
        raise InputError(f'"{unit}" is no unit that realgap knows. Give a scale instead.')
    raise InputError(
        f'"{unit}" cannot be converted to {si}. {choices(unit, FACTORS[si], "Its units")} '
        "For any other, give a scale."
    )
