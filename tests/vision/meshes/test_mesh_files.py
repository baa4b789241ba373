import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from realgap import InputError
from realgap.vision import Mesh, read_mesh
from realgap.vision.meshes.painting import Paint
from realgap.vision.meshes.resting import volume
from realgap.vision.meshes.shapes import random_shape
from realgap.vision.synthesis.bop import model_files

RED, BLUE = (250, 10, 10), (10, 10, 250)


def ball(subdivisions=2):
    """100 mm across, about (0, 0, 20) mm."""
    return trimesh.creation.icosphere(subdivisions, 50).apply_translation((0, 0, 20))


def with_vertex_colours(shape):
    shape.visual.vertex_colors = np.where(shape.vertices[:, 2:] > 20, RED, BLUE).astype(np.uint8)
    return shape


def with_texture(shape):
    image = Image.fromarray(np.repeat(np.uint8([[RED] * 4, [BLUE] * 4]), 16, axis=0))
    uv = 0.5 + (shape.vertices[:, [0, 2]] - (0, 20)) / 110
    material = trimesh.visual.material.SimpleMaterial(image, diffuse=(255, 255, 255, 255))
    shape.visual = trimesh.visual.TextureVisuals(uv, material)
    return shape


def assert_red_above_blue(mesh):
    faces = np.arange(len(mesh.faces))
    colours = Paint(mesh.uv, mesh.texture).at(faces, np.full((len(faces), 3), 1 / 3))
    heights = mesh.vertices[mesh.faces, 2].mean(axis=1) - 0.02
    assert mesh.coloured
    assert np.abs(colours[heights > 0.02] - RED).max() < 3
    assert np.abs(colours[heights < -0.02] - BLUE).max() < 3


@pytest.mark.parametrize("suffix", ["ply", "obj", "glb", "gltf"])
@pytest.mark.parametrize("painted", [with_vertex_colours, with_texture])
def test_colours_survive_each_format_and_the_way_out_as_a_bop_model(tmp_path, suffix, painted):
    path = tmp_path / f"ball.{suffix}"
    if suffix == "gltf":
        for name, content in trimesh.exchange.gltf.export_gltf(painted(ball())).items():
            (tmp_path / name.replace("model.gltf", path.name)).write_bytes(content)
    else:
        painted(ball()).export(path)
    if (suffix, painted) == ("ply", with_texture):
        painted(ball()).visual.material.image.save(tmp_path / "skin.png")
        remark = b"comment TextureFile Skin.PNG\nelement vertex"
        path.write_bytes(path.read_bytes().replace(b"element vertex", remark))
    mesh = read_mesh(path, "mm")
    np.testing.assert_allclose(mesh.bounds, ball().bounds / 1000, atol=1e-7)
    assert_red_above_blue(mesh)
    for name, content in model_files(mesh, 1):
        (tmp_path / name).write_bytes(content)
    assert_red_above_blue(read_mesh(tmp_path / "obj_000001.ply", "mm"))


def test_parts_keep_the_colours_of_their_materials(tmp_path):
    halves = [trimesh.creation.box((50, 50, 10)).apply_translation((0, 0, z)) for z in (60, -20)]
    for half, colour in zip(halves, (RED, BLUE), strict=True):
        material = trimesh.visual.material.SimpleMaterial(diffuse=(*colour, 255))
        half.visual = trimesh.visual.TextureVisuals(np.zeros((8, 2)), material)
    trimesh.Scene(halves).export(tmp_path / "parts.obj")
    assert_red_above_blue(read_mesh(tmp_path / "parts.obj", "mm"))


def test_a_lost_texture_is_named_and_the_shape_is_kept(tmp_path, caplog):
    with_texture(ball()).export(tmp_path / "ball.obj")
    (picture,) = tmp_path.glob("*.png")
    picture.unlink()
    assert read_mesh(tmp_path / "ball.obj", "mm").diameter == pytest.approx(0.1)
    assert f"{picture.name} is not beside it" in caplog.text


def test_a_fine_mesh_is_thinned_with_its_shape_and_colours(tmp_path):
    with_vertex_colours(ball(4)).export(tmp_path / "ball.ply")
    mesh = read_mesh(tmp_path / "ball.ply", "mm", most_faces=1000)
    assert 400 < len(mesh.faces) <= 1000
    np.testing.assert_allclose(
        np.linalg.norm(mesh.vertices - (0, 0, 0.02), axis=1), 0.05, atol=3e-4
    )
    assert_red_above_blue(mesh)


@pytest.mark.parametrize("wrong", [[], [0, 5], range(1, 12), range(12)])
@pytest.mark.parametrize("doubled", [False, True])
def test_faces_are_turned_outwards(tmp_path, wrong, doubled):
    box = trimesh.creation.box((1, 2, 3))
    faces = np.where(np.isin(range(12), wrong)[:, None], box.faces[:, ::-1], box.faces)
    faces = np.vstack([faces, faces[:, ::-1]]) if doubled else faces
    trimesh.Trimesh(box.vertices, faces, process=False).export(tmp_path / "box.stl")
    mesh = read_mesh(tmp_path / "box.stl", "cm")
    assert not mesh.coloured
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(6e-6)


@pytest.mark.parametrize(
    ("scale", "unit", "message"),
    [
        (1, None, "it is 100 m long.*In mm it would be 10 cm.*--unit mm"),
        (0.001, "mm", "it is 0.1 mm long.*--unit m\\."),
        (1e6, "m", "No usual unit mends that"),
        (1, "furlong", "--unit"),
    ],
)
def test_an_implausible_size_is_explained(tmp_path, scale, unit, message):
    ball().apply_scale(scale).export(tmp_path / "ball.ply")
    with pytest.raises(InputError, match=message):
        read_mesh(tmp_path / "ball.ply", unit)


@pytest.mark.parametrize("name", ["a.ply", "a.obj", "a.stl", "a.glb", "a.gltf", "a.step"])
@pytest.mark.parametrize("content", [b"", b"v 0 0 0\nv 1 1 1\n\xff"])
def test_a_file_that_is_no_mesh_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_mesh(tmp_path / name)


def test_a_box_lies_on_each_side_as_often_as_that_side_fills_the_view_from_its_middle():
    box, turn = trimesh.creation.box((0.1, 0.2, 0.4)), Rotation.random(rng=1).as_matrix()
    resting = Mesh.plain("box", box.vertices @ turn + 1, np.array(box.faces)).resting
    lowest = ((box.vertices @ turn + 1) @ resting.rotations.swapaxes(1, 2))[..., 2].min(axis=1)
    np.testing.assert_allclose(lowest + resting.heights, 0, atol=1e-9)
    sides = np.array([(2, 4, 1), (1, 4, 2), (1, 2, 4)]).repeat(2, axis=0)
    angles = 4 * np.arctan(sides[:, 0] * sides[:, 1] / (sides[:, 2] * np.sqrt(21)))
    np.testing.assert_allclose(resting.chances, angles / (4 * np.pi), atol=1e-6)


def test_random_shapes_have_a_radius_of_one_and_face_outwards():
    shapes = [random_shape(np.random.default_rng(seed)) for seed in range(20)]
    np.testing.assert_allclose([shape.radius for shape in shapes], 1)
    assert all(trimesh.Trimesh(shape.vertices, shape.faces).volume > 0 for shape in shapes)
