"""The objects that cameras look for: read from a file, and made ready to render."""

from realgap.vision.meshes.mesh import Mesh
from realgap.vision.meshes.reading import read_mesh

__all__ = ["Mesh", "read_mesh"]
