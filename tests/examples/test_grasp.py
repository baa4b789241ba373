from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.examples.grasp import experiment, sponge
from realgap.examples.grasp.carrying import Carry
from realgap.examples.grasp.teacher import Teacher
from realgap.parameters import Randomness
from realgap.project import record
from realgap.tasks import run_episodes

GRIP = "actuator.grip.ctrl"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    project = rg.load(Path(experiment.__file__).parent, out=tmp_path_factory.mktemp("out"))
    return rg.Twin.ideal(project._declared)


class Altered(Teacher):
    def __init__(self, change):
        self.change = change

    def __call__(self, known):
        commands = super().__call__(known)
        return commands | self.change(known, commands)


def test_the_criterion_tells_each_failure(model):
    """One world each: as taught, too hard, too light, let go late, too low, and standing still."""
    world = np.arange(6)

    def change(known, taught):
        time, height = known["goal.time"], known["joint.z.position"]
        grip = taught[GRIP] * np.array([1, 1.6, 0.15, 1, 1, 1])
        low = (world == 4) & (height > 0.1) & (time > 2)
        return {
            GRIP: np.where((world == 3) & (time > 6), -2, grip),
            "joint.z.target_velocity": ~low * taught["joint.z.target_velocity"],
            **{
                name: np.where((world == 5) & (time > 3), 0, taught[name])
                for name in ("joint.x.target_velocity", "joint.y.target_velocity")
            },
        }

    found = run_episodes(Altered(change), Carry(), model, Randomness.seeded(0, 6))
    assert found.success.tolist() == [True] + [False] * 5
    assert found.seconds[1] < 3 < found.seconds[2] < 6 < found.seconds[3] < 6.5 == found.seconds[4]
    assert ((found.margin > 0) == found.success).all()


def test_a_blow_between_two_steps_crushes(model):
    """The jaws run in too fast. The force is past the strength only before the next step."""
    slam = Altered(lambda known, _: {GRIP: 5.0 * (known["goal.time"] > 1)})
    task = Carry(seconds=1.6, hold=0, scatter=0, turn=0, rate=5)
    found = run_episodes(
        slam, task, model, Randomness.seeded(0, 1), {"joint.jaw.damping": 15.0}, trace=True
    )
    strength = 3 + 3 * 9.81 * 0.12
    assert found.trace["mount.left.force[x]"].max() < strength
    assert found.trace["mount.left.force[x].peak"].max() > strength
    assert found.seconds[0] < task.seconds


def test_an_object_gives_by_the_force_over_its_stiffness_at_any_mass(model):
    stiffness = np.array([1500.0, 1500, 6000, 6000])
    values = {"body.object.mass": np.tile([0.04, 0.3], 2), "body.object.stiffness": stiffness}
    worlds = rg.Worlds(model.robot, {**values, "body.object.shape": 2})
    worlds.reset({"joint.z.position": 0.0275, "joint.jaw.position": 0.028})
    true = worlds.advance({GRIP: 3.0}, 60).true
    assert 0.0275 - true["joint.jaw.position"][:, -1] == pytest.approx(3 / stiffness, rel=0.25)


def test_the_foam_is_felt_and_squeezed_as_its_modulus_says(model):
    worn = replace(model, spread=replace(model.spread, best={"body.left.contact_friction": 0.5}))
    found = experiment.on_foam(Teacher, worn, seed=0, trials=1)
    assert found.success.all() and found.values["body.left_skin.contact_friction"] == 0.5
    squeeze, shorter = (
        found.trace["mount.left.force[x]"][0, -1],
        sponge.squashed(found.trace)[0, -1],
    )
    assert shorter == pytest.approx(squeeze / (1e4 * 0.054), rel=0.15)  # F L / (E A), of a cube
    assert shorter > 0.005
    assert abs(sponge.HALF - shorter / 2 - found.trace["joint.jaw.position"][0, -1]) < 0.002


def test_a_short_form_of_the_demo_finds_the_delay_and_learns(cli, tmp_path):
    assert cli("demo", "grasp", "--copy", tmp_path)[0] == 0
    path = tmp_path / "realgap.toml"
    text = path.read_text().replace("rate = 100", "rate = 40\nseconds = 0.8")
    path.write_text(text.replace("window = 1.5", "window = 0.7"))
    project = rg.load(path)
    record(project, seed=0)
    held = {"sensor.*.force.offset": 0, "body.*.contact_friction": {"scale": 1}}
    twin = rg.fit(project.robot, project.logs.fit[:1], priors=held)
    real = project._stand_in.placed(0)
    late = "actuator.grip.delay"
    assert twin.parameters[late].value == pytest.approx(real.spread.best[late], abs=0.02)

    # No network that has not learned reaches, closes and lifts.
    lift = replace(project.task, seconds=3.5, hold=0.1)
    method = replace(project.training, lessons=1, layers=(16,))
    policy = rg.imitate(lift, project.varied(twin), Teacher, method)
    assert rg.success_rate(policy, lift, real, trials=12).share >= 0.6
