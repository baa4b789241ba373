import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.robot.inertias import made_possible, to_matrix

INERTIAL = """<inertial><origin xyz="0 0 -0.1"/><mass value="1"/>
<inertia ixx="0.01" iyy="0.01" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>"""
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def urdf(link=INERTIAL, limit='lower="-1" upper="1"', more=""):
    return f"""<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
    <link name="a">{link}</link>
    <joint name="j" type="revolute"><parent link="world"/><child link="a"/><axis xyz="0 1 0"/>
    <limit {limit} effort="5" velocity="3"/></joint>{more}</robot>"""


def mesh(address):
    return f'<collision><geometry><mesh filename="{address}"/></geometry></collision>'


def test_a_urdf_as_people_have_it_opens_and_says_what_changed(model_of):
    model = model_of(urdf(INERTIAL + mesh("package://gone/a.stl"), more="<gazebo/>"), "r.urdf")
    said = " ".join(model.notes)
    for change in ('"world"', "package://gone/a.stl", "<gazebo>", "speed limits of j"):
        assert change in said
    assert model.limits("j") == (-1, 1)
    assert model.compiled.body("a").mass[0] == 1


def test_only_a_placeholder_range_is_lifted(model_of):
    assert model_of(urdf(limit='lower="-3.14159" upper="3.14159"')).limits("j") is None
    assert model_of(urdf(limit='lower="-4.7" upper="4.7"')).limits("j") == (-4.7, 4.7)


def test_a_mesh_is_found_in_its_package_and_travels_with_the_twin(tmp_path):
    package = tmp_path / "renamed"
    (package / "urdf").mkdir(parents=True)
    (package / "meshes").mkdir()
    (package / "package.xml").write_text("<package><name>bot</name></package>")
    (package / "meshes/a.obj").write_text(TETRAHEDRON)
    (package / "urdf/r.urdf").write_text(urdf(INERTIAL + mesh("package://bot/meshes/a.obj")))
    rg.Twin.ideal(rg.Robot(rg.load_model(package / "urdf/r.urdf"))).save(tmp_path / "out")
    (package / "meshes/a.obj").unlink()
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert mujoco.MjModel.from_xml_path(str(moved / "twin.xml")).nmesh == 1
    assert rg.Twin.load(moved).robot.model.compiled.nmesh == 1


def test_a_visual_shape_adds_no_mass(model_of):
    more = """<link name="b"><visual><geometry><box size="1 1 1"/></geometry></visual></link>
    <joint name="f" type="fixed"><parent link="a"/><child link="b"/></joint>"""
    assert model_of(urdf(more=more)).compiled.body_mass.sum() == 1


def test_a_mimic_joint_follows(model_of):
    more = f"""<link name="b">{INERTIAL}</link><joint name="k" type="continuous"><parent link="a"/>
    <child link="b"/><axis xyz="0 1 0"/><mimic joint="j" multiplier="-2" offset="0.1"/></joint>"""
    worlds = rg.Worlds(rg.Robot(model_of(urdf(more=more))))
    worlds.reset({"joint.j.position": 0.5})
    state = worlds.advance({}, 200).true
    assert np.ptp(state["joint.j.position"]) > 0.3
    assert state["joint.k.position"] == pytest.approx(0.1 - 2 * state["joint.j.position"], abs=0.03)


def test_xacro_is_expanded_with_its_package(tmp_path):
    (package := tmp_path / "bot").mkdir()
    (package / "sizes.xacro").write_text(
        '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="m" '
        'value="1.5"/></robot>'
    )
    include = '<xacro:include filename="$(find bot)/sizes.xacro"/><link name="a">'
    text = urdf(INERTIAL.replace('value="1"', 'value="${2 * m}"')).replace(
        '<link name="a">', include
    )
    (package / "r.urdf.xacro").write_text(text)
    assert rg.load_model(package / "r.urdf.xacro").compiled.body("a").mass[0] == 3


@pytest.mark.parametrize("expression", ["${(lambda: ().__class__)()}", "${python.vars(str)}"])
def test_xacro_cannot_reach_into_python(model_of, expression):
    with pytest.raises(rg.InputError, match="reaches into Python"):
        model_of(urdf(INERTIAL.replace('value="1"', f'value="{expression}"')), "r.xacro")


def test_unnamed_objects_get_stable_names(model_of):
    model = model_of(
        '<mujoco><worldbody><body name="a"><joint/><geom size=".1"/><body><joint/><geom '
        'size=".1"/></body></body></worldbody></mujoco>'
    )
    assert model.names("joint") == ["a_joint", "a_child_joint"]


def test_an_included_file_is_taken_in(tmp_path):
    (tmp_path / "part.xml").write_text(
        '<mujoco><worldbody><body name="a"><joint name="j"/><geom size=".1"/></body>'
        "</worldbody></mujoco>"
    )
    (tmp_path / "scene.xml").write_text('<mujoco><include file="part.xml"/></mujoco>')
    assert rg.load_model(tmp_path / "scene.xml").names("joint") == ["j"]


@pytest.mark.parametrize(
    ("link", "said"),
    [
        (INERTIAL.replace('izz="0.001"', 'izz="0.5"'), "no solid"),
        (INERTIAL.replace("0.001", "0").replace("0.01", "0"), "no inertia"),
        ("", "no mass"),
    ],
)
def test_an_impossible_body_is_mended_aloud(model_of, link, said):
    assert said in " ".join(model_of(urdf(link)).notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<robot><link></robot>", "line 1"),
        ("", "well-formed"),
        ("<sdf/>", "<sdf>"),
        ("<mujoco><worldbody><wheel/></worldbody></mujoco>", "wheel"),
        ("<mujoco>" + "<a>" * 500 + "</a>" * 500 + "</mujoco>", "limit of 400"),
    ],
)
def test_a_bad_model_names_its_file_and_cause(model_of, text, cause):
    with pytest.raises(rg.InputError, match=f"model.xml: .*{cause}"):
        model_of(text)


@given(
    st.lists(st.floats(0.001, 1), min_size=3, max_size=3),
    st.lists(st.floats(-1, 1), min_size=3, max_size=3),
)
def test_a_mended_inertia_is_possible_and_stays(diagonal, products):
    mended = made_possible(to_matrix(np.array(diagonal + products)))
    small, middle, large = np.linalg.eigvalsh(mended)
    assert small > 0
    assert small + middle >= large * (1 - 1e-9)
    assert made_possible(mended) == pytest.approx(mended)


def test_every_real_model_opens_and_steps(data):
    paths = [*data.glob("robots/*/*.urdf"), *data.glob("robots/*/*.xml")]
    assert len(paths) >= 5
    for path in paths:
        worlds = rg.Worlds(rg.Robot(rg.load_model(path)))
        worlds.advance({}, 20)
        assert not worlds.diverged.any(), path
