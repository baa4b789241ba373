"""The whole loop, and then a look at how the twin's policy walks on each kind of ground."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path

from tabulate import tabulate

import realgap as rg
from realgap import report
from realgap.evaluation import Rate
from realgap.parameters import Randomness
from realgap.tasks import run_episodes

from .gait import Gait, on_each_ground

TRIALS = 20  # on each ground
_HEADERS = (
    "Ground", "Trials", "Successes", "Falls", "Error (m/s)", "Turn error (rad/s)",
    "Front lift (m)", "Hind lift (m)", "Duty", "Slip (m a stride)",
)  # fmt: skip
_UPHILL = {"world.ground": 1, "world.slope": 0.1, "world.step_height": 0.05}


@dataclass(frozen=True)
class Result:
    """All is of the simulated stand-in."""

    rates: dict[str, Rate]  # of the policies "ideal" and "twin"
    gaits: dict[str, Gait]  # of the twin's policy, by ground
    success: dict[str, float]

    @property
    def rows(self) -> list[tuple]:
        return [(ground, *astuple(gait)) for ground, gait in self.gaits.items()]

    def __str__(self) -> str:
        return (
            "On the simulated stand-in, the commands are followed in\n"
            f"  {self.rates['ideal']} by the policy trained on the unfitted model,\n"
            f"  {self.rates['twin']} by the one trained on the twin, which walks so:\n\n"
            + tabulate(self.rows, _HEADERS, floatfmt=".2g")
        )


def run(out: Path, seed: int = 0, device: str = "cpu") -> Result:
    project = replace(rg.load(Path(__file__).parent, out=out), history=out / "history")
    loop = rg.run(project, seed=seed, device=device)
    if not ((trials := loop.stand_in) and loop.policy and (task := project.task)):
        raise rg.InputError(f"the check stopped the run. See {report.write_report(loop)}.")
    rates = {"ideal": trials.ideal, "twin": trials.twin}
    gaits = on_each_ground(loop.policy, task, trials.hidden, TRIALS, seed)
    result = Result(rates, gaits, {name: rate.share for name, rate in rates.items()})
    hill, keys = trials.hidden.randomized(_UPHILL), Randomness.seeded(seed, 1, "hill")
    shown = report.animation(
        {"twin": ("#1f77b4", run_episodes(loop.policy, task, hill, keys, trace=True))},
        task,
        hill,
        "One trial on concrete, with a slope of 8° and steps of 5 cm, on the simulated stand-in.",
    )
    caption = (
        "The twin's policy on the simulated stand-in. Lift is the top of the median swing, and "
        "duty the share of the time on the ground. Slip includes the round foot's rolling."
    )
    section = report.Section("The gait", [shown, report.Table(_HEADERS, result.rows, caption)])
    report.write_report(loop, sections=[section])
    return result
