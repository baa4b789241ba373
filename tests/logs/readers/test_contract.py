"""What every reader promises, on the same motion saved in every format."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io

from realgap.errors import InputError
from realgap.logs import read_recording
from realgap.logs.readers.formats import FORMATS, format_of

TIME = np.arange(300) / 100
ANGLE, SPEED = np.sin(TIME), np.cos(TIME)
COLUMNS = {"time": TIME, "angle": ANGLE, "speed": SPEED}
ROWS = np.column_stack([TIME, ANGLE, SPEED])
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS.tolist()]


def text(path, _):
    np.savetxt(path, ROWS, delimiter=",", header="time,angle,speed", comments="")


def json_lines(path, _):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in RECORDS))


def npy(path, _):
    np.save(path, np.rec.fromarrays(ROWS.T, names=list(COLUMNS)))


def hdf5(path, _):
    with h5py.File(path, "w") as file:
        file.update(COLUMNS)


def matlab_73(path, _):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in COLUMNS.items():
            file[name] = values[None]
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def xlsx(path, _):
    book = openpyxl.Workbook()
    for row in [list(COLUMNS), *ROWS.tolist()]:
        book.active.append(row)
    book.save(path)


def bag(path, writers):
    ros = writers.ros(path.suffix[1:])
    stamps = [writers.start + i * 10**7 for i in range(len(TIME))]
    messages = [
        ("/joint_states", stamp + 10**6, ros.joints(stamp, {"elbow": angle}, [speed]))
        for stamp, angle, speed in zip(stamps, ANGLE, SPEED, strict=True)
    ]
    written = ros.write(path.with_suffix(""), messages)
    if written.is_dir():
        next(written.glob(f"*{path.suffix}")).rename(path)


def ulog(path, writers):
    rows = [(10**6 + i * 10**4, ANGLE[i], SPEED[i]) for i in range(len(TIME))]
    writers.ulog(path, {("arm", 0): rows})


JOINT = ("/joint_states/elbow.position", "/joint_states/elbow.velocity")
STATE = ("observation.state.angle", "observation.state.speed")
PLAIN = ("angle", "speed")
SAMPLES = {
    "log.csv": (text, PLAIN),
    "log.json": (lambda p, _: p.write_text(json.dumps({"entries": RECORDS})), PLAIN),
    "log.jsonl": (json_lines, PLAIN),
    "log.npy": (npy, PLAIN),
    "log.npz": (lambda p, _: np.savez_compressed(p, **COLUMNS), PLAIN),
    "log.mat": (lambda p, _: scipy.io.savemat(p, COLUMNS, do_compression=True), PLAIN),
    "plain.mat": (lambda p, _: scipy.io.savemat(p, COLUMNS), PLAIN),
    "new.mat": (matlab_73, PLAIN),
    "log.h5": (hdf5, PLAIN),
    "log.parquet": (lambda p, _: pq.write_table(pa.table(COLUMNS), p), PLAIN),
    "log.xlsx": (xlsx, PLAIN),
    "log.bag": (bag, JOINT),
    "log.mcap": (bag, JOINT),
    "log.db3": (bag, JOINT),
    "log.ulg": (ulog, ("arm/angle", "arm/speed")),
    "set": (lambda p, w: w.data_set(p, 3, [ROWS[:, 1:]], list(PLAIN)), STATE),
}
STREAMED = {
    "log.csv",
    "log.json",
    "log.jsonl",
    "log.npy",
    "log.bag",
    "log.mcap",
    "log.db3",
    "log.ulg",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, writers):
    folder = tmp_path_factory.mktemp("formats")
    for name, (write, _) in SAMPLES.items():
        home = folder / name.replace(".", "-")
        home.mkdir()
        write(home / name, writers)
    return folder


@pytest.fixture(params=SAMPLES)
def sample(request, folder):
    name = request.param
    angle, speed = SAMPLES[name][1]
    return SimpleNamespace(path=folder / name.replace(".", "-") / name, angle=angle, speed=speed)


def spoiled(sample, folder, change):
    """A copy of the sample in which `change` was made to the bytes that hold the frames."""
    path = file = folder / sample.path.name
    original = sample.path
    if original.is_dir():
        shutil.copytree(original, path, dirs_exist_ok=True)
        original, file = (next(root.rglob("*.parquet")) for root in (original, path))
    file.write_bytes(change(original.read_bytes()))
    return path


def test_every_format_has_a_sample(folder):
    assert {format_of(folder / n.replace(".", "-") / n) for n in SAMPLES} == set(FORMATS)


def test_values_and_times_come_back(sample):
    recording = read_recording(sample.path)
    (episode,) = recording.episodes
    angle, speed = episode.columns[sample.angle], episode.columns[sample.speed]
    np.testing.assert_allclose([angle.values, speed.values], [ANGLE, SPEED], atol=1e-14)
    np.testing.assert_allclose(angle.time, TIME, atol=1e-6)
    assert angle.time is speed.time
    assert angle.values.dtype == angle.time.dtype == float
    assert angle.clock not in episode.columns
    assert recording.duration == pytest.approx(2.99)
    assert recording.warnings == ()


def test_only_wanted_columns_come_back_under_the_names_asked(sample):
    asked = f" {sample.speed.upper()}"
    columns = read_recording(sample.path, columns=[asked]).episodes[0].columns
    assert list(columns) == [asked]
    np.testing.assert_allclose(columns[asked].values, SPEED)
    assert read_recording(sample.path, columns=[]).episodes[0].columns == {}


def test_a_wrong_name_is_answered_with_the_right_one(sample):
    with pytest.raises(InputError) as caught:
        read_recording(sample.path, columns=[sample.speed + "s"])
    assert str(sample.path) in str(caught.value)
    assert f'Did you mean "{sample.speed}"' in str(caught.value)


@pytest.mark.parametrize("share", [0.613, 0.871])
def test_a_cut_file_gives_its_start_or_is_refused(sample, tmp_path, share):
    path = spoiled(sample, tmp_path, lambda data: data[: int(len(data) * share)])
    if sample.path.name not in STREAMED:
        with pytest.raises(InputError, match=path.name):
            read_recording(path)
        return
    recording = read_recording(path)
    values = recording.episodes[0].columns[sample.speed].values
    assert len(values) > 30
    np.testing.assert_allclose(values, SPEED[: len(values)])
    assert "cut" in " ".join(recording.warnings) or "cells" in " ".join(recording.warnings)


def test_damage_is_an_input_error_and_nothing_is_printed(sample, tmp_path, capfd):
    random = np.random.default_rng(0)

    def damage(data):
        data = bytearray(data)
        for at in (len(data) * random.random(3) ** 3).astype(int):
            data[at] = random.integers(256)
        return data

    for _ in range(8):
        path = spoiled(sample, tmp_path, damage)
        try:
            read_recording(path)
        except InputError as error:
            assert str(path) in str(error)
    assert capfd.readouterr() == ("", "")


def test_reading_leaves_the_folder_as_it_was(sample):
    before = sorted(sample.path.parent.rglob("*"))
    read_recording(sample.path)
    assert sorted(sample.path.parent.rglob("*")) == before


def test_the_base_install_reads_its_formats_and_names_the_extra(folder):
    script = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys("h5py mcap openpyxl pyarrow pyulog rosbags pandas".split()))
from realgap.logs import read_recording
for path in sys.argv[1:]:
    try:
        print(Path(path).name, read_recording(Path(path)).duration)
    except ValueError as error:
        print(Path(path).name, "[logs]" in str(error))
"""
    paths = [str(folder / name.replace(".", "-") / name) for name in SAMPLES]
    output = subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
    base = {".csv", ".json", ".jsonl", ".npy", ".npz", ".mat"}
    for name, result in map(str.split, output.splitlines()):
        assert result == ("2.99" if Path(name).suffix in base and name != "new.mat" else "True")
