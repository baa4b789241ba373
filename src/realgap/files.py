"""Reading text and stored documents, and the one way in which results are written."""

import dataclasses
import itertools
import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from realgap import drafts, formats
from realgap.drafts import settle
from realgap.errors import InputError, StorageError, at

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif"),
    *(".ppm", ".pgm", ".pnm"),
)
_MOST_BYTES = 512 << 20
_DAMAGE = (ValueError, TypeError, AttributeError, IndexError, ArithmeticError, RecursionError)
_groups: ContextVar[tuple[drafts.Group, ...]] = ContextVar("groups", default=())


def read_text(path: Path, most_bytes: int) -> str:
    """The text of a UTF-8 file of at most `most_bytes`."""
    settle(path)
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than the limit of {most_bytes >> 20} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8. Save it as UTF-8.") from None


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one move; within `together`, when that ends."""
    content = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with drafts.naming(path):
        settle(path)
        made = [folder for folder in path.parents[::-1] if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise StorageError(f"{path}: cannot be written: it is a folder or a device.")
        group = _group_of(path)
    if group:
        group.claimed += made
        group.add(path, content)
    else:
        drafts.replace(path, content)


def remove(path: Path) -> None:
    """Delete a file, if it is there; within `together`, when that ends."""
    with drafts.naming(path):
        if not path.is_file():
            return
        if group := _group_of(path):
            group.add(path, None)
        else:
            path.unlink(missing_ok=True)


@contextmanager
def together(folder: Path) -> Iterator[None]:
    """What this thread writes in and below `folder` takes effect at the end, all of it or none.

    Until then the old files are the ones that are read. A block within another joins it.
    """
    group = drafts.Group(folder)
    token = _groups.set((*_groups.get(), group))
    try:
        yield
        group.commit()
    finally:
        _groups.reset(token)
        group.discard()


@contextmanager
def apart() -> Iterator[None]:
    """Within `together`, for writes that take effect at once, and stay if the rest does not."""
    token = _groups.set(())
    try:
        yield
    finally:
        _groups.reset(token)


def numbered(parent: Path, least: int = 1, digits: int = 1) -> Path:
    """A new folder with the next number. Making it is the claim, so two writers never share one.

    Within `together`, the number is given back unless that ends well.
    """
    with drafts.naming(parent):
        settle(parent)
        parent.mkdir(parents=True, exist_ok=True)
        taken = (int(path.name) + 1 for path in parent.iterdir() if path.name.isdecimal())
        for number in itertools.count(max([least, *taken])):
            with suppress(FileExistsError):
                (folder := parent / f"{number:0{digits}}").mkdir()
                break
        if group := _group_of(folder):
            group.claimed.append(folder)
    return folder


def _group_of(path: Path) -> drafts.Group | None:
    return next((group for group in _groups.get() if group.holds(path)), None)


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
        numbers = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if numbers else plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def store(path: Path, kind: str, content: Any) -> None:
    """Write a JSON document of one of the kinds in `formats`."""
    refuse_newer(path)
    heading = formats.heading(kind)
    write(path, json.dumps({**heading, **plain(content), **heading}, indent=1) + "\n")


def refuse_newer(path: Path, parse: Callable[[str], Any] = json.loads) -> None:
    """Raise StorageError if a newer realgap wrote the file that is about to be replaced."""
    settle(path)
    try:
        document = parse(read_text(path, _MOST_BYTES)) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return
    with at(path):
        formats.refuse_newer(document)


@contextmanager
def stored(
    path: Path,
    kind: str,
    parse: Callable[[str], Any] = json.loads,
    most_bytes: int = _MOST_BYTES,
) -> Iterator[dict[str, Any]]:
    """Open a versioned document, as `store` writes. A missing or mistyped key is an InputError."""
    text = read_text(path, most_bytes)
    with at(path):
        try:
            document = parse(text)
            formats.require(document, kind)
            yield document
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"the {kind} file is damaged: it lacks {error}.") from None
        except _DAMAGE as error:
            raise InputError(f"the {kind} file is damaged: {error}.") from None
