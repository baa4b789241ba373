"""Finding the files that a model refers to."""

import os
import xml.etree.ElementTree as ET
from pathlib import Path

_MOST_LEVELS_UP = 5


def find_asset(written: str, folder: Path) -> Path | None:
    """The file behind a plain path, a `file://` or a `package://` address; None if absent."""
    written = written.replace("\\", "/")
    if not written.startswith("package://"):
        candidates = [folder / written.removeprefix("file://")]
    else:
        package, _, inner = written.removeprefix("package://").partition("/")
        home = find_package(package, folder)
        # A package that was copied or renamed usually keeps its inner layout.
        homes = [home] if home else [folder, *folder.resolve().parents[:2]]
        candidates = [place / inner for place in homes]
    return next((path for path in candidates if path.is_file()), None)


def find_package(package: str, folder: Path) -> Path | None:
    """The folder of a ROS package: above or beside `folder`, or on ROS's own search paths."""
    folder = folder.resolve()
    for place in (folder, *folder.parents[:_MOST_LEVELS_UP]):
        if place.name == package or _declared_name(place) == package:
            return place
        if (place / package).is_dir():
            return place / package
    for variable, inner in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share")):
        for root in filter(None, os.environ.get(variable, "").split(os.pathsep)):
            for place in (Path(root), Path(root, inner, package)):
                if place.name == package and place.is_dir():
                    return place
    return None


def _declared_name(folder: Path) -> str | None:
    try:
        return ET.parse(folder / "package.xml").findtext("name", "").strip()
    except (OSError, ET.ParseError):
        return None
