"""A camera in a model: where it is in each world, and what stands before it there."""

import copy
import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.robot.effect import Effect
from realgap.sensors.camera import assets
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.views import Lights, Views, own_ambient, own_lights
from realgap.sites.site import Site
from realgap.sites.standing import GROUND
from realgap.sites.surroundings import Surroundings
from realgap.worlds.addresses import POSE

if TYPE_CHECKING:
    from realgap.sensors.camera.renderer import Renderer

# The columns are the picture's right, down and ahead, in the mount's frame.
AXES = {
    "x": np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
    "z": np.eye(3),
    "-z": np.diag([1.0, -1, -1]),
}
_VISIBLE = ("geom_", "site_", "cam_", "light_", "mat_", "body_pos", "body_quat", "jnt_", "qpos0")
_SHORTCUTS = ("body_sameframe", "geom_sameframe", "site_sameframe")
_PLACING = ("position[x]", "position[y]", "position[z]", "yaw")
_SUNK = 0.05  # m by which the ground lies under a backdrop, to show only through its gaps
_GLOW = 0.7  # of that ground, whose colour is the scan's and so already lit

World = tuple[mujoco.MjModel, mujoco.MjData]


@dataclass(frozen=True, eq=False)
class Rig:
    """A pose is the values of `signals`: all that moves, apart from what parameters move."""

    model: mujoco.MjModel  # with its visual geoms
    kind: str  # of the mount: "camera", "site" or "body"
    index: int
    axes: Array
    calibration: Calibration
    supersampling: int
    effects: tuple[Effect, ...] = ()
    site: Site | None = None  # whose look is the backdrop

    @classmethod
    def of(
        cls, model: mujoco.MjModel, mount: str, ahead: str, lens: Calibration | None, samples: int
    ) -> Self:
        counts = {"camera": model.ncam, "site": model.nsite, "body": model.nbody}
        names = {k: [getattr(model, k)(i).name for i in range(n)] for k, n in counts.items()}
        if not (kind := next((kind for kind in names if mount and mount in names[kind]), None)):
            valid = filter(None, (name for own in names.values() for name in own))
            hint = choices(mount, valid, "Its cameras, mounts and bodies")
            raise InputError(f'the model has nothing named "{mount}" to fix a camera to. {hint}')
        index = names[kind].index(mount)
        lens = lens or (_own_lens(model, index) if kind == "camera" else None)
        if not lens:
            raise InputError(
                f'the camera on "{mount}" needs calibration = "FILE", or to be a perspective '
                "<camera> of the model with a resolution."
            )
        axes = AXES[ahead or ("-z" if kind == "camera" else "x")]
        return cls(model, kind, index, axes, lens, samples)

    def beside(self, effects: tuple[Effect, ...], backdrop: bool) -> Self:
        sites = (e.site for e in effects if isinstance(e, Surroundings) and backdrop)
        site = next((site for site in sites if site.look and site.look.colours is not None), None)
        return dataclasses.replace(self, effects=effects, site=site)

    @functools.cached_property
    def signals(self) -> list[str]:
        moved = (f"{body}.{part}" for body in self._moved for part in _PLACING)
        return [*(f"{POSE}[{k}]" for k in range(self.model.nq)), *moved]

    @functools.cached_property
    def _moved(self) -> dict[str, int]:
        """The mocap bodies, such as people, that another effect places at every step."""
        given = {name for effect in self.effects for name in effect.gives}
        bodies = map(self.model.body, np.flatnonzero(self.model.body_mocapid >= 0))
        return {body.name: int(body.mocapid[0]) for body in bodies if f"{body.name}.yaw" in given}

    @functools.cached_property
    def renderer(self) -> "Renderer":
        from realgap.sensors.camera.renderer import Renderer  # Warp takes seconds to import

        look = self.site.look if self.site else None
        return Renderer(
            self.model, self.calibration, supersampling=self.supersampling, backdrop=look
        )

    def posed(self, parameters: Named, rows: Array, poses: Array) -> Iterator[World]:
        """The worlds `rows` in `poses` (row, signal), one after another in the same two objects."""
        model, mocaps = copy.copy(self.model), list(self._moved.values())
        data = mujoco.MjData(model)
        for name in _SHORTCUTS:
            getattr(model, name)[:] = 0
        fields = [
            (getattr(model, field.name), getattr(self.model, field.name), field)
            for effect in self.effects
            for field in effect.fields(self.model, parameters)
            if field.name.startswith(_VISIBLE)
        ]
        for row, pose in zip(rows, np.nan_to_num(poses).clip(-1e6, 1e6), strict=True):
            for array, plain, field in fields:
                array[field.index] = plain[field.index]
            for array, _, field in fields:
                own = field.value[row] if np.ndim(field.value) else field.value
                array[field.index] = field._replace(value=own).onto(array[field.index])
            data.qpos[:] = pose[: model.nq]
            if mocaps:
                placing = pose[model.nq :].reshape(-1, 4)
                half = placing[:, 3] / 2
                data.mocap_pos[mocaps] = placing[:, :3]
                data.mocap_quat[mocaps] = np.c_[np.cos(half), 0 * half, 0 * half, np.sin(half)]
            for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight:
                stage(model, data)
            yield model, data

    def viewpoint(self, data: mujoco.MjData) -> tuple[Array, Array]:
        """The camera's position, and its rotation as `Views` has it."""
        mount = getattr(data, self.kind)(self.index)
        return mount.xpos.copy(), mount.xmat.reshape(3, 3) @ self.axes

    def views(self, parameters: Named, rows: Array, poses: Array) -> Views:
        each = [self._view(*world) for world in self.posed(parameters, rows, poses)]
        scenes, lights = (
            {name: np.array([own[name] for own in part]) for name in part[0]}
            for part in zip(*each, strict=True)
        )
        if self.site:
            scanned, ground = self._scanned
            scenes["shown"][:, scanned] = False
            scenes["positions"][:, ground, 2] -= max(_SUNK, self.site.cell or 0)
            scenes["emission"][:, ground] = _GLOW
        return Views(**scenes, lights=Lights(**lights))

    def _view(self, model: mujoco.MjModel, data: mujoco.MjData) -> tuple[dict[str, Any], ...]:
        position, rotation = self.viewpoint(data)
        places, turns = assets.file_frames(model, data.geom_xpos, data.geom_xmat.reshape(-1, 3, 3))
        lights = own_lights(model, data, rotation[None, :, 2])
        scene: dict[str, Any] = {"camera_position": position, "camera_rotation": rotation}
        scene |= {"positions": places, "rotations": turns, "ambient": own_ambient(model)}
        lit = vars(lights) | {"direction": np.asarray(lights.direction)[0]}
        return scene | assets.own_looks(model), lit

    @functools.cached_property
    def _scanned(self) -> tuple[Array, Array]:
        """Masks of the site's pieces and of its ground."""
        names = np.array([self.model.geom(i).name for i in range(self.model.ngeom)])
        ground = np.strings.startswith(names, GROUND)
        return np.strings.startswith(names, "site.") & ~ground, ground


def _own_lens(model: mujoco.MjModel, index: int) -> Calibration | None:
    """That of a <camera> with a resolution. A fisheye needs a sensor's size and a focal length."""
    size, sensor = model.cam_resolution[index], model.cam_sensorsize[index]
    fisheye = model.cam_projection[index] == mujoco.mjtProjection.mjPROJ_FISHEYE
    if size.min() <= 1 or (model.cam_projection[index] and not (fisheye and sensor.all())):
        return None
    focal, offset = np.full(2, size[1] / 2 / np.tan(np.radians(model.cam_fovy[index]) / 2)), 0.0
    if sensor.all():
        focal, offset = model.cam_intrinsic[index].reshape(2, 2) * size / sensor
    matrix, terms = np.diag([*focal, 1]), model.cam_distortion[index]
    matrix[:2, 2] = (size - 1) / 2 - offset
    if fisheye:
        return Calibration(size[0], size[1], matrix, terms[:4], model="fisheye")
    return Calibration(size[0], size[1], matrix, terms)
