import logging
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.parameters import Randomness
from realgap.tasks import Balance, TrainedPolicy, run_episodes
from realgap.tasks.cases import draw_cases
from realgap.tasks.episodes import Episodes
from realgap.training.rollouts import Practice, advantages
from realgap.training.widening import Widening

ANGLE, TORQUE, MASS = "joint.hinge.position", "joint.hinge.torque", "body.pole.mass"
UPRIGHT = Balance(pose={ANGLE: np.pi}, seconds=1, limit=2)
QUICK = rg.PPO(
    steps=30_000, layers=(16,), memory=0.3, timestep=0.02, widen=True, checkpoint_every=0
)


@pytest.fixture(scope="module")
def varied(pole):
    return rg.Twin.ideal(pole).randomized({MASS: {"uniform": [0.45, 0.55]}})


@pytest.fixture(scope="module")
def run(varied, tmp_path_factory):
    """A policy, and the checkpoint that a kill in the middle of each round would have left."""
    path, left = tmp_path_factory.mktemp("run") / "kept.npz", {}

    def look(now):
        if path.exists():
            left[len(now.rounds)] = path.read_bytes()

    return rg.train(UPRIGHT, varied, QUICK, checkpoint=path, on_round=look), left


@pytest.fixture(scope="module")
def policy(run):
    return run[0]


@given(st.integers(0, 999), st.floats(0.5, 0.999))
def test_a_time_out_is_bootstrapped_and_a_failure_is_not(seed, discount):
    generator = np.random.default_rng(seed)
    rewards, values, alive = (
        generator.random((4, 2)),
        generator.random((5, 2)),
        np.ones((5, 2), bool),
    )
    alive[2:, 1] = False
    returns = advantages(rewards, values, alive, discount, 1.0)[0] + values[0]
    weights = discount ** np.arange(5)
    assert returns[0] == pytest.approx(weights @ [*rewards[:, 0], values[4, 0]])
    assert returns[1] == pytest.approx(weights[:2] @ rewards[:2, 1])


def test_it_learns_widens_and_is_stored_whole(policy, varied, tmp_path):
    policy.save(tmp_path / "policy.json")
    stored = TrainedPolicy.load(tmp_path / "policy.json")
    assert stored.rounds[0].success == 0
    assert rg.success_rate(stored, UPRIGHT, varied, trials=50).share > 0.9
    (mass,) = stored.widened
    assert mass.reached[0] < mass.began[0] < mass.began[1] < mass.reached[1]
    assert stored.caution.narrow_success > 0.9
    assert (stored.rounds, stored.infers) == (policy.rounds, policy.infers)
    assert rg.export(stored, UPRIGHT, varied, tmp_path).difference < 1e-5


def test_a_killed_run_resumes_to_the_same_policy(run, varied, tmp_path, caplog, monkeypatch):
    policy, left = run
    rounds = len(policy.rounds) - 2
    (tmp_path / "kept.npz").write_bytes(left[rounds])
    monkeypatch.setenv("REALGAP_THREADS", "3")
    with caplog.at_level(logging.INFO, "realgap"):
        resumed = rg.train(UPRIGHT, varied, QUICK, checkpoint=tmp_path / "kept.npz")
    assert f"after {policy.rounds[rounds - 1].steps:,} steps" in caplog.text
    assert all(map(np.array_equal, resumed.layers, policy.layers))
    assert (resumed.rounds, resumed.widened) == (policy.rounds, policy.widened)


def test_even_a_short_run_improves_on_the_policy_that_it_goes_on_from(policy, varied):
    weak = varied.randomized({"actuator.hinge.gain": 0.3})
    tuned = rg.train(UPRIGHT, weak, replace(QUICK, steps=8000, widen=False), start=policy)
    keys = Randomness.seeded(0, 20)
    before, after = (run_episodes(p, UPRIGHT, weak, keys).reward.mean() for p in (policy, tuned))
    assert after > before


@dataclass(frozen=True, kw_only=True)
class Kinder(Balance):
    def reward(self, state, commands):
        return 1 + super().reward(state, commands)


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_not_used(varied, tmp_path, caplog):
    from realgap.training import checkpoints
    from realgap.training.ppo import _Run

    first, second = (
        _Run(task.prepare(varied), varied, QUICK, 0, ())
        for task in (UPRIGHT, Kinder(pose={ANGLE: np.pi}, seconds=1, limit=2))
    )
    path = tmp_path / "kept.npz"
    checkpoints.keep(path, first.fingerprint(), first.arrays)
    assert checkpoints.recall(path, first.fingerprint())
    assert checkpoints.recall(path, second.fingerprint()) is None
    path.write_bytes(path.read_bytes()[:900])
    assert checkpoints.recall(path, first.fingerprint()) is None
    assert "damaged" in caplog.text


def test_a_world_that_blows_up_fails_alone(policy, varied):
    cases = draw_cases(UPRIGHT, varied, Randomness.seeded(0, 3))
    rollouts = []
    for gain in (1.0, 1e30):
        values = {**cases.values, "actuator.hinge.gain": np.array([1, gain, 1])}
        episodes = Episodes(UPRIGHT, varied, replace(cases, values=values))
        practice = Practice(episodes, np.ones(3, bool), [MASS])
        rollouts.append(practice.play(policy, np.full(1, 0.05), 999, np.random.default_rng(0)))
    sound, blown = rollouts
    assert episodes.worlds.diverged.tolist() == [False, True, False]
    assert episodes.success.tolist() == [True, False, True]
    assert all(np.isfinite(part).all() for part in vars(blown).values())
    assert np.array_equal(blown.features[:, ::2], sound.features[:, ::2])


def test_a_range_widens_to_where_success_ends(varied):
    widening = Widening(QUICK, UPRIGHT, varied, [MASS])
    for number in range(80):
        keys, probes = Randomness.seeded(number, 32), np.ones(32, bool)
        cases, picked = widening.applied(draw_cases(UPRIGHT, varied, keys), probes, ~probes, keys)
        widening.record(picked, (cases.values[MASS] > 0.3) & (cases.values[MASS] < 1), True)
    assert widening.reached()[0].reached == pytest.approx((0.3, 1), rel=0.12)
