import pytest
import trimesh

from realgap import InputError
from realgap.sensors.camera.calibration import Calibration
from realgap.vision import Mesh
from realgap.vision.locating import prospects


def box(sides, middle=(0, 0, 0)):
    return trimesh.creation.box(sides).apply_translation(middle)


@pytest.mark.parametrize(
    ("shape", "warning"),
    [
        (box((0.05, 0.05, 0.05)), ""),
        (box((0.01, 0.01, 0.15)), ""),  # a pen
        (box((0.1, 0.06, 1e-6)), ""),
        (trimesh.creation.cone(0.03, 0.1), ""),  # its half turn leaves the origin in place
        (box((0.003, 0.003, 0.5)), "so thin"),
        (box((0.06, 0.08, 0.02), (0.03, 0.04, 0.01)), "moves its origin by 10 cm"),
    ],
)
def test_a_shape_that_will_be_located_badly_is_named(shape, warning, monkeypatch):
    said = []
    monkeypatch.setattr(prospects.logger, "warning", said.append)
    prospects.warn_of_shape(Mesh.plain("part", shape.vertices, shape.faces))
    assert [warning in line for line in said] == [True] * bool(warning)


def test_distances_in_millimetres_are_refused():
    shape, lens = box((0.06, 0.08, 0.02)), Calibration.ideal(640, 480, 600)
    mesh = Mesh.plain("part", shape.vertices, shape.faces)
    prospects.require_reach(mesh, lens, (2, 50))
    with pytest.raises(InputError, match=r"at 400 m .* too small .* up to about 2\.3 m"):
        prospects.require_reach(mesh, lens, (400, 900))
