"""Reading photos."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from realgap.arrays import Array, even_indices
from realgap.errors import InputError, at
from realgap.files import PHOTO_SUFFIXES
from realgap.sensors.camera.calibration import MOST_PIXELS, Calibration

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "GIF", "PPM")
_BEHIND = 128  # the grey that shows through a transparent photo
_UNTURN = {  # by the EXIF tags that swap width and height
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def read_photo(path: str | os.PathLike[str], calibration: Calibration | None = None) -> Array:
    """A photo as uint8 RGB, (row, column, 3), turned as its EXIF tag says.

    With a `calibration` it must have that size. Where only the stored pixels have it, the camera
    was held on its side, and they are returned unturned, since the lens turned with them.
    """
    size = (calibration.width, calibration.height) if calibration else None
    with _opened(path) as image:
        return _colour(_turned(image, size, "the calibration is for"))


def read_sized(path: str | os.PathLike[str], size: tuple[int, int], others: str) -> Array:
    """As `read_photo`, for a photo that must have the width and height of some `others`."""
    with _opened(path) as image:
        return _colour(_turned(image, size, f"{others} are"))


def usual_size(paths: Iterable[Path]) -> tuple[int, int]:
    """The width and height that most of the photos have, once turned."""
    sizes: Counter[tuple[int, int]] = Counter()
    for path in paths:
        with _opened(path) as image:
            sizes[image.size[::-1] if _tag(image) in _UNTURN else image.size] += 1
    return sizes.most_common(1)[0][0]


def shrunk(picture: Array, longest: int) -> Array:
    """A picture with its longer side brought down to `longest` pixels, if it is above that."""
    factor = longest / max(picture.shape[:2])
    size = [max(round(side * factor), 1) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA) if factor < 1 else picture


def listed_photos(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """`paths` in their order, with each folder replaced by its photos, "2.jpg" before "10.jpg".

    The photos of a set in BOP's layout are those in its `rgb` folders.
    """
    photos = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such photo or folder.")
        found = photos_in(path) if path.is_dir() else [path]
        if not found or (path / "camera.json").exists():
            inner = sorted(own for depth in ("", "*/", "*/*/") for own in path.glob(f"{depth}rgb"))
            found = [photo for own in inner for photo in photos_in(own)] or found
        if not found:
            raise InputError(f"{path}: this folder holds no photos ({', '.join(PHOTO_SUFFIXES)}).")
        photos += found
    return photos


def photos_in(folder: Path) -> list[Path]:
    """The photos that lie directly in a folder. Hidden files are passed over."""

    def order(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [*(int(part) if index % 2 else part for index, part in enumerate(parts))]

    found = (path for path in folder.glob("[!.]*") if path.suffix.lower() in PHOTO_SUFFIXES)
    return sorted(sorted(filter(Path.is_file, found)), key=order)


def evenly(paths: Sequence[Path], most: int) -> list[Path]:
    """At most so many, from the first to the last."""
    return [paths[index] for index in even_indices(len(paths), most)]


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """Pixels are decoded when they are first used, so their errors arise in the caller's block."""
    with at(path):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of damaged EXIF data; the size is checked below
                with Image.open(path, formats=_FORMATS) as image:
                    if image.width * image.height > MOST_PIXELS:
                        raise Image.DecompressionBombError
                    yield image
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise InputError(f"has over {MOST_PIXELS // 10**6} million pixels.") from None
        except UnidentifiedImageError:
            raise InputError(
                f"not a readable image. These formats are read: {', '.join(_FORMATS)}."
            ) from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            if cause := getattr(error, "strerror", None):
                raise InputError(f"cannot be read: {cause}.") from None
            raise InputError(f"the image is damaged and cannot be read: {error}.") from None


def _tag(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _turned(image: Image.Image, size: tuple[int, int] | None, wanted: str) -> Image.Image:
    tag, shown = _tag(image), ImageOps.exif_transpose(image)
    if size is None or shown.size == size:
        return shown
    if tag in _UNTURN and shown.size == size[::-1]:
        return shown.transpose(_UNTURN[tag])
    if shown.size == size[::-1]:
        mend = "It seems to be turned on its side, with no EXIF tag to say which way. Turn it back."
    elif abs(shown.width * size[1] / (shown.height * size[0]) - 1) < 0.01:
        mend = "If it shows the same view from the same camera, resize it."
    else:
        mend = "Give a photo from that camera, at that size."
    raise InputError(
        f"the photo is {shown.width} × {shown.height} pixels, but {wanted} "
        f"{size[0]} × {size[1]}. {mend}"
    )


def _colour(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        # Industrial cameras put 10, 12 or 14 bits into the low end of 16.
        tops = [1] * (image.mode == "F") + [255, 1023, 4095, 16383, 65535]
        top = next((top for top in tops if levels.max() <= top), levels.max())
        return np.repeat(np.rint(levels * (255 / top)).astype(np.uint8)[..., None], 3, -1)
    if image.has_transparency_data:
        behind = Image.new("RGBA", image.size, (_BEHIND, _BEHIND, _BEHIND, 255))
        image = Image.alpha_composite(behind, image.convert("RGBA"))
    return np.array(image.convert("RGB"))
