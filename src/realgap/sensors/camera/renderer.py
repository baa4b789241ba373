"""Colour, depth and labels for a batch of views, with no display or GPU."""

import copy
from collections.abc import Sequence

import cv2
import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parallel.pieces import side_by_side, thread_count
from realgap.sensors.camera import assets
from realgap.sensors.camera.backdrop import Backdrop
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.staging import Stage
from realgap.sensors.camera.tracing import Library, Tracer
from realgap.sensors.camera.views import Views
from realgap.sites.scan import Scan

MOST_SUPERSAMPLING = 8
_EDGE = 16  # levels between neighbouring pixels, above which they get more rays
_AROUND = np.ones((3, 3), np.uint8)


class Renderer:
    """Traces a ray through each pixel of a calibrated camera, so its lens needs no warping.

    `textures` are (row, column, 3) bytes, numbered after the model's own from `model.ntex`. With
    `supersampling` n, each pixel at an edge is the mean of n × n rays. Depth and labels are always
    those of the ray through the pixel's centre. `backdrop` is a scan with colours, such as a
    site's `look`. It has depth but no label, and brings its own light.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        calibration: Calibration,
        *,
        textures: Sequence[Array] = (),
        supersampling: int = 1,
        backdrop: Scan | None = None,
    ) -> None:
        if not 1 <= supersampling <= MOST_SUPERSAMPLING:
            raise InputError(f"supersampling must be from 1 to {MOST_SUPERSAMPLING}.")
        self.model = model
        surfaces = assets.surfaces(model)
        own = [assets.texture(model, index) for index in range(model.ntex)]
        skies = np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX).tolist()
        splats = Backdrop.of(backdrop) if backdrop else None
        self._library = Library(surfaces, [*own, *textures], next(iter(skies), None), splats)
        self._stage = Stage(model, surfaces, len(own) + len(textures))
        within = (np.arange(supersampling, dtype=np.float32) + 0.5) / supersampling - 0.5
        self._within = np.stack(np.meshgrid(within, within), -1).reshape(-1, 2)
        self._idle: list[Tracer] = []
        self._look(calibration)

    def through(self, calibration: Calibration) -> "Renderer":
        """The same scene for another camera, at little cost."""
        other = copy.copy(self)
        other._look(calibration)
        return other

    def _look(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self._plane = calibration.rays()[..., :2].astype(np.float32)
        self._aims = _aims(self._plane)

    def render(self, views: Views, rows: Sequence[slice] | None = None) -> Frames:
        """The labels are the geoms' numbers. Given `rows`, the rest of each view stays at 0."""
        staged = self._stage.set(views)
        shape = len(staged), self.calibration.height, self.calibration.width
        colour = np.zeros((*shape, 3), np.uint8)
        depth, labels = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        matrices, backgrounds = (
            [None] * len(staged) if given is None else np.broadcast_to(given, full)
            for given, full in ((views.matrix, (shape[0], 3, 3)), (views.background, colour.shape))
        )

        threads = max(1, min(thread_count(), len(staged)))
        tracers = [self._tracer() for _ in range(threads)]

        def draw(thread: int) -> None:
            tracer = tracers[thread]
            for view in range(thread, len(staged), threads):
                tracer.place(*staged[view])
                part = rows[view] if rows else slice(None)
                picture = self._picture(tracer, part, matrices[view], backgrounds[view])
                colour[view, part], depth[view, part], labels[view, part] = picture

        list(side_by_side(draw, range(threads), here=True))
        self._idle += tracers
        return Frames(colour, depth, labels)

    def _tracer(self) -> Tracer:
        """One that no other thread is using."""
        try:
            return self._idle.pop()
        except IndexError:
            return Tracer(self._library, self.model.ngeom)

    def _picture(
        self, tracer: Tracer, rows: slice, matrix: Array | None, background: Array | None
    ) -> tuple[Array, Array, Array]:
        plane = self._plane if matrix is None else _pinhole(matrix, *self._plane.shape[:2])
        aims = self._aims[rows] if matrix is None else _aims(plane[rows])
        colour, depth, labels = tracer.trace(aims)
        if background is not None:
            background = background[rows]
            np.copyto(colour, background, "unsafe", (depth == 0)[..., None])
        if len(self._within) == 1 or min(plane.shape[:2]) == 1:
            return colour, depth, labels
        contrast = cv2.morphologyEx(colour, cv2.MORPH_GRADIENT, _AROUND)
        borders = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, _AROUND) > 0
        edges = cv2.inRange(contrast, (0, 0, 0), (_EDGE,) * 3) == 0
        if background is not None:
            edges &= depth > 0
        at = np.nonzero(edges | borders)
        down, across = (np.gradient(plane, axis=axis)[rows][at] for axis in (0, 1))
        steps = self._within[:, None]
        finer, reach, _ = tracer.trace(
            _aims(plane[rows][at] + steps[..., :1] * across + steps[..., 1:] * down)
        )
        if background is not None:
            np.copyto(finer, background[at], "unsafe", (reach == 0)[..., None])
        colour[at] = finer.mean(axis=0, dtype=np.float32) + 0.5
        return colour, depth, labels


def _pinhole(matrix: Array, rows: int, columns: int) -> Array:
    """Where each pixel's ray meets z = 1, (row, column, 2)."""
    (fx, skew, cx), (_, fy, cy), _ = matrix.astype(np.float32)
    plane = np.empty((rows, columns, 2), np.float32)
    plane[..., 1] = y = (np.arange(rows, dtype=np.float32)[:, None] - cy) / fy
    plane[..., 0] = (np.arange(columns, dtype=np.float32) - cx - skew * y) / fx
    return plane


def _aims(plane: Array) -> Array:
    """Unit rays in the frame of MuJoCo's cameras, which look along -z with y up."""
    x, y = plane[..., 0], plane[..., 1]
    z = -1 / np.sqrt(x * x + y * y + 1)
    return np.stack([-x * z, y * z, z], -1)
