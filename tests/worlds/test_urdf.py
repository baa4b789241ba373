import xml.etree.ElementTree as ET
from dataclasses import replace

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.effects.drives.compliance import Compliance
from realgap.worlds.urdf import to_urdf

# Two joints on one body, anchors off the origin, a `ref`, a pitch of 90°, and names to escape.
AWKWARD = """
<mujoco>
  <asset><mesh name="tip" vertex="0 0 0 1 0 0 0 1 0 0 0 1" scale="0.1 0.2 0.3"/></asset>
  <worldbody>
    <geom type="plane" size="1 1 1" pos="0 0 -2"/>
    <body name="a&lt;&amp;&quot;" pos="0.1 0 0.5" euler="20 90 0">
      <joint name="yaw" axis="0 0 1" pos="0.02 0.03 0" ref="25" armature="0.01"/>
      <joint name="reach" type="slide" axis="1 1 0" ref="0.1" range="-0.3 0.4"/>
      <joint name="nod" axis="0 1 0" pos="0 0.05 0.04" range="-60 45" damping="0.2"/>
      <geom type="capsule" fromto="0 0 0 0.2 0.1 0" size="0.03"/>
      <body name="hand" pos="0.25 0.1 0" euler="10 20 30">
        <joint name="wrist" axis="1 0 0" frictionloss="0.05"/>
        <geom type="mesh" mesh="tip" pos="0.05 0 0"/>
        <body name="finger" pos="0 0.2 0">
          <joint name="curl" axis="0 0 1" ref="10"/>
          <geom type="ellipsoid" size="0.05 0.02 0.03" pos="0.04 0 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="curl" joint2="yaw" polycoef="0.1 -2 0 0 0"/></equality>
  <actuator><motor name="nod" joint="nod" gear="30" ctrlrange="-0.5 0.5"/></actuator>
</mujoco>
"""
FITTED = {
    "body.hand.mass": 1.7,
    "body.hand.com[y]": 0.06,
    "joint.nod.damping": 0.35,
    "joint.wrist.friction": 0.08,
    "actuator.nod.delay": 0.01,
}
POSE = {"yaw": 0.7, "reach": -0.15, "nod": 0.4, "wrist": -1.1, "curl": 0.5}


@pytest.fixture(scope="module")
def twin(model_of):
    ideal = rg.Twin.ideal(rg.Robot(model_of(AWKWARD), ["actuator.nod.ctrl"]))
    return replace(ideal, spread=replace(ideal.spread, best=FITTED))


@pytest.fixture(scope="module")
def path(twin, tmp_path_factory):
    urdf, folder = to_urdf(twin), tmp_path_factory.mktemp("urdf")
    for name, content in {**urdf.assets, "twin.urdf": urdf.text.encode()}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "twin.urdf"


def posed(model):
    data = mujoco.MjData(model)
    for name, value in POSE.items():
        data.joint(name).qpos = value
    mujoco.mj_forward(model, data)
    return data


def mechanics(model):
    """The mass matrix without armature, and the gravity loads, in the order of POSE."""
    data, dofs = posed(model), [model.joint(name).dofadr[0] for name in POSE]
    matrix = np.empty((model.nv, model.nv))
    for row, unit in zip(matrix, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, row, unit)
    return (matrix - np.diag(model.dof_armature))[np.ix_(dofs, dofs)], data.qfrc_bias[dofs]


def test_mujoco_reads_back_the_fitted_mechanics_and_shapes(twin, path):
    own, back = rg.Worlds(twin.robot, FITTED).model_of(0), rg.read_model(path).compiled
    for wanted, got in zip(mechanics(own), mechanics(back), strict=True):
        assert got == pytest.approx(wanted, abs=1e-5)
    assert back.joint("nod").damping[0] == 0.35
    assert back.joint("wrist").frictionloss[0] == 0.08
    assert back.joint("nod").range == pytest.approx(np.radians([-60, 45]))
    assert back.jnt_actfrcrange[back.joint("nod").id] == pytest.approx([-15, 15])
    assert not back.joint("yaw").limited[0]

    def corners(model):
        geom = model.geom(model.body("hand").geomadr[0])
        data, mesh = posed(model).geom(geom.id), model.mesh(geom.dataid[0])
        points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        return np.sort(data.xpos + points @ data.xmat.reshape(3, 3).T, axis=0)

    assert corners(back) == pytest.approx(corners(own), abs=1e-6)


def test_pybullet_reads_the_same_mechanics(twin, path):
    bullet = pytest.importorskip("pybullet")
    client = {"physicsClientId": bullet.connect(bullet.DIRECT)}
    try:
        bullet.setGravity(0, 0, -9.81, **client)
        body = bullet.loadURDF(str(path), flags=bullet.URDF_USE_INERTIA_FROM_FILE, **client)
        pose, rest = list(POSE.values()), [0.0] * len(POSE)
        matrix = bullet.calculateMassMatrix(body, pose, **client)
        loads = bullet.calculateInverseDynamics(body, pose, rest, rest, **client)
    finally:
        bullet.disconnect(**client)
    wanted = mechanics(rg.Worlds(twin.robot, FITTED).model_of(0))
    assert np.array(matrix) == pytest.approx(wanted[0], abs=1e-5)
    assert np.array(loads) == pytest.approx(wanted[1], abs=1e-5)


def test_a_mimic_counts_from_zero_where_mujoco_counts_from_ref(path):
    mimic = ET.parse(path).find("joint[@name='curl']/mimic")
    assert (mimic.get("joint"), float(mimic.get("multiplier"))) == ("yaw", -2)
    assert float(mimic.get("offset")) == pytest.approx(np.radians(10 + 2 * 25) + 0.1)


def test_notes_name_what_this_twin_loses(twin, pole):
    notes = " ".join(to_urdf(twin).notes)
    assert "armature: add that of yaw in" in notes
    assert "delays of actuator.nod" in notes
    assert "floor" in notes
    assert not any(word in " ".join(to_urdf(pole).notes) for word in ("armature", "delay", "floor"))


def test_a_joint_that_an_effect_added_is_rigid(pole):
    urdf = to_urdf(rg.Robot(pole.model, effects=[Compliance("hinge", compliance=0.01)]))
    assert [joint.get("name") for joint in ET.fromstring(urdf.text).iter("joint")] == ["hinge"]
    assert any("hinge.twist" in note for note in urdf.notes)


def test_a_frame_of_next_to_no_inertia_still_loads(model_of):
    inertial = '<inertial pos="0 0 0" mass="1e-9" diaginertia="1e-15 1e-15 1e-15"/>'
    frame = f'<body name="tool">{inertial}</body>'
    body = f'<body name="arm"><joint/><geom size="0.1"/>{frame}</body>'
    urdf = to_urdf(rg.Robot(model_of(f"<mujoco><worldbody>{body}</worldbody></mujoco>")))
    assert mujoco.MjSpec.from_string(urdf.text).compile().njnt == 1


def test_a_lone_floating_robot_is_the_root(model_of):
    body = '<body name="base" pos="0 0 1"><freejoint/><geom size="0.1" mass="2"/></body>'
    urdf = to_urdf(rg.Robot(model_of(f"<mujoco><worldbody>{body}</worldbody></mujoco>")))
    assert [(part.tag, part.get("name")) for part in ET.fromstring(urdf.text)] == [("link", "base")]
    assert any("free base" in note for note in urdf.notes)
