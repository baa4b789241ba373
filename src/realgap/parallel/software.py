"""What a node must have in common with this machine to give the same results."""

import functools
import hashlib
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

_PACKAGES = ("realgap", "mujoco", "numpy", "scipy", "mujoco-warp", "opencv-python-headless")


@functools.cache
def software() -> dict[str, str]:
    """The versions that are installed. Two checkouts of realgap may differ under one number."""
    found = {"Python": ".".join(platform.python_version_tuple()[:2])}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    digest, package = hashlib.blake2b(digest_size=4), Path(__file__).parents[1]
    for source in sorted(package.rglob("*.py")):
        digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return found | {"realgap's code": digest.hexdigest()}


@functools.cache
def processor() -> str:
    """Its kind, as far as that decides the last digit of a sum or a sine."""
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return " ".join([platform.machine(), *extensions[-1:]])
