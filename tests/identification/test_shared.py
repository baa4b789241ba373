"""Priors that several parameters share."""

import numpy as np
import pytest

import realgap as rg

HELD = {key: {"scale": 1} for key in ("body.*", "joint.*", "actuator.*")} | {"sensor.*.delay": 0}


def test_a_shared_prior_is_one_unknown(arm, simulate):
    names = [f"joint.{joint}.damping" for joint in arm.model.names("joint")]
    logs = simulate(arm, dict.fromkeys(names, 0.07), size=0.3, seconds=1.5)
    twin = rg.fit(
        arm, logs, priors=HELD | {"joint.*.damping": {"uniform": [0, 0.5], "shared": True}}
    )
    first, *others = (twin.spread.samples[name] for name in names)
    assert others and all(np.array_equal(first, other) for other in others)
    for name in names:
        assert twin.parameters[name].value == pytest.approx(0.07, rel=0.05)
        assert twin.parameters[name].identified


def test_masses_cannot_share(arm, simulate):
    with pytest.raises(rg.InputError, match="cannot be shared"):
        rg.fit(
            arm,
            simulate(arm, {}, seconds=1),
            priors={"body.*.mass": {"uniform": [1, 2], "shared": True}},
        )
