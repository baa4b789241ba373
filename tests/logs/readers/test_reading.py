"""Several files, folders, episodes and limits."""

import pickle
import time
import zipfile

import numpy as np
import pytest
import scipy.io

from realgap.errors import InputError
from realgap.logs import read_recording
from realgap.logs.readers import limits


def save(folder, **texts):
    for stem, text in texts.items():
        (folder / f"{stem}.csv").write_text(text)
    return [folder / f"{stem}.csv" for stem in texts]


def test_files_recorded_together_share_one_origin(tmp_path):
    paths = save(
        tmp_path,
        arm="time,q,x\n1700000000.5,1,1\n1700000000.6,2,2\n",
        drive="time_ms,u,x\n1700000000400,3,3\n1700000000900,4,4\n",
    )
    for given in (paths, tmp_path):
        columns = read_recording(given).episodes[0].columns
        assert list(columns) == ["arm/q", "arm/x", "drive/u", "drive/x"]
        assert columns["arm/q"].time.tolist() == pytest.approx([0.1, 0.2], abs=1e-12)
    assert list(read_recording(paths, columns=["q", "drive/x"]).episodes[0].columns) == [
        "q",
        "drive/x",
    ]
    with pytest.raises(InputError, match="may mean arm/x, drive/x"):
        read_recording(paths, columns=["x"])


def test_files_on_different_clocks_start_together_with_a_warning(tmp_path):
    paths = save(tmp_path, a="t,q\n0,1\n0.1,2\n", b="t,u\n1700000000.0,3\n1700000000.1,4\n")
    recording = read_recording(paths)
    assert recording.duration == pytest.approx(0.1)
    assert "another clock" in recording.warnings[0]


def test_with_a_rate_rows_align(tmp_path):
    paths = save(tmp_path, angle="j\n1\n2\n3\n", torque="j\n4\n5\n")
    recording = read_recording(paths, rate=10)
    assert recording.episodes[0].columns["torque/j"].time.tolist() == [0, 0.1]
    assert "first rows" in recording.warnings[0]


def test_a_folder_of_like_files_is_a_set_of_episodes(tmp_path):
    save(tmp_path, a="# kp = 1\nt,q\n5,1\n5.1,2\n", b="# kp = 2\nt,q\n9,1\n9.2,2\n")
    (tmp_path / "README.txt").write_text("Two runs.")
    recording = read_recording(tmp_path, columns=["q", "kp"])
    assert [episode.constants["kp"] for episode in recording.episodes] == [1, 2]
    assert recording.duration == pytest.approx(0.3)


def test_an_episode_column_splits_a_table(read):
    text = "episode,t,q\n7,0,1\n7,0.1,2\n7,0.2,3\n3,0,4\n3,0.1,5\n"
    first, second = (episode.columns["q"] for episode in read(text, columns=["q"]).episodes)
    assert (first.values.tolist(), second.values.tolist()) == ([1, 2, 3], [4, 5])
    assert (second.time.tolist(), second.lines.tolist()) == ([0, 0.1], [5, 6])


def test_what_is_not_there_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: there is no such file"):
        read_recording(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="no log files"):
        read_recording(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deep.json", "[" * 100_000),
        ("nested.json", '{"a":' * 50 + "1" + "}" * 50),
        ("deep.jsonl", ('{"a":' * 50 + "1" + "}" * 50 + "\n") * 3),
        ("wide.csv", "1," * 30_000 + "\n"),
        ("long.csv", "1" * 2_000_000),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_past_a_limit_is_refused_quickly(read, name, text):
    start = time.process_time()
    with pytest.raises(InputError, match="limit"):
        read(text, name)
    assert time.process_time() - start < 2


@pytest.mark.parametrize("suffix", [".npz", ".xlsx", ".mat"])
def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10**5)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10**5)
    path = tmp_path / f"log{suffix}"
    if suffix == ".mat":
        scipy.io.savemat(path, {"log": {"x": np.zeros(10**5)}}, do_compression=True)
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("x.npy", bytes(10**6))
    with pytest.raises(InputError, match="unpacked is past the limit"):
        read_recording(path)


class Trap:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_pickles_are_never_loaded(tmp_path):
    trap = np.array([Trap(tmp_path / "sprung")], object)
    np.save(tmp_path / "log.npy", trap)
    (tmp_path / "log.pkl").write_bytes(pickle.dumps(trap))
    for name in ("log.npy", "log.pkl"):
        with pytest.raises(InputError, match="pickle"):
            read_recording(tmp_path / name)
    np.savez(tmp_path / "log.npz", trap=trap, x=np.ones(3))
    assert "pickle" in read_recording(tmp_path / "log.npz").warnings[0]
    assert not (tmp_path / "sprung").exists()
