"""A diagnosis, and a repair."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from realgap.monitoring import Diagnosis, Repair
from realgap.monitoring.diagnosing import LASTING, sudden
from realgap.monitoring.runs import state_at
from realgap.report import terminal
from realgap.report.blocks import Figure, Section, Table, Verdict
from realgap.report.episodes import Shown, animation, curves
from realgap.report.page import write_page
from realgap.report.traces import TWIN
from realgap.tasks import Policy, Task, run_episodes
from realgap.tasks.scenario import extended
from realgap.worlds import Twin

_LOGGED = "#1c2733"
_LEFT = "The run leaves the twin at the red line, and the signal is shown there."
_HEADERS = ("", "Kind", "Where", "Explains, %", "Evidence")


def verdicts(found: Diagnosis) -> list[Verdict]:
    first, deployed, again = found.causes[0], found.deployed, found.reproduction
    lead = "The likeliest cause" if found.conclusive else "The best guess"
    outcome = f"{found.outcome[:1].upper()}{found.outcome[1:]}. " * bool(found.outcome)
    gist, _, rest = first.message.partition(". ")
    said = [
        Verdict(
            f"{lead}: {gist.removesuffix('.')}.",
            f"{rest} " * bool(rest) + f"From {found.data}. {outcome}{found.summary}",
            tone="plain" if found.conclusive else "doubt",
        )
    ]
    if deployed is None:
        said.append(
            Verdict(
                "The deployment was not checked.",
                "That takes the task, its policy, and a log of all that the policy is given.",
            )
        )
    elif deployed.matches:
        said.append(
            Verdict(
                "The logged commands are the policy's own.",
                f"They differ by {100 * (deployed.mismatch or 0):.1f} %.",
                tone="good",
            )
        )
    if again and again.fails:
        way = "in the same way" if again.same_way else "too, but not in the same way"
        detail = (
            f"After {again.seconds:.3g} s. Of the simulated tries, {100 * again.share:.0f} % fail."
        )
        said.append(Verdict(f"The scenario {again.scenario.name} fails {way}.", detail))
    elif again:
        said.append(
            Verdict(
                "No simulated try with these causes fails.", "No scenario is stored.", tone="doubt"
            )
        )
    return said


def _rows(found: Diagnosis) -> list[tuple]:
    return [
        (
            str(rank),
            c.kind,
            c.where,
            None if c.explains is None else round(100 * c.explains),
            c.message,
        )
        for rank, c in enumerate(found.causes, 1)
    ]


def show_diagnosis(found: Diagnosis) -> str:
    causes = (
        terminal.wrapped(
            f"{kind} ({where}{f', explains {share} %' * (share is not None)}): {message}",
            f"{rank}. ",
        )
        for rank, kind, where, share, message in _rows(found)
    )
    return terminal.paragraphs(terminal.show_verdicts(verdicts(found)), "\n".join(causes))


def write_diagnosis(
    path: Path, found: Diagnosis, twin: Twin, task: Task | None, policy: Policy | None
) -> None:
    def draw(figure: Any) -> None:
        (axes, near), seen = figure.subplots(1, 2), found.evidence
        near.plot(seen.times.T, seen.logged.T, color=_LOGGED, lw=1)[0].set_label("the log")
        near.plot(seen.times.T, seen.predicted.T, color=TWIN, lw=1)[0].set_label("the twin")
        near.set(xlabel="s", title=f"{seen.signal}, {twin.robot.unit(seen.signal)}".rstrip(", "))
        near.legend()
        axes.semilogy(found.times, found.misfits.clip(0.11), "o-", ms=3, color=TWIN)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.axhspan(0.01, LASTING**0.5, color="#e6f4ea", zorder=0)
        axes.axhspan(LASTING**0.5, sudden(found.misfits**2) ** 0.5, color="#fdf6e3", zorder=0)
        if found.left_at is not None:
            axes.axvline(found.left_at, color="#c0392b", lw=1)
        axes.set(
            xlabel="s",
            title="the twin's error, in units of its usual one",
            ylim=(0.1, max(10, 1.5 * found.misfits.max())),
        )

    where = "The signal is shown where it is furthest off." if found.left_at is None else _LEFT
    caption = (
        "Short windows, each replayed from its own measured start. Green is a match, and so is "
        f"yellow unless it lasts. {where}"
    )
    sections = [
        Section("Causes", [Table(_HEADERS, _rows(found)), Figure(draw, caption, height=2.6)])
    ]
    if (again := found.reproduction) and task and policy:
        twin = extended(twin, [again.scenario])
        case = again.scenario.case(twin, task.seconds)
        simulated, stretch = (
            run_episodes(policy, task, twin, case, trace=True, stop=False),
            again.logged,
        )
        steps = min(
            int((stretch.end - stretch.start) * task.rate), simulated.trace["reward"].shape[1]
        )
        time = stretch.start + np.arange(1, steps + 1) / task.rate
        sent = {name: s.held(time - 1 / task.rate) for name, s in stretch.commands.items()}
        logged = {
            n: v[None]
            for n, v in {**state_at(stretch, time), **sent}.items()
            if n in simulated.trace
        }
        ended = replace(
            simulated, success=np.array([not again.fails]), seconds=np.array([steps / task.rate])
        )
        own = {name: values[:, :steps] for name, values in simulated.trace.items()}
        runs = {
            "the log": Shown(_LOGGED, replace(ended, success=np.zeros(1, bool), trace=logged)),
            "the scenario, simulated": Shown(TWIN, replace(ended, trace=own)),
        }
        events = tuple(event for event in again.scenario.events if event.lasts)
        logged_part = replace(task, seconds=max(steps, 2) / task.rate, hold=0, events=())
        shown = animation(
            runs, logged_part, twin, "The log, with any misreading mended, beside the scenario."
        )
        sections.append(Section("Side by side", [shown, curves(runs, task, twin, events)]))
    write_page(path, f"realgap diagnose: {Path(found.log).name}", verdicts(found), sections)


def show_repair(found: Repair) -> str:
    causes = [f"{Path(d.log).name}: {d.causes[0].message}" for d in found.diagnoses]
    moved = [(name, r.unit, r.was, r.value, r.low, r.high) for name, r in found.changed.items()]
    replays = [
        (was.scenario.name, *("succeeds" if own.success else "fails" for own in (was, now)))
        for was, now in zip(found.old_replays, found.new_replays, strict=True)
    ]
    return terminal.paragraphs(
        terminal.bullets(causes) or "By the task, none of these attempts failed.",
        terminal.table(("Moved", "Unit", "Was", "Is", "Low", "High"), moved)
        if moved
        else "No parameter has moved.",
        "The refitted twin still misses these attempts, so doubt its rates."
        * (not found.explained),
        f"Across the refitted twin, simulated:\n  old policy {found.old}\n  new policy {found.new}",
        terminal.table(("Scenario", "Old", "New"), replays) * bool(replays),
    )
