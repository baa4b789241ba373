"""The street as a scene of `vision synth`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, Named
from realgap.parallel.pieces import sent_once
from realgap.parameters import Randomness, Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import nudged
from realgap.sensors.camera.frames import Frames
from realgap.vision.street.classes import COUNTED, NUMBERS, Class
from realgap.vision.street.layout import Plan, Values, laid_out
from realgap.vision.street.painting import Painter, sight
from realgap.vision.street.parts import Parts
from realgap.vision.street.scanning import calibration_file, scanned, sweep_files
from realgap.vision.street.solids import outline
from realgap.vision.street.variation import street_spread
from realgap.vision.synthesis.scene import Category, Shot, Thing

_AHEAD = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # a level camera that looks along x


@sent_once
class Street:
    """A new street for each picture, seen from a vehicle in it. `seed` chooses the textures."""

    categories = tuple(
        Category(kind.name.lower(), stuff=kind not in COUNTED, number=NUMBERS[kind])
        for kind in Class
    )
    farthest = 200.0

    def __init__(
        self, calibration: Calibration | None = None, *, seed: int = 0, supersampling: int = 2
    ) -> None:
        self.calibration = calibration or Calibration.ideal(640, 320, 420.0)
        self.settings: Mapping[str, Any] = {
            "name": "street",
            "seed": seed,
            "supersampling": supersampling,
        }
        self.files = {"calib.txt": calibration_file(self.calibration)}
        self._painter = Painter(seed, supersampling)

    @cached_property
    def spread(self) -> Spread:
        return street_spread()

    def shot(self, values: Named, luck: Randomness, calibration: Calibration) -> Shot:
        """The picture and the LiDAR's sweep, for one key and its `values`.

        A nudge moves the camera alone, so that `calib.txt` is then as wrong as a real one would be.
        """
        own, parts, mount, camera = _staged(values, luck)
        frames = self._painter.picture(parts, camera, calibration, own, luck)
        assert frames.depth is not None and frames.labels is not None
        props, classes = frames.labels[0], parts.classes
        counted = np.isin(classes, COUNTED)
        numbers, visible = counted * np.cumsum(counted), np.intersect1d(counted.nonzero(), props)
        places = np.full(len(classes) + 1, -1)  # among the shot's things; the last is the sky's
        places[visible] = np.arange(len(visible))

        def thing(prop: int) -> Thing:
            pose = np.linalg.inv(camera) @ parts.poses[prop]
            return Thing(
                int(classes[prop]),
                pose[:3, 3],
                pose[:3, :3],
                parts.extents[prop],
                outline(parts, prop, camera, sight(calibration)) | (props == prop),
                notes={"instance": int(numbers[prop]), "shape": parts.props[prop].name},
            )

        return Shot(
            frames.colour[0],
            frames.depth[0],
            places[props],
            tuple(map(thing, visible)),
            calibration,
            camera[:3, 3],
            camera[:3, :3],
            np.append(classes, Class.SKY)[props],
            sweep_files(scanned(parts, mount, own, luck), classes, numbers),
        )

    def classified(self, values: Named, luck: Randomness) -> Frames:
        """A shot's colour, depth and classes alone, which take less time."""
        own, parts, _, camera = _staged(values, luck)
        frames = self._painter.picture(parts, camera, self.calibration, own, luck)
        return replace(frames, labels=np.append(parts.classes, Class.SKY)[frames.labels])


def _staged(values: Named, luck: Randomness) -> tuple[Values, Parts, Array, Array]:
    """The values as plain numbers, the street, and the camera's pose before and after a nudge."""
    own = {name: float(value[0]) for name, value in values.items()}
    yaw, pitch, roll, aside, height = (
        own[f"view.camera.{q}"] for q in ("yaw", "pitch", "roll", "aside", "height")
    )
    mount, camera = np.eye(4), np.eye(4)
    mount[:3, :3] = Rotation.from_euler("ZYX", (yaw, -pitch, roll)).as_matrix() @ _AHEAD
    mount[:3, 3] = 0, Plan.of(own).own_lane + aside, height
    [camera[:3, 3]], [camera[:3, :3]], _ = nudged(mount[None, :3, 3], mount[None, :3, :3], values)
    return own, laid_out(own, luck), mount, camera
