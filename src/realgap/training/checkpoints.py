"""Keeping a run of training, so that it can go on after a kill."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from realgap import files, formats
from realgap.arrays import Array
from realgap.errors import StorageError, at
from realgap.progress import logger

Arrays = Mapping[str, list[Array]]


def keep(path: Path, run: str, arrays: Arrays) -> None:
    """`run` is the fingerprint of everything that decides the result."""
    flat = {f"{key} {i}": array for key, group in arrays.items() for i, array in enumerate(group)}
    content, about = io.BytesIO(), {**formats.heading("checkpoint"), "run": run}
    np.savez(content, allow_pickle=False, about=json.dumps(about), **flat)
    files.write(path, content.getvalue())


def recall(path: Path, run: str) -> Arrays | None:
    """What `keep` stored for this very run, if anything."""
    if not path.exists():
        return None
    arrays: dict[str, list[Array]] = {}
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            with at(path):
                formats.require(about := json.loads(str(stored["about"])), "checkpoint")
            if about["run"] != run:
                logger.warning(f"{path} is of another task, twin, seed or setting. Starting anew.")
                return None
            for key in (key for key in stored.files if key != "about"):
                arrays.setdefault(key.partition(" ")[0], []).append(stored[key])
    except StorageError:
        raise
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
        logger.warning(f"{path} is damaged. Starting anew.")
        return None
    return arrays
