"""What each format's reader hands back, and the limits that all of them keep."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from realgap import formats
from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.sites.scan import Frame, Scan

POINTS = 100 * 10**6  # of one file
FACES = 50 * 10**6
INSTANCED = 5 * 10**6  # polygons that a city model's templates come to
DOCUMENT_BYTES = 10**9  # formats that are parsed whole: city models, OBJ, STL and glTF
HEADER_BYTES = 10**6

_FRAME_REMARK = re.compile(rb"(?m)^(?:#|comment) realgap\.frame (.*)$")


class OpenQuestionError(InputError):
    """The file is sound, but only its user can say what its numbers mean."""


@dataclass(frozen=True, eq=False)
class Content:
    """A scan in its file's own numbers, some perhaps not finite, and what the file says of them."""

    scan: Scan
    unit: float | None = None  # m
    z_unit: float | None = None
    up: str | None = None
    crs: Any = None  # anything that pyproj reads
    by_authority: bool = False  # the axes are in the system's official order, perhaps north first
    arbitrary: bool = False  # the format has no customary unit or upward axis
    frame: Frame | None = None  # that the numbers are local to

    def noting(self, *notes: str) -> "Content":
        return replace(self, scan=replace(self.scan, notes=(*self.scan.notes, *notes)))


def hold(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"{amount:,.0f} {what} is past the limit of {limit:,}. Thin the scan, or crop it."
        )


def promised(count: int, what: str, held: int) -> None:
    """Refuse a header that states more of `what` than the file has room for."""
    if count > held:
        raise InputError(
            f"it is cut short: its header promises {count:,} {what}, and it has room for "
            f"{max(held, 0):,}. Copy or export it again."
        )


def coordinates(columns: Mapping[str, Array], names: Any = "xyz") -> Array:
    if absent := [name for name in names if name not in columns]:
        raise InputError(f"its points have no {listed(absent)}. They have {listed(columns)}.")
    return np.stack([np.ravel(columns[name]) for name in names], axis=1, dtype=float)


def colour_bytes(colours: Array) -> Array:
    """From shares of 1, bytes or 16 bits, as the greatest value shows."""
    if colours.dtype == np.uint8:
        return colours
    colours = np.nan_to_num(colours.astype(np.float32))
    top = colours.max(initial=0)
    full = 1 if top <= 1 else 255 if top <= 255 else 65535
    return np.rint(colours.clip(0, full) * (255 / full)).astype(np.uint8)


def frame_remark(frame: Frame) -> str:
    """A comment for a header that has no field for where its local coordinates lie."""
    origin = list(map(float, frame.origin))
    stated = {"version": formats.VERSIONS["frame"], "origin": origin, "crs": frame.crs}
    return f"realgap.frame {json.dumps(stated)}"


def framed(scan: Scan, header: bytes) -> Content:
    """A cloud, in the frame that its header remarks, if it does."""
    if not (found := _FRAME_REMARK.search(header)):
        return Content(scan)
    stated = json.loads(found[1])
    formats.require_version(stated["version"], "frame")
    x, y, z = map(float, stated["origin"])
    return Content(scan, 1.0, up="z", crs=stated["crs"], frame=Frame((x, y, z), stated["crs"]))
