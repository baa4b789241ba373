"""How large and how deep a log may be. A file past a limit is refused before it is parsed."""

import zipfile
from pathlib import Path

from realgap.errors import InputError

TEXT_BYTES = 2 * 10**9
DOCUMENT_BYTES = 500 * 10**6  # formats that are parsed whole: JSON and an unpacked workbook
UNPACKED_BYTES = 2 * 10**9
RECORD_BYTES = 256 * 10**6  # one message of a bag, or one chunk of them
DEFINITION_BYTES = 200_000  # of one message type
COLUMNS = 20_000
VALUES = 250 * 10**6  # numbers held from one file
DEPTH = 32
VECTOR = 64  # a longer array is a payload, such as a laser scan, and is read only by name
FILES = 10_000


class LimitError(InputError):
    """A limit was passed, so reading must stop rather than go on with what is left."""


def hold(amount: float, limit: int, what: str) -> None:
    """Refuse an `amount` of `what` ("columns") that is past `limit`."""
    if amount > limit:
        raise LimitError(
            f"{amount:,.0f} {what} is past the limit of {limit:,}. "
            "Split the log, or save only the signals that you need."
        )


def hold_depth(depth: int) -> None:
    if depth > DEPTH:
        raise LimitError(f"it is nested past the limit of {DEPTH} levels. Save it flatter.")


def hold_archive(path: Path, limit: int) -> None:
    """Refuse a zip file by its stated sizes, which `zipfile` never unpacks beyond."""
    with zipfile.ZipFile(path) as archive:
        hold(sum(member.file_size for member in archive.infolist()), limit, "bytes unpacked")
