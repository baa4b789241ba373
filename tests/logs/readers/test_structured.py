"""JSON, array files, Parquet, workbooks, ULog and LeRobot, beyond what every reader promises."""

import json
import shutil
from datetime import datetime, timedelta

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io

from realgap.errors import InputError
from realgap.logs import read_recording

T, X = [0.0, 0.1, 0.2], [1.0, 2.0, 4.0]
ROWS = [list(row) for row in zip(T, X, strict=True)]
RECORDS = [{"t": t, "x": x} for t, x in ROWS]
TIME = np.arange(40) / 100


def columns(path, **options):
    return read_recording(path, **options).episodes[0].columns


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=0),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
        json.dumps({"run": {"samples": RECORDS}}),
        json.dumps({"t": T, "x": X}),
        json.dumps({"t": T, "x": [str(x) for x in X]}),
        json.dumps({"t": dict(enumerate(T)), "x": dict(enumerate(X))}),
        json.dumps({"columns": ["t", "x"], "data": ROWS}),
        json.dumps([["t", "x"], *ROWS]),
        "\n".join(map(json.dumps, RECORDS)),
        "\n".join(map(json.dumps, [{"kp": 4}, *RECORDS])),
    ],
)
def test_json_in_its_usual_shapes(read, text):
    recording = read(text, "log.json", columns=["x"])
    column = recording.episodes[0].columns["x"]
    assert (column.time.tolist(), column.values.tolist()) == (T, X)
    assert recording.warnings == ()


def test_nested_json_has_dotted_names_and_constants(read):
    entries = [{"ns": 17 * 10**17 + i, "imu": {"gyro": [i, -i]}, "on": i > 0} for i in range(3)]
    episode = read(json.dumps({"pid": {"kp": 4}, "entries": entries}), "log.json").episodes[0]
    assert list(episode.columns) == ["imu.gyro[0]", "imu.gyro[1]", "on"]
    assert episode.columns["on"].values.tolist() == [0, 1, 1]
    assert episode.columns["on"].time.tolist() == [0, 1e-9, 2e-9]
    assert episode.constants == {"pid.kp": 4}


def test_a_json_list_of_runs_is_a_set_of_episodes(read):
    runs = [{"kp": kp, "entries": RECORDS} for kp in (1, 2)]
    recording = read(json.dumps({"logs": runs}), "log.json", columns=["x", "kp"])
    assert [episode.constants["kp"] for episode in recording.episodes] == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"t": [0, 1],\n"x": [1 2]}', "line 2"), ('{"x": [1, 2], "x": [3, 4]}', "two values")],
)
def test_bad_json_names_the_place(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "log.json")


def test_matrices_follow_the_clock_either_way_round(tmp_path):
    q = np.outer(TIME, [1, 2, 3])
    np.savez(
        tmp_path / "log.npz", t=TIME, q=q, u=q.T, kp=4, gains=[1, 2], image=np.ones((40, 9, 9))
    )
    recording = read_recording(tmp_path / "log.npz")
    (episode,) = recording.episodes
    assert list(episode.columns) == [f"{name}[{i}]" for name in "qu" for i in range(3)]
    np.testing.assert_array_equal(episode.columns["u[2]"].values, 3 * TIME)
    assert episode.constants == {"kp": 4, "gains[0]": 1, "gains[1]": 2}
    assert "image" in recording.notes[0]


def test_a_bare_matrix_is_a_table_with_no_header(tmp_path):
    np.save(tmp_path / "log.npy", np.column_stack([TIME, np.cos(9 * TIME)]))
    assert columns(tmp_path / "log.npy")["column2"].clock == "column1"


def test_matlab_structs(tmp_path):
    log = {"time": TIME, "signals": {"values": np.outer(TIME, [1, 2]), "label": "q"}, "kp": 4}
    scipy.io.savemat(tmp_path / "log.mat", {"log": log})
    (episode,) = read_recording(tmp_path / "log.mat").episodes
    np.testing.assert_array_equal(episode.columns["log.signals.values[1]"].time, TIME)
    assert episode.constants == {"log.kp": 4}


def test_hdf5_groups_keep_their_own_clocks_and_links_are_not_followed(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["x"] = TIME
    with h5py.File(tmp_path / "log.h5", "w") as file:
        file.update({"imu/time": TIME, "imu/x": TIME, "arm/time": 2 * TIME + 1, "arm/q": TIME})
        file["arm/q"].attrs["units"] = "deg"
        file["link"] = h5py.ExternalLink(tmp_path / "other.h5", "x")
        file["imu/loop"] = file["imu"]
        file.attrs["kp"] = 4
    (episode,) = read_recording(tmp_path / "log.h5").episodes
    assert list(episode.columns) == ["arm/q", "imu/x"]
    np.testing.assert_allclose(episode.columns["arm/q"].time, 2 * TIME + 1)
    assert (episode.columns["arm/q"].unit, episode.constants) == ("deg", {"kp": 4})


def test_numbered_hdf5_groups_are_episodes(tmp_path):
    with h5py.File(tmp_path / "log.h5", "w") as file:
        file.update({f"data/demo_{n}/obs/q": TIME + n for n in (10, 2)})
    episodes = read_recording(tmp_path / "log.h5", rate=10).episodes
    assert [episode.columns["obs/q"].values[0] for episode in episodes] == [2, 10]


def test_parquet_types(tmp_path):
    table = {
        "pose": [{"x": 1.0}, {"x": 2.0}],
        "q": [[1, 2], [3, 4]],
        "on": [True, False],
        "image": [b"a", b"b"],
        "__index_level_0__": pa.array([17 * 10**17, 17 * 10**17 + 3], pa.timestamp("ns", "UTC")),
    }
    pq.write_table(pa.table(table), tmp_path / "log.parquet")
    found = columns(tmp_path / "log.parquet")
    values = {name: column.values.tolist() for name, column in found.items()}
    assert values == {"pose.x": [1, 2], "q[0]": [1, 3], "q[1]": [2, 4], "on": [1, 0]}
    assert columns(tmp_path / "log.parquet", columns=["q[1]"])["q[1]"].time.tolist() == [0, 3e-9]


def test_a_workbook_with_a_title_dates_settings_and_two_sheets(tmp_path):
    book, start = openpyxl.Workbook(), datetime(2024, 3, 5, 10)
    book.active.append(["kp", 40])
    for title, name in (("arm", "q [deg]"), ("drive", "u")):
        sheet = book.create_sheet(title)
        for row in [["Bench run"], [], [None, "when", name]]:
            sheet.append(row)
        for t, x in ROWS:
            sheet.append([None, start + timedelta(seconds=t), x + 0.234])
    book.save(tmp_path / "log.xlsx")
    (episode,) = read_recording(tmp_path / "log.xlsx", columns=["q", "drive/u"]).episodes
    assert episode.columns["q"].values.tolist() == [1.234, 2.234, 4.234]
    assert episode.columns["q"].lines.tolist() == [4, 5, 6]
    assert episode.columns["drive/u"].time.tolist() == pytest.approx(T)
    assert episode.constants == {"kp": 40}


def test_ulog_instances_parameters_and_stale_values(tmp_path, writers):
    first, second = [(5, 1, 0), (1_100_000, 2, 0)], [(1_200_000, 3, 0)]
    path = writers.ulog(tmp_path / "log.ulg", {("arm", 0): first, ("arm", 1): second})
    (episode,) = read_recording(path, columns=["arm/angle", "arm.1/angle"]).episodes
    assert episode.columns["arm/angle"].time.tolist() == [0, 0.1]
    assert episode.columns["arm.1/angle"].values.tolist() == [3]
    assert episode.constants == {"kp": 40}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("names", "name"),
    [(["a", "b"], "action.b"), ({"motors": ["a", "b"]}, "action.b"), (None, "action[1]")],
)
def test_lerobot_episodes(tmp_path, writers, version, names, name):
    episodes = [np.outer(np.arange(n), [1.0, 2.0]) for n in (3, 5)]
    recording = read_recording(writers.data_set(tmp_path, version, episodes, names), columns=[name])
    assert [e.columns[name].values.tolist()[-1] for e in recording.episodes] == [-4, -8]
    assert recording.duration == pytest.approx(0.06)


def test_lerobot_with_frames_missing(tmp_path, writers):
    root = writers.data_set(tmp_path, 2, [np.ones((3, 2))] * 2, ["a", "b"])
    next(root.rglob("*1.parquet")).write_bytes(b"PAR1")
    assert "Only 1 of its 2" in read_recording(root).warnings[1]
    shutil.rmtree(root / "data")
    (root / "meta/episodes.jsonl").write_text('{"length": 3}\n{"length": 5}\n')
    recording = read_recording(root)
    assert recording.duration == 0.06
    assert "action.a" in recording.episodes[1].columns
    with pytest.raises(InputError, match="frames are absent"):
        read_recording(root, columns=["action.a"])


def test_a_mat_file_that_would_crash_scipy_is_refused(tmp_path):
    path = tmp_path / "log.mat"
    scipy.io.savemat(path, {"t": TIME, "x": TIME})
    data = bytearray(path.read_bytes())
    data[data.rindex(TIME.tobytes()) - 8] = 200  # the type of x's numbers
    path.write_bytes(data)
    with pytest.raises(InputError, match="variable 2 is damaged"):
        read_recording(path)


def test_a_wild_stamp_costs_only_its_row(tmp_path):
    np.savez(tmp_path / "log.npz", time=[1e300, *TIME[1:]], x=TIME)
    recording = read_recording(tmp_path / "log.npz")
    assert recording.duration == pytest.approx(0.38)
    assert "row 1" in recording.warnings[0]


def test_an_array_shorter_than_the_clock_is_not_given_it(read):
    recording = read(json.dumps({"t": [*T, 0.3], "x": X}), "log.json")
    assert recording.episodes[0].columns["x"].time is None
    assert "as many stamps as x" in recording.warnings[0]
