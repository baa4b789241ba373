"""Belts and cables, on a simulated stage whose two motors each move both axes."""

import mujoco
import pytest

import realgap as rg

STAGE = """<mujoco><option timestep="0.002" integrator="implicitfast"/><worldbody>
<body name="gantry"><joint name="x" type="slide" axis="1 0 0"/>
<inertial pos="0 0 0" mass="1" diaginertia="0.01 0.01 0.01"/>
<body name="head"><joint name="y" type="slide" axis="0 1 0"/>
<inertial pos="0 0 0" mass="0.5" diaginertia="0.01 0.01 0.01"/></body></body></worldbody>
<tendon><fixed name="a" frictionloss="0.3" armature="0.1">
<joint joint="x" coef="1"/><joint joint="y" coef="1"/></fixed>
<fixed name="b"><joint joint="x" coef="1"/><joint joint="y" coef="-1"/></fixed>
<fixed stiffness="5"><joint joint="y" coef="1"/></fixed>
<fixed name="idle"><joint joint="x" coef="1"/></fixed></tendon>
<actuator><motor name="a" tendon="a"/><motor name="b" tendon="b"/></actuator></mujoco>"""


@pytest.fixture(scope="module")
def stage(model_of):
    signals = [f"joint.{j}.{q}" for j in "xy" for q in ("position", "velocity")]
    return rg.Robot(model_of(STAGE), ["actuator.a.ctrl", "actuator.b.ctrl"], signals)


def test_a_tendon_has_what_the_model_gives_it_and_a_driven_one_its_losses(stage):
    parameters = rg.Twin.ideal(stage).spread.parameters
    assert {n: p.unit for n, p in parameters.items() if n.startswith("tendon.")} == {
        "tendon.a.damping": "N·s/m",
        "tendon.a.friction": "N",
        "tendon.a.armature": "kg",
        "tendon.b.damping": "N·s/m",
        "tendon.b.friction": "N",
        "tendon.tendon.stiffness": "N/m",
    }


def test_a_belts_friction_is_fitted_and_does_not_set_the_scale(stage, simulate, tmp_path):
    real = {"tendon.a.friction": 0.6, "tendon.b.friction": 0.25, "sensor.x.position.noise": 1e-4}
    twin = rg.fit(stage, simulate(stage, real, size=4, count=1))
    assert twin.parameters["actuator.a.gain"].held
    assert twin.parameters["tendon.a.friction"].value == pytest.approx(0.6, abs=0.04)
    assert twin.parameters["tendon.b.friction"].value == pytest.approx(0.25, abs=0.04)
    assert twin.combinations["joint.y.inertia"].value == pytest.approx(0.6, rel=0.03)
    twin.save(tmp_path)
    plain = mujoco.MjModel.from_xml_path(str(tmp_path / "twin.xml"))
    assert plain.tendon_frictionloss[1] == pytest.approx(0.25, abs=0.04)
