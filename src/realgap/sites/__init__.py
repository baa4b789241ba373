"""Places from scans. Reading, building and comparing need the extra "sites"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.sites.building import Built, build
    from realgap.sites.readers.reading import read_scan, read_scans
    from realgap.sites.scan import Scan, Sweep
    from realgap.sites.site import Site
    from realgap.sites.surroundings import place

__all__ = ["Built", "Scan", "Site", "Sweep", "build", "place", "read_scan", "read_scans"]

# Imported on first use, since `inspect` and project files need parts of this without the extra.
_HOMES = {
    "building": ("Built", "build"),
    "readers.reading": ("read_scan", "read_scans"),
    "scan": ("Scan", "Sweep"),
    "site": ("Site",),
    "surroundings": ("place",),
}

__getattr__, __dir__ = extras.on_first_use(__name__, _HOMES, "sites")
