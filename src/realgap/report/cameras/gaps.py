"""Renders beside photos: the text, the page, and the settings to try next."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from realgap.errors import listed, several
from realgap.parameters.rules import Rule, spell_rule
from realgap.report.blocks import Figure, Section, Table, Text, Verdict
from realgap.report.page import number, write_page
from realgap.report.terminal import bullets, paragraphs, show_verdicts, table
from realgap.sensors.camera.estimating.traits import Traits
from realgap.sensors.camera.photos import evenly, read_photo, shrunk
from realgap.vision.gaps.comparing import PictureGaps
from realgap.vision.gaps.levers import LEVERS

_COLOURS = {"renders": "#1769c2", "photos": "#c4352b"}
_SHOWN = 5
_HEADERS = ("Trait", "Unit", "Renders", "Photos", "Photos outside")


def show_gaps(found: PictureGaps) -> str:
    shown = show_verdicts(_verdicts(found))
    return paragraphs(shown, table(_HEADERS, _rows(found)), bullets(found.notes))


def write_gaps(path: Path, found: PictureGaps) -> None:
    ranges = "Each range is the median, and the middle 90 % of the pictures."
    dots = "A dot for each picture. The band is the renders' range."
    sections = [
        Section(
            "Pictures", [Figure(functools.partial(_examples, found), "Evenly spaced.", height=3.2)]
        ),
        Section(
            "Traits",
            [
                Figure(functools.partial(_dots, found), dots, height=5.2),
                Table(_HEADERS, _rows(found), ranges),
                *map(Text, found.notes),
            ],
        ),
    ]
    write_page(path, "realgap vision compare", _verdicts(found), sections)


def randomize_text(found: PictureGaps) -> str:
    """TOML for `--randomize`. It repeats the settings that stay, so that rounds build up."""
    why = {setting: gap.message for gap in found.gaps for setting in gap.widen}
    lines = [f'# {why[name]}\n"{name}" = {_entry(found.rules[name])}' for name in why] or [
        "# No setting needs widening."
    ]
    if kept := [f'"{name}" = {_entry(r)}' for name, r in found.rules.items() if name not in why]:
        lines += ["", "# As they were in the renders.", *kept]
    return "\n".join(["[randomize]", *lines, ""])


def _entry(rule: Rule) -> str:
    def inline(value: Any) -> str:
        if not isinstance(value, dict):
            return json.dumps(value)
        return "{ " + ", ".join(f"{k} = {inline(v)}" for k, v in value.items() if v) + " }"

    return inline(spell_rule(rule))


def _verdicts(found: PictureGaps) -> list[Verdict]:
    short = [gap for gap in found.gaps if not gap.covered]
    basis = (
        f"{100 * found.inside:.0f} % of {several(len(found.photos), 'photo')} lie within the "
        f"range of {several(len(found.renders), 'render')} in every trait."
    )
    if not short:
        return [
            Verdict(
                "The renders cover the photos in every trait that is measured.", basis, tone="good"
            )
        ]
    headline = f"The renders fall short in {len(short)} of {len(found.gaps)} traits."
    said = [Verdict(headline, basis, tone="bad")]
    for gap in short:
        ranges = [f"{name} to [{low:g}, {high:g}]" for name, (low, high) in gap.widen.items()]
        widen = f" Widen {listed(ranges)}." * bool(ranges)
        said.append(Verdict(LEVERS[gap.name].title, gap.message + widen, tone="doubt"))
    return said


def _rows(found: PictureGaps) -> list[tuple[str, ...]]:
    def spelled(low: float, median: float, high: float) -> str:
        return "{} ({} to {})".format(*(number(round(end, 3)) for end in (median, low, high)))

    return [
        (
            LEVERS[gap.name].title,
            gap.unit,
            spelled(*gap.renders),
            spelled(*gap.photos),
            f"{100 * gap.outside:.0f} %",
        )
        for gap in found.gaps
    ]


def _kinds(found: PictureGaps) -> dict[str, Mapping[Path, Traits]]:
    return {"renders": found.renders, "photos": found.photos}


def _examples(found: PictureGaps, figure: Any) -> None:
    for row, (kind, pictures) in zip(
        figure.subplots(2, _SHOWN), _kinds(found).items(), strict=True
    ):
        for axes in row:
            axes.set_axis_off()
        for axes, path in zip(row, evenly(list(pictures), _SHOWN), strict=False):
            axes.imshow(shrunk(read_photo(path), 320), interpolation="none")
        row[0].set_title(kind.capitalize(), color=_COLOURS[kind])


def _dots(found: PictureGaps, figure: Any) -> None:
    grid = figure.subplots(4, 3).ravel()
    for axes in grid[len(found.gaps) :]:
        axes.remove()
    for axes, gap in zip(grid, found.gaps, strict=False):
        if np.isfinite(gap.renders).all():
            axes.axvspan(*gap.renders[::2], color="#e3edf9")
        for row, (kind, pictures) in enumerate(_kinds(found).items()):
            values = [getattr(traits, gap.name) for traits in pictures.values()]
            heights = row + np.linspace(-0.3, 0.3, len(values))
            axes.plot(values, heights, ".", color=_COLOURS[kind], markersize=2.5)
        axes.set(ylim=(1.5, -0.5), yticks=(0, 1), yticklabels=list(_COLOURS))
        title = f"{LEVERS[gap.name].title}, {gap.unit}".rstrip(", ")
        axes.set_title(title, fontweight="normal" if gap.covered else "bold")
        axes.grid(False)
