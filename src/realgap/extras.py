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
    package: str, homes: Mapping[str, Sequence[str]], needs: str | Mapping[str, str] | None = None
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, which import each name from its home when asked.

    `needs` is the extra for all of them, or that for each module or folder that has one.
    """

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name == home or name in names:
                extra = needs.get(home.partition(".")[0]) if isinstance(needs, Mapping) else needs
                if extra and name != home:
                    require(extra, f"{package}.{name}")
                module = importlib.import_module(f"{package}.{home}")
                return module if name == home else getattr(module, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find, lambda: sorted(name for names in homes.values() for name in names)


def line(extra: str) -> str:
    return f'`uv sync --extra {extra}` in a checkout, or `pip install ".[{extra}]"`'
