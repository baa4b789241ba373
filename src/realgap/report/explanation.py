"""What `fit --explain` found."""

from collections.abc import Iterable

from realgap.errors import listed, several
from realgap.project.mending import spelled
from realgap.report.blocks import Section, Table, Text, Verdict
from realgap.worlds.twin import Explanation, Tried

HEADERS = ("Effect", "On", "Gain (%)", "Why")


def rows(tried: Iterable[Tried]) -> list[tuple[str, str, float, str]]:
    return [(t.name, t.part, round(100 * t.gain, 1) + 0.0, t.reason) for t in tried]


def explanation_verdict(found: Explanation) -> Verdict:
    count = len(found.kept) + len(found.rejected)
    if not found.kept:
        return Verdict(
            f"None of {several(count, 'effect')} explains what is left of the gap.", meaning(found)
        )
    kept = listed(f"{t.name} on {t.part}".removesuffix(" on ") for t in found.kept)
    gains = listed(f"{100 * tried.gain:.0f} %" for tried in found.kept)
    detail = f"Gained: {gains}. {meaning(found)}"
    return Verdict(f"Of {several(count, 'effect')} tried, the model lacked {kept}.", detail)


def meaning(found: Explanation) -> str:
    return f"A gain is the fall in the RMS gap on {found.data}, beside the effects kept before."


def project_line(found: Explanation) -> str:
    """The line that gives a project these effects for good."""
    entries = "".join(f"    {spelled(dict(tried.entry))},\n" for tried in found.kept)
    return f"To keep them without --explain, put in the project file:\neffects = [\n{entries}]"


def explanation_section(found: Explanation) -> Section:
    fitted = [tried for tried in found.rejected if tried.left_out]
    screened = [tried for tried in found.rejected if not tried.left_out]
    blocks: list[Text | Table] = []
    if found.kept:
        blocks.append(Table(("Kept", *HEADERS[1:]), rows(found.kept), meaning(found)))
    if fitted:
        blocks.append(Table(("Fitted and rejected", *HEADERS[1:]), rows(fitted)))
    if screened:
        caption = "These gains are estimates on the fit logs, made without fitting the effect."
        blocks.append(
            Table(HEADERS, rows(screened), caption, folded=f"{len(screened)} screened out")
        )
    blocks.append(Table(("What is left",), [(sentence,) for sentence in found.residual]))
    return Section("Missing physics", blocks)
