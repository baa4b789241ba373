"""The parts of realgap that are installed on request, and the line that installs each."""

import importlib
import importlib.util
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from realgap.errors import InputError

_LEARN = ("jax", "optax")
_LOGS = (
    "pyarrow", "rosbags", "mcap", "h5py", "openpyxl", "pyulog", "defusedxml", "lz4", "zstandard",
)  # fmt: skip
_SITES = (
    "embreex", "small_gicp", "trimesh", "laspy", "pyproj", "pye57", "pypcd4", "mapbox_earcut",
    "shapely", "yaml", *_LOGS,
)  # fmt: skip
_WARP = ("mujoco_warp", "warp", *_LEARN)
MODULES = {
    "gym": ("gymnasium",),
    "pybullet": ("pybullet",),
    "ray": ("ray",),
    "xacro": ("xacro",),
    "learn": _LEARN,
    "logs": _LOGS,
    "gpu": _WARP,
    "people": ("shapely", *_LOGS),
    "sites": _SITES,
    "vision": ("cv2", "pycocotools", "huggingface_hub", "safetensors", *_WARP, *_SITES),
}
"""What each extra of pyproject.toml lets us import. An extra comes before those that include it."""


def require(extra: str, purpose: str) -> None:
    """Raise InputError, with the install line, unless an extra ("learn,sites": both) is there."""
    for name in (name for part in extra.split(",") for name in MODULES[part]):
        if importlib.util.find_spec(name) is None:
            raise _lacking(extra, name, purpose)


@contextmanager
def importing(purpose: str) -> Iterator[None]:
    """Raise the same InputError if an import inside fails for lack of an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        name = (error.name or "").partition(".")[0]
        if extra := next((extra for extra, names in MODULES.items() if name in names), None):
            raise _lacking(extra, name, purpose) from None
        raise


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
                found = module if name == home else getattr(module, name)
                setattr(sys.modules[package], name, found)
                return found
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find, lambda: sorted(name for names in homes.values() for name in names)


def line(extra: str) -> str:
    """The command that adds an extra to this very environment, from where realgap came.

    realgap is on no package index, where its bare name could fetch a stranger's package.
    """
    from importlib.metadata import distribution

    own = distribution("realgap")
    its_packages = [
        requirement.partition(";")[0]
        for requirement in own.requires or ()
        if re.search(rf"extra == .({extra.replace(',', '|')}).$", requirement)
    ]
    origin = json.loads(own.read_text("direct_url.json") or "{}")
    return installing(*_from_origin(extra, origin) or dict.fromkeys(its_packages))


def installing(*packages: str) -> str:
    """The command that installs packages beside realgap, with the tool that installed it."""
    import shlex
    import subprocess
    from importlib.metadata import distribution

    if (distribution("realgap").read_text("INSTALLER") or "").strip() == "uv":  # it brings no pip
        command = ["uv", "pip", "install", "--python", sys.executable, *packages]
    else:
        command = [sys.executable, "-m", "pip", "install", *packages]
    return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)


def _from_origin(extra: str, origin: Mapping[str, Any]) -> list[str]:
    """realgap with the extra, from the origin that its installer recorded, if that still exists."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    url = origin.get("url", "")
    path = url2pathname(urlsplit(url).path)
    if not url or (url.startswith("file:") and not os.path.exists(path)):  # noqa: PTH110
        return []
    if origin.get("dir_info", {}).get("editable"):
        return ["--editable", f"{path}[{extra}]"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "subdirectory" in origin:
        url += f"#subdirectory={origin['subdirectory']}"
    return [f"realgap[{extra}] @ {url}"]


def _lacking(extra: str, module: str, purpose: str) -> InputError:
    return InputError(
        f'{purpose} needs {module}, which is not installed. To add the extra "{extra}", run:\n'
        f"    {line(extra)}"
    )
