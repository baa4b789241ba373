from pathlib import Path

import pytest

from realgap import InputError
from realgap.progress import logger
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.locating.marks import Mark, read_marks

PHOTOS = [Path("a/1.jpg"), Path("a/Two.png"), Path("b/1.png")]


def read(tmp_path, text):
    (tmp_path / "marks.csv").write_text(text, "utf-8")
    return read_marks(tmp_path / "marks.csv", PHOTOS, Calibration.ideal(640, 480, 500))


@pytest.mark.parametrize(
    "text",
    [
        "photo,column,row\n1.jpg,10.5,20\nTwo.png,,\n",
        "\ufeffMonday\r\n\r\nY (px);X (px);File\r\n20;10,5;C:\\a\\1.JPG\r\n\r\n;;two\r\n",
        "image\tu\tv\tnote\na/1.jpg\t10.5\t20\tdim\nTwo.png\n",
    ],
)
def test_a_table_as_people_keep_it(tmp_path, text):
    assert read(tmp_path, text) == [Mark(PHOTOS[0], (10.5, 20)), Mark(PHOTOS[1], None)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Too.png,1,2", 'line 2: "Too.png" is none of the photos'),
        ("1,1,2", "may be a/1.jpg or b/1.png"),
        ("1.jpg,1,", "are no column and row"),
        ("1.jpg,4000,nan", "of 640 × 480 pixels"),
        ("1.jpg,0.41,0.7", "like shares"),
        ("1.jpg,,", "marks the object in no photo"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"photo,column,row\n{rows}\n")


def test_two_columns_for_one_coordinate_are_refused(tmp_path):
    with pytest.raises(InputError, match='"y" and "row" may mean the same'):
        read(tmp_path, "photo,x,y,row\n1.jpg,10,20,1\n")


def test_a_table_that_is_mostly_empty_is_doubted(tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(logger, "warning", said.append)
    read(tmp_path, "photo,x,y\n1.jpg,10,20\nTwo.png,,\n")
    read(tmp_path, "photo,x,y\n1.jpg,10,20\nTwo.png,,\n1.png,,\n")
    assert len(said) == 1 and "2 of its 3 rows are empty" in said[0]
