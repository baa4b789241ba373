"""Fleets: the pooling against closed forms, and the command on simulated poles."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import realgap as rg
from realgap.identification.evidence import Quadratic
from realgap.monitoring import Fleet, fit_fleet
from realgap.monitoring.fleet import fitting, scatter
from realgap.monitoring.fleet.odd import chances, find_odd
from realgap.monitoring.fleet.quadratics import joined, loosened, straightened
from realgap.monitoring.fleet.scatter import Hierarchy
from realgap.project import stages
from realgap.project.fleet import unit_folders
from realgap.project.trials import ledger_of
from realgap.tasks import TrainedPolicy

USUAL = {
    "joint.hinge.damping": 0.03,
    "joint.hinge.friction": 0.05,
    "actuator.hinge.delay": 0.015,
    "sensor.hinge.position.noise": 0.0005,
    "sensor.hinge.velocity.noise": 0.02,
}
WEAK = "../<b>weak</b>"


def measured(values, error):
    """Evidence that gives each feature directly."""
    return [Quadratic(np.eye(len(row)) / error, row / error) for row in np.array(values, float)]


def plain(width):
    return Hierarchy(np.zeros(width), 1e3 * np.eye(width), np.eye(width))


def odd_among(values, hierarchy=None, suspects="abcdefgh"):
    units = dict(zip("abcdefgh", measured(values, 0.1), strict=False))
    hierarchy = hierarchy or plain(len(values[0]))
    return find_odd(hierarchy, units, suspects, np.random.default_rng(0), lambda: None)


def test_pooling_is_the_weighted_mean_of_a_random_effects_model():
    values, errors, between = np.array([1.0, 2.0, 4.0]), np.array([0.1, 0.5, 1.0]), 0.7
    units = [measured([[v]], e)[0] for v, e in zip(values, errors, strict=True)]
    centre = joined(loosened(unit, np.array([[between]])) for unit in units)
    weights = 1 / (errors**2 + between**2)
    assert centre.root.item() ** 2 == pytest.approx(weights.sum())
    assert centre.target.item() / centre.root.item() == pytest.approx(
        np.average(values, weights=weights)
    )


def test_sampled_sizes_follow_their_exact_posterior(monkeypatch):
    monkeypatch.setattr(scatter, "_DRAWS", 700)
    values = np.array([3.0, -4.0, 1.0, 6.0, -2.0])
    drawn = plain(2).sizes(
        [Quadratic(np.array([[2.0, 0]]), np.array([2 * v])) for v in values],
        np.random.default_rng(0),
    )
    logs = np.linspace(-5, 6, 2000)
    variance = np.exp(2 * logs) + 0.25
    density = (
        stats.norm.pdf(logs, 0, np.log(3)) * variance**-2 * np.exp(-5 * values.var() / variance / 2)
    )
    mean = np.average(logs, weights=density)
    assert np.log(drawn[:, 0]).mean() == pytest.approx(mean, abs=0.05)
    assert np.log(drawn[:, 0]).var() == pytest.approx(
        np.average((logs - mean) ** 2, weights=density), rel=0.25
    )
    assert np.log(drawn[:, 1]).std() == pytest.approx(np.log(3), rel=0.1)  # unseen: its prior


def test_the_chance_of_a_departure_is_that_of_students_prediction():
    others, value = np.array([0.3, -1.2, 0.8, 1.9, -0.4, 0.1, -0.9]), 5.0
    ranks = (np.arange(400) + 0.5) / 400
    sizes = others.std(ddof=1) * np.sqrt(6 / stats.chi2.ppf(ranks, 6))
    unit, *rest = measured(np.array([value, *others])[:, None], 1e-3)
    distance = (value - others.mean()) / others.std(ddof=1) / np.sqrt(1 + 1 / 7)
    (found,) = chances(*plain(1).surprise(unit, rest, sizes[:, None]))
    assert 1 < found / (2 * stats.t.sf(distance, 6)) < 1.5  # it errs on the safe side


def test_straightened_rays_do_not_meet_at_nothing():
    rays = [Quadratic(np.array([[1.0, -ratio]]), np.zeros(1)) for ratio in (1.9, 2.1)]
    for line, ratio in zip(straightened(rays, 1, 1.0), (1.9, 2.1), strict=True):
        assert line.root @ [ratio, 1] == pytest.approx(line.target)
        assert line.root[0] == pytest.approx([1, -2])


@pytest.fixture
def values():
    even = stats.norm.ppf((np.arange(8) + 0.5) / 8)
    return np.column_stack([even, np.roll(even, 3)])


def test_a_wide_but_even_scatter_is_not_odd(values):
    assert not odd_among(10 * values)


def test_two_units_with_one_fault_do_not_hide_each_other(values):
    values[[2, 5], 1] += 20
    found = odd_among(values)
    assert {name: [d.trait for d in own] for name, own in found.items()} == {"c": [1], "f": [1]}
    assert found["c"][0].size == pytest.approx(20, abs=3)


def test_both_of_two_faults_are_named_and_so_is_a_trait_that_looks_the_same(values):
    values[3] += [30, 15]
    alike = replace(plain(2), directions=np.array([[1.0, 0, 0], [0, 1, 1]]))
    first, second = odd_among(values, alike)["d"]
    assert (first.trait, first.rivals) == (0, ())
    assert {second.trait, *second.rivals} == {1, 2}


def test_only_a_suspect_among_three_or_more_is_flagged(values):
    values[0] += 1000
    assert list(odd_among(values[:3])) == ["a"]
    assert not odd_among(values[:2])
    assert not odd_among(values[:3], suspects="b")


def test_every_name_gets_a_folder_of_its_own_inside_units():
    names = ["left", "Left", "..", "/etc", "a/../../b", "a\\b", "nul", "é", "è", "x" * 300]
    folders = unit_folders(names)
    assert folders["left"] == "units/left"
    assert len({folder.casefold() for folder in folders.values()}) == len(names)
    for folder in folders.values():
        own = folder.removeprefix("units/")
        assert own.replace("_", "a").replace(".", "", 1).isalnum() and own.isascii()
        assert len(own) < 60 and own.partition(".")[0] not in ("", "nul")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "names no units"),
        ('a = "logs/fit-1.csv"', "two units or more"),
        ('a = "logs/fit-*.csv"\nb = "logs/copy.csv"', 'a log of unit "b" and of unit "a"'),
        ('a = "logs/fit-1.csv"\nb = "logs/none.csv"', '[fleet]: unit "b": no file matches'),
        ('a = 3\nb = "logs/fit-1.csv"', '"a" must list paths'),
        ('a.1 = "logs/fit-1.csv"', "in quotes"),
    ],
)
def test_mistakes_in_the_table_are_named(folder, edit, cli, table, message):
    shutil.copy(folder / "logs/fit-1.csv", folder / "logs/copy.csv")
    edit("[record]", f"[fleet]\n{table}\n[record]")
    status, _, err = cli("fleet", folder)
    assert status == 2 and message in err


def test_the_command_names_a_weak_motor_and_leaves_it_out(
    folder, edit, cli, pole, simulate, monkeypatch
):
    monkeypatch.setattr("realgap.report.fleet._MOST_PLOTTED", 1)
    fits = []  # each unit's own, which `--with-odd` does not alter

    def fit_once(*given, fit=fitting.fit_alone):
        fits[:] = fits or fit(*given)
        return fits

    monkeypatch.setattr(fitting, "fit_alone", fit_once)
    table = ""
    for i, (name, gain) in enumerate({WEAK: 0.6, "a": 1.01, "b": 0.99}.items()):
        own = {"actuator.hinge.gain": gain, "actuator.hinge.delay": 0.015 + 0.001 * i}
        ((part,),) = (g.stretches for g in simulate(pole, USUAL | own, 0.7, 1, 2.1, seed=i))
        series = [*part.commands.values(), *(part.measurements[n] for n in pole.measurements)]
        rows = np.column_stack([series[0].time, *(s.values for s in series)])
        np.savetxt(
            folder / f"{i}.csv", rows, "%.6f", ",", header="time,tau,angle,speed", comments=""
        )
        table += f'"{name}" = "{i}.csv"\n'
    edit('fit = ["logs/fit-*.csv"]\nholdout = ["logs/held.csv"]', 'time = "time"')
    edit("[record]", f'[fit]\n"sensor.*.delay" = 0\n[fleet]\n{table}[record]')
    edit("rounds = 6", "rounds = 1")
    edit("seconds = 1.5", "seconds = 0.2")
    out = folder / "out/fleet"
    (out / "units/sold").mkdir(parents=True)
    (out / "units/sold/twin.json").touch()

    status, found, _ = cli("fleet", folder, "--json")
    assert (status, found["odd"], found["pooled"]) == (1, [WEAK], ["a", "b"])
    (difference,) = found["units"][WEAK]["differences"]
    assert difference["name"] == "actuator.hinge.gain"
    assert difference["value"] == pytest.approx(0.6, abs=0.04)
    assert "body.pole.com[y]" in found["untold"]
    stored = json.loads((out / "fleet.json").read_text())
    assert stored == {"format": "realgap.fleet", "version": 1, **found}

    folders = {out / unit["folder"] for unit in found["units"].values()}
    assert set((out / "units").iterdir()) == folders and len(folders) == 3
    weak = rg.Twin.load(out / found["units"][WEAK]["folder"])
    assert weak.combinations["joint.hinge.moment"].value == pytest.approx(0.125, rel=0.06)
    unseen = stages.stored_twin(rg.load(folder), fleet=True).spread.draw(400)
    low, high = np.percentile(unseen["actuator.hinge.gain"], [5, 95])
    assert 0.9 < low < 0.99 and 1.01 < high < 1.1
    low, high = np.percentile(unseen["actuator.hinge.delay"], [5, 95])
    assert low < 0.016 and 0.017 < high < 0.025
    page = (out / "fleet.html").read_text()
    assert "<b>weak" not in page and "&lt;b&gt;weak&lt;/b&gt; is odd" in page

    assert cli("train", folder, "--fleet")[0] == 0
    low, high = TrainedPolicy.load(folder / "out/policy.json").training_ranges[
        "actuator.hinge.gain"
    ]
    assert 0.9 < low < high < 1.1
    status, found, _ = cli("watch", folder, folder / "0.csv", folder / "1.csv", "--fleet", "--json")
    assert (status, [log["changed"] for log in found["logs"]]) == (1, [["actuator.hinge.gain"], []])
    assert not found["trends"]
    found = cli("diagnose", folder, folder / "0.csv", "--fleet", "--policy", "none", "--json")[1]
    assert found["causes"][0]["name"] == "actuator.hinge.gain"
    assert cli("trials", folder, "--fleet")[0] == 0
    (prediction,) = ledger_of(rg.load(folder)).predictions.values()
    assert prediction.success.trials == 400
    for command, flag in (("watch", "--update"), ("repair", "--accept")):
        status, _, err = cli(command, folder, folder / "0.csv", "--fleet", flag)
        assert status == 2 and "the fleet's" in err
    status, found, _ = cli("fleet", folder, "--with-odd", "--json")
    assert (status, found["odd"], found["pooled"]) == (1, [WEAK], [WEAK, "a", "b"])
    gain = found["quantities"]["actuator.hinge.gain"]
    assert gain["high"] / gain["low"] > 1.4


def test_two_units_cannot_tell_which_is_odd(pole, simulate):
    known = {"body.pole.mass": 0.5, "body.pole.com[*]": {"scale": 1}, "joint.*.armature": 0}
    known |= {"body.pole.inertia[*]": {"scale": 1}, "sensor.*.noise": 0, "*.delay": 0}
    units = {
        name: simulate(
            pole,
            USUAL | {"joint.hinge.friction": friction, "actuator.hinge.delay": 0},
            0.7,
            1,
            2.1,
            seed=i,
        )
        for i, (name, friction) in enumerate({"new": 0.03, "worn": 0.1}.items())
    }
    fleet = fit_fleet(replace(pole, priors=known), units)
    assert isinstance(fleet, Fleet) and not fleet.odd and not fleet.can_tell
    assert "cannot tell which of two units" in str(fleet) and "simulated" in str(fleet)
    friction = fleet.quantities["joint.hinge.friction"]
    assert friction.differs and friction.low < 0.04 and friction.high > 0.09
    assert not fleet.quantities["joint.hinge.damping"].differs
