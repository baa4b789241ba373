"""Reading photos."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from realgap.arrays import Array
from realgap.errors import InputError, at
from realgap.sensors.camera.calibration import MOST_PIXELS, Calibration

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif"),
    *(".ppm", ".pgm", ".pnm"),
)
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "GIF", "PPM")
_BEHIND = 128  # the grey that shows through a transparent photo


def read_photo(path: str | os.PathLike[str], calibration: Calibration | None = None) -> Array:
    """A photo as uint8 RGB, (row, column, 3), turned as its EXIF tag says.

    With a `calibration` it must have that size. Where only the stored pixels have it, the camera
    was held on its side, and they are returned unturned, since the lens turned with them.
    """
    with at(path):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of damaged EXIF data; the size is checked below
                with Image.open(path, formats=_FORMATS) as image:
                    if image.width * image.height > MOST_PIXELS:
                        raise Image.DecompressionBombError
                    return _colour(_turned(image, calibration))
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


def listed_photos(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """`paths` in their order, with each folder replaced by its photos, "2.jpg" before "10.jpg"."""
    photos = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such photo or folder.")
        found = photos_in(path) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: this folder holds no photos ({', '.join(SUFFIXES)}).")
        photos += found
    return photos


def photos_in(folder: Path) -> list[Path]:
    """The photos that lie directly in a folder. Hidden files are passed over."""

    def order(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [*(int(part) if index % 2 else part for index, part in enumerate(parts))]

    found = (path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    return sorted(sorted(filter(Path.is_file, found)), key=order)


def _turned(image: Image.Image, calibration: Calibration | None) -> Image.Image:
    tag = image.getexif().get(ExifTags.Base.Orientation, 1)
    shown = ImageOps.exif_transpose(image)
    if calibration is None or shown.size == (size := (calibration.width, calibration.height)):
        return shown
    if tag in _UNTURN and shown.size == size[::-1]:
        return shown.transpose(_UNTURN[tag])
    if shown.size == size[::-1]:
        mend = "It seems to be turned on its side, with no EXIF tag to say which way. Turn it back."
    elif abs(shown.width * size[1] / (shown.height * size[0]) - 1) < 0.01:
        mend = "If it shows the same view, resize it, or scale the calibration to match."
    else:
        mend = "Give a photo from that camera, or calibrate at this size."
    raise InputError(
        f"the photo is {shown.width} × {shown.height} pixels, but the calibration is for "
        f"{size[0]} × {size[1]}. {mend}"
    )


_UNTURN = {
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def _colour(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        # Industrial cameras put 10, 12 or 14 bits into the low end of 16.
        tops = (255, 1023, 4095, 16383, 65535)
        tops = (1, *tops) if image.mode == "F" else tops
        top = next((top for top in tops if levels.max() <= top), levels.max())
        return np.repeat(np.rint(levels * (255 / top)).astype(np.uint8)[..., None], 3, -1)
    if image.has_transparency_data:
        behind = Image.new("RGBA", image.size, (_BEHIND, _BEHIND, _BEHIND, 255))
        image = Image.alpha_composite(behind, image.convert("RGBA"))
    return np.array(image.convert("RGB"))
