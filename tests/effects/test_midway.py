"""Restarts and changes of parameters in mid-episode. Bundling an effect covers it."""

import numpy as np
import pytest

import realgap as rg
from realgap.parameters import Randomness
from realgap.worlds.assembly import assemble

KEYS, OTHER_KEYS = Randomness.seeded(0, 3), Randomness.seeded(1, 2)


@pytest.fixture(scope="module")
def robot(each_robot):
    return each_robot


@pytest.fixture(scope="module")
def active(each_active):
    return each_active


def scaled(values, *factors):
    return {name: value * np.array(factors) for name, value in values.items()}


def built(robot, values, keys):
    return begun(rg.Worlds(robot, values, randomness=keys))


def begun(worlds):
    worlds.reset({"joint.a.velocity": 0.3 * worlds.count})
    return worlds


def run(worlds, ticks=8):
    sent = np.sin(1 + np.arange(ticks))[None]
    trace = worlds.advance(dict.fromkeys(worlds.robot.command_names, sent), ticks)
    state = [trace.true[name] for name in assemble(worlds.robot).state]
    return np.hstack([*trace.measured.values(), *state])


def after_a_while(worlds):
    run(begun(worlds), 3)
    return worlds


def test_a_restarted_world_is_as_in_a_fresh_batch_and_the_others_go_on(robot, active):
    """An effect may be asleep in either batch."""
    busy, plain = built(robot, scaled(active, 0.2, 0.3, 0.25), KEYS), built(robot, {}, KEYS)
    fresh = [built(robot, values, OTHER_KEYS) for values in (scaled(active, 0.1, 0.5), {})]
    wanted = [run(batch)[1] for batch in fresh]
    for worlds, sources in ((busy, (0, 1)), (plain, (0,))):
        expected = run(after_a_while(worlds))
        after_a_while(worlds)
        for row in sources:
            worlds.restart([row], begun(fresh[row]), [1])
        found = run(worlds)
        assert np.abs(found[: len(sources)] - wanted[: len(sources)]).max() < 1e-10
        assert np.array_equal(found[len(sources) :], expected[len(sources) :])


def test_a_change_reaches_only_its_own_worlds_and_is_the_same_alone(robot, active):
    worlds = built(robot, scaled(active, 0.1, 0.5, 0.3), KEYS)
    undisturbed = run(after_a_while(worlds))
    after_a_while(worlds).change(scaled(active, 0.5, 0.5, 0.3))
    alone = rg.Worlds(robot, scaled(active, 0.1), randomness=KEYS[:1])
    alone.reset({"joint.a.velocity": 0.3 * 3})
    run(alone, 3)
    alone.change(scaled(active, 0.5))
    found = run(worlds)
    assert np.array_equal(found[1:], undisturbed[1:])
    assert np.abs(found[0] - run(alone)[0]).max() < 1e-9


def test_a_change_at_the_start_is_as_being_built_so(robot, active):
    wanted, worlds = run(built(robot, active, KEYS[:1])), built(robot, {}, KEYS[:1])
    # A reset has already drawn noise, settled joints and measured once, with the old values.
    forgetful = robot.effects and not any(
        e.random or e.stage == "measurements" or type(e).settle is not rg.Effect.settle
        for e in robot.effects
    )
    worlds.change(scaled(active, 0.3))
    begun(worlds).change(active)
    assert np.abs(run(worlds if forgetful else begun(worlds)) - wanted).max() < 1e-9
