"""Rerun every timed comparison, each beside its peer, and write the tables of the page on speed.

    uv run python benchmarks/speed.py [SECTION...]

It needs REALGAP_DATA, with tools/ beside it, and an otherwise idle machine. Peers that the project
does not depend on are installed into throw-away environments; `training` fetches PyTorch.
"""

import argparse
import importlib
import multiprocessing
import os
import platform
import re
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

from tabulate import tabulate
from timing import Row, data

from realgap import files

PAGE = Path(__file__).parent.parent / "docs/speed.md"
SECTIONS = {
    "fit": ["pendulum:comparisons"],
    "gymnasium": ["stepping:beside_gymnasium"],
    "effects": ["stepping:beside_the_engine"],
    "cores": ["cores:comparisons"],
    "growth": ["growth:comparisons", "reading:growth"],
    "start": ["starting:comparisons"],
    "training": ["ppo:comparisons"],
    "libraries": ["rays:comparisons", "rendering:comparisons", "reading:comparisons"],
    "bags": ["reading:large_bags"],
    "cluster": ["cluster:comparisons"],
    "devices": ["devices:comparisons"],
}


def measured(source: str) -> list[Row]:
    module, function = source.split(":")
    return list(getattr(importlib.import_module(module), function)())


def figure(value: float) -> str:
    """To three digits."""
    return f"{float(f'{value:.3g}'):,.10g}"


def cells(row: Row) -> list[str]:
    ratio, target = f"{row.ratio:.2f}" if row.ratio < 10 else f"{row.ratio:.1f}", ""
    if row.least is not None:
        target, met = f"≥ {row.least:g}", row.ratio >= row.least
    if row.most is not None:
        target, met = f"≤ {row.most:g}", row.ratio <= row.most
    ours, theirs = (f"{figure(value)} {row.unit}" for value in (row.ours, row.theirs))
    ratio += "× as fast" * row.speedup
    return [
        row.what,
        ours,
        row.peer,
        theirs,
        ratio,
        target and target + ("" if met else ", **missed**"),
    ]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}, "
        f"Python {platform.python_version()}, MuJoCo {version('mujoco')}"
    )


def rewrite(section: str, text: str, page: Path = PAGE) -> None:
    """Replace what stands between a section's two marks in a page."""
    opening, closing = f"<!-- {section} -->", f"<!-- end of {section} -->"
    before, rest = page.read_text("utf-8").split(opening)
    files.write(page, f"{before}{opening}\n{text}\n{closing}{rest.split(closing)[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    sections = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(sections) - SECTIONS.keys():
        parser.error(f"no section {', '.join(unknown)}. The sections are {', '.join(SECTIONS)}.")
    data()
    for section in sections:
        rows = []
        for source in SECTIONS[section]:
            # In a process of its own, so that no library's threads outlive its comparison.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows += map(cells, pool.submit(measured, source).result())
        headers = ("", "realgap", "Beside", "", "Ratio", "Target")
        table = tabulate(rows, headers, "github", disable_numparse=True)
        print(f"\n{section}\n{table}", flush=True)
        rewrite(section, f"{re.sub(' +', ' ', re.sub('-{4,}', '---', table))}\n\n{machine()}.")


if __name__ == "__main__":
    main()
