"""The street's parameters, and how they vary unless the user says otherwise."""

import math
from typing import Any

from realgap.parameters import Choice, LogUniform, Normal, Parameter, Spread, Uniform
from realgap.sensors.camera.faults.catalogue import fault_spread
from realgap.vision.looks.kinds import looks
from realgap.vision.street.scanning import LIDAR_FAULTS
from realgap.vision.street.vehicles import SHAPES
from realgap.vision.street.weather import FOG, RAIN

_SHARES = dict(zip(SHAPES, (3, 3, 2, 1.5, 0.7, 0.7, 0.6), strict=True))
_OWN: list[tuple[Parameter, Any]] = [
    (Parameter("street.road.lanes", 1, "", 1, 3), Choice((1, 1, 2))),
    (Parameter("street.road.left", 0, "", 0, 1), None),
    (Parameter("street.lane.width", 3.3, "m", 3, 5), Uniform(3, 3.7)),
    (Parameter("street.pavement.width", 3.5, "m", 1.6, 10), Uniform(2.5, 5)),
    (Parameter("street.junction.distance", 25, "m", -40, 100), Uniform(8, 50)),
    (Parameter("street.buildings.height", 12, "m", 4, 60), LogUniform(7, 17)),
    (Parameter("street.trees.density", 0.4, "", 0, 1), Uniform(0, 0.8)),
    (Parameter("street.traffic.density", 0.2, "", 0, 1), Uniform(0.08, 0.35)),
    (Parameter("street.parking.density", 0.3, "", 0, 1), Choice((0, 0, 0.2, 0.4, 0.7))),
    (Parameter("street.people.density", 0.1, "1/m", 0, 1), Uniform(0.04, 0.2)),
    *((Parameter(f"vehicle.{n}.share", share, "", 0), None) for n, share in _SHARES.items()),
    *((Parameter(f"vehicle.{name}.variety", 0, "", 0, 0.4), 0.1) for name in SHAPES),
    (Parameter("weather.sky.cloud", 0.2, "", 0, 1), Uniform(0, 1)),
    (Parameter("weather.road.wet", 0, "", 0, 1), Choice((0, 0, 0, 0, 0, 0, 0.5, 1))),
    (Parameter("view.camera.height", 1.6, "m", 0.2, 10), Uniform(1.4, 1.9)),
    (Parameter("view.camera.aside", 0, "m", -1, 1), Uniform(-0.6, 0.6)),
    (Parameter("view.camera.yaw", 0, "rad", -math.pi, math.pi), Normal(0, 0.2)),
    (Parameter("view.camera.pitch", 0, "rad", -1, 1), Normal(0, 0.02)),
    (Parameter("view.camera.roll", 0, "rad", -1, 1), Normal(0, 0.015)),
]
_SHARED = {  # with the looks of the table top
    "light.sun.hour": Uniform(5.5, 19),
    "light.sun.day": Uniform(60, 280),
    "light.sun.latitude": None,
    "light.sun.north": Uniform(0, 2 * math.pi),
    "look.surface.coloured": None,
    "look.surface.textured": None,
}
_WEATHER = {
    FOG: Choice((*[0] * 17, 0.015, 0.03, 0.06)),
    RAIN: Choice((*[0] * 17, 5, 20, 50)),
}


def street_spread() -> Spread:
    shared, faults = looks(()).parameters, fault_spread()
    table = [*_OWN, *((shared[name], rule) for name, rule in _SHARED.items())]
    parameters = {p.name: p for p in (*(p for p, _ in table), *LIDAR_FAULTS.values())}
    rules = {p.name: rule for p, rule in table if rule is not None}
    whole = Spread(parameters | dict(faults.parameters), rules=faults.rules)
    return whole.randomized(rules | _WEATHER)
