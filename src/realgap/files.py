"""Reading text, and writing results so that a crash never leaves half a file."""

import dataclasses
import json
import math
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from realgap.errors import InputError, at

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif"),
    *(".ppm", ".pgm", ".pnm"),
)


def read_text(path: Path, most_bytes: int) -> str:
    """The text of a UTF-8 file of at most `most_bytes`."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than the limit of {most_bytes >> 20} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8. Save it as UTF-8.") from None


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one move."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def plain(value: Any) -> Any:
    """A result as JSON's own types. A number that is not finite becomes None."""
    if dataclasses.is_dataclass(value):
        return {
            field.name: plain(getattr(value, field.name))
            for field in dataclasses.fields(value)
            if field.metadata.get("stored", True)
        }
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def store(path: Path, kind: str, version: int, content: Any) -> None:
    """Write a versioned JSON document."""
    document = {"format": f"realgap.{kind}", "version": version, **plain(content)}
    write(path, json.dumps(document, indent=1) + "\n")


@contextmanager
def stored(
    path: Path,
    kind: str,
    version: int,
    parse: Callable[[str], Any] = json.loads,
    most_bytes: int = 512 << 20,
) -> Iterator[dict[str, Any]]:
    """Open a versioned document, as `store` writes. A missing or mistyped key is an InputError."""
    text = read_text(path, most_bytes)
    with at(path):
        try:
            document = parse(text)
            if not isinstance(document, dict) or document.get("format") != f"realgap.{kind}":
                raise InputError(f"not a {kind} file of realgap.")
            if document["version"] > version:
                raise InputError(
                    f"{kind} format {document['version']} is newer than this realgap, which reads "
                    f"up to {version}. Upgrade realgap."
                )
            yield document
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"the {kind} file is damaged: it lacks {error}.") from None
        except (ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
            raise InputError(f"the {kind} file is damaged: {error}.") from None
