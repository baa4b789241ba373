import struct
import zlib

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
    rg.Twin.ideal(rg.Robot(rg.read_model(package / "urdf/r.urdf"))).save(tmp_path / "out")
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
    assert rg.read_model(package / "r.urdf.xacro").compiled.body("a").mass[0] == 3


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
    assert rg.read_model(tmp_path / "scene.xml").names("joint") == ["j"]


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
        worlds = rg.Worlds(rg.Robot(rg.read_model(path)))
        worlds.advance({}, 20)
        assert not worlds.diverged.any(), path


def meshed(geom, more="", mesh="a.obj"):
    return f"""<mujoco><asset><mesh name="m" file="{mesh}"/></asset><worldbody><body name="a">
    <joint name="j"/><geom name="ball" size="0.1" mass="1"/>
    <geom name="g" type="mesh" mesh="m" {geom}/></body></worldbody>{more}</mujoco>"""


def test_an_absent_mesh_keeps_its_stated_mass_or_is_said_to_lose_it(model_of):
    kept = model_of(meshed('mass="2.5" pos="0 0 -0.7"')).compiled.body("a")
    assert (kept.mass[0], kept.ipos[2]) == pytest.approx((3.5, -0.5))
    assert 'Body "a" lacks the mass' in model_of(meshed("")).notes[0]
    assert len(model_of(meshed('density="0"')).notes) == 1


def test_what_refers_to_a_dropped_shape_goes_with_it(model_of):
    more = """<contact><pair geom1="g" geom2="ball"/></contact>
    <sensor><framepos objtype="geom" objname="g"/><jointpos joint="j"/></sensor>"""
    compiled = model_of(meshed("", more)).compiled
    assert (compiled.npair, compiled.nsensor) == (0, 1)


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        ("a.stl", "solid a\nendsolid a\n", 0),
        ("a.stl", "version 1\noid sha256:0\nsize 12\n", 0),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\nf 2 4 3\n", 1),
    ],
)
def test_a_mesh_that_is_no_solid_does_not_stop_the_import(tmp_path, name, content, kept):
    (tmp_path / name).write_text(content)
    (tmp_path / "r.urdf").write_text(urdf(INERTIAL + mesh(name).replace("collision", "visual")))
    assert rg.read_model(tmp_path / "r.urdf").compiled.nmesh == kept


@pytest.mark.parametrize(
    "scene",
    [
        '<include file="r/r.xml"/>',
        """<asset><model name="r" file="r/r.xml"/></asset>
        <worldbody><attach model="r" body="a" prefix="r/"/></worldbody>""",
    ],
)
def test_the_meshes_of_a_part_in_another_folder_are_found(tmp_path, monkeypatch, scene):
    (tmp_path / "bot/r").mkdir(parents=True)
    (tmp_path / "bot/r/a.obj").write_text(TETRAHEDRON)
    (tmp_path / "bot/r/r.xml").write_text(meshed(""))
    (tmp_path / "bot/scene.xml").write_text(f"<mujoco>{scene}</mujoco>")
    monkeypatch.chdir(tmp_path)
    assert rg.read_model("bot/scene.xml").compiled.body_mass.sum() == pytest.approx(1 + 1 / 6)


def test_a_total_mass_becomes_each_bodys_own(model_of):
    model = model_of(meshed('mass="0"', '<compiler settotalmass="14" inertiafromgeom="true"/>'))
    assert model.compiled.body("a").mass[0] == pytest.approx(14)
    assert model.compiled.body("a").inertia == pytest.approx([0.4 * 14 * 0.01] * 3)
    assert "settotalmass" not in model.xml


@pytest.mark.parametrize(
    "text",
    [
        '<!-- licence -->\n<?xml version="1.0"?>\n' + urdf(),
        urdf(more="<gazebo><sensor:camera/></gazebo>"),
        urdf().replace('name="r"', 'name="r" xmlns="http://www.ros.org"'),
        urdf('<inertial><mass value="1"/></inertial>'),
        urdf(INERTIAL + '<visual><geometry><box size="0 0 0.0"/></geometry></visual>'),
        urdf(INERTIAL + "<visual><geometry/></visual>"),
        urdf(INERTIAL + '<visual name="v"><geometry><sphere radius="1"/></geometry></visual>' * 2),
    ],
)
def test_what_ros_lets_pass_opens_quietly(model_of, capfd, text):
    assert model_of(text, "r.urdf").compiled.body("a").mass[0] == 1
    assert capfd.readouterr() == ("", "")


def test_a_negative_effort_is_no_limit(model_of):
    assert not model_of(urdf().replace('effort="5"', 'effort="-1"')).compiled.jnt_actfrclimited[0]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('value="1"', 'value="1,5"', '<mass value="1,5" /> in <link name="a">'),
        ('child link="a"', 'child link="A"', 'joint "j" is "A", which is no link'),
        ("</joint>", '<mimic joint="k"/></joint>', '"k", which is no joint'),
    ],
)
def test_a_mistake_in_a_urdf_is_placed(model_of, old, new, said):
    with pytest.raises(rg.InputError, match=said):
        model_of(urdf().replace(old, new))


def test_a_texture_is_kept_only_if_it_can_be_read(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0)
    chunks = (head, b"IDAT" + zlib.compress(bytes(4)), b"IEND")
    (tmp_path / "good.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    (tmp_path / "bad.png").write_text("a pointer to a large file")
    (tmp_path / "m.xml").write_text(
        """<mujoco><asset><texture type="2d" file="good.png"/><texture type="2d" file="bad.png"/>
        <texture name="drawn" builtin="flat" width="2" height="2"/>
        <texture name="cube" fileup="good.png"/><texture name="gone" fileup="absent.png"/>
        <material name="m" texture="bad"/></asset></mujoco>"""
    )
    compiled = rg.read_model(tmp_path / "m.xml").compiled
    assert [compiled.texture(i).name for i in range(compiled.ntex)] == ["good", "drawn", "cube"]
