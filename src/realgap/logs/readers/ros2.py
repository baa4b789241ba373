"""ROS 2 bags: a folder of storage files, or one of them alone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from realgap.drafts import naming
from realgap.errors import StorageError, listed
from realgap.logs.readers import limits, ros2_mcap, ros2_sqlite
from realgap.logs.readers.bag import Bag, Stream
from realgap.logs.readers.formats import bag_files, cause
from realgap.logs.readers.table import Contents, Request
from realgap.logs.readers.unpacking import unpack

_ZSTD = b"\x28\xb5\x2f\xfd"


def read(path: Path, request: Request) -> Contents:
    bag = Bag(request)
    feed(path, bag)
    return bag.finish()


def feed(path: Path, bag: Bag) -> None:
    files = bag_files(path) if path.is_dir() else [path]
    if path.is_dir():
        _name_absent_files(path, files, bag.contents)
    for file in files:
        try:
            with _unpacked(file) as plain:
                with plain.open("rb") as opened:
                    is_mcap = opened.read(5) == ros2_mcap.MAGIC[:5] or plain.suffix == ".mcap"
                storage = ros2_mcap if is_mcap else ros2_sqlite
                bag.take(_each_unpacked(storage.messages(plain, bag)))
        except Exception as error:
            if file == files[0] or isinstance(error, limits.LimitError | StorageError):
                raise
            bag.contents.warnings.append(f"{file.name} is lost: {cause(error)}.")


def _name_absent_files(folder: Path, files: list[Path], contents: Contents) -> None:
    """metadata.yaml is needed for nothing else, since a recorder that is killed writes none."""
    with (folder / "metadata.yaml").open("rb") as metadata:
        stated = re.findall(rb"- (?:path: )?(\S+)\.(?:db3|mcap)\b", metadata.read(10**7))
    stems = {Path(stem.decode(errors="replace").strip("\"'")).name for stem in stated}
    absent = sorted(s for s in stems if not any(f.name.startswith(f"{s}.") for f in files))
    if absent and len(stems) > len(files):
        contents.warnings.append(f"Parts of the bag are absent: {listed(absent)}.")


@contextmanager
def _unpacked(file: Path) -> Iterator[Path]:
    if file.suffix != ".zstd":
        yield file
        return
    with TemporaryDirectory() as folder:
        plain = Path(folder, file.stem)
        with zstandard.open(file, "rb") as source, naming(plain), plain.open("wb") as target:
            while piece := source.read(2**22):
                target.write(piece)
                limits.hold(target.tell(), limits.UNPACKED_BYTES, "bytes unpacked")
        yield plain


def _each_unpacked(stream: Stream) -> Stream:
    """A bag may be compressed message by message."""
    for channel, arrival, raw in stream:
        is_packed = channel.encoding == "cdr" and raw.startswith(_ZSTD)
        yield channel, arrival, unpack(raw, "zstd") if is_packed else raw
