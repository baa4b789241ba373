"""Soil against theory, and in a fit. The rig and the closed forms are the benchmark's."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.effects.soil.strength import Strength
from realgap.identification.pasts import pasts
from realgap.identification.windows import cut_windows
from realgap.logs import Logs
from realgap.sites import Site
from realgap.sites.site import Terrain
from realgap.sites.storing import save_site

SOILS = np.array([[1600, 0, 0.55], [1800, 5e3, 0.6], [2000, 25e3, 0.3]]).T
VALUES = dict(zip(("soil.density", "soil.cohesion", "soil.friction"), SOILS, strict=True))


@pytest.fixture(scope="module")
def bench(benchmark_module):
    return benchmark_module("soil")


@pytest.fixture(scope="module")
def robot(bench):
    return bench.rig()


def test_volume_is_kept(bench):
    assert bench.volume_error() < 1e-6


def test_a_pile_rests_at_its_angle_in_every_direction(bench):
    repose = np.array([25.0, 35.0, 45.0])
    assert abs(bench.pile_slopes(repose, loads=2) - repose[:, None]).max() < 2


def test_a_smooth_upright_blade_meets_rankines_passive_force(bench):
    draught, down, depth = bench.blade_force(VALUES | {"soil.blade_friction": 0}, 0.4, np.pi / 2)
    assert draught == pytest.approx(bench.rankine(*SOILS, depth), rel=0.01)
    assert (abs(down) < 0.01 * draught).all()


def test_a_raked_blade_meets_mckyess_force(bench):
    *force, depth = bench.blade_force(VALUES, 0.3, 0.6)
    assert np.array(force) == pytest.approx(
        np.array(bench.mckyes(*SOILS, SOILS[2] * 2 / 3, depth, 0.6)), rel=0.01
    )


@given(st.floats(0, 5e4), st.floats(0.05, 0.7), st.floats(0, 1), st.floats(0.3, 1.3))
def test_the_weakest_plane_is_that_of_a_search(bench, cohesion, friction, share, rake):
    force, angle = Strength(1800 * 9.81, cohesion, friction, share * friction).cutting(
        0.3, 0.3, rake
    )
    draught, _ = bench.mckyes(1800, cohesion, friction, share * friction, 0.3, rake)
    assert force * np.sin(angle) == pytest.approx(draught, rel=1e-4)


def test_the_bearing_factors_are_the_published_ones():
    """Vesić's table for 30°: Nc 30.14, Nq 18.40, Nγ 22.40."""
    soil = Strength(np.array([0, 1, 1]), np.array([1, 0, 0]), np.radians(30), 0)
    found = soil.bearing(np.array([0, 1, 0]), 1, np.array([0, 0, 2]))
    assert found == pytest.approx([30.14, 18.40, 22.40], abs=0.01)


def test_a_cohesive_bank_stands_and_sand_slumps(bench, robot):
    worlds = rg.Worlds(robot, {"soil.cohesion": np.array([5e3, 0])})
    rows = [*bench.cycle(0.25), *bench.cycle(0.5)]
    true = bench.follow(worlds, rows).true
    clay, sand = np.diff(worlds.surface.heights[:, 13, :9]).min(axis=1) / -0.2
    assert clay > 2.4 and sand == pytest.approx(np.tan(0.58), abs=0.03)
    assert true["soil.trench.depth[5]"][0, -1] == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("heading", [0.0, 0.4, np.pi / 4, np.pi])
def test_a_cut_takes_its_swept_volume_on_any_heading(bench, heading):
    text = bench.RIG.replace('"carriage"', f'"carriage" euler="0 0 {np.degrees(heading)}"')
    worlds = rg.Worlds(bench.rig(replace(bench.SOIL, corner=(-3.23, -3.31), lines=()), text))
    true = bench.follow(worlds, [(0, -1, 0, -0.2, 0.7), (4, 2, 0, -0.2, 0.7)]).true
    carried, x = (true[name][0, [41, 153]] for name in ("soil.carried", "joint.x.position"))
    assert np.diff(carried) == pytest.approx(0.2 * np.diff(x), rel=0.02)


def test_a_bucket_fills_to_its_capacity_and_the_load_weighs_on_it(bench, robot):
    rows = [*bench.cycle(0.6)[:4], (1, 3, 0, -0.6, -0.6), (1, 3, 0, 2, -0.6), (2, 3, 0, 2, -0.6)]
    true = bench.follow(rg.Worlds(robot), rows).true
    assert true["soil.carried"].max() == pytest.approx(0.8)
    assert true["soil.mass"][0, -1] == pytest.approx(0.8 * 1800)
    force = np.hypot(*(true[f"mount.pin.force[{axis}]"][0, -1] for axis in "xz"))
    assert force == pytest.approx(9.81 * (500 + 0.8 * 1800), rel=1e-3)


def motor_on(bench, axis, integrator):
    """The rig, with a plain force on one axis and soil that steps at only 5 Hz."""
    servo = f'<position name="{axis}" joint="{axis}" kp="1e7" kv="5e5"/>'
    text = bench.RIG.replace(servo, f'<motor name="{axis}" joint="{axis}"/>')
    soil = replace(bench.SOIL, update_rate=5.0)
    return bench.rig(soil, text.replace("discrete", integrator).replace("0.025", "0.005"))


@pytest.mark.parametrize("integrator", ["discrete", "implicitfast"])
def test_a_weak_push_stalls_and_is_not_thrown_back(bench, integrator):
    needed, _ = bench.mckyes(1800, 5e3, 0.58, 0.58 * 2 / 3, 0.4, 1.18)
    worlds = rg.Worlds(motor_on(bench, "x", integrator), count=3)
    sent = {"actuator.x.ctrl": needed * np.array([0, 0.8, 1.2])}
    held = {"actuator.z.ctrl": -0.4, "actuator.pitch.ctrl": 1.18}
    worlds.reset({"joint.z.position": -0.4, "joint.pitch.position": 1.18})
    idle, weak, strong = worlds.advance(sent | held, 200).true["joint.x.position"]
    assert abs(idle).max() < 0.002 and abs(weak).max() < 0.002 and strong[-1] > 0.3


def test_the_ground_bears_a_flat_bucket_and_lets_it_go(bench):
    worlds = rg.Worlds(motor_on(bench, "z", "discrete"), count=2)
    worlds.reset({"joint.x.position": 2.0, "joint.z.position": -0.02})
    pushed = {"actuator.x.ctrl": 2.0, "actuator.z.ctrl": np.array([-2e4, 1.1e4])}
    down, up = worlds.advance(pushed, 200).true["joint.z.position"][:, -1]
    assert down == pytest.approx(-0.02, abs=0.002)
    assert up == pytest.approx(-0.02 + (11 - 9.81) / 2, abs=0.02)


def test_a_world_is_the_same_alone_and_after_a_restart(bench, robot):
    values = VALUES | {"soil.roughness": 0.05, "soil.pattern": np.array([0.1, 0.5, 0.9])}
    together, alone = rg.Worlds(robot, values), {n: np.ravel(v)[-1] for n, v in values.items()}
    bench.follow(together, bench.cycle(0.4))
    bench.follow(single := rg.Worlds(robot, alone), bench.cycle(0.4))
    assert single.surface.heights[0] == pytest.approx(together.surface.heights[2], abs=1e-6)
    dug, fresh = together.surface.heights, rg.Worlds(robot, alone)
    fresh.reset({"joint.z.position": 1.0})
    together.restart([0], fresh, [0])
    assert np.array_equal(together.surface.heights, [fresh.surface.heights[0], *dug[1:]])
    assert fresh.surface.heights.std() == pytest.approx(0.05, rel=0.3)


def test_a_window_starts_from_the_ground_as_it_was_dug(bench, robot):
    """Even in the last part of a log, cut off from its past."""
    (log,), worlds = bench.dug_logs(robot, {}, 1, 2, seed=0), rg.Worlds(robot)
    windows = cut_windows(robot, [log.between(20.2, 21.0)])
    (earth,) = pasts(robot, windows, {}).values()
    sent = {name: series.values[None] for name, series in log.stretches[0].commands.items()}
    worlds.reset(dict(zip(bench.JOINTS, bench.cycle(0)[0][1:], strict=True)))
    ticks = round(windows.starts[0] / worlds.timestep)
    true = worlds.advance({name: values[:, :ticks] for name, values in sent.items()}, ticks).true
    assert earth.carried[0] == pytest.approx(true["soil.carried"][0, -1], abs=0.06)
    assert earth.carried[0] > 0.3 and abs(worlds.surface.heights).max() > 0.4
    assert abs(earth.heights[0] - worlds.surface.heights[0]).mean() < 0.005


def test_a_fit_finds_hard_ground_from_one_log(bench, robot):
    hidden = {"soil.density": 1550.0, "soil.cohesion": 16e3}
    logs = Logs(bench.dug_logs(robot, hidden, 1, 1, 0), bench.dug_logs(robot, hidden, 1, 1, 1))
    twin = rg.fit(robot, logs, priors=bench.soil_alone(robot) | {"soil.friction": 0.58})
    for name, value in hidden.items():
        assert twin.parameters[name].value == pytest.approx(value, rel=0.12)


def test_a_project_takes_its_ground_from_a_site_and_the_twin_keeps_it(bench, tmp_path):
    rise = np.tile(100 + 0.1 * np.arange(21.0), (21, 1))  # along the site's x
    save_site(Site(Terrain((0, 0), 1.0, rise)), tmp_path / "site")
    (tmp_path / "rig.xml").write_text(bench.RIG)
    names = ("body", "edge", "heel", "lip", "width", "capacity", "corner", "size")
    settings = "\n".join(f"{name} = {json.dumps(getattr(bench.SOIL, name))}" for name in names)
    text = f"""model = "rig.xml"\n[[effects]]\nname = "soil"\n{settings}
    lines = [{{ name = "trench", start = [0, 0], end = [3, 0] }}]
    site = {{ path = "site", at = [10, 8], heading = {np.pi / 2} }}"""
    (project := tmp_path / "realgap.toml").write_text(text)
    robot = rg.load(project).robot
    (worlds := rg.Worlds(robot)).reset()
    y = robot.effects[0].grid.nodes[1]
    assert worlds.surface.heights[0] == pytest.approx(-0.1 * y, abs=1e-3)
    rg.Twin.ideal(robot).save(tmp_path / "out")
    assert rg.Twin.load(tmp_path / "out").robot.effects == robot.effects
    project.write_text(text.replace("[10, 8]", "[10, 18]"))
    with pytest.raises(rg.InputError, match=r'"soil": site: .* reaches past'):
        rg.load(project)


def test_bullet_refuses_what_it_would_only_half_apply(bench, robot):
    pytest.importorskip("pybullet")
    with pytest.raises(rg.InputError, match="only the engine mujoco"):
        rg.Worlds(robot, engine="pybullet").advance({}, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"edge": (0, 0)}, "edge must be a list of 3 numbers"),
        ({"lip": (1, 0, 0)}, "corners of a triangle"),
        ({"cell": 0.6}, "at most half of the width"),
        ({"size": (100, 100)}, "501 × 501 nodes"),
        ({"capacity": -1}, "capacity 0 or more"),
        ({"ground": ((0, 1), (2,))}, "33 lists of 33 heights"),
        ({"lines": ({"name": "a", "start": (0, 0), "end": (9, 0)},)}, '"a" leaves the grid'),
        ({"lines": ({"name": "a", "begin": (0, 0)},)}, 'lines: there is no setting "begin"'),
        ({"areas": ({"name": "a", "low": (8, 8), "high": (9, 9)},)}, '"a" is off the grid'),
        ({"friction": 33}, "friction must be from 0.05 to 0.9"),
    ],
)
def test_bad_settings_are_named(bench, settings, message):
    with pytest.raises(rg.InputError, match=message):
        rg.Worlds(bench.rig(replace(bench.SOIL, **settings)))
