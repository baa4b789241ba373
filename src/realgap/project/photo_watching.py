"""Watching photos: telling them from logs, and the reference that they are compared with."""

import functools
import hashlib
import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from realgap import files
from realgap.errors import InputError
from realgap.logs.readers.formats import folder_format
from realgap.monitoring.watching import Watched
from realgap.project.arrivals import QUIET, listed_logs, made_at, state_of
from realgap.project.loading import NAME
from realgap.project.watching import UNREAD

if TYPE_CHECKING:
    from realgap.monitoring.photos.reference import Reference

NEW_REFERENCE = "reference"
_LIST = "reference.json"


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in files.PHOTO_SUFFIXES and not path.is_dir()


def stands_for_photos(path: Path) -> bool:
    """Whether what was given as the project is a photo, or a folder of them with no project."""
    return is_photo(path) or (not (path / NAME).exists() and bool(_photos_in(path)))


@dataclass(frozen=True)
class Camera:
    """The photos of one camera, in a project or by themselves."""

    history: Path | None
    given: Sequence[Path]  # reference photos, which take the place of the stored ones

    def listed(self, paths: Iterable[Path], *, quiet: bool = False) -> list[Path]:
        """Each folder's logs, then its photos. Beside logs, photos count only with a reference."""
        found = []
        for path in paths:
            photos = [] if path.is_dir() and folder_format(path) else _photos_in(path)
            logs = listed_logs([path], quiet=quiet or bool(photos))
            if path.is_dir() and not self.history:
                found += photos
            elif photos and (self._sources or not logs):
                found += logs + photos
            else:
                found += listed_logs([path], quiet=quiet) if photos else logs
        return found

    def look_at(self, path: Path, only_new: bool = False, update: bool = False) -> Watched | None:
        """None for a photo that was looked at before, with `only_new`."""
        from realgap.monitoring.photos.watching import watch_photo
        from realgap.sensors.camera.photos import read_photo

        mark = self._mark(path)
        if only_new and mark and mark.exists():
            return None
        reference = self._reference if self._sources or not update else None
        try:
            if reference:
                seen = watch_photo(reference, path)
            else:
                read_photo(path)
                seen = Watched(str(path), False, (), NEW_REFERENCE, "It starts the reference.")
        except InputError as error:
            fresh = time.time() - state_of(path)[1] < QUIET
            hint = " It may still be being written." * fresh
            return Watched(str(path), False, (), UNREAD, f"{error}{hint}")
        if mark and not mark.exists():
            files.store(mark, "readings", {"time": made_at(path), **files.plain(seen)})
        return seen

    def update(self, seen: Sequence[Watched]) -> int:
        """Make the readable photos the reference. Returns how many of them were stored."""
        from realgap.monitoring.photos.reference import MOST_PHOTOS, Reference
        from realgap.sensors.camera.photos import evenly

        paths = evenly([Path(own.path) for own in seen if own.verdict != UNREAD], MOST_PHOTOS)
        if not paths or not self.history:
            return 0
        Reference.of(paths)  # one that cannot be used must not replace the old
        names = [f"{_digest(path)}{path.suffix.lower()}" for path in paths]
        with files.together(self.history / "photos"):
            for path, name in zip(paths, names, strict=True):
                files.write(self.history / "photos" / name, path.read_bytes())
            files.store(self.history / "photos" / _LIST, "reference-photos", {"photos": names})
        return len(names)

    def _mark(self, path: Path) -> Path | None:
        if not self.history or not os.access(path, os.R_OK):
            return None
        return self.history / "seen" / f"{_digest(path)}.json"

    @functools.cached_property
    def _sources(self) -> Sequence[Path]:
        if self.given or not self.history or not (self.history / "photos" / _LIST).exists():
            return self.given
        with files.stored(self.history / "photos" / _LIST, "reference-photos") as entry:
            return [self.history / "photos" / name for name in entry["photos"]]

    @functools.cached_property
    def _reference(self) -> "Reference":
        from realgap.monitoring.photos.reference import Reference

        if not self._sources:
            raise InputError(
                "there are no reference photos to compare with. Store some from when all was well, "
                "with `realgap watch PROJECT FOLDER --update`, or name them with --reference."
            )
        return Reference.of(self._sources)


def _photos_in(path: Path) -> list[Path]:
    """Oldest first."""
    inside = sorted(path.glob("[!.]*")) if path.is_dir() else []
    return sorted(filter(is_photo, inside), key=made_at)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
