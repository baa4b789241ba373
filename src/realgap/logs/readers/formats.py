"""The registry of formats: how each is recognised, and the module that reads it."""

import importlib
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from realgap import extras
from realgap.errors import InputError
from realgap.logs.readers.table import Contents, Request

_NOT_LOGS = re.compile(r"[.~_].*|(readme|licen[cs]e|notes?|changelog)(\W.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Format:
    name: str
    module: str  # has `read(path, request) -> Contents`, and is imported only when it is needed
    suffixes: tuple[str, ...] = ()
    magic: bytes | None = None  # how a file starts
    is_folder: Callable[[Path], bool] | None = None  # whether a folder is one such recording

    def read(self, path: Path, request: Request) -> Contents:
        try:
            with warnings.catch_warnings(), extras.importing(f"reading {self.name}"):
                warnings.simplefilter("ignore")
                module = importlib.import_module(f"{__package__}.{self.module}")
                return module.read(path, request)
        except InputError:
            raise
        except UnicodeDecodeError as error:
            if self.magic:
                raise InputError(f"it is damaged: a name in it is not text ({error}).") from None
            raise InputError(
                f"it is not UTF-8 text: it has the byte 0x{error.object[error.start]:02x}. "
                'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
            ) from None
        except Exception as error:
            # On a damaged file the formats' libraries raise nearly every kind of exception.
            raise InputError(
                f"it cannot be read as {self.name}; it may be damaged or cut short "
                f"({cause(error)})."
            ) from error


def bag_files(folder: Path) -> list[Path]:
    """The storage files of a ROS 2 bag, in the order of their numbers."""
    files = [f for f in folder.iterdir() if re.fullmatch(r"[^.].*\.(db3|mcap)(\.zstd)?", f.name)]
    plain = [f for f in files if f.suffix != ".zstd" or f.with_suffix("") not in files]
    return sorted(plain, key=lambda file: (len(file.name), file.name))


def _is_bag(folder: Path) -> bool:
    return (folder / "metadata.yaml").is_file() and bool(bag_files(folder))


def _is_data_set(folder: Path) -> bool:
    meta = folder if folder.resolve().name == "meta" else folder / "meta"
    return (meta / "info.json").is_file()


FORMATS = (
    Format("text", "text", (".csv", ".tsv", ".txt", ".dat", ".log", ".tab")),
    Format("JSON", "json_files", (".json", ".jsonl", ".ndjson")),
    Format("NumPy", "numpy_files", (".npy",), b"\x93NUMPY"),
    Format("MATLAB", "hdf5", (), b"MATLAB 7.3"),
    Format("MATLAB", "matlab", (".mat",), b"MATLAB 5.0"),
    Format("HDF5", "hdf5", (".h5", ".hdf5", ".hdf"), b"\x89HDF"),
    Format("Parquet", "parquet", (".parquet", ".pq"), b"PAR1"),
    Format("xlsx", "xlsx", (".xlsx", ".xlsm"), b"PK\x03\x04"),
    Format("NumPy", "numpy_files", (".npz",), b"PK\x03\x04"),
    Format("ROS 1 bag", "ros1", (".bag",), b"#ROSBAG"),
    Format("ROS 2 bag", "ros2", (".mcap",), b"\x89MCAP", _is_bag),
    Format("ROS 2 bag", "ros2", (".db3",), b"SQLite format 3"),
    Format("ULog", "ulog", (".ulg", ".ulog"), b"ULog\x01\x12\x35"),
    Format("LeRobot", "lerobot", is_folder=_is_data_set),
)

_UNREAD = {
    b"\x1f\x8b": "it is compressed with gzip. Unpack it first.",
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd. Unpack it first.",
    b"\xd0\xcf\x11\xe0": "it is an old or encrypted Excel workbook. Save it as .xlsx or CSV.",
    b"\x80\x04\x95": "it is a pickle, which runs code when read. Save it as .npz or CSV.",
    b"\x80\x05\x95": "it is a pickle, which runs code when read. Save it as .npz or CSV.",
}


def cause(error: BaseException) -> str:
    """A library's complaint, on one short line."""
    return " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__


def folder_format(folder: Path) -> Format | None:
    """The format of a folder that is one recording, such as a ROS 2 bag."""
    return next((f for f in FORMATS if f.is_folder and f.is_folder(folder)), None)


def is_log(path: Path) -> bool:
    """Whether something found in a folder is a log, by its name."""
    if _NOT_LOGS.fullmatch(path.name):
        return False
    if path.is_dir():
        return folder_format(path) is not None
    return any(path.suffix.lower() in format_.suffixes for format_ in FORMATS)


def format_of(path: Path) -> Format:
    """By the first bytes, else by the suffix, else text."""
    if path.is_dir():
        if found := folder_format(path):
            return found
        raise InputError("this folder is neither a bag nor a data set. Name the files in it.")
    if not path.is_file():
        raise InputError("it is not a file." if path.exists() else "there is no such file.")
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(f"it cannot be opened: {error.strerror}.") from None
    if not start:
        raise InputError("the file is empty.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer and not the log itself. Run `git lfs pull`.")
    by_suffix = [f for f in FORMATS if path.suffix.lower() in f.suffixes]
    by_magic = [f for f in (*by_suffix, *FORMATS) if f.magic and start.startswith(f.magic)]
    if by_magic:
        return by_magic[0]
    for magic, reason in _UNREAD.items():
        if start.startswith(magic):
            raise InputError(reason)
    if start.lstrip().startswith((b'{"', b"[{")) and by_suffix in ([], [FORMATS[0]]):
        return FORMATS[1]
    return (by_suffix or FORMATS)[0]
