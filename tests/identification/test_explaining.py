import tomllib
from dataclasses import replace
from types import SimpleNamespace

import pytest

import realgap as rg
from realgap.examples.pendulum.cogging import Cogging
from realgap.identification.explaining import choosing
from realgap.identification.explaining.residuals import describe_residual
from realgap.identification.explaining.screening import Lead
from realgap.identification.explaining.trials import Trial
from realgap.identification.scales import scales_of
from realgap.identification.solving import solve
from realgap.identification.unknowns import choose_unknowns
from realgap.logs import Logs
from realgap.worlds.assembly import assemble

HINGE = {
    "joint.hinge.damping": 0.03,
    "joint.hinge.friction": 0.05,
    "sensor.hinge.position.noise": 5e-4,
    "sensor.hinge.velocity.noise": 0.02,
}
OWN = """
from realgap.examples.pendulum.cogging import Cogging
import realgap as rg

class Ripple(Cogging):
    def priors(self, model, scales):
        return {"joint.hinge.cogging": rg.parameters.Amount(0.01, 0.3)}
"""


def test_a_planted_effect_is_named_measured_and_written(folder, edit, cli):
    edit("[stand_in]", '[stand_in]\neffects = ["dead_zone"]\n"actuator.hinge.dead_zone" = 0.08')
    assert cli("record", folder)[0] == 0
    status, out, _ = cli("fit", folder, "--explain")
    twin = rg.Twin.load(folder / "out")
    (kept,) = twin.explanation.kept
    assert (status, kept.name, kept.part, kept.left_out) == (0, "dead_zone", "hinge", True)
    assert twin.parameters["actuator.hinge.dead_zone"].value == pytest.approx(0.08, rel=0.1)
    assert {"backlash", "stribeck", "lag"} <= {tried.name for tried in twin.explanation.rejected}
    assert "twin.xml cannot hold actuator.hinge.dead_zone" in out
    line = out[out.index("effects = [") : out.index("\n]") + 2]
    assert tomllib.loads(line) == {"effects": [{"name": "dead_zone", "actuator": "hinge"}]}


def test_an_effect_in_the_held_out_logs_alone_is_not_chosen(pole, simulate):
    other = replace(pole, effects=[rg.effects.ForceOffset("hinge", offset=0.2)])
    logs = Logs(tuple(simulate(pole, HINGE)), tuple(simulate(other, HINGE, seed=3)))
    twin = rg.fit(pole, logs, explain=True)
    assert twin.explanation.kept == twin.robot.effects == ()
    assert "little is left to explain" in twin.explanation.residual[0]


def test_what_no_effect_explains_is_described(pole, simulate):
    cogged = replace(pole, effects=[Cogging("hinge", 40)])
    logs = simulate(cogged, {**HINGE, "joint.hinge.cogging": 0.1}, count=1)
    unknowns = choose_unknowns(assemble(pole), scales_of(assemble(pole), logs), {})
    said = describe_residual(solve(unknowns, logs, 0.5, lambda: None), logs)
    assert "repeats every 0.16 of its position" in " ".join(said)


def test_a_project_s_own_effect_is_tried_and_reported(folder, edit, cli):
    (folder / "own.py").write_text(OWN)
    entry = 'effects = [{ name = "own:Ripple", joint = "hinge" }]'
    edit("[stand_in]", f'[explain]\n{entry}\n[stand_in]\n{entry}\n"joint.hinge.cogging" = 0.08')
    edit("fit-*.csv", "fit-1.csv")
    text = (folder / "realgap.toml").read_text()
    (folder / "realgap.toml").write_text(text[: text.index("[task]")])
    status, result, _ = cli("run", folder, "--explain", "--json")
    assert (status, result["explanation"]["kept"][0]["name"]) == (0, "own:Ripple")
    assert "Missing physics" in (folder / "out/report.html").read_text()


def test_an_effect_with_nothing_to_fit_is_refused(pole, simulate):
    with pytest.raises(rg.InputError, match="Cogging has no parameter with a prior"):
        rg.fit(pole, simulate(pole, HINGE, count=1, seconds=2), explain=[Cogging("hinge")])


def test_the_first_lead_and_ones_own_effects_are_fitted_on_a_faint_promise(monkeypatch):
    leads = [
        Lead(Cogging(name), {}, gain, {})
        for name, gain in zip("abcd", (9e-3, 8e-3, 7e-3, 1e-4), strict=True)
    ]
    monkeypatch.setattr(choosing, "left_out_errors", lambda base: None)
    monkeypatch.setattr(choosing, "fit_lead", lambda *given: None)
    monkeypatch.setattr(choosing, "judge", lambda _, __, lead, ___: Trial(lead, None, 0.0, 0.0))
    base, own = SimpleNamespace(objective=None), [Cogging("c"), Cogging("d")]
    trials = choosing._trials(base, leads[:2], leads, own)
    assert [trial.lead.effect.joint for trial in trials] == ["a", "c"]
