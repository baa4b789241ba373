"""Train on a twin; give the stand-in a weaker motor and a slower link; let it fail; repair."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import realgap as rg
from realgap.evaluation import Rate
from realgap.monitoring import attempts
from realgap.parameters import Randomness
from realgap.project import record
from realgap.report import Section, Table, Verdict, write_page

CHANGES = {
    "actuator.foot.gain": {"uniform": [0.7, 0.85]},
    "actuator.foot.delay": {"uniform": [0.07, 0.085]},
}
ATTEMPTS = 5


@dataclass(frozen=True)
class Result:
    """Every rate is of the simulated stand-in."""

    attempts: int
    causes: tuple[str, ...]
    moved: tuple[tuple[str, float, float, float], ...]  # name, before, refitted, truth
    unchanged: Rate
    before: Rate
    after: Rate
    success: dict[str, float]

    def __str__(self) -> str:
        return "\n".join(
            [
                f"On the simulated stand-in, the policy succeeds in {self.unchanged}.",
                f"Once the stand-in has changed: {self.before}.",
                *(f"  Diagnosis: {cause}" for cause in self.causes),
                *(
                    f"  Refit: {n} from {a:.3g} to {b:.3g}; truly {c:.3g}"
                    for n, a, b, c in self.moved
                ),
                f"After a repair from {self.attempts} attempts: {self.after}.",
            ]
        )


def run(out: Path, seed: int = 0, device: str = "cpu") -> Result:
    project = rg.load(Path(__file__).parent, out=out)
    task, hidden = project.task, tomllib.loads(project.path.read_text())["stand_in"]
    assert task is not None
    record(project, seed=seed)
    twin = rg.fit(project.robot, project.logs, seed=seed)
    policy = rg.train(task, twin, project.training, seed=seed, device=device)

    new = rg.Twin.ideal(project.robot).randomized(hidden)
    drawn = new.randomized(CHANGES).spread.draw(1, seed=seed)
    changed = new.randomized({name: float(drawn[name][0]) for name in CHANGES})
    tried = attempts(policy, task, changed, Randomness.seeded(seed, ATTEMPTS, "attempts"))
    found = rg.repair(policy, task, twin, [log for log, _ in tried], project.training, seed=seed)

    unchanged, before, after = (
        rg.success_rate(own, task, robot, trials=200, seed=seed)
        for own, robot in ((policy, new), (policy, changed), (found.policy, changed))
    )
    truth = rg.Worlds(changed.robot, changed.spread.centre()).values
    result = Result(
        ATTEMPTS,
        tuple(diagnosis.causes[0].message for diagnosis in found.diagnoses),
        tuple((name, r.was, r.value, float(truth[name][0])) for name, r in found.changed.items()),
        unchanged,
        before,
        after,
        {"before": before.share, "after": after.share},
    )
    headline = f"A repair from {ATTEMPTS} attempts: {before.percent} becomes {after.percent}."
    said = [Verdict(headline, f"All on a simulated stand-in. Before it changed: {unchanged}.")]
    sections = [
        Section(
            "Diagnoses", [Table(("The likeliest cause of each",), [(c,) for c in result.causes])]
        ),
        Section("The refit", [Table(("Parameter", "Was", "Refitted", "Truth"), result.moved)]),
    ]
    write_page(out / "report.html", "realgap: a repair", said, sections)
    return result
