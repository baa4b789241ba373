"""A trained policy: how it learned, and how it moves."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from realgap.parameters import Randomness
from realgap.project import Run
from realgap.report.blocks import Figure, Section, Table, Text, Verdict
from realgap.report.episodes import Shown, animation
from realgap.report.page import number, write_page
from realgap.report.traces import MODEL, TWIN
from realgap.tasks import NeuralPolicy, Task, TrainedPolicy, run_episodes
from realgap.worlds import Twin

WIDENED = ("Parameter", "Unit", "Began from", "to", "Reached from", "to")
_INFERRED = 0.2  # of a parameter's variance
_TRIED = 9  # episodes, of which a typical one is shown
_POINTS = 60  # on a curve; more rounds than that are averaged


def training_sentences(policy: TrainedPolicy) -> list[str]:
    last = policy.rounds[-1]
    if not isinstance(policy, NeuralPolicy):
        return [
            f"Trained a linear policy on {policy.trained_on}.",
            f"In round {len(policy.rounds)}, the last, the kept candidates succeeded in "
            f"{100 * last.success:.0f} % of their simulated attempts.",
        ]
    recent = policy.rounds[-5:]
    said = [
        f"Trained a neural policy on {policy.trained_on}, in {last.steps:,} steps.",
        f"Its last rounds succeeded in {100 * np.mean([r.success for r in recent]):.0f} % of their "
        "simulated tests.",
    ]
    inferred = sorted(policy.infers.items(), key=lambda item: -item[1])[:5]
    if told := [f"{name} ({100 * share:.0f} %)" for name, share in inferred if share > _INFERRED]:
        said.append(f"From its history it tells these shares of the variance: {', '.join(told)}.")
    if cost := policy.caution:
        said.append(
            f"In the nominal world it earns {number(cost.reward)} a step and succeeds in "
            f"{100 * cost.success:.0f} % of {cost.trials} trials. A copy that trained on without "
            f"widening earns {number(cost.narrow_reward)} and succeeds in "
            f"{100 * cost.narrow_success:.0f} %."
        )
    return said


def widened_rows(policy: TrainedPolicy) -> list[tuple]:
    return [(w.name, w.unit, *w.began, *w.reached) for w in getattr(policy, "widened", ())]


def policy_section(run: Run, policy: TrainedPolicy, task: Task) -> Section:
    if not run.stand_in:
        return _alone(policy, task, run.project.varied(run.twin), run.seed)
    policies = {
        "trained on the twin": (policy, TWIN),
        "trained on the model": (run.stand_in.ideal_policy, MODEL),
    }
    section = _section(policies, task, run.stand_in.hidden, "the stand-in", run.seed)
    if teacher := run.project._teacher:
        copied = "the logs" if teacher == "logs" else f"the controller {teacher}"
        said = Text(
            f"Both first imitated {copied}. The curves show only PPO, which went on from there."
        )
        return Section(section.title, [said, *section.blocks])
    return section


def write_training(path: Path, policy: TrainedPolicy, task: Task, twin: Twin, seed: int) -> None:
    headline, *rest = training_sentences(policy)
    title, said = f"realgap train: {twin.robot.model.name}", [Verdict(headline, " ".join(rest))]
    write_page(path, title, said, [_alone(policy, task, twin, seed)])


def _alone(policy: TrainedPolicy, task: Task, twin: Twin, seed: int) -> Section:
    policies = {f"trained on {policy.trained_on}": (policy, TWIN)}
    return _section(policies, task, twin, twin.origin, seed)


def _section(
    policies: Mapping[str, tuple[TrainedPolicy, str]], task: Task, twin: Twin, place: str, seed: int
) -> Section:
    keys, (first, _) = Randomness.seeded(seed, _TRIED, "shown"), next(iter(policies.values()))
    keys = keys[[np.argsort(run_episodes(first, task, twin, keys).reward)[_TRIED // 2]]]
    runs = {
        name: Shown(colour, run_episodes(policy, task, twin, keys, trace=True))
        for name, (policy, colour) in policies.items()
    }
    neural = isinstance(first, NeuralPolicy)

    def draw(figure: Any) -> None:
        for axes, measure in zip(figure.subplots(1, 2), ("reward", "success"), strict=True):
            for name, (policy, colour) in policies.items():
                points = [
                    (r.steps or k, getattr(r, measure)) for k, r in enumerate(policy.rounds, 1)
                ]
                parts = np.array_split(points, min(len(points), _POINTS))
                axes.plot(
                    *np.transpose([p.mean(axis=0) for p in parts]),
                    "o-",
                    ms=3,
                    color=colour,
                    label=name,
                )
            title = "mean reward a step" if measure == "reward" else "share of successes"
            axes.set(title=title, xlabel="steps" if neural else "round")
            axes.locator_params(axis="x", integer=True)
        figure.legend(handles=list(axes.lines), loc="outside upper center", ncols=2)

    tested = "the episodes without exploration" if neural else "the kept candidates"
    blocks: list[Any] = [
        Figure(draw, f"Training: {tested} of each round, in that round's worlds.", height=2.4),
        animation(
            runs,
            task,
            twin,
            f"One simulated episode in {place}: the median of {_TRIED}, by reward.",
        ),
    ]
    if rows := widened_rows(first):
        blocks.append(
            Table(WIDENED, rows, "How far the 5 and 95 % points of each range were moved out.")
        )
    return Section("The policy", blocks)
