"""Rays against triangles, through Embree."""

from typing import NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from realgap.arrays import Array
from realgap.sites.scan import Mesh


class Hits(NamedTuple):
    """Each has the shape of the rays."""

    distances: Array  # m; infinite for a miss
    faces: Array  # -1 for a miss


class Caster:
    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self._scene = EmbreeScene()
        if len(mesh.faces):
            TriangleMesh(self._scene, mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))
        a, b, c = mesh.vertices[mesh.faces.T]
        across = np.cross(b - a, c - a)
        self.normals = across / np.linalg.norm(across, axis=1, keepdims=True).clip(1e-30)
        """(face, 3); each points to either side."""

    def __reduce__(self) -> tuple[type, tuple[Mesh]]:
        return Caster, (self.mesh,)

    def cast(self, origins: Array, directions: Array) -> Hits:
        """`origins` and the unit `directions` broadcast to (..., 3)."""
        origins, directions = np.broadcast_arrays(origins, directions)
        rays = (np.ascontiguousarray(a, np.float32).reshape(-1, 3) for a in (origins, directions))
        found, shape = self._scene.run(*rays, output=1), origins.shape[:-1]
        faces = np.where(found["geomID"] >= 0, found["primID"], -1)
        return Hits(
            np.where(faces >= 0, found["tfar"], np.inf).reshape(shape), faces.reshape(shape)
        )
