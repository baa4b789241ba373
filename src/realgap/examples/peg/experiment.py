"""The whole loop on the new cell, and then the cell's life."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import realgap as rg
from realgap import report
from realgap.parameters import Randomness
from realgap.tasks import TrainedPolicy, run_episodes

from .ageing import DRYING, MEMORY, WARMING, Stage, aged, for_life, watched

AGES = (0.0, 0.25, 0.5, 0.75, 1.0)
TRIALS = 100
COLOURS = {"fixed": "#e07b00", "robust": "#7a8591", "adaptive": "#1769c2"}
_POLICIES = (
    "The fixed policy is the one trained on the twin of the new cell. The other two were trained "
    f"on that twin at every age: the adaptive one with a memory of {MEMORY:g} s, the robust one "
    "with none."
)


@dataclass(frozen=True)
class Result:
    """Every figure is of the simulated stand-in."""

    success: dict[str, float]  # on the new cell: the ideal model's policy, and the twin's
    life: tuple[Stage, ...]
    simulated: bool = True

    @property
    def headline(self) -> str:
        new, old = self.life[0].rates, self.life[-1].rates
        return (
            f"Over the cell's life, the fixed policy goes from {new['fixed'].percent} to "
            f"{old['fixed'].percent}, and the adaptive one from {new['adaptive'].percent} to "
            f"{old['adaptive'].percent}."
        )

    @property
    def noticed(self) -> str:
        if (first := next((stage for stage in self.life if stage.watched.drift), None)) is None:
            return "`watch` reports no drift at any age."
        return (
            f"`watch` first reports drift at {100 * first.age:g} % of that life, where the fixed "
            f"policy succeeds in {first.rates['fixed'].percent}."
        )

    def __str__(self) -> str:
        ideal, twin = (100 * self.success[kind] for kind in ("ideal", "twin"))
        return (
            f"On the simulated stand-in, the twin's policy succeeds in {twin:g} % of the trials, "
            f"and the ideal model's in {ideal:g} %.\n{self.headline}\n{self.noticed}"
        )


def run(out: Path, seed: int = 0, device: str = "cpu") -> Result:
    project = replace(rg.load(Path(__file__).parent, out=out), history=out / "history")
    done = rg.run(project, seed=seed, device=device)
    task, say = project.task, logging.getLogger("realgap").info
    if not (task and done.policy and done.stand_in):
        page = report.write_report(done)
        raise rg.InputError(f"the run ended before its trials on a stand-in. {page} says why.")
    say("Training two policies for the cell's whole life")
    policies = {"fixed": done.policy, **for_life(project, done.twin, seed)}
    policies["adaptive"].save(out / "adaptive.json")
    life = []
    for age in AGES:
        say(f"Trying the policies, and watching the cell, at {100 * age:g} % of its life")
        cell = aged(done.stand_in.hidden, age)
        rates = {
            name: rg.success_rate(policy, task, cell, trials=TRIALS, seed=seed)
            for name, policy in policies.items()
        }
        life.append(Stage(age, rates, watched(done.policy, task, cell, done.twin, seed)))
    result = Result(
        {"ideal": done.stand_in.ideal.share, "twin": done.stand_in.twin.share}, (*life,)
    )
    holds = min(stage.rates["adaptive"].share for stage in life) >= 0.9
    verdict = report.Verdict(
        result.headline, f"{result.noticed} All simulated.", tone="good" if holds else "doubt"
    )
    worn = _worn_out(policies, task, aged(done.stand_in.hidden, AGES[-1]), seed)
    section = report.Section("As the cell ages", [*_course(result.life), worn])
    report.write_report(done, verdicts=[verdict], sections=[section])
    return result


def _course(life: tuple[Stage, ...]) -> list[Any]:
    ages = [100 * stage.age for stage in life]

    def draw(figure: Any) -> None:
        success, errors = figure.subplots(1, 2)
        for name, colour in COLOURS.items():
            rates = [stage.rates[name] for stage in life]
            success.plot(ages, [100 * r.share for r in rates], "o-", color=colour, label=name)
            low, high = [100 * r.low for r in rates], [100 * r.high for r in rates]
            success.fill_between(ages, low, high, color=colour, alpha=0.12, lw=0)
        success.set(xlabel="age (% of life)", title="Successes (%)", ylim=(-3, 103))
        success.legend()
        for age, stage in zip(ages, life, strict=True):
            if (misfit := stage.watched.misfit) is not None:
                errors.bar(age, misfit, 12, color="#c0392b" if stage.watched.drift else "#98a2ad")
        errors.set(xlabel="age (% of life)", title="The log's errors, in units of the expected")

    rows = [
        (f"{age:g}", *(s.rates[n].percent for n in COLOURS), s.watched.verdict, s.watched.message)
        for age, s in zip(ages, life, strict=True)
    ]
    return [
        report.Text(
            f"The simulated cell's axes wear out, its screws warm by {WARMING:g} K, and the peg's "
            f"coefficient of friction rises by {DRYING:g}. {_POLICIES}"
        ),
        report.Figure(draw, f"{TRIALS} trials each, with 90 % intervals. Red is reported drift."),
        report.Table(
            ("Age (%)", *map(str.capitalize, COLOURS), "watch", "What it says"),
            rows,
            "`watch` saw only the fixed policy's logs, and the twin of the new cell.",
        ),
    ]


def _worn_out(policies: dict[str, TrainedPolicy], task: rg.Task, cell: rg.Twin, seed: int) -> Any:
    keys = Randomness.seeded(seed, 1, "worn out")
    runs = {
        name: (COLOURS[name], run_episodes(policies[name], task, cell, keys, trace=True))
        for name in ("fixed", "adaptive")
    }
    return report.animation(runs, task, cell, "One random start on the worn-out stand-in.")
