"""A stress test in sentences and tables, for the terminal and the page alike."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tabulate import tabulate

from realgap.errors import percent, several
from realgap.evaluation.courtesy import MEANINGS
from realgap.evaluation.failures import Search
from realgap.evaluation.margins import Margin
from realgap.evaluation.shrinking import Failure
from realgap.evaluation.stressing import Replay, Stress
from realgap.worlds.devices import CPU
from realgap.worlds.reach import advice

_TIGHTEST = 12


class Rows(NamedTuple):
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]


def one_in(chance: float) -> str:
    return f"1 in {float(f'{1 / chance:.2g}'):,.0f}" if 0 < chance < 0.1 else percent(chance)


def search_sentence(search: Search) -> str:
    chance = search.chance
    if not chance.value and search.depth == 1:
        return f"None of {search.episodes} episodes failed. The search went no further."
    if not chance.value:
        deep = f"It went on to the {one_in(search.depth)} that comes nearest to failing. "
        return (
            f"The search found no failure in {search.episodes} episodes. "
            f"{deep * (search.depth < 0.1)}"
            "It follows near misses, so it may overlook a failure that gives no warning."
        )
    told = one_in if chance.high < 0.1 else percent
    return (
        f"The chance of failures like those found is about {told(chance.value)} (90 % interval "
        f"{told(chance.low)} to {told(chance.high)}), from {search.episodes} episodes."
    )


def failure_sentence(failure: Failure) -> str:
    return f"{failure.scenario.name}, after {failure.seconds:.3g} s: {failure.scenario.about}."


def loop_sentence(stress: Stress) -> str:
    def edge(margin: Margin, side: int, scale: float = 1.0) -> str:
        failed = (margin.fails_below, margin.fails_above)[side] is not None
        value = f"{float(f'{scale * margin.holds[side]:.3g}'):g}"
        return value if failed else (f"{value} (the least tried)", f"at least {value}")[side]

    parts = []
    if delay := stress.loop.get("delay"):
        parts.append(f"{edge(delay, 1, 1000)} ms more delay")
    if gain := stress.loop.get("gain"):
        parts.append(f"gains from {edge(gain, 0)} to {edge(gain, 1)} times the twin's")
    if noise := stress.loop.get("noise"):
        parts.append(f"{edge(noise, 1)} {noise.unit}")
    trials = f"By {stress.margin_trials} trials a value at the spread's centre"
    return f"{trials}, the policy holds with {'; or '.join(parts)}." if parts else ""


def engine_sentences(stress: Stress) -> list[str]:
    if not (engine := stress.engine):
        return []
    same = f"The same episodes in MuJoCo: {engine.in_mujoco}; {engine.differ} end differently."
    return [same, *(f"Not carried over: {note}" for note in engine.not_carried)]


def replay_rows(replays: Sequence[Replay]) -> Rows:
    rows = [
        (
            r.scenario.name,
            "succeeds" if r.success else f"fails at {r.seconds:.3g} s",
            r.scenario.about,
        )
        for r in replays
    ]
    return Rows("Stored scenarios, run again.", ("Scenario", "Outcome", "About"), rows)


def tables(stress: Stress) -> Iterator[Rows]:
    if stress.replays:
        yield replay_rows(stress.replays)
    if stress.social:
        yield Rows(
            f"Among people, for each of the {stress.success.trials} episodes.",
            ("Measure", "Meaning", "Mean", "90 % from", "to", "Worst"),
            [
                (
                    c.name,
                    MEANINGS.get(c.name.rpartition(".")[2], ""),
                    c.mean,
                    c.low,
                    c.high,
                    c.worst,
                )
                for c in stress.social
            ],
        )
    if stress.events:
        yield Rows(
            "Each event alone, made certain. Recovery counts from its start, among the successes; "
            "in an area, from when it first shows.",
            ("Event", "Successes", "Median recovery, s", "Slowest, s", "Not recovered"),
            [
                (
                    e.event,
                    f"{e.success.successes} of {e.success.trials}",
                    e.typical,
                    e.slowest,
                    e.unrecovered,
                )
                for e in stress.events
            ],
        )
    if conduct := stress.conduct:
        yield Rows(
            f"Over {conduct.own_step.trials} episodes, of which {conduct.own_step.successes} "
            f"succeed, and {conduct.finer_step.successes} at half the time step.",
            ("Command", "Chatter, % of limit", "At its limit, % of time"),
            [(n, 100 * size, 100 * conduct.saturation[n]) for n, size in conduct.chatter.items()],
        )
        if conduct.peaks:
            yield Rows(
                "Peaks at any physics step, in those that succeed.",
                ("Peak", "Unit", "Median", "Worst"),
                [(peak.name, peak.unit, peak.typical, peak.worst) for peak in conduct.peaks],
            )


def as_text(rows: Rows) -> str:
    widths = [60 if header == "About" else None for header in rows.headers]
    drawn = tabulate(
        rows.rows,
        rows.headers,
        floatfmt=".3g",
        missingval="-",
        maxcolwidths=widths if any(widths) else None,
    )
    return f"{rows.caption}\n{drawn}"


def where(stress: Stress) -> str:
    """What took the trials' steps, unless it was MuJoCo on the CPU."""
    if stress.engine:
        return f" in {stress.engine.name}"
    return f" in MuJoCo Warp ({stress.device})" * (stress.device != CPU)


def in_words(stress: Stress) -> str:
    lines = [f"Success across {stress.tested_on}, simulated{where(stress)}: {stress.success}."]
    if stress.diverged:
        lines.append(f"{stress.diverged} of the failures are simulations that blew up.")
    if stress.unsound:
        lines.append(f"In {stress.unsound} of the failures, the policy gave NaN or infinity.")
    lines += engine_sentences(stress)
    if stress.search:
        lines.append(search_sentence(stress.search))
        lines += [f"- {failure_sentence(failure)}" for failure in stress.search.failures]
    lines.append(loop_sentence(stress))
    lines += stress.conduct.warnings if stress.conduct else ()
    if stress.beyond_reach:
        lines.append(f"The policy goes beyond the twin's logs: {advice(stress.beyond_reach)}")
    filled = (
        textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
        if line
    )
    parts = ["\n".join(filled), *map(as_text, tables(stress))]
    if breaking := [m for m in stress.margins if m.breaks]:
        rows = [
            (m.name, m.unit, m.centre, *(m.trained or (None, None)), m.fails_below, m.fails_above)
            for m in breaking[:_TIGHTEST]
        ]
        headers = (
            "Parameter",
            "Unit",
            "Centre",
            "Trained from",
            "to",
            "Fails below",
            "Fails above",
        )
        caption = (
            f"The tightest margins, each moved alone with {stress.margin_trials} trials a value."
        )
        parts.append(as_text(Rows(caption, headers, rows)))
    if stress.margins:
        parts.append(
            f"Of {several(len(stress.margins), 'parameter')} swept, {len(breaking)} broke "
            "the policy."
        )
    elif not (stress.engine or stress.loop):
        parts.append("There are no margins: the policy fails even at the spread's centre.")
    return "\n\n".join(parts)
