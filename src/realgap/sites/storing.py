"""A site's folder: site.xml and site.json of the newest version, and all in versions/."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError, at, listed
from realgap.progress import logger
from realgap.robot.importing import parse_model
from realgap.sites.mjcf import site_of, site_xml
from realgap.sites.scan import Frame, Scan, Splats
from realgap.sites.site import Site, Terrain

XML, RECORD, SHAPES, VERSIONS = "site.xml", "site.json", "shapes.npz", "versions"
_MOST_XML, _MOST_SHAPES = 256 << 20, 4 << 30  # bytes


@dataclass(frozen=True)
class Version:
    number: int
    time: str  # ISO 8601
    note: str
    pieces: int
    frame: Frame
    flat: bool
    digest: str  # SHA-256 of its site.xml


def save_site(site: Site, folder: str | Path, note: str = "") -> Site:
    """Store `site` as the folder's next version. Returns it with that `version`."""
    folder, xml, shapes = Path(folder), site_xml(site), io.BytesIO()
    np.savez(shapes, **_arrays(site))  # type: ignore[arg-type]
    known = {version.digest for version in versions(folder)}
    now = datetime.now(UTC).isoformat(timespec="seconds")
    pieces, digest = len(site.boxes) + len(site.hulls), _digest(xml.encode())
    with files.together(folder):
        home = files.numbered(folder / VERSIONS, site.version)
        if (folder / XML).is_file() and _digest(old := (folder / XML).read_bytes()) not in known:
            files.write(kept := home / "replaced.xml", old)
            logger.warning(f"{folder / XML} was not realgap's own. It is kept as {kept}.")
        record = Version(int(home.name), now, note, pieces, site.frame, site.flat, digest)
        files.write(home / SHAPES, shapes.getvalue())
        for place in (home, folder):
            files.write(place / XML, xml)
            files.store(place / RECORD, "site", record)
    return replace(site, version=record.number)


def versions(folder: str | Path) -> list[Version]:
    """Oldest first."""
    files.refuse_newer(Path(folder) / RECORD)
    records = Path(folder).glob(f"{VERSIONS}/*/{RECORD}")
    return sorted(map(_record, records), key=lambda version: version.number)


def folder_of(path: str | Path) -> Path:
    """The folder of a site that is named by it, or by a file in it."""
    return Path(path) if Path(path).is_dir() else Path(path).parent


def load_site(path: str | Path, version: int | None = None) -> Site:
    """Open a site's folder, its site.xml, or the fixed geoms of any MJCF file.

    A site.xml that was edited by hand counts as it stands.
    """
    path, folder = Path(path), folder_of(path)
    if not path.exists():
        raise InputError(f"{path}: no such site. Make one with `realgap site build SCAN`.")
    file = folder / XML if path.is_dir() or path.name == RECORD else path
    stored = {v.number: v for v in versions(folder)} if file.name == XML else {}
    if version is not None:
        if version not in stored:
            raise InputError(
                f"{path}: no version {version}. Its versions: {listed(map(str, stored)) or 'none'}."
            )
        return _site(folder / VERSIONS / str(version), stored[version])
    if not file.exists():
        raise InputError(f"{folder}: holds no {XML}. Make one with `realgap site build SCAN`.")
    text = files.read_text(file, _MOST_XML)
    homes = {folder / VERSIONS / str(number): record for number, record in stored.items()}
    if not homes and file.name == XML and (folder / RECORD).exists():
        homes = {folder: _record(folder / RECORD)}  # one version's own folder, or a copy of the top
    digest = _digest(text.encode())
    for home, record in reversed(homes.items()):
        if record.digest == digest and (home / SHAPES).exists():
            return _site(home, record)
    with at(file):
        site = site_of(parse_model(text, file).compiled)
    if not homes:
        return site
    home, last = [*homes.items()][-1]
    if (home / SHAPES).exists():
        before = _site(home, last)
        site = replace(site, points=before.points, cell=before.cell, look=before.look)
    return replace(site, frame=last.frame, flat=last.flat, version=last.number)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _record(path: Path) -> Version:
    with files.stored(path, "site") as d:
        x, y, z = map(float, d["frame"]["origin"])
        frame = Frame((x, y, z), d["frame"]["crs"])
        return Version(
            int(d["number"]), d["time"], d["note"], d["pieces"], frame, bool(d["flat"]), d["digest"]
        )


def _arrays(site: Site) -> dict[str, Array]:
    arrays = {
        "boxes": site.boxes,
        "vertices": np.vstack([np.zeros((0, 3)), *site.hulls]),
        "ends": np.cumsum([len(hull) for hull in site.hulls], dtype=int),
        "points": site.points.astype(np.float32),
    }
    arrays |= {n: np.array(v) for n in ("floor", "cell") if (v := getattr(site, n)) is not None}
    if terrain := site.terrain:
        arrays |= {"grid": np.array([*terrain.corner, terrain.cell]), "heights": terrain.heights}
    if (look := site.look) and look.colours is not None:
        arrays |= {"look": look.points.astype(np.float32), "colours": look.colours}
        if look.splats:
            arrays |= {name: a.astype(np.float32) for name, a in vars(look.splats).items()}
    return arrays


def _site(home: Path, record: Version) -> Site:
    try:
        with zipfile.ZipFile(home / SHAPES) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_SHAPES:
                raise ValueError(f"it unpacks to more than {_MOST_SHAPES >> 30} GB")
        with np.load(home / SHAPES) as archive:
            a = dict(archive)
        terrain = look = None
        if "heights" in a:
            x, y, cell = a["grid"].tolist()
            terrain = Terrain((x, y), cell, a["heights"])
        if "look" in a:
            splats = Splats(a["sizes"], a["turns"], a["opacities"]) if "sizes" in a else None
            look = Scan(
                a["look"].astype(float), frame=record.frame, colours=a["colours"], splats=splats
            )
        return Site(
            terrain,
            float(a["floor"]) if "floor" in a else None,
            a["boxes"].reshape(-1, 10),
            tuple(np.split(a["vertices"], a["ends"])[:-1]),
            record.frame,
            record.flat,
            a["points"].astype(float),
            record.number,
            float(a["cell"]) if "cell" in a else None,
            look,
        )
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{home / SHAPES}: damaged ({error}). Build the site again.") from None
