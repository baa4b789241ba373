import itertools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import ThreadpoolController

import realgap as rg
from realgap import files
from realgap.parallel import pieces
from realgap.parallel.pieces import cut, side_by_side, thread_count
from realgap.parameters import Randomness
from realgap.tasks import Balance, LinearPolicy, run_episodes
from realgap.tasks.cutting import piece_size
from realgap.training.rollouts import Rollout, advantages
from realgap.training.squads import _beside


@given(st.integers(0, 10_000), st.integers(1, 3000))
def test_a_cut_covers_every_row_once_in_even_parts(count, size):
    parts = cut(count, size)
    assert [row for part in parts for row in range(count)[part]] == list(range(count))
    sizes = [part.stop - part.start for part in parts]
    assert max(sizes) - min(sizes) <= 1 and min(count, size) <= min(sizes) <= max(sizes) < 2 * size


def test_pieces_share_the_threads_and_come_back_in_order(monkeypatch):
    monkeypatch.setenv("REALGAP_THREADS", "6")
    last_is_done = threading.Event()

    def work(number):
        last_is_done.set() if number == 2 else last_is_done.wait(60)
        return number, thread_count(), last_is_done.is_set()

    assert list(side_by_side(work, range(3))) == [(number, 2, True) for number in range(3)]
    assert list(side_by_side(lambda _: thread_count(), range(3), in_turn=True)) == [6, 6, 6]


def test_no_piece_searches_for_libraries_while_another_may_import(monkeypatch):
    monkeypatch.setenv("REALGAP_THREADS", "2")
    searchers, search = set(), pieces._libraries
    monkeypatch.setattr(
        pieces, "_libraries", lambda count: searchers.add(threading.get_ident()) or search(count)
    )

    def threads_for_matrices(_):
        return {own["num_threads"] for own in found.info()}

    found = ThreadpoolController().select(user_api="blas")
    with found.limit(limits=2):
        nested = side_by_side(lambda _: list(side_by_side(threads_for_matrices, "a")), "ab")
        assert list(nested) == [[{1}], [{1}]]
    assert searchers == {threading.get_ident()}


def test_soil_keeps_its_pieces_small(pole):
    class Heap(rg.Effect):
        lasting = True

    task = Balance(pose={"joint.hinge.position": 3.14})
    heaped = rg.Robot(pole.model, pole.commands, pole.measurements, effects=[Heap()])
    assert piece_size(task, rg.Twin.ideal(heaped)) <= 1024 < piece_size(task, rg.Twin.ideal(pole))


def test_an_error_drops_what_has_not_begun(monkeypatch):
    monkeypatch.setenv("REALGAP_THREADS", "2")
    begun = itertools.count()
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda number: next(begun) // number, range(1000)))
    assert next(begun) <= 8


def test_episodes_in_pieces_are_those_of_one_batch(pole, monkeypatch):
    task = Balance(pose={"joint.hinge.position": 3.14}, seconds=0.3, limit=2)
    twin = rg.Twin.ideal(pole).randomized({"body.pole.mass": {"uniform": [0.3, 0.9]}})
    like = rg.train(task, twin, rg.CrossEntropy(rounds=1))
    weights = np.random.default_rng(0).normal(size=(50, 1, 2))
    each = LinearPolicy(like.inputs, like.ranges, like.rate, weights, weights[..., 0] / 9)
    whole = run_episodes(each, task, twin, Randomness.seeded(0, 50))
    monkeypatch.setattr("realgap.tasks.cutting.MOST", 16)
    assert files.plain(run_episodes(each, task, twin, Randomness.seeded(0, 50))) == files.plain(
        whole
    )


def test_rollouts_of_unequal_length_keep_their_advantages():
    generator = np.random.default_rng(0)

    def rollout(steps):
        values, rewards = generator.normal(size=(2, steps + 1, 3))
        alive = np.arange(steps + 1)[:, None] < [2, 99, 99]
        return Rollout(values, values, *[rewards[1:]] * 4, alive)

    def gains(of):
        found = advantages(of.rewards, of.features, of.alive, 0.9, 0.8)
        return found.T[of.alive[:-1].T].tolist()

    short, long = rollout(4), rollout(7)
    assert gains(_beside([short, long])) == gains(short) + gains(long)
