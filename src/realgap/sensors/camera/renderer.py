"""Colour, depth and labels for a batch of views, with no display or GPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera import assets
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.frames import BACKGROUND, Frames
from realgap.sensors.camera.staging import Stage
from realgap.sensors.camera.tracing import Library, Tracer
from realgap.sensors.camera.views import Views
from realgap.worlds.worlds import thread_count

_EDGE = 6  # levels between neighbouring pixels, above which they get more rays
_AROUND = np.ones((3, 3), np.uint8)


class Renderer:
    """Traces a ray through each pixel of a calibrated camera, so its lens needs no warping.

    `textures` are (row, column, 3) bytes, numbered after the model's own from `model.ntex`. With
    `supersampling` n, each pixel at an edge is the mean of n × n rays. Depth and labels are always
    those of the ray through the pixel's centre.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        calibration: Calibration,
        *,
        textures: Sequence[Array] = (),
        supersampling: int = 1,
    ) -> None:
        self.model, self.calibration = model, calibration
        surfaces = assets.surfaces(model)
        own = [assets.texture(model, index) for index in range(model.ntex)]
        skies = np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX)
        self._library = Library(surfaces, [*own, *textures], next(iter(skies), None))
        self._stage = Stage(model, surfaces, len(own) + len(textures))
        within = (np.arange(supersampling, dtype=np.float32) + 0.5) / supersampling - 0.5
        self._within = np.stack(np.meshgrid(within, within), -1).reshape(-1, 2)
        self._plane = calibration.rays()[..., :2].astype(np.float32)
        self._aims = _aims(self._plane)
        self._idle: list[Tracer] = []

    def render(self, views: Views) -> Frames:
        """The labels are the geoms' numbers in the model."""
        staged = self._stage.set(views)
        shape = len(staged), self.calibration.height, self.calibration.width
        colour = np.empty((*shape, 3), np.uint8)
        depth, labels = np.empty(shape, np.float32), np.empty(shape, np.int32)
        matrices, backgrounds = (
            [None] * len(staged) if given is None else np.broadcast_to(given, full)
            for given, full in ((views.matrix, (shape[0], 3, 3)), (views.background, colour.shape))
        )

        def draw(tracer: Tracer, chosen: range) -> None:
            for view in chosen:
                tracer.place(*staged[view])
                picture = self._picture(tracer, matrices[view], backgrounds[view])
                colour[view], depth[view], labels[view] = picture

        threads = max(1, min(thread_count(), len(staged)))
        tracers = [self._tracer() for _ in range(threads)]
        shares = [range(first, len(staged), threads) for first in range(threads)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(draw, tracers, shares))
        self._idle += tracers
        return Frames(colour, depth, labels)

    def _tracer(self) -> Tracer:
        """One that no other thread is using."""
        try:
            return self._idle.pop()
        except IndexError:
            return Tracer(self._library, self.model.ngeom)

    def _picture(
        self, tracer: Tracer, matrix: Array | None, background: Array | None
    ) -> tuple[Array, Array, Array]:
        plane = self._plane if matrix is None else _pinhole(matrix, *self._plane.shape[:2])
        colour, depth, labels = tracer.trace(self._aims if matrix is None else _aims(plane))
        if background is not None:
            np.copyto(colour, background, "unsafe", (depth == 0)[..., None])
        if len(self._within) == 1 or min(depth.shape) == 1:
            return colour, depth, labels
        contrast = cv2.morphologyEx(colour, cv2.MORPH_GRADIENT, _AROUND)
        borders = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, _AROUND) > 0
        edges = cv2.inRange(contrast, (0, 0, 0), (_EDGE,) * 3) == 0
        if background is not None:
            edges &= labels != BACKGROUND
        at = np.nonzero(edges | borders)
        down, across = (np.gradient(plane, axis=axis)[at] for axis in (0, 1))
        steps = self._within[:, None]
        finer, reach, _ = tracer.trace(
            _aims(plane[at] + steps[..., :1] * across + steps[..., 1:] * down)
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
