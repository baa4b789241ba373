"""A model's meshes, height fields, textures and materials, as plain arrays to draw from."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array

MESH = int(mujoco.mjtGeom.mjGEOM_MESH)
_SDF = int(mujoco.mjtGeom.mjGEOM_SDF)
_PLANE, _HFIELD = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_HFIELD)
_SPHERE, _CYLINDER = int(mujoco.mjtGeom.mjGEOM_SPHERE), int(mujoco.mjtGeom.mjGEOM_CYLINDER)
_ROUND = (_SPHERE, _CYLINDER, int(mujoco.mjtGeom.mjGEOM_CAPSULE))
_UNSET = (0.5, 0.5, 0.5, 1.0)  # a geom of this colour shows its material's
_GLASS = 0.25  # nothing is half transparent, so what is clearer than this is not drawn


@dataclass(frozen=True)
class Surface:
    """Triangles, in the frame of their file."""

    vertices: Array  # (vertex, 3)
    faces: Array  # (face, 3)
    normals: Array  # (normal, 3)
    face_normals: Array  # (face, 3), which normals
    places: Array  # (place, 2) in a texture; there may be none
    face_places: Array  # (face, 3)


def surfaces(model: mujoco.MjModel) -> list[Surface]:
    """The meshes, then the height fields."""
    meshes = [_mesh(model, index) for index in range(model.nmesh)]
    return meshes + [_height_field(model, index) for index in range(model.nhfield)]


def _mesh(model: mujoco.MjModel, index: int) -> Surface:
    def part(name: str, kind: str) -> Array:
        first, count = (getattr(model, f"mesh_{kind}{end}")[index] for end in ("adr", "num"))
        return np.asarray(getattr(model, f"mesh_{name}")[first : first + count])

    turn = Rotation.from_quat(model.mesh_quat[index], scalar_first=True).as_matrix()
    vertices = part("vert", "vert") @ turn.T + model.mesh_pos[index]
    normals = part("normal", "normal") @ turn.T, part("facenormal", "face")
    places = part("texcoord", "texcoord"), part("facetexcoord", "face")
    return Surface(vertices, part("face", "face"), *normals, *places)


def _height_field(model: mujoco.MjModel, index: int) -> Surface:
    rows, columns = model.hfield_nrow[index], model.hfield_ncol[index]
    first, (across, along, top, _) = model.hfield_adr[index], model.hfield_size[index]
    heights = model.hfield_data[first : first + rows * columns].reshape(rows, columns) * top
    xs, ys = np.linspace(-across, across, columns), np.linspace(-along, along, rows)
    x, y = np.meshgrid(xs, ys)
    vertices = np.stack([x, y, heights], -1).reshape(-1, 3)
    slope_y, slope_x = np.gradient(heights, ys, xs)
    normals = np.stack([-slope_x, -slope_y, np.ones_like(x)], -1).reshape(-1, 3)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = (corners + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])).reshape(-1, 3)
    places = np.stack([1 + x / across, 1 - y / along], -1).reshape(-1, 2) / 2
    return Surface(vertices, faces, normals, faces, places, faces)


def file_frames(model: mujoco.MjModel, positions: Array, rotations: Array) -> tuple[Array, Array]:
    """MuJoCo's poses of the geoms, (..., geom, ...), with its recentring of meshes undone."""
    mesh = np.where(np.isin(model.geom_type, [MESH, _SDF]), model.geom_dataid, -1)
    turns = Rotation.from_quat(np.vstack([model.mesh_quat, [1, 0, 0, 0]])[mesh], scalar_first=True)
    rotations = rotations @ turns.as_matrix().mT
    shifts = np.vstack([model.mesh_pos, np.zeros(3)])[mesh]
    return positions - (rotations @ shifts[..., None])[..., 0], rotations


def texture(model: mujoco.MjModel, index: int) -> Array:
    """(row, column, channel) bytes."""
    first = model.tex_adr[index]
    if first < 0:  # the model holds only the file's name
        return np.asarray(mujoco.mj_loadTexture(model, index)[0])
    shape = model.tex_height[index], model.tex_width[index], model.tex_nchannel[index]
    return np.asarray(model.tex_data[first : first + np.prod(shape)]).reshape(shape)


def own_looks(model: mujoco.MjModel) -> dict[str, Array]:
    """Each geom's shape and look in the model, by the fields of `Views`."""

    def material(values: Array, otherwise: object) -> Array:
        last = np.broadcast_to(np.asarray(otherwise), (1, *values.shape[1:]))
        return np.asarray(np.concatenate([values, last])[model.geom_matid])  # -1 is the last

    unset = (model.geom_rgba == _UNSET).all(axis=1, keepdims=True)
    rgba = np.where(unset, material(model.mat_rgba, _UNSET), model.geom_rgba)
    kinds, sizes = model.geom_type, model.geom_size
    solid = np.isin(kinds, [MESH, _HFIELD, _SDF])
    # A uniform texture repeats by the metre, except on an endless plane or a mesh with a map.
    round_ = np.isin(kinds, _ROUND)[:, None]
    reach = np.where(round_, sizes[:, :1], sizes[:, :2])
    uniform = material(model.mat_texuniform, False)[:, None] & (reach > 0)
    mapped = np.append(model.mesh_texcoordnum > 0, False)
    uniform &= ~mapped[np.where(kinds == MESH, model.geom_dataid, -1)][:, None]
    return {
        "sizes": sizes.copy(),
        "shapes": np.where(solid, MESH, kinds),
        "meshes": np.where(solid, model.geom_dataid + model.nmesh * (kinds == _HFIELD), -1),
        "shown": (model.geom_group < 3) & (rgba[:, 3] >= _GLASS),
        "colours": rgba[:, :3],
        "textures": material(model.mat_texid[:, int(mujoco.mjtTextureRole.mjTEXROLE_RGB)], -1),
        "repeats": material(model.mat_texrepeat, 1.0) * np.where(uniform, reach, 1.0),
        "specular": material(model.mat_specular, 0.5),
        "shininess": material(model.mat_shininess, 0.5),
        "emission": material(model.mat_emission, 0.0),
    }


def half_extents(shapes: Array, sizes: Array) -> Array:
    """Half the sides of a box about each primitive, in its own frame; (..., 3) m."""
    shapes, radius = shapes[..., None], sizes[..., :1]
    tall = sizes[..., 1:2] * (shapes != _SPHERE) + radius * (shapes != _CYLINDER)
    halves = np.where(np.isin(shapes, _ROUND), np.concatenate([radius, radius, tall], -1), sizes)
    return np.where(shapes == _PLANE, np.where(sizes > 0, sizes, 1e4) * (1, 1, 0), halves)
