"""Trials as a page, and every attempt as a table for a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from realgap import files
from realgap.evaluation import Rate
from realgap.monitoring.trials.attempts import Attempt
from realgap.monitoring.trials.results import Trials
from realgap.monitoring.trials.versions import Version
from realgap.project.trials import WRITTEN
from realgap.report.blocks import Bar, Figure, Section, Table, Text
from realgap.report.page import write_page
from realgap.report.traces import TWIN
from realgap.report.trial_verdicts import kind_of, trial_verdicts

_MOST_LISTED = 500  # attempts on the page
_PARTS = 4  # of a day
_FORMULA = tuple("=+-@＝＋－＠")
_OUTCOMES = {True: "success", False: "failure", None: "undecided"}


def write_trials(path: Path, title: str, trials: Trials) -> None:
    sections = [_rates(trials.versions)] if trials.versions else []
    for version in trials.versions:
        if blocks := list(_details(version)):
            sections.append(Section(f"{version.policy}, {kind_of(version.simulated)}", blocks))
    if trials.attempts:
        sections.append(_listing(trials.attempts))
    write_page(path, title, list(trial_verdicts(trials)), sections)


def write_attempts(path: Path, attempts: Sequence[Attempt]) -> None:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    conditions = list(dict.fromkeys(name for attempt in attempts for name in attempt.conditions))
    rows = [[*WRITTEN, *conditions]]
    for a in attempts:
        damage, aid = ("no" if text == "" else text or "" for text in (a.damage, a.help))
        seconds = "" if a.recovery is None else f"{a.recovery:.6g}"
        judged = (a.policy, "yes" if a.simulated else "no", _OUTCOMES[a.success], a.failure)
        noted = (damage, aid, seconds, a.day, a.time, a.notes, a.source, a.place)
        rows.append([*judged, *noted, *(a.conditions.get(name, "") for name in conditions)])
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        ["'" * cell.lstrip().startswith(_FORMULA) + cell for cell in row] for row in rows
    )
    files.write(path, text.getvalue().encode("utf-8-sig"))


def _bar(rate: Rate, predicted: Rate | None = None) -> Bar:
    marks = [("centre", rate.share), *([("nominal", predicted.share)] if predicted else [])]
    return Bar(0, 1, [("prior", 0, 1), ("interval", rate.low, rate.high)], marks)


def _rates(versions: Sequence[Version]) -> Section:
    rows = []
    for version in versions:
        predicted = version.predicted.success if version.predicted else None
        said = (version.policy, kind_of(version.simulated), str(version.success))
        rows.append((*said, _bar(version.success, predicted), str(predicted or "none")))
    headers = ("Policy", "Attempts", "Achieved", "0 to 100 %", "Predicted by simulation")
    legend = (("centre", "achieved"), ("interval", "its 90 % interval"), ("nominal", "predicted"))
    return Section("Success", [Table(headers, rows, legend=legend)])


def _details(version: Version) -> Iterator[Table | Figure]:
    noted = [("failure", kind, count) for kind, count in version.failures.items()]
    for what, tally in (("damage", version.damage), ("help", version.help)):
        noted += [(what, kind, count) for kind, count in tally.kinds.items()] if tally else []
    if noted:
        yield Table(("What", "Kind", "Attempts"), noted[:_MOST_LISTED])
    split = [
        (name, value, str(rate), _bar(rate))
        for name, values in version.conditions.items()
        for value, rate in values.items()
    ]
    if split:
        caption = "Success by condition. Among many conditions, some will differ by chance."
        yield Table(("Condition", "Value", "Success", "0 to 100 %"), split, caption)
    if version.days:
        yield _day_figure(version)


def _day_figure(version: Version) -> Figure:
    parts = zip(*(np.array_split(np.array(day), _PARTS) for day in version.days), strict=True)
    rates = [Rate.of(part.sum(), len(part)) for part in map(np.concatenate, parts)]

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        share, low, high = 100 * np.array([(r.share, r.low, r.high) for r in rates]).T
        labels = [f"quarter {i}\n{r.successes} of {r.trials}" for i, r in enumerate(rates, 1)]
        axes.errorbar(labels, share, (share - low, high - share), fmt="o-", color=TWIN, capsize=4)
        axes.set(ylim=(-3, 103), ylabel="success, %")

    kind = kind_of(version.simulated)
    return Figure(draw, f"Through each day's {kind} attempts, with 90 % intervals.", height=2.2)


def _listing(attempts: Sequence[Attempt]) -> Section:
    rows = [
        (
            a.where if len(a.where) < 50 else f"…{a.where[-45:]}",
            a.policy + ", simulated" * a.simulated,
            f"{a.day} {a.time}".strip(),
            ": ".join(filter(None, (_OUTCOMES[a.success], a.failure))),
            "\n".join(f"{k}: {v}" for k, v in (("damage", a.damage), ("help", a.help)) if v),
            a.recovery,
            "\n".join(f"{name}: {value}" for name, value in a.conditions.items()),
            a.notes,
        )
        for a in attempts[-_MOST_LISTED:]
    ]
    headers = ("From", "Policy", "When", "Outcome", "Cost", "Recovery, s", "Conditions", "Notes")
    said = f"The last {len(rows)} of {len(attempts):,}; trials.csv has them all."
    cut = [Text(said)] * (len(rows) < len(attempts))
    return Section("Attempts", [*cut, Table(headers, rows, folded=f"Show {len(rows)}")])
