"""Clocks that run backwards, jump, jitter, repeat or were made up."""

from collections.abc import Iterator, Sequence

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed
from realgap.identification.checks.finding import Finding, Severity, rate_line
from realgap.logs import Log, gaps

_JITTER = 0.3  # the middle 80 % of steps spans this share of the usual step
_REPEATS = 0.02
_OF_BAGS = ("header.stamp", "arrival")
_Fault = tuple[str, Severity, str, tuple[str, ...]]  # what, how grave, the evidence, and a mend


def check_clocks(logs: Sequence[Log]) -> Iterator[Finding]:
    """One finding for each fault of each clock, however many logs have it."""
    found: dict[tuple[str, str], list[tuple[Log, _Fault]]] = {}
    for log in logs:
        for clock, episodes in log.clocks.items():
            faults = {f[0]: f for time in reversed(episodes) for f in _faults(log, clock, time)}
            for what, fault in faults.items():
                found.setdefault((clock, what), []).append((log, fault))
    for (clock, what), cases in found.items():
        log, (_, severity, evidence, mend) = cases[0]
        others = listed(other.path.name for other, _ in cases[1:])
        message = f'In {log.path.name}, the clock "{clock}" {evidence}'
        if clock.startswith(_OF_BAGS) or log.path.suffix.lower() in (".ulg", ".ulog"):
            # A format with a clock of its own takes no rate.
            can_switch = clock.startswith(_OF_BAGS[0]) and what in ("backwards", "repeats")
            mend = ('[logs] time = "arrival"',) * can_switch
        yield Finding(
            "clock", clock, severity, message + f" So too in {others}." * bool(others), mend
        )


def _faults(log: Log, clock: str, time: Array) -> Iterator[_Fault]:
    steps = np.diff(time)
    if not (steps > 0).any() or clock.startswith("rate"):
        return
    usual = float(np.median(steps[steps > 0]))
    if (back := np.flatnonzero(steps < 0)).size:
        row = back[steps[back].argmin()]
        yield (
            "backwards",
            "error",
            f"runs backwards {_times(len(back))}, by up to {-steps[row]:.3g} s, at "
            f"{time[row]:.6g} s. "
            "Which sample came first is then unknown. Use another clock, or a rate.",
            (rate_line(1 / usual),),
        )
    if (repeats := (steps == 0).mean()) > _REPEATS:
        yield (
            "repeats",
            "warning",
            f"repeats its stamp in {100 * repeats:.0f} % of the rows, of which only the last is "
            "used. It may be too coarse, or each row may hold a different signal.",
            (rate_line(len(steps) / np.ptp(time)),),
        )
    if not gaps.is_regular(time) and not _measures(log, time):
        return  # commands that are sent only when they change
    if (long := np.flatnonzero(steps > gaps.longest_step(time))).size:
        row = long[steps[long].argmax()]
        yield (
            "jumps",
            "warning",
            f"jumps ahead {_times(len(long))}, by up to {steps[row]:.3g} s at "
            f"{time[row]:.6g} s, where "
            f"its usual step is {usual:.3g} s. Either samples were lost or the clock was set. "
            "Nothing is replayed across a jump.",
            (),
        )
    low, high = np.percentile(steps[steps > 0], [10, 90])
    if len(steps) > 20 and high - low > _JITTER * usual:
        yield (
            "jitters",
            "warning",
            f"jitters: a tenth of its steps are under {1000 * low:.3g} ms and a tenth over "
            f"{1000 * high:.3g} ms. If the stamps mark arrival and not sampling, speeds and delays "
            "found from them are noisy.",
            (rate_line(len(steps) / np.ptp(time)),),
        )
    # Single precision is the coarsest in which a made-up clock is commonly stored.
    elif len(steps) > 50 and not log.simulated:
        single = np.array_equal(time, time.astype(np.float32))
        if np.abs(steps - usual).max() <= max(
            2.5e-7 * time.max() * single, 3e-7 if usual > 1e-3 else 1e-9
        ):
            yield (
                "made up",
                "warning",
                f"steps by exactly {usual:.6g} s throughout. Unless hardware timed the "
                "sampling, it "
                "was made up from the row number, and hides any jitter and lost samples.",
                (rate_line(1 / usual),),
            )


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _measures(log: Log, time: Array) -> bool:
    """Whether some measurement has about as many samples as this clock."""
    counts = (
        sum(len(stretch.measurements[name].time) for stretch in log.stretches)
        for name in (log.stretches[0].measurements if log.stretches else ())
    )
    return any(count >= len(time) / 2 for count in counts) and len(time) > 20
