"""A table that says where the object's origin is in some photos, as someone clicked it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from realgap.errors import InputError, at, choices
from realgap.logs.readers.headers import split_unit, words
from realgap.logs.readers.layout import Row, trimmed
from realgap.logs.readers.sheets import Score, columns_of, read_sheets
from realgap.progress import logger
from realgap.sensors.camera.calibration import Calibration

_ROLES = {
    "photo": "(photo|image|picture|file|path)( ?name)?|name",
    "column": "(column|col|x|u)( px)?",
    "row": "(row|y|v)( px)?",
}


class Mark(NamedTuple):
    photo: Path
    pixel: tuple[float, float] | None  # None: the object is not in this photo


def read_marks(path: Path, photos: Sequence[Path], calibration: Calibration) -> list[Mark]:
    """The rows of a table of `photo`, `column` and `row`. Each must name one of `photos`.

    A photo is named by its file's name, with or without its folder or its suffix.
    """
    sheets, marks = read_sheets(path, _headers), []
    named: dict[str, list[Path]] = {}
    for photo in dict.fromkeys(photos):
        for name in {photo.name.casefold(), photo.stem.casefold()}:
            named.setdefault(name, []).append(photo)
    with at(path):
        if not sheets:
            raise InputError('no row names the columns "photo", "column" and "row".')
        for sheet in sheets:
            roles = _roles(sheet.headings)
            for first, *more in roles["column"], roles["row"]:
                if more:
                    both = " and ".join(f'"{sheet.headings[i]}"' for i in (first, more[0]))
                    raise InputError(f"the columns {both} may mean the same. Rename one.")
            for row in sheet.rows:
                cells = sheet.filled(row)
                name, *place = (cells[roles[role][-1]].strip() for role in _ROLES)
                with at(sheet.place(row)):
                    if name or any(place):
                        marks.append(Mark(_photo(name, named), _pixel(place, calibration)))
        pixels = [mark.pixel for mark in marks if mark.pixel]
        if not pixels:
            raise InputError("it marks the object in no photo.")
        if np.abs(pixels).max() <= 1:
            raise InputError("its places are all within 0 to 1, like shares. Give them in pixels.")
    if len(marks) > 2 * len(pixels):
        logger.warning(
            f"{path}: {len(marks) - len(pixels)} of its {len(marks)} rows are empty, which teaches "
            "that the object is absent there. Delete the rows of photos that are only not marked."
        )
    return marks


def _roles(headings: Sequence[str]) -> dict[str, list[int]]:
    names = [" ".join(words(split_unit(heading[:100])[0])) for heading in headings[:100]]
    return columns_of(_ROLES, names)


def _headers(rows: list[Row]) -> Iterator[tuple[Score, Row]]:
    for row in rows:
        if len(_roles(row.cells)) == len(_ROLES):
            yield (True, True, len(_ROLES), len(trimmed(row.cells))), row
            return


def _photo(written: str, named: dict[str, list[Path]]) -> Path:
    found = named.get(PureWindowsPath(written).name.casefold(), [])
    if not found:
        known = (photos[0].name for photos in named.values())
        hint = choices(written, dict.fromkeys(known), "Those given")
        raise InputError(f'"{written}" is none of the photos. {hint}')
    if len(found) > 1:
        raise InputError(f'"{written}" may be {found[0]} or {found[1]}. Rename one.')
    return found[0]


def _pixel(cells: Sequence[str], calibration: Calibration) -> tuple[float, float] | None:
    if not any(cells):
        return None
    try:
        column, row = (float(cell.replace(",", ".")) for cell in cells)
    except ValueError:
        column = row = math.nan
    size = calibration.width, calibration.height
    if not (np.abs(np.divide((column, row), size) - 0.5) <= 1).all():
        raise InputError(
            f'"{cells[0]}" and "{cells[1]}" are no column and row of a photo of {size[0]} × '
            f"{size[1]} pixels. Leave both empty where the object is absent."
        )
    return column, row
