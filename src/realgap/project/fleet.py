"""`[fleet]`: the logs of each unit, and the files that fitting them together leaves."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from realgap import files
from realgap.errors import InputError, at
from realgap.logs import Logs
from realgap.monitoring.fleet.fitting import fit_fleet
from realgap.monitoring.fleet.result import Fleet
from realgap.progress import progress
from realgap.project.log_files import Entry, Files
from realgap.project.project import Project
from realgap.project.tables import Table

FOLDER = "fleet"
_EXAMPLE = 'left = "logs/left/*.csv"'
_DEVICES = r"(con|prn|aux|nul|com\d|lpt\d)"  # no folder on Windows may be called so


def fleet(project: Project, seed: int, with_odd: bool = False) -> Fleet:
    """Fit the units, and store their twins, that of a unit not yet seen, and `fleet.json`."""
    for name in ("fleet.json", "twin.json"):
        files.refuse_newer(project.out / FOLDER / name)
    with at(project.path), at("[fleet]"):
        units = unit_logs(project)
        result = fit_fleet(
            project._with_gains([log for logs in units.values() for log in logs.fit]),
            units,
            seed=seed,
            with_odd=with_odd,
        )
    out, folders = project.out / FOLDER, unit_folders(units)
    with files.together(project.out):
        for name, unit in result.units.items():
            unit.twin.save(out / folders[name])
        result.twin.save(out)
        files.store(out / "fleet.json", "fleet", document(result))
        for earlier in (out / "units").glob("*/twin.json"):  # of units that have left the fleet
            if f"units/{earlier.parent.name}" not in folders.values():
                for path in sorted(earlier.parent.rglob("*"), reverse=True):
                    files.remove(path)
    return result


def document(result: Fleet) -> dict[str, Any]:
    """The result as JSON, with each unit's logs and the folder of its twin."""
    found = files.plain(result)
    for name, folder in unit_folders(result.units).items():
        logs = files.plain(result.units[name].twin.logs)
        found["units"][name] |= {"folder": folder, "logs": logs}
    return {"verdict": result.verdict, **found}


def unit_folders(names: Iterable[str]) -> dict[str, str]:
    """A folder for each name. Any but the plainest is spelled safely, and kept apart by a hash."""
    folders = {}
    for name in names:
        safe = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:40]
        if safe != name or re.fullmatch(_DEVICES, safe):
            safe += "." + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
        folders[name] = f"units/{'_' * bool(re.match(_DEVICES + r'[.]', safe))}{safe}"
    return folders


def unit_logs(project: Project) -> dict[str, Logs]:
    table = Table(project._fleet)
    if not table.entries:
        raise InputError(f"it names no units. Give each one's logs in that table: {_EXAMPLE}.")
    found = {name: _find(project, name, table.many(name)) for name in table.entries}
    units = {}
    with progress("Reading", len(found), "unit") as advance:
        for name, logs in found.items():
            with at(f'unit "{name}"'):
                read = tuple(project._files.read_one(paths, project._signals) for paths in logs)
            units[name] = Logs(read, window=project._files.window)
            advance()
    return units


def _find(project: Project, name: str, items: list[Any]) -> list[Files]:
    if not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot name a unit. Use printable text.")
    if any(isinstance(item, dict) for item in items):
        raise InputError(f'"{name}" is a table. Put a name with a dot in quotes: "{name}.1" = ...')
    entries: list[Entry] = [tuple(item) if isinstance(item, list) else item for item in items]
    if not entries or not all(entry and isinstance(entry, str | tuple) for entry in entries):
        raise InputError(f'"{name}" must list paths in quotes, as in {_EXAMPLE}.')
    try:
        return replace(project._files, folder=project.path.parent, fit=tuple(entries)).find("fit")
    except InputError as error:
        raise InputError(f'unit "{name}": {str(error).removeprefix("[logs] fit: ")}') from None
