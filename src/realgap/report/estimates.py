"""The twin's parameters, with their intervals."""

from collections.abc import Mapping

from realgap.report.blocks import Bar, Section, Table, Text
from realgap.worlds import Twin
from realgap.worlds.twin import Estimate

COMBINATIONS = (
    "A joint's inertia is all that it accelerates, its armature included, and its moment is the "
    "mass that it carries times that mass's distance; both in the model's pose."
)


def parameter_section(twin: Twin, hidden: Mapping[str, float]) -> Section:
    """`hidden` holds a stand-in's true values, to be shown beside the estimates."""
    groups: dict[str, list] = {"identified": [], "unknown": [], "held": []}
    for name, found in twin.parameters.items():
        truth = hidden.get(name, found.nominal) if hidden else None
        row = (name, found.unit, found.nominal, found.value, found.low, found.high)
        group = "held" if found.held else "identified" if found.identified else "unknown"
        groups[group].append((*row, *([truth] if hidden else []), _bar(found, truth)))
    headers = (
        "Parameter",
        "Unit",
        "Model",
        "Twin",
        "Low",
        "High",
        *["Stand-in"] * bool(hidden),
        "",
    )
    legend = [("prior", "prior"), ("interval", "after the fit"), ("nominal", "model")]
    legend += [("truth", "the stand-in's hidden value")] * bool(hidden)
    blocks: list[Text | Table] = [
        Table(headers, groups["identified"], "Low to high is the 90 % interval.", legend=legend)
    ]
    if twin.combinations:
        rows = [
            (name, found.unit, found.nominal, found.value, found.low, found.high, _bar(found, None))
            for name, found in twin.combinations.items()
        ]
        caption = f"Known, even where their parts are not. {COMBINATIONS}"
        blocks.append(Table(("Combination", *headers[1:6], ""), rows, caption))
    if unknown := groups["unknown"]:
        caption = (
            "Either the logs say nothing of these, or they fix only a combination, such as a mass "
            "times its distance. The twin's spread keeps such combinations and draws the rest from "
            "the prior."
        )
        blocks.append(
            Table(headers, unknown, caption, folded=f"{len(unknown)} that the logs cannot tell")
        )
    if held := groups["held"]:
        blocks.append(Table(headers, held, folded=f"{len(held)} held"))
    return Section("Parameters", blocks)


def _bar(found: Estimate, truth: float | None) -> Bar:
    marks = [("nominal", found.nominal), *([("truth", truth)] if truth is not None else [])]
    points = [found.low, found.high, found.prior_low, found.prior_high, *(v for _, v in marks)]
    spans = [("prior", found.prior_low, found.prior_high), ("interval", found.low, found.high)]
    return Bar(min(points), max(points), spans, marks)
