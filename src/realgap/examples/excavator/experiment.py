"""The whole loop, and then the work cycles of two scripted operators on the same stand-in."""

from dataclasses import dataclass, replace
from pathlib import Path

import realgap as rg
from realgap.evaluation import Rate
from realgap.monitoring import Operators, attempts, compare_operators, score_cycles
from realgap.parameters import Randomness
from realgap.project import Run
from realgap.report import cycles_section, cycles_verdict, write_report

from . import operators

TRENCHES = 4  # that each operator digs
HURRY = 1.2  # the pace of the hasty one's plan


@dataclass(frozen=True)
class Result:
    """All is of the simulated stand-in."""

    ideal: Rate
    twin: Rate
    success: dict[str, float]
    operators: str

    def __str__(self) -> str:
        return (
            "On the simulated stand-in, the trench is dug to grade in\n"
            f"  {self.ideal} by the policy trained on the unfitted model,\n"
            f"  {self.twin} by the one trained on the twin.\n"
            f"Both began by imitating a scripted operator's logs.\n{self.operators}"
        )


def compared(loop: Run) -> Operators:
    """Both dig in the same ground, and only their logs and the fitted twin judge them."""
    task, work = loop.project.task, loop.project.work
    assert task and work and loop.stand_in
    hurried = replace(task, pace=HURRY, seconds=task.seconds / HURRY)  # type: ignore[call-arg]
    keys, shifts = Randomness.seeded(loop.seed, TRENCHES, "operators"), []
    for name, operator, job in (
        ("the practised script", operators.practised, task),
        ("the hasty script", operators.hasty, hurried),
    ):
        logs = [log for log, _ in attempts(operator, job, loop.stand_in.hidden, keys)]
        shifts.append(score_cycles(loop.twin, logs, work, name=name))
    return compare_operators(*shifts)


def run(out: Path, seed: int = 0, device: str = "cpu") -> Result:
    project = replace(rg.load(Path(__file__).parent, out=out), history=out / "history")
    loop = rg.run(project, seed=seed, device=device)
    if not (trials := loop.stand_in):
        raise rg.InputError(f"the check stopped the run. See {write_report(loop)}.")
    both = compared(loop)
    write_report(loop, verdicts=[cycles_verdict(both)], sections=[cycles_section(both)])
    success = {"ideal": trials.ideal.share, "twin": trials.twin.share}
    return Result(trials.ideal, trials.twin, success, both.verdict)
