import json
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """A copy of the newest release's samples, as the working folder."""
    newest = max(Path(__file__).parent.glob("samples/[0-9]*"))
    monkeypatch.chdir(copy := shutil.copytree(newest, tmp_path / "samples"))
    return copy


@pytest.fixture(scope="session")
def document_of():
    """What a stored file says, with its format and version. It is read without realgap."""

    def read(path):
        match path.suffix:
            case ".json":
                return json.loads(path.read_text("utf-8"))
            case ".toml":
                return {"format": "realgap.project"} | tomllib.loads(path.read_text("utf-8"))
            case ".npz" if path.stem == "checkpoint":
                with np.load(path) as archive:
                    return json.loads(str(archive["about"]))
            case ".pcd":
                remark = re.search(rb"# (realgap.frame) (.*)", path.read_bytes())
                return {"format": remark[1].decode()} | json.loads(remark[2])
            case ".onnx":
                entries = {e.key: json.loads(e.value) for e in onnx.load(path).metadata_props}
                (first, facts), *_ = entries.items()
                return entries if first == "format" else {"format": first} | facts

    return read


@pytest.fixture(scope="session")
def contents():
    """Every file below a folder, hidden ones too."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
