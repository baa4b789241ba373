"""Keeping a run of training, so that it can go on after a kill."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.progress import logger

VERSION = 1
Arrays = Mapping[str, list[Array]]


def keep(path: Path, run: str, arrays: Arrays) -> None:
    """`run` is the fingerprint of everything that decides the result."""
    flat = {f"{key} {i}": array for key, group in arrays.items() for i, array in enumerate(group)}
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, run=f"{VERSION} {run}", **flat)
    files.write(path, content.getvalue())


def recall(path: Path, run: str) -> Arrays | None:
    """What `keep` stored for this very run, if anything."""
    if not path.exists():
        return None
    arrays: dict[str, list[Array]] = {}
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            if str(stored["run"]) != f"{VERSION} {run}":
                logger.warning(f"{path} is of another task, twin, seed or setting. Starting anew.")
                return None
            for key in stored.files[1:] if stored.files[0] == "run" else stored.files:
                arrays.setdefault(key.partition(" ")[0], []).append(stored[key])
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
        logger.warning(f"{path} is damaged. Starting anew.")
        return None
    return arrays
