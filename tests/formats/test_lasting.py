"""What ties stored files to each other outlasts a new MuJoCo, another machine and a new field."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pytest

import realgap as rg
from realgap.project import stages, watching
from realgap.tasks.stamps import require_same_view, version_of


def rewrite(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def test_a_twin_stays_that_of_its_model_when_mujoco_imports_it_otherwise(samples):
    model = json.loads(Path("project/out/twin.json").read_text())["robot"]["model"]
    rewrite("project/out/twin.json", model["imported"], "of an older MuJoCo")
    Path("project/meshes").mkdir()
    Path("project/tip.obj").rename("project/meshes/tip.obj")
    rewrite("project/pole.xml", 'name="tip" file="', 'name="tip"\n file="meshes/')
    rewrite("project/pole.xml", "<worldbody>", "<worldbody><!-- tidied -->")
    assert stages.stored_twin(rg.load("project")).logs
    rewrite("project/meshes/tip.obj", ".03", ".04")
    with pytest.raises(rg.InputError, match="of another model"):
        stages.stored_twin(rg.load("project"))


def test_a_model_is_known_by_its_includes_too(tmp_path):
    (top := tmp_path / "top.xml").write_text('<mujoco><include file="part.xml"/></mujoco>')
    sources = []
    for size in ('"1"', '"1" ', '"2"'):
        part = f"<mujoco><worldbody><geom size={size}/></worldbody></mujoco>"
        (tmp_path / "part.xml").write_text(part)
        sources.append(rg.read_model(top).source)
    assert sources[0] == sources[1] != sources[2]


def test_a_policy_keeps_its_name_when_its_class_gains_a_field(samples):
    policy = rg.tasks.TrainedPolicy.load("project/out/policy.json")

    @dataclass(frozen=True, eq=False)
    class Later(type(policy)):
        novelty: int = 0

    later = Later(**{field.name: getattr(policy, field.name) for field in fields(policy)})
    assert version_of(later) == version_of(policy) != version_of(replace(policy, bias=[0.5]))


def test_a_policy_allows_its_task_to_round_otherwise_but_not_to_change(samples):
    project, policy = rg.load("project"), rg.tasks.TrainedPolicy.load("project/out/policy.json")

    def check(factor):
        seen = {name: [factor * v for v in row] for name, row in policy.stamp["observe"].items()}
        require_same_view(replace(policy, stamp={"observe": seen}), project.task, twin)

    twin = stages.stored_twin(project)
    check(1 + 5e-6)
    with pytest.raises(rg.InputError, match="Train it again"):
        check(1.001)


def test_a_twin_that_rests_on_other_files_is_not_stored(samples):
    twin = rg.Twin.load("project/out")
    seeing = rg.vision.LocatingCamera(mount="head", body="pole", locator=samples / "locator")
    with pytest.raises(rg.InputError, match="LocatingCamera cannot be stored"):
        twin.extended([seeing]).save("new")
    assert not Path("new").exists()


def test_a_log_whose_update_was_cut_short_is_still_new(samples, cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    command = "watch", "project", "project/logs/fit.csv", "--new", "--json"
    monkeypatch.setattr(watching, "update", interrupt)
    assert cli(*command, "--update")[::2] == (130, "Interrupted. Earlier results are unchanged.\n")
    assert [len(cli(*command)[1]["logs"]) for _ in range(2)] == [1, 0]
