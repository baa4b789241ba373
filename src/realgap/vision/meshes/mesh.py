"""One rigid object, in the frame of the file that it came from."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import mujoco
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from realgap.arrays import Array
from realgap.vision.meshes.painting import GREY, wrapped
from realgap.vision.meshes.resting import Resting, resting_poses
from realgap.vision.meshes.winding import two_sided


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles with one texture. The origin and the axes are the file's; lengths are in metres."""

    name: str
    vertices: Array = field(repr=False)  # (vertex, 3)
    faces: Array = field(repr=False)  # (face, 3), anticlockwise from outside
    uv: Array = field(repr=False)  # (face, 3, 2): shares of the texture's width, and of its height
    texture: Array = field(repr=False)  # uint8 (row, column, 3)
    coloured: bool  # whether the file gave colours. If not, any texture fits its `uv`
    colours: Array | None = field(default=None, repr=False)  # uint8 (vertex, 3), if baked from such
    up: int = 2  # the axis that the file's format calls up

    @classmethod
    def plain(cls, name: str, vertices: Array, faces: Array, up: int = 2) -> "Mesh":
        """A grey one, with no colours of its own."""
        return cls(name, vertices, faces, wrapped(vertices, faces), GREY, False, up=up)

    def bare(self) -> "Mesh":
        """The same shape without its colours, to be given any texture."""
        return Mesh.plain(self.name, self.vertices, self.faces, self.up)

    def scaled(self, factor: float | Array) -> "Mesh":
        """Stretched about the origin, by one positive factor or one for each axis."""
        return replace(self, vertices=self.vertices * factor)

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the least and the greatest corner."""
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    @property
    def centre(self) -> Array:
        """The middle of the bounds."""
        return self.bounds.mean(axis=0)

    @cached_property
    def radius(self) -> float:
        """Of the sphere about `centre` that holds it."""
        return float(np.linalg.norm(self.vertices - self.centre, axis=1).max())

    @cached_property
    def hull(self) -> Array:
        """(corner, 3): the vertices of the convex hull."""
        return self.vertices[self._hull.vertices]

    @cached_property
    def diameter(self) -> float:
        """The greatest distance between two vertices, as BOP defines it."""
        blocks = np.array_split(self.hull, 1 + len(self.hull) // 256)
        return float(max(cdist(block, self.hull).max() for block in blocks))

    @cached_property
    def resting(self) -> Resting:
        """The ways in which it can lie still on a level table, likeliest first."""
        return resting_poses(self.vertices, self.faces, self._hull, self.up)

    @cached_property
    def _hull(self) -> Any:
        # Joggling gives a flat sheet a hull too.
        flat = np.linalg.matrix_rank(self.vertices - self.vertices[0], 1e-5 * self.radius) < 3
        return ConvexHull(self.vertices, qhull_options="QJ" if flat else None)

    @cached_property
    def digest(self) -> str:
        """The same for two meshes only if they look the same."""
        parts = (self.vertices, self.faces, self.uv, self.texture)
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]

    def add_assets(self, spec: mujoco.MjSpec, name: str) -> None:
        """Add a mesh, a texture and a material, each called `name`."""
        vertices, faces, uv = two_sided(self.vertices, self.faces, self.uv, self.radius)
        spec.add_mesh(
            name=name,
            uservert=vertices.ravel(),
            userface=faces.ravel(),
            usertexcoord=uv.ravel(),
            userfacetexcoord=np.arange(faces.size),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        height, width, _ = self.texture.shape
        texture = spec.add_texture(
            name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3
        )
        texture.data = self.texture.tobytes()
        spec.add_material(name=name).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name

    def add_to(self, spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str) -> mujoco.MjsGeom:
        """Add its assets, and a geom `name` of `body` that is seen but has no mass or contacts.

        The *body's* frame is then the mesh's own. The geom's is not: MuJoCo moves that to the
        centre of mass and turns it to the principal axes.
        """
        self.add_assets(spec, name)
        return body.add_geom(
            name=name,
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=name,
            material=name,
            contype=0,
            conaffinity=0,
            density=0,
        )
