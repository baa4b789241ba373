"""The search for rare failures, against closed forms."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import chi2, norm

import realgap as rg
from realgap.evaluation import replay
from realgap.evaluation.failures import estimate, search, tried
from realgap.evaluation.shrinking import shrink
from realgap.evaluation.splitting import Tried
from realgap.parameters import Randomness
from realgap.tasks.cases import draw_cases

RARE = 1e-4
LIMITS = {
    "one side": lambda z: z[0] - norm.isf(RARE),
    "both sides": lambda z: abs(z[0] + z[1]) / 2**0.5 - norm.isf(RARE / 2),
    "a sphere": lambda z: (z[:3] ** 2).sum(axis=0) - chi2.isf(RARE, 3),
    "everything a little": lambda z: z.sum(axis=0) / len(z) ** 0.5 - norm.isf(RARE),
}


def searched(limit, seed):
    def judge(scores, keys):
        near = limit(np.array(list(scores.values())))
        return np.where(near > 0, np.inf, near)

    generator = np.random.default_rng(seed)
    scores, keys = {str(i): generator.standard_normal(400) for i in range(20)}, np.zeros(400, "u8")
    return estimate(
        judge, Tried(scores, keys, judge(scores, keys), np.arange(400)), 1e-5, generator
    )


@pytest.mark.parametrize("name", LIMITS)
def test_one_in_ten_thousand_is_found_in_a_tenth_of_the_episodes(name):
    runs = [searched(LIMITS[name], seed) for seed in range(40)]
    assert np.median([run.first or np.inf for run in runs]) < 0.1 / RARE
    assert np.mean([run.chance.value for run in runs]) == pytest.approx(RARE, rel=0.35)
    assert np.mean([run.chance.low < RARE < run.chance.high for run in runs]) >= 0.75


def test_with_nothing_to_follow_it_claims_no_more_than_the_trials():
    run = searched(lambda z: 0 * z[0] - 1, 0)
    assert (run.episodes, run.depth, run.chance.value) == (400, 1, 0)
    assert run.chance.high == pytest.approx(0.0067, abs=1e-4)


SLED = """<mujoco><option timestep="0.1"/><worldbody><body name="sled">
<joint name="x" type="slide"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
</body></worldbody><option gravity="0 0 0"/></mujoco>"""
SPEED, FORCE = "joint.x.velocity", "joint.x.force"


@dataclass(frozen=True, kw_only=True)
class Slow(rg.Task):
    """Under a force of 1, the last speed is the gain plus the push's impulse."""

    def reward(self, state, commands):
        return 1.0

    def margin(self, state):
        return 1.4 - state[SPEED]

    def failed(self, state):
        return self.margin(state) < 0


def full(measured):
    return {FORCE: 1.0}


@pytest.fixture(scope="module")
def sled(model_of):
    spread = {
        "actuator.x.gain": {"normal": [1, 0.4 / norm.isf(RARE)]},
        "sensor.*.noise": {"uniform": [0, 1]},
        "body.sled.com": {"normal": [0, 0.1]},
    }
    return rg.Twin.ideal(rg.Robot(model_of(SLED), [FORCE], [SPEED])).randomized(spread)


def found(twin, *events):
    task = Slow(rate=10, seconds=1, limit=1, events=events)
    first = tried(full, task, twin, Randomness.seeded(0, 400))[0]
    return search(full, task, twin, first, 1e-5, 0), task


def test_a_failure_is_shrunk_to_its_one_cause_and_replays(sled):
    result, task = found(sled, rg.Event("frozen_sensor"))
    (failure,) = result.failures
    (cause,) = failure.causes
    assert result.chance.value == pytest.approx(RARE, rel=0.4)
    assert (cause.name, cause.usual) == ("actuator.x.gain", 1)
    assert 1.4 < cause.value < 1.46
    assert failure.scenario.events == ()
    assert not replay(full, task, sled, [failure.scenario])[0].success
    assert replay(lambda _: {FORCE: 0.9}, task, sled, [failure.scenario])[0].success


def test_a_start_that_cannot_be_shrunk_is_not_called_usual(sled):
    @dataclass(frozen=True, kw_only=True)
    class Thrown(Slow):
        smooth_starts = False

        def start(self, randomness):
            return {SPEED: randomness.uniform("speed", 2, 3)}

    task = Thrown(rate=10, seconds=1, limit=1)
    cases = draw_cases(task, sled, Randomness.seeded(0, 2))
    one, other = (shrink(full, task, sled, cases[[row]]).scenario for row in (0, 1))
    assert one.about == "the usual world, from the start that it drew"
    assert one.name != other.name


def test_a_choice_is_shrunk_to_one_of_its_values(sled):
    twin = sled.randomized({"actuator.x.gain": {"choice": [0.5, 1, 3]}})
    task = Slow(rate=10, seconds=1, limit=1)
    cases = draw_cases(task, twin, Randomness.seeded(0, 20))
    (cause,) = shrink(full, task, twin, cases[[cases.values["actuator.x.gain"].argmax()]]).causes
    assert (cause.value, cause.usual) == (3, 1)


def test_an_event_too_rare_for_the_trials_is_searched_and_weighed(sled):
    result, _ = found(sled, rg.Event("push", "joint.x", size=9, chance=5e-4))
    assert result.chance.value == pytest.approx(RARE + 5e-4, rel=0.1)
    assert ["push on joint.x"] in [[cause.name for cause in f.causes] for f in result.failures]


def test_a_failure_in_a_later_batch_of_trials_is_not_lost(sled, monkeypatch):
    monkeypatch.setattr("realgap.tasks.cutting.MOST", 10)
    task = Slow(
        rate=10, seconds=1, limit=1, events=(rg.Event("push", "joint.x", size=9, chance=0.1),)
    )
    result = rg.stress(full, task, sled, trials=60, rarest=1)
    assert result.search.chance.value == pytest.approx(1 - result.success.share)
    assert result.search.failures
