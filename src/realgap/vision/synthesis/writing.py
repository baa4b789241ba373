"""Writing a labelled set, in a way that can be killed at any moment and taken up again.

A picture depends only on the settings and on its number. Its record is written after its files,
and the tables of the whole set are put together from the records.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from realgap import files
from realgap.errors import InputError, listed
from realgap.parallel.pieces import side_by_side
from realgap.parameters import Parameter, Randomness, Spread
from realgap.parameters.rules import spell_rule
from realgap.vision.looks.kinds import drawn
from realgap.vision.synthesis import bop, coco
from realgap.vision.synthesis.contact_sheet import contact_sheet
from realgap.vision.synthesis.exposing import photographed
from realgap.vision.synthesis.scene import Scene, numbers

MOST_PICTURES = 100_000
SETTINGS, SHEET, COCO = "set.json", "contact_sheet.png", "coco.json"
_WRITTEN = (
    "camera.json",
    "models",
    "records",
    "train",
    "values.csv",
    "coco_stuff.json",
    SHEET,
    COCO,
)


@dataclass(frozen=True)
class LabelledSet:
    """What `synthesise` wrote. All of it is simulated."""

    folder: Path
    pictures: int
    rendered: int  # by this call; the others were there already
    instances: Mapping[str, int]  # how many of each category can be seen
    coco: Path
    bop: Path  # the folder of BOP's one scene
    contact_sheet: Path


def synthesise(
    scene: Scene,
    folder: Path | str,
    *,
    pictures: int = 100,
    spread: Spread | None = None,
    seed: int = 0,
) -> LabelledSet:
    """Write `pictures` pictures of a scene, drawn from its own spread or from `spread`.

    Pictures that the folder holds already are kept, if they were made with the same settings.
    """
    folder, spread = Path(folder), spread or scene.spread
    if not 1 <= pictures <= MOST_PICTURES:
        raise InputError(f"a set has from 1 to {MOST_PICTURES:,} pictures, not {pictures:,}.")
    _claim(folder, _settings(scene, spread, seed), pictures)
    keys = Randomness.seeded(seed, pictures, "synth")
    records = [_kept(folder, picture) for picture in range(pictures)]
    wanted = [picture for picture, record in enumerate(records) if not record]

    pieces = [(picture, keys[picture : picture + 1]) for picture in wanted]
    taken = side_by_side(partial(_take, scene, spread), pieces, "Rendering", "picture")
    for picture, (made, record) in zip(wanted, taken, strict=True):
        for name, content in made.items():
            files.write(folder / bop.FOLDER / name, content)
        files.store(_record_path(folder, picture), "set-picture", record | {"files": list(made)})
        records[picture] = record
    with files.together(folder):
        _write_models(scene, folder)
        _write_tables(scene, folder, records)
        _write_sheet(scene, folder, records)
    seen = Counter(entry["category_id"] for record in records for entry in record["coco"])
    pairs = zip(numbers(scene), scene.categories, strict=True)
    instances = {one.name: seen[number] for number, one in pairs if not one.stuff}
    paths = (folder / name for name in (COCO, bop.FOLDER, SHEET))
    return LabelledSet(folder, pictures, len(wanted), instances, *paths)


def drawn_across(folder: Path, parameters: Mapping[str, Parameter]) -> Spread | None:
    """How a set varied those of `parameters` that it has; None if the folder is of no set."""
    inside = folder.resolve()
    home = next((f for f in (inside, *inside.parents[:3]) if (f / SETTINGS).is_file()), None)
    if home is None:
        return None
    with files.stored(home / SETTINGS, "set") as settings:
        nominal = {name: v for name, v in settings["nominal"].items() if name in parameters}
        own = {name: replace(parameters[name], nominal=value) for name, value in nominal.items()}
        return Spread(own).randomized({n: r for n, r in settings["randomize"].items() if n in own})


def _settings(scene: Scene, spread: Spread, seed: int) -> dict[str, Any]:
    settings = {
        "realgap": version("realgap"),
        "scene": scene.settings,
        "seed": seed,
        "camera": scene.calibration,
        "objects": [[one.name, one.mesh and one.mesh.digest] for one in scene.categories],
        "depth": bop.camera_entry(scene)["depth_scale"],
        "randomize": {name: spell_rule(rule) for name, (_, rule) in spread.rules.items()},
        "nominal": spread.completed({}),
    }
    return dict(files.plain(settings))


def _claim(folder: Path, settings: Mapping[str, Any], pictures: int) -> None:
    """Make sure that the folder holds this very set or none."""
    if not (folder / SETTINGS).exists():
        if taken := [name for name in _WRITTEN if (folder / name).exists()]:
            raise InputError(
                f"{folder} holds {listed(taken)}, which a set would overwrite. Give another --out."
            )
        files.store(folder / SETTINGS, "set", settings)
    with files.stored(folder / SETTINGS, "set") as before:
        if differing := [
            name for key in settings for name in _changes(key, before[key], settings[key])
        ]:
            raise InputError(
                f"this set was made with other settings: {listed(differing)}. Give the same ones "
                "to go on with it, or another --out."
            )
    held = [int(path.stem) for path in folder.glob("records/*.json") if path.stem.isdecimal()]
    if pictures <= max(held, default=-1):
        raise InputError(
            f"{folder} holds {max(held) + 1} pictures already. Give --pictures at least that, or "
            "another --out."
        )


def _changes(key: str, before: Any, now: Any) -> list[str]:
    if key in ("randomize", "nominal"):
        changed = [name for name in {**now, **before} if before.get(name) != now.get(name)]
        return changed if key == "randomize" else [f"nominal {name}" for name in changed]
    return [] if before == now else [key]


def _kept(folder: Path, picture: int) -> dict[str, Any]:
    """A picture's record, or an empty one unless all of its files are there."""
    if not (path := _record_path(folder, picture)).exists():
        return {}
    with files.stored(path, "set-picture") as record:
        whole = all((folder / bop.FOLDER / name).is_file() for name in record["files"])
        return {key: record[key] for key in (*bop.TABLES, "coco", "values")} if whole else {}


def _take(
    scene: Scene, spread: Spread, piece: tuple[int, Randomness]
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """One picture's files, and its record."""
    picture, luck = piece
    values = drawn(spread, luck)
    shot = photographed(scene, values, luck)
    record = bop.picture_entries(scene, shot) | {
        "coco": list(coco.annotations(scene, shot)),
        "values": {name: values[name][0] for name in sorted(spread.rules)},
    }
    return dict(bop.picture_files(scene, shot, picture)), dict(files.plain(record))


def _record_path(folder: Path, picture: int) -> Path:
    return folder / "records" / f"{picture:06d}.json"


def _write_models(scene: Scene, folder: Path) -> None:
    pairs = zip(numbers(scene), scene.categories, strict=True)
    meshes = {number: category.mesh for number, category in pairs if category.mesh}
    for number, mesh in meshes.items():
        for name, content in bop.model_files(mesh, number):
            files.write(folder / "models" / name, content)
    if meshes:
        sizes = {number: bop.model_entry(mesh) for number, mesh in meshes.items()}
        _write_json(folder / "models" / "models_info.json", files.plain(sizes))


def _write_tables(scene: Scene, folder: Path, records: Sequence[Mapping[str, Any]]) -> None:
    _write_json(folder / "camera.json", files.plain(bop.camera_entry(scene)))
    for table in bop.TABLES:
        entries = {picture: record[table] for picture, record in enumerate(records)}
        _write_json(folder / bop.FOLDER / f"{table}.json", entries)
    for name, content in scene.files.items():
        files.write(folder / bop.FOLDER / name, content)
    regions = [record["coco"] for record in records]
    _write_json(folder / COCO, coco.document(scene, regions, stuff=False))
    if any(category.stuff for category in scene.categories):
        _write_json(folder / "coco_stuff.json", coco.document(scene, regions, stuff=True))
    lines = [["picture", *records[0]["values"]]]
    lines += ([str(n), *(f"{v:.6g}" for v in r["values"].values())] for n, r in enumerate(records))
    files.write(folder / "values.csv", "".join(",".join(line) + "\n" for line in lines))


def _write_sheet(scene: Scene, folder: Path, records: Sequence[Mapping[str, Any]]) -> None:
    files.write(folder / SHEET, bop.png(contact_sheet(scene, folder / bop.FOLDER, records)))


def _write_json(path: Path, content: Any) -> None:
    files.write(path, json.dumps(content) + "\n")
