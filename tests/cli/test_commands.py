import json
import subprocess
import sys

import numpy as np
import pytest

import realgap as rg


def test_the_stages_find_each_others_results(folder, cli):
    inputs = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert "realgap fit" in cli("train", folder)[2]
    assert "realgap train" in cli("stress", folder)[2]
    assert cli("compare", folder, "--json")[1]["data"] == "4 logs of a simulated stand-in"
    delay = cli("fit", folder, "--json")[1]["parameters"]["actuator.hinge.delay"]
    assert delay["identified"] and delay["low"] <= delay["value"] <= delay["high"]
    assert delay["value"] == pytest.approx(0.015, abs=0.001)
    assert "held-out log" in cli("compare", folder, "--twin")[1]
    assert cli("train", folder)[0] == 0
    result = cli("stress", folder, "--json")[1]
    assert result["success"]["share"] > 0.9
    margin = next(m for m in result["margins"] if m["name"] == "actuator.hinge.delay")
    assert margin["trained"][1] < margin["fails_above"]
    assert all(path.read_bytes() == content for path, content in inputs.items())


def test_a_twin_of_another_model_is_not_trained_on(folder, edit, cli, fitted_pole):
    fitted_pole.save(folder / "out")
    edit('mass="0.5"', 'mass="0.6"', "pole.xml")
    assert "another model" in cli("train", folder)[2]


def test_run_without_a_task_stops_after_the_fit_and_still_reports(folder, edit, cli, tmp_path):
    edit("fit-*.csv", "fit-1.csv")
    text = (folder / "realgap.toml").read_text()
    (folder / "realgap.toml").write_text(text[: text.index("[record]")])
    status, result, _ = cli("run", folder, "--json", "--out", tmp_path / "elsewhere")
    assert (status, result["stress"], "success" in result) == (0, None, False)
    assert {"twin.xml", "twin.json", "report.html"} <= {
        p.name for p in (tmp_path / "elsewhere").iterdir()
    }


def test_an_error_stops_run_warns_fit_and_its_line_mends_it(folder, edit, cli):
    wrong = '"joint.hinge.velocity" = { column = "speed", scale = -1 }'
    text = (folder / "realgap.toml").read_text()
    (folder / "realgap.toml").write_text(text[: text.index("[record]")])
    edit('"joint.hinge.velocity" = "speed"', wrong)
    status, result, _ = cli("run", folder, "--json")
    (finding,) = result["findings"]
    assert (status, finding["kind"], finding["name"], finding["severity"]) == (
        1,
        "sign",
        "joint.hinge.velocity",
        "error",
    )
    assert not (folder / "out/twin.xml").exists()
    edit("fit-*.csv", "fit-1.csv")
    status, _, err = cli("fit", folder)
    assert (status, "warning" in err and "sign" in err) == (0, True)
    edit("fit-1.csv", "fit-*.csv")
    edit(wrong, finding["mend"][0].removeprefix("[measurements] "))
    status, result, _ = cli("check", folder, "--json")
    assert (status, {finding["severity"] for finding in result["findings"]}) == (0, {"note"})


def test_a_gap_and_a_nan_are_named_and_the_rest_is_used(folder, cli):
    lines = (folder / "logs/fit-2.csv").read_text().splitlines()
    cells = lines[100].split(",")
    lines[100] = ",".join([*cells[:2], "NaN", *cells[3:]])
    (folder / "logs/fit-2.csv").write_text("\n".join(lines[:300] + lines[400:]))
    status, _, err = cli("compare", folder)
    assert status == 0
    assert "fit-2.csv" in err and "line 101" in err and "a gap of 0.505 s" in err


def test_record_writes_units_back_and_never_replaces_a_real_log(recorded, folder, edit, cli):
    edit('"angle"', '{ column = "angle", unit = "deg", scale = -1 }')
    assert cli("record", folder)[0] == 0
    old, new = (
        np.genfromtxt(f / "logs/held.csv", delimiter=",", names=True) for f in (recorded, folder)
    )
    assert new["angle"] == pytest.approx(-np.degrees(old["angle"]))
    (folder / "logs/held.csv").write_text("time,tau,angle,speed\n0,0,0,0\n")
    status, _, err = cli("record", folder)
    assert (status, (folder / "logs/held.csv").read_text().count("\n")) == (2, 2)
    assert "held.csv" in err


def test_a_failed_write_leaves_the_earlier_result_whole(folder, cli, monkeypatch):
    cli("compare", folder)
    before = (folder / "out/compare.json").read_text()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    status, _, err = cli("compare", folder)
    assert (status, "No space left" in err) == (2, True)
    assert [(p.name, p.read_text()) for p in (folder / "out").iterdir()] == [
        ("compare.json", before)
    ]


def test_inspect_describes_a_log_and_a_model(folder, cli):
    log = cli("inspect", folder / "logs/held.csv", "--json")[1]
    assert (log["duration"], log["signals"]["angle"]["rate"]) == pytest.approx((4, 200))
    assert cli("inspect", folder / "pole.xml", "--json")[1]["masses"] == {"pole": 0.5}
    assert "hinge" in cli("inspect", folder / "pole.xml")[1]
    assert cli("inspect", folder / "absent.csv")[0] == 2


def test_inspect_takes_the_sounder_clock_or_a_rate(data, cli):
    car = cli("inspect", next(data.glob("robots/car/*09_16*.csv")), "--json")[1]
    assert car["clocks"] == ["vicon time"]
    assert "vicon time" in car["notes"][0]
    arm = data / "robots/industrial-arm/curr_data.csv"
    assert cli("inspect", arm, "--json")[1]["duration"] is None
    assert cli("inspect", arm, "--json", "--rate", 5000)[1]["duration"] == pytest.approx(
        9, abs=0.01
    )


def test_help_imports_nothing_heavy():
    code = "import sys, json, realgap.cli; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(
        subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    )
    assert not {"numpy", "mujoco"} & set(loaded)


def test_a_fit_imports_nothing_slow_that_it_can_do_without(folder):
    code = (
        "import sys, json, realgap.cli; assert not realgap.cli.main(); "
        "print(json.dumps(list(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, "fit", folder], text=True)
    slow = {f"scipy.{part}" for part in ("special", "linalg", "spatial", "ndimage", "optimize")}
    slow |= {"matplotlib", "jinja2", "onnx", "jax", "ray", "warp", "trimesh"}
    assert not slow & set(json.loads(printed.splitlines()[-1]))


def test_every_public_name_exists():
    assert all(getattr(rg, name) for name in rg.__all__)
