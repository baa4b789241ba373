"""The parts of realgap that are installed on request."""

import importlib.util

from realgap.errors import InputError

_MODULES = {
    "gym": ("gymnasium",),
    "learn": ("jax", "optax"),
    "people": ("pyarrow", "shapely"),
    "pybullet": ("pybullet",),
    "sites": ("embreex", "small_gicp", "trimesh", "laspy", "pyproj"),
    "vision": ("cv2", "mujoco_warp", "jax", "optax", "trimesh", "pycocotools", "huggingface_hub"),
}


def require(extra: str, purpose: str) -> None:
    """Raise InputError, with the line that installs it, unless an extra is there."""
    for name in _MODULES[extra]:
        if importlib.util.find_spec(name) is None:
            raise InputError(f"{purpose} needs {name}, which is not installed. Run {line(extra)}.")


def line(extra: str) -> str:
    return f'`uv sync --extra {extra}` in a checkout, or `pip install ".[{extra}]"`'
