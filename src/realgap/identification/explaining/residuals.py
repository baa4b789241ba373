"""What structure is left in a fit's errors, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from realgap.arrays import Array
from realgap.identification.gaps import gap_units
from realgap.identification.smoothing import noise
from realgap.identification.solving import Solution
from realgap.identification.windows import Windows
from realgap.logs import Log
from realgap.parameters.names import split, whole

_NOISY = 1.5  # a gap of up to this many times the sensor's noise is that noise
_NOTABLE = 0.1  # of the variance
_BINS = 10
_WORST = 0.05  # of the windows
_RIPPLES = np.geomspace(2, 100, 400)  # over the whole travel


def describe_residual(solution: Solution, logs: Sequence[Log]) -> Iterator[str]:
    windows, errors = solution.objective.replay.windows, np.nan_to_num(solution.point.errors)
    units, structured = gap_units(solution.robot), []
    for signal, unit in units.items():
        rows = [i for i, name in enumerate(windows.signals) if whole(name) == signal]
        gap = np.sqrt((errors[:, rows] ** 2).sum() / windows.valid[:, rows[0]].sum())
        floor = np.linalg.norm([_noise(windows, row) for row in rows])
        if gap > _NOISY * floor:
            structured.append(signal)
            yield f"{signal} is off by {gap:.2g} {unit}, and its noise is {floor:.2g} {unit}."
    if not structured:
        yield "Every gap is within 1.5 times its sensor's noise, so little is left to explain."
        return
    for joint in dict.fromkeys(split(s).owner for s in structured if s.startswith("joint.")):
        yield _missing_force(windows, errors, joint)
    costs = ((errors / solution.objective.deviations[:, None]) ** 2).sum(axis=(1, 2))
    worst = np.argsort(-costs)[: max(1, round(_WORST * len(costs)))]
    if len(costs) >= 20 and (share := costs[worst].sum() / costs.sum()) > 8 * _WORST:
        places = (
            f"{logs[windows.logs[w]].path.name} at {windows.starts[w]:.1f} s" for w in worst[:3]
        )
        yield (
            f"The worst {len(worst)} of {len(costs)} windows hold {100 * share:.0f} % of the "
            f"squared error. Look at {', '.join(places)}."
        )


def _noise(windows: Windows, row: int) -> float:
    name = windows.signals[row]
    return float(np.median([noise(stretch.measurements[name]) for stretch in windows.stretches]))


def _missing_force(windows: Windows, errors: Array, joint: str) -> str:
    """What the acceleration that a joint's errors imply goes with."""
    measured = {
        split(n).quantity: i
        for i, n in enumerate(windows.signals)
        if split(n)[:2] == ("joint", joint)
    }
    row = measured.get("velocity", measured.get("position", 0))
    whole_windows = windows.valid[:, row].sum(axis=1) == (
        count := int(np.median(windows.valid[:, row].sum(axis=1)))
    )
    unrelated = f"What is left on {joint} goes with none of its position, speed or command."
    if count < 5 or not whole_windows.any():
        return unrelated
    time = windows.offsets[whole_windows, row, :count]

    def rate(values: Array) -> Array:
        return np.gradient(values, axis=1) / np.gradient(time, axis=1)

    def along(name: str, of: str) -> Array:
        rows = zip(np.flatnonzero(whole_windows), time, strict=True)
        return np.array(
            [getattr(windows.stretches[w], of)[name].at(windows.starts[w] + t) for w, t in rows]
        )

    missing = rate(errors[whole_windows, row, :count])
    causes = {f"its {q}": along(f"joint.{joint}.{q}", "measurements") for q in measured}
    if "velocity" not in measured:
        missing, causes["its velocity"] = rate(missing), rate(causes["its position"])
    sent = (name for name in windows.stretches[0].commands if split(name).owner == joint)
    causes |= {name: along(name, "commands") for name in sent}
    missing = missing.ravel().clip(*np.percentile(missing, [1, 99]))
    shares = {f"goes with {name}": _binned(v.ravel(), missing) for name, v in causes.items()}
    if "position" in measured and (travel := np.ptp(place := causes["its position"].ravel())):
        some = slice(None, None, 1 + len(place) // 5000)
        waves = np.exp(2j * np.pi * _RIPPLES[:, None] * place[some] / travel)
        power = 2 * np.abs(waves @ (missing - missing.mean())[some] / waves.shape[1]) ** 2
        period = travel / _RIPPLES[power.argmax()]
        shares[f"repeats every {period:.2g} of its position"] = power.max() / missing.var()
    cause = max(shares, key=shares.__getitem__)
    if not shares[cause] >= _NOTABLE:
        return unrelated
    return f"Of the force that is missing on {joint}, {100 * min(shares[cause], 1):.0f} % {cause}."


def _binned(cause: Array, effect: Array) -> float:
    """The share of `effect`'s variance that its mean in each tenth of `cause` accounts for."""
    bins = np.searchsorted(np.quantile(cause, np.arange(1, _BINS) / _BINS), cause)
    counts = np.bincount(bins)
    means = np.bincount(bins, effect) / counts.clip(1)
    return float(means[bins].var() / max(effect.var(), 1e-300))
