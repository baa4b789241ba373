"""The likely slips with the Python API are named, and do not fail deep inside."""

import pytest

import realgap as rg

HOLD = rg.tasks.Balance(pose={"joint.hinge.position": 0.0}, limit=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda twin: rg.train(None, twin), r"a Task, not None.*\[task\]"),
        (lambda twin: rg.success_rate(dict, None, twin), "a Task, not None"),
        (lambda twin: rg.train(twin, HOLD), "a Twin, not a Balance"),
        (lambda twin: rg.stress(HOLD, twin, dict), "a Twin, not a type"),
        (lambda twin: rg.fit(twin.robot, ["run.csv"]), "a Log, not a str.*read_log"),
        (lambda twin: rg.diagnose(twin, "run.csv"), "a Log, not a str"),
        (lambda twin: rg.watch(twin, "run.csv"), "a Log, not a str"),
        (lambda twin: rg.fit(twin, []), r"a Robot, not a Twin.*twin\.robot"),
        (lambda twin: rg.check(twin), "a Robot, not a Twin"),
        (lambda twin: rg.run("realgap.toml"), "a Project, not a str"),
        (lambda twin: rg.Worlds(twin), "a Robot, not a Twin"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(pole, call, message):
    with pytest.raises(rg.InputError, match=message):
        call(rg.Twin.ideal(pole))


def test_a_project_reads_another_log_as_it_reads_its_own(recorded):
    project = rg.load(recorded)
    own = project.logs.fit[0]
    assert project.read_log(str(own.path)).fingerprint == own.fingerprint
