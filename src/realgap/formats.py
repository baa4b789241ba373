"""Every format that realgap stores, with its version.

Whoever changes what a format holds raises its number here, keeps reading the older versions, and
adds a sample of the new one to `tests/formats/samples`.
"""

from collections.abc import Mapping
from typing import Any

from realgap.errors import InputError, StorageError

VERSIONS = {
    "project": 1,
    "twin": 1,
    "twin-version": 1,
    "twin-note": 1,
    "comparison": 1,
    "boxes": 1,
    "fleet": 1,
    "excitation": 1,
    "policy": 1,
    "checkpoint": 1,
    "scenario": 1,
    "stress": 1,
    "onnx": 1,
    "spread": 1,
    "diagnosis": 1,
    "readings": 1,
    "reference-photos": 1,
    "attempts": 1,
    "prediction": 1,
    "site": 1,
    "site-update": 1,
    "site-changes": 1,
    "frame": 1,
    "lidar": 1,
    "patterns": 1,
    "simulated-tracks": 1,
    "episodes": 1,
    "set": 1,
    "set-picture": 1,
    "locator": 1,
    "locator-onnx": 1,
    "locator-errors": 1,
    "locator-stress": 1,
}
_PREFIX = "realgap."


def heading(kind: str) -> dict[str, Any]:
    """The entries by which a document says what it is."""
    return {"format": _PREFIX + kind, "version": VERSIONS[kind]}


def require(document: Any, kind: str) -> None:
    """Raise InputError unless `document` is of this kind, in a version that can be read."""
    refuse_newer(document)
    if not isinstance(document, Mapping) or document.get("format") != _PREFIX + kind:
        raise InputError(f"not a {kind} file of realgap.")
    require_version(document["version"], kind)


def require_version(version: Any, kind: str) -> None:
    refuse_newer({**heading(kind), "version": version})
    if type(version) is not int or version < 1:
        raise InputError(f"its version must be a whole number from 1 up, not {version!r}.")


def refuse_newer(document: Any) -> None:
    """Raise StorageError if a later release wrote `document`, whatever else it holds."""
    if not isinstance(document, Mapping):
        return
    kind, version = str(document.get("format")).removeprefix(_PREFIX), document.get("version")
    if kind in VERSIONS and isinstance(version, int | float) and version > VERSIONS[kind]:
        raise StorageError(
            f"{kind} format {version} is newer than this realgap, which reads up to "
            f"{VERSIONS[kind]}. Upgrade realgap."
        )
