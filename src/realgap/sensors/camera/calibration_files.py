"""The calibration files of OpenCV, ROS and BOP."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import cv2
import numpy as np
import yaml
from defusedxml import DefusedXmlException, ElementTree

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError, at, choices, listed
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.lens import Model

_MOST_BYTES = 4 << 20
_MOST_DEPTH = 20

# Keys are compared in lower case, without spaces or underscores.
_MATRIX = ("cameramatrix", "k", "camk", "matrix", "mtx", "intrinsicmatrix", "intrinsics")
_TERMS = ("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distortion")
_SHORT_TERMS = ("dist", "d", "coeffs")
_LOOSE_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_MODELS: dict[str, Model] = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", "opencv", "none", ""), "opencv"),
    **dict.fromkeys(("equidistant", "fisheye", "kannala_brandt"), "fisheye"),
}


def read_calibration(path: str | os.PathLike[str]) -> Calibration:
    """A camera from OpenCV's YAML, XML or JSON, ROS's `camera_info`, or BOP's `camera.json`.

    It describes the raw pictures: a ROS file's rectification and projection are left aside.
    """
    path = Path(path)
    text = files.read_text(path, _MOST_BYTES)
    with at(path):
        entries = _camera(_parsed(text))
        model = _model(entries)
        matrix = _matrix(entries)
        width, height = _size(entries)
        calibration = Calibration(width, height, matrix, _terms(entries, model), model=model)
        _check_plausible(calibration)
    return calibration


def write_calibration(path: Path, calibration: Calibration, **notes: float) -> None:
    """Write YAML for `cv2.FileStorage`, under the keys of OpenCV's own calibration sample."""
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", calibration.width)
    storage.write("image_height", calibration.height)
    storage.write("camera_matrix", np.array(calibration.matrix))
    usual = "plumb_bob" if len(calibration.distortion) == 5 else "rational_polynomial"
    storage.write("distortion_model", "equidistant" if calibration.model == "fisheye" else usual)
    storage.write("distortion_coefficients", np.array(calibration.distortion[None]))
    for key, value in notes.items():
        storage.write(key, value)
    files.write(path, storage.releaseAndGetString())


def _parsed(text: str) -> Any:
    text = text.strip()
    try:
        if text.startswith("<"):
            return _from_xml(ElementTree.fromstring(text))
        if text.startswith("{") and '"' in text:
            return json.loads(text)
        # OpenCV's first line is not YAML. The base loader ignores its tags, and builds only text.
        text = re.sub(r"(?m)^%YAML.*", "", text).expandtabs(4)
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MOST_DEPTH:
                raise RecursionError
        # `ros2 topic echo` prints one document for each message.
        return next(filter(None, yaml.load_all(text, yaml.CBaseLoader)), None)
    except RecursionError:
        raise InputError("nested too deeply for a calibration.") from None
    except (yaml.YAMLError, ValueError, ParseError, DefusedXmlException) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"not valid YAML, XML or JSON: {cause}.") from None


def _from_xml(element: Element) -> Any:
    if len(element):
        return {child.tag: _from_xml(child) for child in element}
    return (element.text or "").strip().strip('"')


def _camera(document: Any) -> dict[str, Any]:
    """The entries of the one camera in a document, at its top or one level down."""
    if not isinstance(document, dict):
        raise InputError("not a calibration. Give a file of OpenCV, ROS or BOP.")
    tables = {key: _folded(table) for key, table in document.items() if isinstance(table, dict)}
    if _has_camera(top := _folded(document)):
        return top
    cameras = {key: table for key, table in tables.items() if _has_camera(table)}
    if len(cameras) == 1:
        return top | cameras.popitem()[1]
    if any("camk" in table for table in cameras.values()):
        raise InputError("BOP's scene_camera.json has no picture size. Give its camera.json.")
    if cameras or {"m1", "m2"} <= set(top):
        raise InputError(
            f"holds several cameras ({listed(cameras or ('M1', 'M2'))}). Give a file with one."
        )
    raise InputError(
        "has no camera_matrix, K, or fx, fy, cx and cy. "
        f"Its keys are {listed(map(str, document)) or 'none'}."
    )


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    return {re.sub(r"[\s_-]", "", str(key)).lower(): value for key, value in table.items()}


def _has_camera(entries: Mapping[str, Any]) -> bool:
    values = [entries[key] for key in _MATRIX if key in entries]
    return "fx" in entries or any(not isinstance(v, dict) or "data" in _folded(v) for v in values)


def _numbers(entries: Mapping[str, Any], *keys: str) -> Array | None:
    """The numbers under the first of `keys` that is there."""
    key = next((key for key in keys if key in entries), None)
    if key is None:
        return None
    value = entries[key]
    value = _folded(value).get("data") if isinstance(value, dict) else value
    value = value.split() if isinstance(value, str) else value
    rows = value if isinstance(value, list) else [value]
    try:
        if len(rows) > 16 or any(isinstance(row, list) and len(row) > 16 for row in rows):
            raise ValueError("it has too many")
        flat: list[Any] = [
            item for row in rows for item in (row if isinstance(row, list) else [row])
        ]
        return np.array([float(item) for item in flat])
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{key} must be plain numbers: {error}.") from None


def _number(entries: Mapping[str, Any], *keys: str) -> float | None:
    numbers = _numbers(entries, *keys)
    if numbers is not None and len(numbers) != 1:
        raise InputError(f"{keys[-1]} must be one number.")
    return None if numbers is None else float(numbers[0])


def _matrix(entries: Mapping[str, Any]) -> Array:
    numbers = _numbers(entries, *_MATRIX)
    if numbers is None:
        names = ("fx",), ("fy",), ("ppx", "cx"), ("ppy", "cy")
        found = {keys[-1]: _number(entries, *keys) for keys in names}
        if lacking := [key for key, value in found.items() if value is None]:
            raise InputError(f"has fx, but no {listed(lacking)}.")
        numbers = np.array(list(found.values()))
    if not numbers.any():
        raise InputError("the camera matrix is zero, as of a camera that was never calibrated.")
    if len(numbers) == 4:
        fx, fy, cx, cy = numbers
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    if len(numbers) != 9:
        raise InputError(f"the camera matrix has {len(numbers)} numbers, not 9.")
    matrix = numbers.reshape(3, 3)
    return matrix if matrix[:2, 2].any() else matrix.T  # MATLAB and Open3D store it by columns


def _size(entries: Mapping[str, Any]) -> tuple[Any, Any]:
    both = _numbers(entries, "imagesize", "resolution", "cameraresolution", "imsize")
    width, height = (_number(entries, f"image{side}", side) for side in ("width", "height"))
    if width is not None and height is not None:
        return width, height
    if both is None or len(both) != 2:
        raise InputError("does not give the pictures' size. Add image_width and image_height.")
    return both[0], both[1]


def _model(entries: Mapping[str, Any]) -> Model:
    if entries.get("cameramodel", "pinhole") in ("omni", "ds", "eucm"):
        raise InputError(f'the camera model "{entries["cameramodel"]}" is not supported.')
    if _number(entries, "fisheyemodel"):
        return "fisheye"
    name = entries.get("distortionmodel", entries.get("model") if "matrix" in entries else None)
    name = name.strip().lower() if isinstance(name, str) else ""
    if name not in _MODELS:
        known = choices(name, filter(None, _MODELS), "Those supported")
        raise InputError(f'the distortion model "{name}" is not supported. {known}')
    return _MODELS[name]


def _terms(entries: Mapping[str, Any], model: Model) -> Array:
    terms = _numbers(entries, *_TERMS, *_SHORT_TERMS)
    if terms is None:
        if strange := [key for key in entries if key.startswith("dist") and "model" not in key]:
            raise InputError(f'"{strange[0]}" is not understood. Call it distortion_coefficients.')
        keys = ("k1", "k2", "k3", "k4") if model == "fisheye" else _LOOSE_TERMS
        terms = np.array([_number(entries, key) or 0.0 for key in keys])
    if len(terms) == 14 and terms[12:].any():
        raise InputError("a tilted sensor (the last two of 14 distortion terms) is not supported.")
    for count in (4,) if model == "fisheye" else (5, 8, 12):
        if not terms[count:].any():
            return terms[:count]
    return terms


def _check_plausible(calibration: Calibration) -> None:
    size = np.array([calibration.width, calibration.height])
    if calibration.focal.min() < size.max() / 20:
        raise InputError(
            f"a focal length of {calibration.focal.min():g} is too short for "
            f"{size[0]} × {size[1]} pixels. Give it in pixels, not in millimetres or as a share."
        )
    if ((calibration.centre < 0) | (calibration.centre > size)).any():
        raise InputError(
            "the centre ({:g}, {:g}) lies outside a picture of {} × {}. ".format(
                *calibration.centre, *size
            )
            + "Is the size that of the calibration's own pictures?"
        )
