import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realgap.errors import InputError
from realgap.logs import read_recording

CLEAN = "time,angle,speed\n0.0,0.5,-1200.25\n0.1,0.75,3\n0.2,-1.5,4\n"
BODY = CLEAN.partition("\n")[2]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "bars": CLEAN.replace(",", " | "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands": CLEAN.replace("-1200.25", '"-1,200.25"'),
    "European thousands": EUROPEAN.replace("1200", "1.200"),
    "separator line": "sep=;\n" + EUROPEAN,
    "title": "Bench run, left arm\n2024-03-05\n\n" + CLEAN,
    "padded title": "Bench run,,\n2024-03-05,,\n,,\n" + CLEAN,
    "comments": "# a, b, c\n" + CLEAN.replace("0.1,", "# paused\n0.1,"),
    "commented header": "# saved today\n# " + CLEAN,
    "percent header": "%" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below the header": "time,angle,speed\n" + BODY.replace("\n", ",\n"),
    "units": "time [s],angle (deg),speed[rad/s]\n" + BODY,
    "units and spaces": "time [s] angle (deg) speed\n" + BODY.replace(",", " "),
    "units row": "time,angle,speed\ns,deg,rad/s\n" + BODY,
    "groups row": "clock,arm,arm\n" + CLEAN,
    "rule": "time angle speed\n---- ----- -----\n" + BODY.replace(",", " "),
    "index": ",time,angle,speed\n" + "".join(f"{i},{r}\n" for i, r in enumerate(BODY.split())),
    "remarks": CLEAN.replace("speed", "speed,note").replace(",3", ',3,"slipped,\nthen held"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "bookkeeper's minus": CLEAN.replace("-1.5", "(1.5)").replace("-1200.25", "1200.25-"),
    "units in cells": CLEAN.replace("0.5,", "0.5 rad,").replace("0.75,", "0.75 rad,"),
}


def values(recording, name):
    return recording.episodes[0].columns[name].values.tolist()


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    recording = read(text, columns=["angle", "speed"])
    assert values(recording, "angle") == [0.5, 0.75, -1.5]
    assert values(recording, "speed") == [-1200.25, 3, 4]
    assert recording.duration == 0.2
    assert recording.warnings == ()


def test_units_are_split_from_names_and_other_brackets_are_not(read):
    text = "t,angle [deg],W (IMU),q[0],com[z],force (N·m)\n0,1,2,3,4,5\n0.1,1,2,3,4,5\n"
    units = {name: column.unit for name, column in read(text).episodes[0].columns.items()}
    assert units == {"angle": "deg", "W (IMU)": None, "q[0]": None, "com[z]": None, "force": "N·m"}
    assert values(read(text, columns=["Angle (deg)"]), "Angle (deg)") == [1, 1]
    with pytest.raises(InputError, match="no column"):
        read(text, columns=["angle [rad]"])


def test_columns_with_no_header_are_numbered(read):
    recording = read("A bench run\n0.0,ERR,5\n0.1,2,6\n0.2,3,7\n0.3,3,7\n")
    assert values(recording, "column3") == [5, 6, 7, 7]
    assert recording.duration == 0.3


def test_repeated_names(read):
    text = "t,x,x,y,y\n0,1,2,5,5\n0.1,3,4,6,6\n"
    assert list(read(text).episodes[0].columns) == ["x#1", "x#2", "y"]
    assert values(read(text, columns=["x#2", "y"]), "x#2") == [2, 4]
    with pytest.raises(InputError, match="may mean x#1, x#2"):
        read(text, columns=["x"])


def test_settings_above_the_table_are_constants(read):
    head = "# kp = 40, kd: 0.5\n# mass = 1.5 kg\n# saved: 2024-03-05 10:00\nvin,7.4\n"
    episode = read(head + CLEAN, columns=["KP", "angle"]).episodes[0]
    assert episode.constants == {"kp": 40, "KP": 40, "kd": 0.5, "mass": 1.5, "vin": 7.4}
    assert list(episode.columns) == ["angle"]


def test_truth_is_one_and_zero(read):
    assert values(read("t,on\n0,TRUE\n0.1,false\n"), "on") == [1, 0]


@pytest.mark.parametrize("cell", ["ERR", "#DIV/0!", "1_0", "inf", "1.2.3", "nan"])
def test_a_cell_that_is_no_number_is_nan_with_a_warning(read, cell):
    recording = read(CLEAN.replace("0.75", cell))
    assert np.isnan(values(recording, "angle")[1])
    (warning,) = recording.warnings
    assert "line 3" in warning
    assert cell in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,x\n0,up\n0.1,down\n", 'holds no numbers: line 2 has "up"'),
        ('t,x\n0,"1,234"\n2,"2,345"\n', "decimals or thousands"),
        ("t,x\n0,1 rad\n0.1,2 deg\n", "mixes the units"),
        ("t,x\n0,0,1,5\n0,1,2,5\n", "2 names"),
        ("t,x\n", "no rows"),
        ("", "empty"),
        ("t,x [°]\n0,1\n".encode("latin-1"), "UTF-8"),
        ("t,x\n0,1\n".encode("utf-16"), "UTF-8"),
        ("t,x\n0,1\n".encode("utf-16-le"), "UTF-8"),
        ("version https://git-lfs.example/spec/v1\n", "git lfs pull"),
    ],
)
def test_what_cannot_be_read_names_its_cause(read, text, cause):
    with pytest.raises(InputError, match=rf"log\.csv.*{cause}"):
        read(text, columns=["x"])


def test_a_row_that_lost_a_cell_is_not_shifted(read):
    rows = [f"{i / 10},{i},{-i}" for i in range(20)]
    rows[5] = "0.5,-5"
    recording = read("\n".join(["t,x,y", *rows, ""]))
    assert values(recording, "x") == [i for i in range(20) if i != 5]
    assert "line 7" in recording.warnings[0]


@pytest.mark.parametrize("end", ["0.9,1.5", "0.9,", "0.9", "0.9,1.5\0\0\0\0"])
def test_a_last_line_cut_short_is_left_out(read, end):
    recording = read("t,x\n" + "".join(f"0.{i},1.5e-03\n" for i in range(9)) + end)
    assert values(recording, "x") == [0.0015] * 9
    assert "line 11" in recording.warnings[0]


def test_slower_signals_keep_their_own_samples(read):
    rows = (f"{i / 100},{i},{'' if i % 10 else i},{'' if i == 7 else i}\n" for i in range(50))
    recording = read("t,fast,slow,lossy\n" + "".join(rows))
    columns = recording.episodes[0].columns
    assert columns["slow"].time.tolist() == [0, 0.1, 0.2, 0.3, 0.4]
    assert columns["slow"].lines.tolist() == [2, 12, 22, 32, 42]
    assert len(columns["lossy"].values) == 50
    assert ["lossy" in warning for warning in recording.warnings] == [True]


@pytest.mark.parametrize("delimiter", [",", " "])
def test_oddities_deep_in_a_long_file_are_found_on_their_lines(read, delimiter):
    lines = ["t,x,y", *(f"{i / 1000},{i},{i / 7}" for i in range(45_000))]
    lines[12_000], lines[21_000], lines[30_000] = "11.999,bad,1", "t,x,y", "# pause"
    recording = read("\n".join(lines).replace(",", delimiter) + "\n")
    column = recording.episodes[0].columns["x"]
    known = ~np.isnan(column.values)
    assert known.sum() == 44_997
    np.testing.assert_array_equal(column.values[known], column.lines[known] - 2)
    assert "line 21001" in recording.warnings[0]
    assert "line 12001" in recording.warnings[1]


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), min_size=2, max_size=12),
    style=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    title=st.sampled_from(["", "Run 12\n", "# x, y\n\n"]),
)
def test_any_numbers_come_back_exactly(tmp_path_factory, rows, style, title):
    lines = [("t", "a", "b"), *((i / 4, *row) for i, row in enumerate(rows))]
    text = "".join(style[0].join(map(str, line)) + "\n" for line in lines)
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text(title + text.replace(".", style[1]))
    recording = read_recording(path)
    assert list(zip(values(recording, "a"), values(recording, "b"), strict=True)) == rows


@given(st.text('019.,;-e:t x"#[]\t\n\n\n', max_size=80))
def test_any_text_is_read_or_refused_for_a_reason(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text(text)
    try:
        read_recording(path)
    except InputError as error:
        assert "cannot be read as" not in str(error)


def test_aligned_headings_may_hold_spaces(read):
    text = "Time (s)   Joint angle (deg)   Torque\n" + BODY.replace(",", "    ")
    assert list(read(text).episodes[0].columns) == ["Joint angle", "Torque"]


@pytest.mark.parametrize("cell", ['"[{}, 2.5]"', "[{}.  2.5]", '"({}, 2.5)"'])
def test_printed_vectors_are_columns(read, cell):
    text = "t,u,q\n" + "".join(f"0.{i},0,{cell.format(i)}\n" for i in range(3))
    assert values(read(text, columns=["q[0]"]), "q[0]") == [0, 1, 2]


def test_a_long_preamble(read):
    assert values(read("# remark\n" * 3000 + CLEAN), "angle") == [0.5, 0.75, -1.5]
