"""A LiDAR's labelled points of a street, in SemanticKITTI's files."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.parameters import Randomness
from realgap.sensors.beams import Motion, rays
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.tones import LUMA
from realgap.sensors.lidar import Lidar
from realgap.sensors.ranging import measure
from realgap.sensors.scenery import Scenery
from realgap.sites.layout import SURFACES
from realgap.sites.rays import Caster
from realgap.vision.street.classes import GROUND, NUMBERS
from realgap.vision.street.parts import Parts
from realgap.vision.street.solids import triangles
from realgap.vision.street.weather import Weather

LIDAR = Lidar("roof", preset="hdl-32e", skew=0.0)
_LEFT_OUT = ("skew", "glass", "dark", "puddle", "rain")  # the last two follow the weather
LIDAR_FAULTS = {name: fault for name, fault in LIDAR.faults.items() if name not in _LEFT_OUT}
TO_CAMERA = np.array([[0, -1, 0, 0], [0, 0, -1, -0.08], [1, 0, 0, -0.27], [0, 0, 0, 1]])
"""From the LiDAR's frame (x ahead, z up): it is 27 cm behind the camera, and 8 cm above."""

OUTLIER = 1  # an echo from the air

_FOG_ECHO = 0.02  # the share of fog's extinction that comes back as a false point
_SWALLOWED = 0.6  # of the beams that meet soaked ground


@dataclass(frozen=True, eq=False)
class Points:
    places: Array  # (point, 3), m, in the LiDAR's frame
    remissions: Array  # (point,), from 0 to 1
    props: Array  # (point,), what each lies on; -1 for the air


def scanned(parts: Parts, camera: Array, values: Mapping[str, float], luck: Randomness) -> Points:
    """One sweep, standing still beside the camera whose pose is `camera`, (4, 4)."""
    weather, pose, mesh = Weather.of(values), camera @ TO_CAMERA, triangles(parts)
    assert mesh.parts is not None
    ground = np.isin(parts.classes, GROUND)[parts.owners[mesh.parts]]
    scenery = Scenery(Caster(mesh), (ground * (1 + SURFACES.index("puddle"))).astype(np.int8))
    motion = Motion(pose[None, :3, 3], pose[None, :3, :3], *np.zeros((2, 1, 3)))
    faults = {name: np.array([values.get(p.name, p.nominal)]) for name, p in LIDAR.faults.items()}
    faults["puddle"] += _SWALLOWED * weather.wet
    faults["rain"] += weather.rain
    faults["dust"] += _FOG_ECHO * weather.fog
    faults["dropout_growth"] += weather.fog**2 / 3  # 5 % return from the visibility, 3 / fog

    def ranges(**changes: Array) -> Array:
        return measure(LIDAR.pattern, scenery, motion, faults | changes, luck.fold("lidar"))[0]

    found = solid = ranges()
    if faults["rain"] or faults["dust"]:  # the same luck in clean air tells which echoes are false
        solid = ranges(rain=np.zeros(1), dust=np.zeros(1))
    origin, aims = (own[0] for own in rays(LIDAR.pattern, motion, faults))
    returned = np.isfinite(found)
    aims, airborne = aims[returned], (found != solid)[returned]
    faces = scenery.caster.cast(origin, aims).faces
    shades = np.array([look.colour for look in parts.looks]) @ LUMA
    cosines = np.abs(np.einsum("pi,pi->p", scenery.caster.normals[faces], aims))
    return Points(
        LIDAR.pattern.directions[returned] * found[returned, None],
        np.where(airborne, 0, shades[parts.painted[mesh.parts[faces]]] * cosines).clip(0, 1),
        np.where(airborne, -1, parts.owners[mesh.parts[faces]]),
    )


def sweep_files(points: Points, classes: Array, instances: Array) -> dict[str, bytes]:
    """`classes` and `instances` are each prop's; an instance is 0 for what is not counted."""
    labels = np.array([NUMBERS[kind] for kind in classes]) + (instances << 16)
    return {
        "velodyne/{}.bin": np.c_[points.places, points.remissions].astype("<f4").tobytes(),
        "labels/{}.label": np.append(labels, OUTLIER)[points.props].astype("<u4").tobytes(),
    }


def calibration_file(calibration: Calibration) -> bytes:
    """KITTI's `calib.txt`. It names four cameras, and here they are all the one."""
    matrices = {f"P{n}": np.c_[calibration.matrix, np.zeros(3)] for n in range(4)}
    matrices["Tr"] = TO_CAMERA[:3]
    lines = (f"{name}: {' '.join(f'{x:.12e}' for x in m.flat)}\n" for name, m in matrices.items())
    return "".join(lines).encode()
