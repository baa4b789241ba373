"""A `[randomize]` table in a file of its own, for the commands that have no project."""

from pathlib import Path

from realgap import formats
from realgap.errors import at
from realgap.parameters import Spread
from realgap.parameters.names import split
from realgap.progress import logger
from realgap.project.tables import Table, by_name, read_toml


def randomized_by(spread: Spread, path: Path | str | None) -> Spread:
    """The spread with a TOML file's entries, if there is one. Its heading may be left out."""
    if path is None:
        return spread
    entries = read_toml(Path(path))
    with at(path):
        formats.require_version(entries.pop("version", 1), "project")
        if "randomize" in entries:
            entries = Table(entries, ["randomize"]).entries["randomize"]
        if not entries:
            logger.warning(f"{path}: it has no entries, so it changes nothing.")
        kinds = {split(name).kind for name in spread.parameters}
        return spread.randomized(by_name(entries, kinds))
