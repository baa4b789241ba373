"""The command `site lidar`."""

from argparse import Namespace

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.sites.options import scans_of
from realgap.errors import at, listed
from realgap.report.sites.lidar import show_lidar, write_lidar
from realgap.report.terminal import paragraphs
from realgap.sensors import Lidar, fit_lidar
from realgap.sensors.fitting.fitting import HEIGHT
from realgap.sensors.fitting.result import FILE
from realgap.sites.storing import folder_of, load_site

PICTURE = "lidar.png"


def lidar(options: Namespace) -> Outcome:
    with at("--lidar"):
        scanner = Lidar(preset=options.lidar.lower()) if options.lidar else None
    site = load_site(options.site, options.site_version)
    out = options.out or folder_of(options.site)
    files.refuse_newer(out / FILE)
    scans = scans_of(options, options.scans, site.frame)
    height = HEIGHT if options.height is None else options.height
    with at(listed(map(str, options.scans))):
        fit = fit_lidar(site, scans, scanner, seed=options.seed, height=height)
    fit.save(out / FILE)
    write_lidar(out / PICTURE, fit, site)
    document = {key: value for key, value in files.plain(fit).items() if key != "samples"}
    return Outcome(document, paragraphs(show_lidar(fit), f"Wrote {out / FILE} and {PICTURE}."))
