"""The picture of a site that was just built or updated."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.errors import several
from realgap.report.pictures import write_png
from realgap.report.sites.plans import draw_plan
from realgap.report.sites.views import view_of
from realgap.sites.building import Built
from realgap.sites.clouds import sampled
from realgap.sites.shaping import GROUND, OTHER, PASSING, STRAY
from realgap.sites.site import Site

PICTURE = "site.png"

_KINDS = {
    GROUND: ("ground", "#c9a66b"),
    OTHER: ("not ground", "#1769c2"),
    STRAY: ("stray", "#c4352b"),
    PASSING: ("passing", "#d63fd0"),
}
_MOST_DOTS = 40_000


def write_picture(path: Path, built: Built) -> None:
    write_png(path, functools.partial(_draw, built), (13, 10))


def write_views(path: Path, site: Site) -> None:
    """The view and the plan alone, for a version that no one scan was built into."""
    points = np.vstack([site.points[sampled(len(site.points), _MOST_DOTS)], *site.pieces])
    points = points if len(points) else site.triangles.vertices
    write_png(path, lambda canvas: _draw_site(site, points, *canvas.subplots(1, 2)), (13, 6))


def _draw_site(site: Site, points: Array, view: Any, plan: Any) -> None:
    image, cut = view_of(site, points)
    view.imshow(image)
    view.set_axis_off()
    view.set_title("The site from the south-west" + ", without its ceiling" * cut)
    draw_plan(plan, site)
    plan.set_title(f"From above: {several(len(site.pieces), 'piece')}; those overhead are pale")


def _draw(built: Built, canvas: Any) -> None:
    (view, plan), (split, gaps) = canvas.subplots(2, 2)
    _draw_site(built.site, built.measured, view, plan)
    dots: dict[str, Any] = {"s": 1.5, "linewidths": 0, "rasterized": True}
    share = _MOST_DOTS / sum(len(scan.points) for scan in built.scans)
    for kind in (OTHER, GROUND, STRAY, PASSING):
        if count := built.count(kind):
            points = np.vstack([scan.points[scan.classes == kind] for scan in built.scans])
            name, colour = _KINDS[kind]
            shown = points[sampled(count, int(share * count) + 1)]
            split.scatter(*shown[:, :2].T, c=colour, label=f"{name}: {count}", **dots)
    split.legend(markerscale=5, loc="upper left", bbox_to_anchor=(1, 1))
    split.set_title("What the points were taken for")
    order, most = np.argsort(built.distances), max(np.quantile(built.distances, 0.98), 0.001)
    drawn = gaps.scatter(
        *built.measured[order, :2].T,
        c=built.distances[order],
        cmap="viridis_r",
        vmin=0,
        vmax=most,
        **dots,
    )
    canvas.colorbar(drawn, ax=gaps, label="m; the largest lie on top", shrink=0.7, extend="max")
    gaps.set_title("Distance from scan to site")
    low, high = np.quantile(built.measured[:, :2], [0.001, 0.999], axis=0)
    x, y = np.transpose([low, high]) + 0.04 * max((high - low).max(), 0.01) * np.array([-1, 1])
    for axes in (plan, split, gaps):
        axes.set(aspect="equal", xlim=x, ylim=y, xlabel="x (m)", ylabel="y (m)")
        axes.grid(False)
