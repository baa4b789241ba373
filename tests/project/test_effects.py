"""`effects` in a project file."""

import pytest

import realgap as rg


def test_a_wildcard_gives_each_part_its_own_effect(folder, edit):
    edit("[logs]", 'effects = ["stribeck", { name = "sensor_filter", lag = 0.01 }]\n[logs]')
    assert rg.load(folder).robot.effects == (
        rg.effects.Stribeck("hinge"),
        rg.effects.SensorFilter("joint.hinge.position", lag=0.01),
        rg.effects.SensorFilter("joint.hinge.velocity", lag=0.01),
    )


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('effects = ["backlsh"]', 'Did you mean "backlash"?'),
        ('effects = [{ name = "backlash", joint = "hing" }]', 'Did you mean "hinge"?'),
        ('effects = [{ name = "backlash", backlash = -1 }]', "backlash must be from 0"),
        ('effects = [{ name = "backlash", encoder = "load" }]', '"motor" or "link"'),
        ('effects = [{ name = "lag", tau = 1 }]', 'there is no setting "tau"'),
        ('effects = ["servo"]', "cannot act on the actuator"),
        ('effects = ["lag", "lag"]', 'two effects have a parameter "actuator.hinge.lag"'),
        ('[fit]\n"joint.hinge.backlash" = 0.1', 'Add "backlash" to effects'),
    ],
)
def test_a_wrong_entry_is_answered(folder, edit, cli, lines, said):
    edit("[logs]", f"{lines}\n[logs]")
    status, _, error = cli("check", folder)
    assert (status, said in error, "realgap.toml" in error) == (2, True, True), error


def test_a_stand_in_with_added_joints_and_signals_is_recorded(folder, edit, cli):
    edit("[stand_in]", '[stand_in]\neffects = ["backlash", "battery", "force_offset"]')
    edit("seconds = 4", "seconds = 1")
    assert cli("record", folder)[0] == 0
    (stretch,) = rg.load(folder).logs.holdout[0].stretches
    assert stretch.measurements["joint.hinge.position"].values.std() > 0.05


def test_a_prescribed_voltage_is_recorded_and_must_be_taken(folder, edit, cli):
    edit("[record]", '"battery.pack.voltage" = { column = "volts", prescribed = true }\n[record]')
    edit("seconds = 4", "seconds = 1\namplitude = 0.3")
    assert "no effect takes it" in cli("record", folder)[2]
    edit("[logs]", 'effects = [{ name = "battery", battery = "pack", drain = 2 }]\n[logs]')
    assert cli("record", folder)[0] == 0
    (stretch,) = rg.load(folder).logs.holdout[0].stretches
    assert stretch.measurements["battery.pack.voltage"].values[[0, -1]] == pytest.approx(
        [12, 10], abs=0.02
    )


def test_a_twin_from_before_an_effect_is_not_used(folder, edit, cli):
    rg.Twin.ideal(rg.load(folder).robot).save(folder / "out")
    edit("[logs]", 'effects = ["lag"]\n[logs]')
    assert "before the effect lag" in cli("train", folder)[2]
