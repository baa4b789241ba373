"""A stress test: the failures that it found, and how the policy behaves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap.errors import several
from realgap.evaluation import Replay, Stress, wording
from realgap.report.blocks import Animation, Figure, Section, Table, Text, Tone, Verdict
from realgap.report.episodes import Shown, animation, curves
from realgap.report.margins import margin_section
from realgap.report.page import write_page
from realgap.report.traces import TWIN
from realgap.tasks import Outcomes, Policy, Scenario, Task, run_episodes
from realgap.tasks.cases import usual_starts
from realgap.tasks.scenario import extended, scenario_cases
from realgap.worlds import Twin
from realgap.worlds.reach import advice

_FAILING = "#c0392b"


def tone_of(share: float) -> Tone:
    return "good" if share >= 0.9 else "doubt" if share >= 0.7 else "bad"


def stress_verdicts(stress: Stress) -> Iterator[Verdict]:
    where = wording.where(stress)
    blown = f"{several(stress.diverged, 'simulation')} blew up, which counts as failing." * bool(
        stress.diverged
    )
    details = (
        f"{stress.success}.",
        blown,
        wording.loop_sentence(stress),
        *wording.engine_sentences(stress),
    )
    yield Verdict(
        f"The policy succeeds in {stress.success.percent} of simulated trials{where} across "
        f"{stress.tested_on}.",
        " ".join(filter(None, details)),
        tone=tone_of(stress.success.share),
    )
    if (search := stress.search) and search.failures:
        likeliest = f"The likeliest found is {wording.failure_sentence(search.failures[0])}"
        yield Verdict(wording.search_sentence(search), likeliest, tone="plain")
    elif search:
        headline, _, detail = wording.search_sentence(search).partition(". ")
        yield Verdict(f"{headline}.", detail)
    if failing := [replay.scenario.name for replay in stress.replays if not replay.success]:
        headline = f"It fails {len(failing)} of {several(len(stress.replays), 'stored scenario')}."
        yield Verdict(headline, ", ".join(failing), tone="doubt")
    if stress.conduct and stress.conduct.warnings:
        headline = "The policy may be exploiting the simulator."
        yield Verdict(headline, " ".join(stress.conduct.warnings), tone="doubt")
    if stress.beyond_reach:
        headline = "The policy goes beyond the motion that the twin was fitted on."
        yield Verdict(headline, advice(stress.beyond_reach), tone="doubt")


def stress_sections(stress: Stress, policy: Policy, task: Task, twin: Twin) -> Iterator[Section]:
    if stress.engine:
        return
    for failure in stress.search.failures if stress.search else ():
        yield scenario_section(failure.scenario, policy, task, twin)
    yield Section(
        "Behaviour", [Table(t.headers, t.rows, t.caption) for t in wording.tables(stress)]
    )
    yield margin_section(stress)


def scenario_section(scenario: Scenario, policy: Policy, task: Task, twin: Twin) -> Section:
    """Beside it runs the same noise in the usual world, with no event. That has the same start,
    unless it would fail too, and from the usual start would not."""
    twin = extended(twin, [scenario])

    def run(own: Scenario) -> Outcomes:
        return run_episodes(policy, task, twin, scenario_cases([own], task, twin), trace=True)

    usual, caption = replace(scenario, values={}, events=()), "Simulated, from the same start."
    name, beside = "the usual world", run(usual)
    if not beside.success[0] and task.smooth_starts:
        start = {n: float(np.median(own)) for n, own in usual_starts(task, twin).items()}
        if (other := run(replace(usual, start=start))).success[0]:
            name, beside, caption = "the usual world and start", other, "Simulated."
    runs = {"this scenario": Shown(_FAILING, run(scenario)), name: Shown(TWIN, beside)}
    case = scenario.case(twin, task.seconds)
    events = tuple(incident.fixed(0) for incident in case.incidents if incident.happens[0])
    blocks: list[Animation | Figure] = [
        animation(runs, task, twin, caption),
        curves(runs, task, twin, events),
    ]
    return Section(f"Scenario {scenario.name}", [Text(scenario.about), *blocks])


def write_stress(path: Path, stress: Stress, policy: Policy, task: Task, twin: Twin) -> None:
    sections = list(stress_sections(stress, policy, task, twin))
    write_page(
        path, f"realgap stress: {twin.robot.model.name}", list(stress_verdicts(stress)), sections
    )


def write_replays(
    path: Path, replays: Sequence[Replay], policy: Policy, task: Task, twin: Twin
) -> None:
    said = [
        Verdict(
            f"{name}: the policy {outcome}, simulated.",
            about,
            tone="good" if replay.success else "bad",
        )
        for replay, (name, outcome, about) in zip(
            replays, wording.replay_rows(replays).rows, strict=True
        )
    ]
    sections = [scenario_section(replay.scenario, policy, task, twin) for replay in replays]
    write_page(path, f"realgap stress: {twin.robot.model.name}", said, sections)
