"""The wheel: its files, and the packages that it asks for."""

import re
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from realgap import extras

ROOT = Path(__file__).parent.parent
PACKAGES = {"cv2": "opencv_python_headless", "PIL": "pillow", "warp": "warp_lang", "yaml": "pyyaml"}
IMPORTS = re.compile(
    rb"^ *(?:import (\w+)[\w.]*(?: as \w+)?(?:$|  #)|from (\w+)[\w.]* import )", re.M
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("wheel"))
    (path,) = WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def required(wheel):
    """The packages of each extra, with "" for the base install."""
    (metadata,) = (text for name, text in wheel.items() if name.endswith(".dist-info/METADATA"))
    found = {}
    for line in message_from_bytes(metadata).get_all("Requires-Dist"):
        package, extra = re.match(r"([\w-]+)[^;]*(?:; extra == .(\w+))?", line).groups("")
        found.setdefault(extra, set()).add(package.replace("-", "_"))
    return found


def test_it_holds_the_package_with_its_data_and_nothing_else(wheel):
    inside = {name for name in wheel if ".dist-info/" not in name}
    stray = re.compile(r"__pycache__|/out/|/history/|/\.|MUJOCO_LOG")
    files = (path for path in (ROOT / "src/realgap").rglob("*") if path.is_file())
    names = (path.relative_to(ROOT / "src").as_posix() for path in files)
    assert inside == {name for name in names if not stray.search(name)}
    assert {"realgap/py.typed", "realgap/examples/pendulum/realgap.toml"} <= inside
    assert any(name.endswith("/licenses/LICENSE") for name in wheel)


def test_it_asks_for_what_it_imports_and_no_more(wheel, required):
    code = b"\n".join(text for name, text in wheel.items() if name.endswith(".py"))
    imported = {b"".join(found).decode() for found in IMPORTS.findall(code)}
    imported -= {*sys.stdlib_module_names, "realgap"}
    imported.add("pybullet")  # imported by its name in quotes, to keep it quiet
    assert {PACKAGES.get(name, name) for name in imported} == required[""] | required["all"]


def test_each_extra_is_known_by_its_modules_and_all_has_them_all(required):
    own = {extra: names - {"pillow"} for extra, names in required.items() if extra}
    assert own.pop("all") == set().union(*own.values())  # Matplotlib brings Pillow already
    assert own == {
        extra: {PACKAGES.get(name, name) for name in names}
        for extra, names in extras.MODULES.items()
    }
