"""Places from scans. Reading, building and comparing need the extra "sites"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.sites.building import build
    from realgap.sites.rays import Caster
    from realgap.sites.readers import read_scan, read_scans
    from realgap.sites.scan import Scan, Sweep
    from realgap.sites.site import Site
    from realgap.sites.storing import load_site, save_site
    from realgap.sites.surroundings import place

__all__ = [
    "Caster",
    "Scan",
    "Site",
    "Sweep",
    "build",
    "load_site",
    "place",
    "read_scan",
    "read_scans",
    "save_site",
]

# Imported on first use, since `inspect` and project files need parts of this without the extra.
_HOMES = {
    "building": ("build",),
    "rays": ("Caster",),
    "readers": ("read_scan", "read_scans"),
    "scan": ("Scan", "Sweep"),
    "site": ("Site",),
    "storing": ("load_site", "save_site"),
    "surroundings": ("place",),
}

__getattr__ = extras.on_first_use(__name__, _HOMES, "sites", "working with sites")
