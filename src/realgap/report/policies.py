"""A policy: how it learned, how it moves, and where it breaks."""

from typing import Any

import numpy as np

from realgap.evaluation import Margin, Stress
from realgap.parameters import Randomness
from realgap.project import Run
from realgap.report.blocks import Animation, Bar, Figure, Section, Table, Text
from realgap.report.scenes import FRAME_RATE, MOST_SECONDS, Actor, scene
from realgap.report.traces import MODEL, TWIN
from realgap.tasks import Task, Trained, run_episodes
from realgap.worlds import Twin

_HEADERS = ("Parameter", "Unit", "Centre", "Fails below", "Fails above", "Swept from", "", "to")
_LEGEND = (("holds", "holds"), ("fails", "fails"), ("trained", "seen in training"))


def margin_section(stress: Stress) -> Section:
    if not stress.margins:
        return Section(
            "Margins", [Text("None: the policy fails even at the centre of the spread.")]
        )
    breaking = [m for m in stress.margins if m.breaks]
    spare = [margin for margin in stress.margins if not margin.breaks]
    caption = (
        f"Each parameter is moved alone from the centre of {stress.tested_on}, in simulation. The "
        f"policy holds where it succeeds in {100 * stress.margin_share:.0f} % of "
        f"{stress.margin_trials} trials. Tightest first. In training, parameters that the logs tie "
        "together moved together, so one of them alone may fail inside its trained range."
    )
    blocks = [Table(_HEADERS, list(map(_row, breaking)), caption, legend=_LEGEND)]
    if spare:
        blocks.append(
            Table(_HEADERS, list(map(_row, spare)), folded=f"{len(spare)} without a failure")
        )
    return Section("Margins", blocks)


def _row(margin: Margin) -> tuple:
    low, high = margin.swept
    spans = [("untried", low, high), ("holds", *margin.holds)]
    if margin.fails_below is not None:
        spans.append(("fails", low, margin.fails_below))
    if margin.fails_above is not None:
        spans.append(("fails", margin.fails_above, high))
    if margin.trained:
        spans.append(("trained", *margin.trained))
    bar = Bar(low, high, spans, [("centre", margin.centre)])
    return (
        margin.name,
        margin.unit,
        margin.centre,
        margin.fails_below,
        margin.fails_above,
        low,
        bar,
        high,
    )


def policy_section(run: Run, policy: Trained, task: Task) -> Section:
    policies = {f"trained on {policy.trained_on}": (policy, TWIN)}
    stage, place = run.twin, f"one world of {run.twin.origin}"
    if run.stand_in:
        policies = {
            "trained on the twin": (policy, TWIN),
            "trained on the model": (run.stand_in.ideal_policy, MODEL),
        }
        stage, place = run.stand_in.hidden, "the stand-in"
    frames = max(2, int(min(task.seconds, MOST_SECONDS) * FRAME_RATE))
    actors = [
        _actor(name, *entry, task, stage, run.seed, frames) for name, entry in policies.items()
    ]

    def draw(figure: Any) -> None:
        for axes, measure in zip(figure.subplots(1, 2), ("reward", "success"), strict=True):
            for name, (learned, colour) in policies.items():
                values = [getattr(entry, measure) for entry in learned.rounds]
                axes.plot(range(1, len(values) + 1), values, "o-", ms=3, color=colour, label=name)
            title = "mean reward a step" if measure == "reward" else "share of successes"
            axes.set(title=title, xlabel="round")
            axes.locator_params(axis="x", integer=True)
        figure.legend(handles=list(axes.lines), loc="outside upper center", ncols=2)

    return Section(
        "The policy",
        [
            Figure(
                draw, "Training: the kept candidates of each round, in that round's worlds.", 2.4
            ),
            Animation(
                scene(stage.robot.model.compiled, actors, 0.0, frames),
                f"One simulated episode in {place}.",
            ),
        ],
    )


def _actor(
    name: str, policy: Trained, colour: str, task: Task, twin: Twin, seed: int, frames: int
) -> Actor:
    outcome = run_episodes(policy, task, twin, Randomness.seeded(seed, 1, "shown"), trace=True)
    times, state = np.arange(frames) / FRAME_RATE, {}
    for signal, (values,) in outcome.trace.items():
        state[signal] = np.interp(times, (1 + np.arange(len(values))) / task.rate, values)
    ends = None if outcome.success[0] else min(int(outcome.seconds[0] * FRAME_RATE), frames - 1)
    return Actor(name, colour, state, ends)
