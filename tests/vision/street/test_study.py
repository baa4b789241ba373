"""The study of benchmarks/street.py: its score, and that its tests are unseen."""

import numpy as np
import pytest

from realgap.parameters import Randomness
from realgap.vision import Street
from realgap.vision.looks.kinds import drawn
from realgap.vision.street.vehicles import SHAPES
from realgap.vision.street.weather import Weather


@pytest.fixture(scope="module")
def study(benchmark_module):
    benchmark_module("segmenter")
    return benchmark_module("street")


def met(spread):
    """The kinds of weather and of vehicle in 300 draws."""
    values, found = drawn(spread, Randomness.seeded(0, 300)), set()
    for n in range(300):
        weather = Weather.of({name: value[n] for name, value in values.items()})
        found |= {name for name in ("fog", "rain", "wet") if getattr(weather, name)}
        found |= {"dusk"} if weather.lamps_on or weather.daylight.min() < 0.99 else set()
    return found | {name for name in SHAPES if values[f"vehicle.{name}.share"].any()}


def test_neither_segmenter_meets_what_it_is_tested_on(study):
    trainings, tests = study.spreads(Street(study.CAMERA))
    known = met(trainings["no"]) | met(trainings["yes"])
    assert {name: met(spread) - known for name, spread in tests.items()} == {
        "fine day": set(),
        "fog": {"fog"},
        "rain": {"rain", "wet"},
        "dusk": {"dusk"},
        "new shapes": {"pickup", "lorry", "bus"},
    }
    assert not met(tests["new shapes"]) & known


def test_the_score_is_intersection_over_union(study):
    found, true = np.random.default_rng(0).integers(3, size=(2, 4, 9, 9), dtype=np.uint8)
    expected = [
        ((found == n) & (true == n)).sum() / ((found == n) | (true == n)).sum() for n in range(3)
    ]
    assert study.overlaps(found, true, 4) == pytest.approx([*expected, np.nan], nan_ok=True)
