"""The command `site scan`."""

import functools
import math
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.cli.outcome import Outcome
from realgap.cli.sites.options import scans_of, spare
from realgap.errors import InputError, at, choices, several
from realgap.report.sites import localisation as report
from realgap.report.terminal import bullets, paragraphs, show_verdicts, table, wrapped
from realgap.sensors import Lidar, LidarFit, sweeps
from realgap.sensors.presets import PRESETS
from realgap.sites import routes, sight, storing, survey
from realgap.sites.clouds import tree_of
from realgap.sites.localising import OFF, TURNED, map_site, summary
from realgap.sites.rays import Caster
from realgap.sites.readers.formats import evident_format
from realgap.sites.scan import Scan
from realgap.sites.site import Site
from realgap.sites.writing import write_cloud

_FILES = ("map.pcd", "map.las", "map.png")
_LONG = 250.0  # m of route
_OFF_ROUTE = 3.0  # m
_SHOWN = 10


def scan(options: Namespace) -> Outcome:
    site = storing.load_site(options.site, options.site_version)
    written = [(options.out or storing.folder_of(options.site)) / name for name in _FILES]
    spare([*options.real, *filter(None, [options.route])], written)
    for flag in ("height", "step"):
        if (value := getattr(options, flag)) is not None and not 0 < value < 1e4:
            raise InputError(f"--{flag} must be a length above 0 m, not {value:g}.")
    real = scans_of(options, options.real, site.frame) if options.real else []
    name, lidar = _lidar(options.lidar, all(s.flat for s in real) if real else site.flat)
    flat = lidar.rings == 1 and lidar.lowest == 0
    for odd in (scan for scan in real if scan.flat != flat):
        kinds = ("has heights", "is flat")
        raise InputError(
            f"{odd.path} {kinds[odd.flat]}, but a map from {name} {kinds[flat]}. "
            "Give the --lidar that took it."
        )
    height, notes = options.height or (survey.HEIGHT if flat else 1.0), list[str]()
    real = _placed(site, real, options.align, height, notes)
    poses, source = _poses(site, real, options, height, notes)
    mapped = map_site(
        site, functools.partial(sweeps, lidar), poses, real, flat=flat, seed=options.seed,
        cell=(0.05 if flat else 0.1) if options.cell is None else options.cell,
        tolerance=options.tolerance,
    )  # fmt: skip
    places = np.reshape([fix.place[:2] for fix in mapped.real if fix.state != "good"], (-1, 2))
    if away := int(np.sum(tree_of(poses[:, :2, 3]).query(places)[0] > _OFF_ROUTE)):
        notes.append(
            f"{away} of the given scans' weak or wrong fixes are over {_OFF_ROUTE:g} m from the "
            "route, where the map may hold little. Extend the route, or leave it out to map theirs."
        )
    with files.together(written[0].parent):
        for path in written[:2]:
            write_cloud(path, mapped.points, site.frame)
        report.write_picture(written[2], mapped)
    length = routes.length(poses[:, :3, 3])
    data = {
        "site_version": site.version,
        "frame": site.frame,
        "lidar": name,
        "points": len(mapped.points),
        "route": {"source": source, "length": length, "places": poses[:, :3, 3]},
        "tolerance": options.tolerance,
        **{
            kind: {**summary(fixes), "fixes": fixes} if fixes else None
            for kind, fixes in (("virtual", mapped.virtual), ("real", mapped.real))
        },
        "notes": notes,
        "files": written,
    }
    rows, (x, y, _) = report.worst(mapped, _SHOWN), site.frame.origin
    local = f" Here and in the PCD, places are given from ({x:.12g}, {y:.12g}) m." * bool(x or y)
    text = paragraphs(
        bullets(notes),
        wrapped(
            f"Drove {name} along {length:.0f} m of {source}, for {several(len(poses), 'sweep')}. "
            f"Each fix starts {OFF:g} m and {math.degrees(TURNED):g}° off, and is wrong if it "
            f"ends over {options.tolerance:g} m off."
        ),
        show_verdicts(report.verdicts(mapped)),
        table(report.HEADERS, rows) if rows else "",
        wrapped(
            f"Wrote {written[0]} and {_FILES[1]}, of {len(mapped.points):,} points, and "
            f"{_FILES[2]}.{local}"
        ),
    )
    return Outcome(data, text)


def _lidar(name: str | None, flat: bool) -> tuple[str, Lidar]:
    name = name or ("utm-30lx" if flat else "vlp-16")
    if name.lower() in PRESETS:
        return name.lower(), Lidar(preset=name.lower())
    if not Path(name).exists():
        raise InputError(f'"{name}" is no preset and no file. {choices(name, PRESETS, "Presets")}')
    return name, LidarFit.load(name).lidar


def _placed(
    site: Site, scans: list[Scan], mode: str, height: float, notes: list[str]
) -> list[Scan]:
    if not scans:
        return []
    spots = sight.spots_of(site, survey.cell_of(site), height if scans[0].flat else None)
    scans, fits = survey.placed(site, spots, scans, mode)
    for scan, fit in zip(scans, fits, strict=True):
        if fit:
            moved = "was first placed on the site as a whole, and errors are measured from there"
            notes.append(f"{scan.path}: {fit.doubt}." if fit.doubt else f"{scan.path} {moved}.")
    return scans


def _poses(
    site: Site, real: Sequence[Scan], options: Namespace, height: float, notes: list[str]
) -> tuple[Array, str]:
    """Where the LiDAR sweeps, and where that route comes from."""
    route, posed = options.route, [scan for scan in real if len(scan.sweeps) > 1]
    if route and route in options.real:
        posed = [real[options.real.index(route)]]
    elif route and _is_scan(route):
        posed = _placed(site, scans_of(options, [route], site.frame), options.align, height, notes)
    elif route:
        posed = []
    if posed:
        lifted = height if posed[0].flat else options.height
        poses = routes.poses_of(site, posed, lifted, options.step or 0.5)
        return poses, f"the poses in {route or 'the real scans'}"
    caster = Caster(site.triangles)
    places = (
        routes.read_route(route, site.frame) if route else routes.find_route(site, caster, height)
    )
    step = options.step or (1.0 if routes.length(places) > _LONG else 0.5)
    with at(route or options.site):
        poses = routes.poses_along(site, places, height, step)
    stops = poses[:, :3, 3]
    if (hit := np.flatnonzero(routes.blocked(caster, stops[:-1], stops[1:]))).size:
        x, y, _ = stops[hit[0]] + site.frame.origin
        notes.append(f"The route goes through the site's pieces, first near ({x:.1f}, {y:.1f}).")
    return poses, f"the route in {route}" if route else "a route found in the free space"


def _is_scan(path: Path) -> bool:
    with at(path):
        return evident_format(path) is not None
