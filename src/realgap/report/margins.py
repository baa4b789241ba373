"""How far each parameter can move before a policy fails."""

from collections.abc import Sequence

from realgap.evaluation import Stress
from realgap.evaluation.margins import Margin
from realgap.report.blocks import Bar, Section, Table, Text

_HEADERS = ("Parameter", "Unit", "Centre", "Fails below", "Fails above", "Swept from", "", "to")
_LEGEND = (("holds", "holds"), ("fails", "fails"), ("trained", "seen in training"))


def margin_section(stress: Stress) -> Section:
    if not stress.margins:
        fails = "None: the policy fails even at the centre of the spread."
        return Section("Margins", [Text("No parameter was swept." if stress.loop else fails)])
    caption = (
        f"Each parameter is moved alone from the centre of {stress.tested_on}, in simulation. The "
        f"policy holds where it succeeds in {100 * stress.margin_share:.0f} % of "
        f"{stress.margin_trials} trials. Tightest first. In training, parameters that the logs tie "
        "together moved together, so one of them alone may fail inside its trained range."
    )
    return Section("Margins", margin_tables(stress.margins, caption))


def margin_tables(margins: Sequence[Margin], caption: str) -> list[Table]:
    """Those with a failure, and the others folded away."""
    breaking = [margin for margin in margins if margin.breaks]
    spare = [margin for margin in margins if not margin.breaks]
    blocks = [Table(_HEADERS, list(map(_row, breaking)), caption, legend=_LEGEND)]
    if spare:
        blocks.append(
            Table(_HEADERS, list(map(_row, spare)), folded=f"{len(spare)} without a failure")
        )
    return blocks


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
