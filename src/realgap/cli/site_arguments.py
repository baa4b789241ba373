"""The grammar of the commands that begin with `site`."""

import argparse
from pathlib import Path

from realgap.cli.shared_arguments import Add, whole

_FLAT = "of a flat scanner above the ground (default: 0.3)"


def scan_options(command: argparse.ArgumentParser) -> None:
    """What a scan's file may leave unsaid."""
    add = command.add_argument
    add("--unit", metavar="UNIT", help="of the scan: m, cm, mm, ft, us-ft, in, or metres a unit")
    add("--z-unit", metavar="UNIT", help="of its heights, if that is another")
    add("--up", metavar="AXIS", help="the scan's upward axis: z, y or x; or down-y, if y is down")
    add("--crs", metavar="SYSTEM", help="its coordinate system, such as EPSG:32632")
    add("--topic", metavar="NAME", help="in a bag with several scanners")


def site_commands(add: Add) -> None:
    build = add("build", "make site.xml from scans, meshes or maps", "site")
    compare = add("compare", "show where new scans disagree with a site", "the site's folder")
    update = add("update", "store a new version with what has changed", "the site's folder")
    scan = add("scan", "drive a virtual LiDAR, and write a map to localise in", "the site's folder")
    lidar = add("lidar", "fit a LiDAR's noise, dropouts and mounting", "the site's folder")
    for command in (compare, update, scan, lidar):
        command.add_argument("site", type=Path, metavar="SITE", help="its folder, or its site.xml")
    for command in (build, compare, update, lidar):
        command.add_argument("scans", type=Path, nargs="+", metavar="SCAN")
    for command in (build, compare, update, scan, lidar):
        scan_options(command)
    for command in (build, compare, update, scan):
        _align(command)
    _build(build)
    _compare(compare, update)
    _scan(scan)
    _lidar(lidar)


def _build(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--cell", type=float, metavar="M", help="the finest detail (default: as the scan allows)")
    add(
        "--ground", choices=("auto", "find", "none"), default="auto",
        help="find it even in a scan that has a ground class, or make none",
    )  # fmt: skip
    add("--pieces", type=whole, metavar="N", help="the most convex pieces (default: 10000)")
    add("--note", default="", metavar="TEXT", help="for this version")


def _compare(compare: argparse.ArgumentParser, update: argparse.ArgumentParser) -> None:
    for command in (compare, update):
        _in_site(command)
        command.add_argument(
            "--tolerance", type=float, metavar="M", help="the least difference that is a change"
        )
    update.add_argument("--note", default="", metavar="TEXT", help="for the new version")
    update.add_argument(
        "--force", action="store_true", help="even if the scans may be in the wrong place"
    )


def _scan(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--route", type=Path, metavar="FILE", help="a table of x and y, or scans with poses")
    add("--lidar", metavar="NAME", help="a preset, or a lidar.json (default: vlp-16, or utm-30lx)")
    add("--step", type=float, metavar="M", help="between sweeps (default: 0.5, or 1 on a long way)")
    add("--cell", type=float, metavar="M", help="between the map's points (default: 0.1, or 0.05)")
    add("--real", type=Path, nargs="+", default=[], metavar="SCAN", help="to localise in the map")
    add(
        "--tolerance", type=float, default=0.2, metavar="M",
        help="a greater error counts as wrong (default: 0.2)",
    )  # fmt: skip
    _in_site(command, "of the LiDAR above the ground (default: 1, or 0.3 for a flat one)")


def _lidar(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--lidar", metavar="NAME", help="the scanner's preset (default: as the scans show it)"
    )
    _in_site(command)


def _in_site(command: argparse.ArgumentParser, height: str = _FLAT) -> None:
    add = command.add_argument
    add(
        "--version", type=whole, dest="site_version", metavar="N",
        help="of the site (default: the newest)",
    )  # fmt: skip
    add("--height", type=float, metavar="M", help=height)


def _align(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--align", choices=("auto", "search", "refine", "none"), default="auto",
        help="search for the scans' places from no guess, refine the given ones, or trust them",
    )  # fmt: skip
