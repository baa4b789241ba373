"""The whole loop, and then both policies on a block of foam that really deforms."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import realgap as rg
from realgap import report
from realgap.evaluation import Rate
from realgap.parameters import Randomness
from realgap.tasks import Outcomes, Policy, run_episodes

from . import sponge

TRIALS = 20  # on the foam, which is slow to simulate
COLOURS = {"ideal": "#c0392b", "twin": "#1f77b4"}


@dataclass(frozen=True)
class Result:
    """All is of the simulated stand-in. Each table has the policies "ideal" and "twin"."""

    goods: dict[str, Rate]
    foam: dict[str, Rate]
    success: dict[str, float]

    def __str__(self) -> str:
        return "\n".join(
            f"On the simulated stand-in, {what}:\n"
            f"  {rates['ideal']} by the policy trained on the unfitted model,\n"
            f"  {rates['twin']} by the one trained on the twin."
            for what, rates in (("the goods are carried", self.goods), ("and the foam", self.foam))
        )


def on_foam(policy: Policy, gripper: rg.Twin, seed: int, trials: int) -> Outcomes:
    keys = Randomness.seeded(seed, trials, "foam")
    return run_episodes(policy, sponge.CarrySponge(), sponge.with_sponge(gripper), keys, trace=True)


def run(out: Path, seed: int = 0, device: str = "cpu") -> Result:
    project = replace(rg.load(Path(__file__).parent, out=out), history=out / "history")
    loop = rg.run(project, seed=seed, device=device)
    if not ((trials := loop.stand_in) and loop.policy):
        raise rg.InputError(f"the check stopped the run. See {report.write_report(loop)}.")
    tried = {
        name: on_foam(policy, trials.hidden, seed, TRIALS)
        for name, policy in (("ideal", trials.ideal_policy), ("twin", loop.policy))
    }
    foam = {name: Rate.of(outcomes.success.sum(), TRIALS) for name, outcomes in tried.items()}
    rows = [
        (name, str(foam[name]), 1000 * float(np.nanmax(sponge.squashed(outcomes.trace))))
        for name, outcomes in tried.items()
    ]
    shown = report.animation(
        {name: (COLOURS[name], outcomes) for name, outcomes in tried.items()},
        sponge.CarrySponge(),
        sponge.with_sponge(trials.hidden),
        "The first trial of each policy, on the simulated stand-in.",
    )
    table = report.Table(("Policy", "Carried", "Squeezed by at most (mm)"), rows)
    said = report.Verdict(
        f"The twin's policy carries a block of foam in {foam['twin'].percent} of {TRIALS} trials.",
        "It never trained on anything that deforms. All on the simulated stand-in.",
    )
    section = report.Section("A block of foam", [shown, table])
    report.write_report(loop, verdicts=[said], sections=[section])
    goods = {"ideal": trials.ideal, "twin": trials.twin}
    return Result(goods, foam, {name: rate.share for name, rate in goods.items()})
