"""What `watch` saw in photos."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from realgap.monitoring import Watched
from realgap.report.blocks import Figure, Section, Table, Verdict
from realgap.report.traces import TWIN


def photo_verdict(photos: Sequence[Watched]) -> Verdict:
    if changes := Counter(name for own in photos for name in own.changed):
        detail = "; ".join(f"{name} in {count}" for name, count in changes.most_common())
        drifted = f"{sum(own.drift for own in photos)} of {len(photos)}"
        return Verdict(f"The camera sees otherwise in {drifted} photos.", f"{detail}.", tone="bad")
    matching = sum(own.verdict == "matches" for own in photos)
    if matching < len(photos):
        return Verdict(
            f"{matching} of {len(photos)} photos were compared, and match.", "", tone="doubt"
        )
    return Verdict("The photos match their reference.", "", tone="good")


def photo_section(photos: Sequence[Watched]) -> Section:
    rows = [(own.path, own.verdict, own.message.removeprefix(f"{own.path}: ")) for own in photos]
    table = Table(("Photo", "Verdict", ""), rows)
    names = list(dict.fromkeys(name for own in photos for name in own.readings))
    if len(photos) < 2 or not names:
        return Section("Photos", [table])
    caption = "Each photo in turn. The usual range is grey, and what counts as changed is red."
    draw = functools.partial(_draw, photos, names)
    return Section("Photos", [Figure(draw, caption, height=1.8 * -(-len(names) // 3)), table])


def _draw(photos: Sequence[Watched], names: Sequence[str], figure: Any) -> None:
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(-(-len(names) // 3), 3, place)
        numbers = [k for k, own in enumerate(photos) if name in own.readings]
        readings = [photos[k].readings[name] for k in numbers]
        colours = ["#c0392b" if name in photos[k].changed else TWIN for k in numbers]
        was, doubt = readings[0].was, readings[0].high - readings[0].value
        axes.axhspan(was - doubt, was + doubt, color="#e4e8ec")
        axes.scatter(np.add(numbers, 1), [reading.value for reading in readings], 10, colours)
        axes.set_title(f"{name}, {readings[0].unit}")
        axes.locator_params(axis="x", integer=True)
