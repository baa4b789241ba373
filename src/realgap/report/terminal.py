"""Results as text for a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tabulate import tabulate

from realgap.errors import listed, several
from realgap.identification import Boxes, Comparison, Finding
from realgap.parameters.names import split, whole
from realgap.report import explanation
from realgap.report.blocks import Verdict
from realgap.report.boxes import HEADERS, gap_rows
from realgap.report.estimates import COMBINATIONS
from realgap.report.page import number
from realgap.report.policies import WIDENED, training_sentences, widened_rows
from realgap.report.verdicts import by_message, count_findings, twin_verdict
from realgap.tasks import TrainedPolicy
from realgap.worlds import Twin
from realgap.worlds.reach import advice
from realgap.worlds.twin import Explanation

_WIDTH = 100


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    rows = list(rows)
    sides = ["left" if isinstance(cell, str) else "right" for cell in rows[0]] if rows else None
    cells = [[c if isinstance(c, str) else number(c) for c in row] for row in rows]
    return tabulate(cells, headers, colalign=sides, disable_numparse=True)


def wrapped(text: str, first: str = "") -> str:
    rest = " " * len(first)
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def bullets(notes: Iterable[str]) -> str:
    return "\n".join(wrapped(note, "- ") for note in notes)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def show_verdicts(verdicts: Iterable[Verdict]) -> str:
    return paragraphs(*(f"{wrapped(v.headline)}\n{wrapped(v.detail, '  ')}" for v in verdicts))


def show_findings(findings: Sequence[Finding]) -> str:
    """Findings with one message, such as both halves of a swap, are shown as one."""
    blocks: list[str] = []
    for message, same in by_message(findings).items():
        evidence, *lines = message.split("\n")
        names, lines = listed(f.name for f in same), [f"    {line}" for line in lines]
        if not (same[0].is_rival and blocks):
            head = f"{same[0].severity}: {same[0].kind} of {names}"
            blocks.append("\n".join([head, wrapped(evidence, "  "), *lines]))
        elif lines:  # the finding before it has said all the rest
            head = wrapped(f"Or else, for the {same[0].kind} of {names}:", "  ")
            blocks[-1] = "\n".join([blocks[-1], head, *lines])
    return paragraphs(*blocks, count_findings(findings))


def show_comparison(comparison: Comparison, notes: Iterable[str]) -> str:
    rows = [(g.signal, g.unit, g.horizon, g.gap, g.baseline) for g in comparison.gaps]
    blown = f"The simulation blew up in {several(comparison.diverged, 'window')}." * bool(
        comparison.diverged
    )
    return paragraphs(
        bullets(notes),
        wrapped(
            f"RMS error of {comparison.subject} on {comparison.data}, over {comparison.windows} "
            f"windows of {comparison.seconds:g} s:"
        ),
        table(("signal", "unit", "horizon (s)", "gap", "without physics"), rows),
        blown,
        bullets(
            f"{log} is beyond the twin's reach: {advice(found)}"
            for log, found in comparison.beyond_reach.items()
        ),
    )


def show_twin(twin: Twin) -> str:
    estimates = twin.parameters.items()
    rows = [
        (name, found.unit, found.nominal, found.value, found.low, found.high)
        for name, found in (*twin.combinations.items(), *estimates)
        if found.identified
    ]
    unknown = [name for name, found in estimates if not (found.identified or found.held)]
    return paragraphs(
        bullets(twin.notes),
        table(("identified", "unit", "model", "twin", "90 % from", "to"), rows) if rows else "",
        wrapped(COMBINATIONS) if twin.combinations else "",
        wrapped(f"The logs cannot tell {listed(_shortened(unknown))}.") if unknown else "",
        show_explanation(twin.explanation) if twin.explanation else "",
        show_verdicts([twin_verdict(twin)]),
    )


def show_explanation(found: Explanation) -> str:
    fitted = [tried for tried in found.rejected if tried.left_out]
    screened = dict.fromkeys(tried.name for tried in found.rejected if not tried.left_out)
    columns = ("on", "gain (%)", "why")
    return paragraphs(
        show_verdicts([explanation.explanation_verdict(found)]),
        table(("kept", *columns), explanation.rows(found.kept)) if found.kept else "",
        table(("rejected", *columns), explanation.rows(fitted)) if fitted else "",
        wrapped(f"Screened out without a fit: {', '.join(screened)}.") if screened else "",
        "What is left:\n" + bullets(found.residual),
        explanation.project_line(found) if found.kept else "",
    )


def _shortened(names: Sequence[str]) -> list[str]:
    """A vector's name in place of its components, where they are all there."""
    counts = Counter(map(whole, names))
    full = {"com": 3, "inertia": 6}
    return list(
        dict.fromkeys(
            whole(n) if counts[whole(n)] == full.get(split(n).quantity) else n for n in names
        )
    )


def show_boxes(boxes: Boxes) -> str:
    return paragraphs(
        wrapped(f"{boxes.caption}:"),
        table([header.lower() for header in HEADERS], gap_rows(boxes)),
        bullets((boxes.verdict("grey"), boxes.verdict("black"), *boxes.notes)),
    )


def show_policy(policy: TrainedPolicy) -> str:
    rows = widened_rows(policy)
    return paragraphs(
        wrapped(" ".join(training_sentences(policy))), table(WIDENED, rows) * bool(rows)
    )
