"""The street as a scene of `vision synth`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, Named
from realgap.parameters import Randomness, Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.frames import Frames
from realgap.vision.street.classes import COUNTED, Class
from realgap.vision.street.layout import Plan, laid_out
from realgap.vision.street.painting import Painter
from realgap.vision.street.parts import Parts
from realgap.vision.street.scanning import calibration_file, scanned, sweep_files
from realgap.vision.street.solids import outline
from realgap.vision.street.variation import street_spread
from realgap.vision.synthesis.scene import Category, Shot, Thing

_AHEAD = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # a level camera that looks along x


class Street:
    """A new street for each picture, seen from a vehicle in it. `seed` chooses the textures."""

    categories = tuple(Category(kind.name.lower(), stuff=kind not in COUNTED) for kind in Class)
    farthest = 200.0

    def __init__(
        self, calibration: Calibration | None = None, seed: int = 0, *, supersampling: int = 2
    ) -> None:
        self.calibration = calibration or Calibration.ideal(640, 320, 420.0)
        self.settings: Mapping[str, Any] = {
            "name": "street",
            "seed": seed,
            "supersampling": supersampling,
        }
        self.files = {"calib.txt": calibration_file(self.calibration)}
        self._painter = Painter(self.calibration, seed, supersampling)

    @cached_property
    def spread(self) -> Spread:
        return street_spread()

    def shot(self, values: Named, luck: Randomness) -> Shot:
        """What a faultless camera sees, with the LiDAR's sweep, for one key and its `values`."""
        own, parts, camera = _staged(values, luck)
        frames = self._painter.picture(parts, camera, own, luck)
        assert frames.depth is not None and frames.labels is not None
        props, classes = frames.labels[0], parts.classes
        counted = np.flatnonzero(np.isin(classes, COUNTED))
        visible = np.isin(counted, props)
        # A point's instance is its thing's place in the picture's list, or else a later number.
        instances = np.zeros(len(classes), int)
        instances[np.r_[counted[visible], counted[~visible]]] = 1 + np.arange(len(counted))

        def thing(prop: int) -> Thing:
            pose = np.linalg.inv(camera) @ parts.poses[prop]
            whole = outline(parts, prop, camera, self._rays) | (props == prop)
            return Thing(int(classes[prop]), pose[:3, 3], pose[:3, :3], parts.extents[prop], whole)

        return Shot(
            frames.colour[0],
            frames.depth[0],
            np.append(instances, 0)[props] - 1,
            tuple(map(thing, counted[visible])),
            self.calibration,
            camera[:3, 3],
            camera[:3, :3],
            np.append(classes, Class.SKY)[props],
            sweep_files(scanned(parts, camera, own, luck), classes, instances),
        )

    def classified(self, values: Named, luck: Randomness) -> Frames:
        """A shot's colour, depth and classes alone, which take far less time."""
        own, parts, camera = _staged(values, luck)
        frames = self._painter.picture(parts, camera, own, luck)
        return Frames(
            frames.colour, frames.depth, np.append(parts.classes, Class.SKY)[frames.labels]
        )

    @cached_property
    def _rays(self) -> Array:
        return self.calibration.rays().astype(np.float32)


def _staged(values: Named, luck: Randomness) -> tuple[dict[str, float], Parts, Array]:
    """The values as plain numbers, the street, and the camera's pose in it."""
    own = {name: float(value[0]) for name, value in values.items()}
    yaw, pitch, roll, aside, height = (
        own[f"view.camera.{q}"] for q in ("yaw", "pitch", "roll", "aside", "height")
    )
    camera = np.eye(4)
    camera[:3, :3] = Rotation.from_euler("ZYX", (yaw, -pitch, roll)).as_matrix() @ _AHEAD
    camera[:3, 3] = 0, Plan.of(own).own_lane + aside, height
    return own, laid_out(own, luck), camera
