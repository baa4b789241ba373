"""The project of `demo see`. Training its locator is left to the demo itself."""

import errno
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import realgap as rg
from realgap import vision
from realgap.examples.grasp.teacher import Teacher
from realgap.examples.see import experiment
from realgap.sensors import read_calibration

LENS = read_calibration(experiment.HERE / "camera.yaml")


@pytest.fixture
def project(tmp_path, monkeypatch):
    lost = SimpleNamespace(calibration=LENS, locate=lambda _: SimpleNamespace(position=None))
    monkeypatch.setattr(vision.Locator, "load", lambda _: lost)
    vision.LocatorErrors(LENS, [[0.01, 0, 0]], 0.0).save(tmp_path / "project/errors.json")
    return experiment.placed(tmp_path)


def test_a_full_disk_leaves_its_project_whole(project, tmp_path, monkeypatch):
    def full(_, target):
        target.write_bytes(b"")
        raise OSError(errno.ENOSPC, "No space left on device")

    def contents():
        return {path: path.read_bytes() for path in (tmp_path / "project").iterdir()}

    before = contents()
    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(OSError, match="No space"):
        experiment.placed(tmp_path)
    assert contents() == before


class Unaided(Teacher):
    privileged = False

    def __call__(self, known):
        return super().__call__({**known, "joint.jaw.friction": 0.6, "actuator.grip.gain": 1.0})


def test_the_model_is_exact_the_twin_errs_and_the_stand_in_looks(project):
    model = rg.Twin.ideal(project._declared)
    exact, erring, real = (
        rg.Worlds(twin.robot).reset().measured
        for twin in (
            project._setting.around(model, False),
            project.varied(model),
            project.stand_in(),
        )
    )
    across = [seen["body.object.position[x]"].item() for seen in (exact, erring)]
    assert across == pytest.approx([0, 0.0042], abs=1e-4)  # 0.01 of 0.42 m
    assert (erring["camera.eye.found"], real["camera.eye.found"]) == (1, 0)


def test_the_carton_cannot_be_grasped_blind(project):
    exact = vision.LocatorErrors.none(LENS)
    seeing, blind = (
        rg.success_rate(
            Unaided(), project.task, experiment.with_errors(project.stand_in(), errors), trials=12
        )
        for errors in (exact, replace(exact, missed=1.0))
    )
    assert seeing.share > 0.8 and blind.share < 0.5


def test_the_carton_is_photographed_where_it_is_said_to_be(project, monkeypatch):
    monkeypatch.setattr(experiment, "PHOTOS", 2)
    model = project.varied(project._declared)
    for photo, position in zip(*experiment.photographed(model, project.task, 0), strict=True):
        column, row = LENS.project(position)
        red, _, blue = photo[int(row) - 40 : int(row) + 41, int(column) - 40 : int(column) + 41].T
        printed = np.argwhere(blue > 2.5 * red)  # the blue bands
        assert (printed.min(axis=0) + printed.max(axis=0)) / 2 == pytest.approx([40, 40], abs=5)


def test_a_copy_brings_the_gripper_along(cli, tmp_path):
    assert cli("demo", "see", "--copy", tmp_path)[0] == 0
    assert "jaw" in rg.load(tmp_path)._declared.model.names("joint")
