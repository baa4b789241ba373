"""Reading the scans that a command names, as its flags say."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from realgap.errors import InputError
from realgap.progress import logger
from realgap.sites.readers.reading import read_scans
from realgap.sites.scan import Frame, Scan


def scans_of(options: Namespace, paths: Sequence[Path], frame: Frame | None = None) -> list[Scan]:
    """What reading assumed, converted or dropped goes to standard error, each note once."""
    scans = read_scans(
        paths,
        unit=options.unit,
        z_unit=options.z_unit,
        up=options.up,
        crs=options.crs,
        topic=options.topic,
        frame=frame,
    )
    for note in dict.fromkeys(note for scan in scans for note in scan.notes):
        first, *others = (scan.path for scan in scans if note in scan.notes)
        logger.info(f"{first}{f' and {len(others)} more' if others else ''}: {note}")
    return scans


def spare(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Raise InputError if one of the inputs is among the files to be written."""
    for output in filter(Path.exists, outputs):
        for given in filter(Path.exists, inputs):
            if output.samefile(given):
                raise InputError(f"{given} would be overwritten. Give another folder with --out.")
