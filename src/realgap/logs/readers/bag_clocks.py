"""The clock of each topic in a bag: its header stamps where they can be used, else arrival."""

from collections.abc import Mapping

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed
from realgap.logs.readers.table import Clock

# Seconds from a stamp to its arrival that one clock can explain. None arrives before it is sent.
_EARLIEST, _LATEST = -0.02, 1.0
_TOGETHER = 0.05  # s; lags this close are taken to come from one machine


def topic_clocks(times: Mapping[str, tuple[Array, Array]], notes: list[str]) -> dict[str, Clock]:
    """`times` holds each topic's arrivals and stamps in ns; a stamp is -1 with no header."""
    clocks = {name: Clock.from_nanoseconds("arrival", times[name][0]) for name in times}
    lags, reasons = {}, {}
    for name, (arrivals, stamps) in times.items():
        if (stamps < 0).all():
            continue
        if (stamps <= 0).any():
            reasons[name] = "are zero, in some messages or all"
        elif len(stamps) > 2 and (stamps == stamps[0]).all():
            reasons[name] = "stand still"
        else:
            lags[name] = (arrivals - stamps) / 1e9
    usual = {name: float(np.median(lag)) for name, lag in lags.items()}
    foreign = [name for name in usual if not _EARLIEST <= usual[name] <= _LATEST]
    if len(usual) == len(times) and usual and np.ptp(list(usual.values())) <= _LATEST:
        foreign = foreign if len(foreign) < len(usual) else []  # No other clock is in use.
    for name in lags.keys() - foreign:
        clocks[name] = Clock.from_nanoseconds("header.stamp", times[name][1])

    least = {}
    for name in foreign:
        thirds = [np.percentile(part, 5) for part in np.array_split(lags[name], 3) if len(part)]
        if len(lags[name]) < 3 or np.ptp(thirds) > _TOGETHER:
            reasons[name] = "are old or on another clock"
        else:
            least[name] = float(min(thirds))
    while least:
        shift = min(least.values())
        machine = [name for name in least if least[name] <= shift + _TOGETHER]
        for name in machine:
            stamps = times[name][1] + round(shift * 1e9)
            clocks[name] = Clock.from_nanoseconds("header.stamp", stamps)
            del least[name]
        notes.append(
            f"The header stamps of {listed(machine)} are on a clock that is {abs(shift):.3f} s "
            f"{'behind' if shift > 0 else 'ahead of'} the recorder's. They are moved onto the "
            "recorder's, as if the quickest messages had taken no time to arrive."
        )
    for reason in dict.fromkeys(reasons.values()):
        names = listed(name for name in reasons if reasons[name] == reason)
        notes.append(f"Timed by arrival, because their header stamps {reason}: {names}.")
    return clocks
