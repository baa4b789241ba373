import numpy as np

import realgap as rg
from realgap.tasks import Balance, TrainedPolicy
from realgap.training import train_each

UPRIGHT = Balance(pose={"joint.hinge.position": np.pi}, rate=100, seconds=2, limit=4)
QUICK = rg.CrossEntropy(rounds=8, candidates=24, kept=5, attempts=3)


def test_training_across_delays_survives_them_and_training_without_does_not(pole):
    late = rg.Twin.ideal(pole).randomized({"actuator.hinge.delay": {"uniform": [0.04, 0.06]}})
    robust, naive = rg.train(UPRIGHT, late, QUICK), rg.train(UPRIGHT, pole, QUICK)
    assert rg.success_rate(naive, UPRIGHT, pole, trials=100).share == 1
    assert rg.success_rate(robust, UPRIGHT, late, trials=100).share > 0.95
    assert rg.success_rate(naive, UPRIGHT, late, trials=100).share < 0.5
    low, high = robust.training_ranges["actuator.hinge.delay"]
    assert 0.04 <= low < 0.045 < 0.055 < high <= 0.06


def test_a_seed_gives_one_policy_alone_or_among_others_at_any_thread_count(
    pole, monkeypatch, tmp_path
):
    method = rg.CrossEntropy(rounds=2, candidates=12, kept=4, attempts=2)
    together = train_each(UPRIGHT, pole, method, seeds=[3, 4])
    monkeypatch.setenv("REALGAP_THREADS", "1")
    rg.train(UPRIGHT, pole, method, seed=4).save(tmp_path / "policy.json")
    alone = TrainedPolicy.load(tmp_path / "policy.json")
    assert np.array_equal(alone.weights, together[1].weights)
    assert not np.array_equal(alone.weights, together[0].weights)
