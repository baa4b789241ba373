"""The parts of realgap that are installed on request."""

import importlib
import importlib.util
from collections.abc import Callable, Mapping, Sequence
from typing import Any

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


def on_first_use(
    package: str, homes: Mapping[str, Sequence[str]], extra: str, purpose: str
) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each name from its module if the extra is there."""

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name in names:
                require(extra, purpose)
                return getattr(importlib.import_module(f"{package}.{home}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find


def line(extra: str) -> str:
    return f'`uv sync --extra {extra}` in a checkout, or `pip install ".[{extra}]"`'
