from dataclasses import replace

import numpy as np

import realgap as rg
from realgap.project import teaching

TASK = rg.tasks.Balance(seconds=0.1, pose={"joint.hinge.position": np.pi}, limit=2)


def test_lessons_are_taken_again_only_if_they_differ(pole, tmp_path, monkeypatch):
    twin, taught, method = rg.Twin.ideal(pole), [], rg.PPO()

    def imitate(*_, seed):
        taught.append(np.random.default_rng(len(taught)).normal(size=(1, 1)))
        return rg.tasks.LinearPolicy(("x",), {"u": (-1, 1)}, 50, taught[-1], np.zeros(1))

    def pupil(torque, method=method, seed=0):
        teacher = lambda _: {"joint.hinge.torque": torque}  # noqa: E731
        return teaching.pupil(TASK, twin, teacher, method, seed, tmp_path / "checkpoint.npz")

    monkeypatch.setattr(teaching, "imitate", imitate)
    first, again = pupil(0.1), pupil(0.1, replace(method, checkpoint_every=1))
    assert len(taught) == 1 and again.weights == first.weights
    pupil(0.2), pupil(0.2, seed=1), pupil(0.2, replace(method, lessons=9), seed=1)
    assert len(taught) == 4
