"""`fit_lidar`: first on most sweeps, to check it on the others, and then on all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, listed, percent
from realgap.parameters.distributions import SCORE_95
from realgap.progress import progress
from realgap.sensors.fitting import faults
from realgap.sensors.fitting.checking import check
from realgap.sensors.fitting.mounting import PRIORS, expected, fit_mounting
from realgap.sensors.fitting.recording import Recording, layout, sweeps_of
from realgap.sensors.fitting.result import Check, Fitted, LidarFit
from realgap.sensors.lidar import Lidar
from realgap.sites.rays import Caster
from realgap.sites.scan import Scan
from realgap.sites.site import Site
from realgap.sites.survey import HEIGHT

_USUAL = {
    **PRIORS,
    **{"noise": 0.03, "noise_growth": 0.02, "noise_square": 0.005, "noise_grazing": 0.03},
    **{"dropout": 0.1, "dropout_growth": 0.02, "dropout_grazing": 0.2},
}
"""How much scanners differ, as a deviation. A quantity is told if the scans halve that."""
_MOVED = 0.3  # m; as for rotation matrices, of which the same scatter is some 15 degrees


class _Found(NamedTuple):
    values: Named  # each quantity's best value and then its samples; none that changes no range
    mounting: Array
    site_error: float | None
    blocked: float  # the share of beams that are nearly always lost


def fit_lidar(
    site: Site,
    scans: Scan | Sequence[Scan],
    lidar: Lidar | None = None,
    *,
    seed: int = 0,
    height: float = HEIGHT,
) -> LidarFit:
    """Fit noise, dropouts and mounting to scans whose poses are in the site's frame.

    `lidar` gives the scanner's layout, and the faults that are not fitted; without it the layout
    is read off the scans. `height` is that of a flat scan above the ground, in metres.
    """
    if not 0 < height < math.inf:
        raise InputError(f"the height must be above 0 m, not {height:g}.")
    scans = [scans] if isinstance(scans, Scan) else scans
    sweeps = sweeps_of(site, scans, height)
    if not len(site.triangles.faces):
        raise InputError("the site is empty.")
    seen = Lidar(**layout(sweeps))
    scanner = lidar or seen
    recording = Recording.of(sweeps, scanner.min_range, scanner.max_range)
    caster, count = Caster(site.triangles), len(recording.ranges)
    left_out = np.arange(count) * min(count, 20) // count % 4 == 2  # whole stretches
    with progress("fitting the LiDAR", 3, "step") as advance:
        first = _fit(recording.rows(~left_out), caster, seed)
        advance()
        best = dict.fromkeys(PRIORS, 0.0) | {q: rows[0] for q, rows in first.values.items()}
        checked = check(recording.rows(left_out), caster, best, seed)
        advance()
        found = _fit(recording, caster, seed, first.mounting)
        advance()
    still = max(np.sqrt(part.var(axis=0).sum()) for part in recording.motion[:2]) < _MOVED
    samples, parameters = {}, {}
    for name, fault in scanner.faults.items():
        if name in found.values:
            rows = found.values[name].clip(fault.low, fault.high)
            low, high = np.quantile(rows[1:], [0.05, 0.95]).tolist()
            told = high - low < SCORE_95 * _USUAL[name] and not (still and name in PRIORS)
            samples[name] = rows[1:]
            parameters[name] = Fitted(float(rows[0]), low, high, fault.unit, bool(told))
        elif name in _USUAL:
            parameters[name] = Fitted(
                fault.nominal, fault.nominal, fault.nominal, fault.unit, False
            )
    notes = list(_notes(parameters, found, checked, still))
    near, far = np.nanquantile(recording.ranges, [0.005, 0.995])
    notes.append(f"Outside the ranges seen, {near:.2g} to {far:.3g} m, faults are extrapolated.")
    if lidar is None:
        notes.append(
            f"max_range is {scanner.max_range:g} m, as far as the returns reach, and min_range 0. "
            "A preset, or the same settings of the effect, give the data sheet's."
        )
    elif seen.rings != lidar.rings or abs(seen.arc - lidar.arc) > 0.2:
        notes.append(
            f"The scans have {seen.rings} ring(s) over {math.degrees(seen.arc):.0f}°, unlike the "
            "given scanner. Is it the one that took them?"
        )
    if any(scan.flat for scan in scans) and not site.flat:
        notes.append(f"The flat scans are taken to lie {height:g} m above the site's ground.")
    fitted = _with(scanner, {name: each.value for name, each in parameters.items()})
    return LidarFit(fitted, parameters, samples, found.site_error, checked, count, tuple(notes))


def _fit(recording: Recording, caster: Caster, seed: int, start: Array | None = None) -> _Found:
    generator, step = np.random.default_rng(seed), faults.resolution(recording.ranges)
    mounting = fit_mounting(recording, caster, start)
    drawn = np.vstack([mounting.values, mounting.samples(generator)]).T
    values = {
        n: rows for n, rows, blind in zip(PRIORS, drawn, mounting.blind, strict=True) if not blind
    }
    site = expected(recording, caster, mounting.values)
    noisy, apart = faults.noisy(recording, site)
    values |= faults.fit_noise(noisy, step, generator)
    beyond, blocked = faults.untold(recording, site)
    losses = faults.losses(recording, site, beyond | blocked)
    # Sweeps of uneven length with no loss in them hold only their returns.
    if len(losses.values) and (losses.values.any() or recording.fired.all()):
        values |= faults.fit_dropout(losses, generator)
    whole, own = (faults.deviation(seen, step) for seen in (faults.misses(recording, site), noisy))
    site_error = math.sqrt(max(whole**2 - own**2, 0)) if apart else None
    return _Found(values, mounting.values, site_error, blocked.sum() / recording.fired.sum())


def _with(lidar: Lidar, values: dict[str, float]) -> Lidar:
    vectors = {q: tuple(values.pop(f"{q}[{a}]") for a in "xyz") for q in ("turn", "shift")}
    return replace(lidar, **values, **vectors)  # type: ignore[arg-type]


def _notes(
    parameters: dict[str, Fitted], found: _Found, checked: Check, still: bool
) -> Iterator[str]:
    if found.site_error is None:
        yield (
            "Too few neighbouring beams meet one surface, so the errors of the site and of the "
            "poses are inside the noise."
        )
    else:
        yield (
            "The noise is how beams differ from their neighbours, so it includes the surfaces' "
            f"roughness. A further {100 * found.site_error:.2g} cm of scatter is shared by "
            "neighbours. That is taken for the error of the site and the poses, and is not in "
            "the noise."
        )
    if held := [name for name in parameters if name not in found.values]:
        yield f"These scans cannot tell {listed(held)}, which are left as they were."
    if still:
        yield "The scanner hardly moved, so its mounting cannot be told from an error in its pose."
    else:
        yield (
            "The mounting is measured against the poses. Poses from scan matching, or a site built "
            "from scans with the same error, hide some or all of it. Surfaces that all stand too "
            "near or too far count as an offset."
        )
    if (lag := found.values.get("lag")) is not None and np.prod(
        np.quantile(lag[1:], [0.01, 0.99])
    ) > 0:
        yield (
            f"Each sweep ends {abs(1e3 * lag[0]):.0f} ms {'before' if lag[0] > 0 else 'after'} "
            "the time of its pose. The fit allowed for that."
        )
    if found.blocked:
        yield (
            f"{percent(found.blocked, 1)} of the beams point where hardly any returns, perhaps at "
            "the robot itself. They are not counted as dropouts."
        )
    if not any(p.value for name, p in parameters.items() if name.startswith("dropout")):
        yield "No beam was lost. A file that holds only returns cannot show dropouts."
    elif checked.lost_in_runs["real"] > checked.lost_in_runs["fitted"] + 0.2:
        yield (
            f"{percent(checked.lost_in_runs['real'])} of the real losses come in runs, as from "
            "glass, dark surfaces or gaps that the site lacks. Fitted dropouts come one by one."
        )
