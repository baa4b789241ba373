"""Whether a changed parameter, or an effect that the twin lacks, accounts for a log."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from realgap.arrays import Array
from realgap.effects.catalogue import name_of, spell_effect
from realgap.identification.explaining.candidate import Candidate, candidate_of, suspects
from realgap.identification.scales import scales_of
from realgap.logs import Log
from realgap.monitoring.causes import Cause
from realgap.monitoring.changes import Changes
from realgap.monitoring.dials import Dial, cost_of, dials_of, turned
from realgap.monitoring.lens import Lens, Values
from realgap.parameters.names import split
from realgap.tasks import Event
from realgap.worlds.assembly import assemble

_SUDDEN = 3.0  # nats against a change in mid-run
_EFFECT = 4.0
_SEVERAL = 4.0  # for each
_SCORES = np.linspace(-2, 3.5, 6)
_SLOWEST = 0.1  # s, for a lag; a longer one is slow to replay
_REFINED = 3  # of the effects that promise most


def parameters(lens: Lens, began: float) -> Iterator[Cause]:
    """Each dial alone; from the start, or from some moment on. `began` is the run's first time."""
    dials, base = dials_of(lens.twin, lens.usual), lens.misfit(lens.base)
    earlier = np.tri(len(base), k=-1, dtype=bool)[: max(len(base) - 2, 1)]

    def by_onset(misfits: Array) -> Array:
        costs = cost_of(np.where(earlier, base, misfits[..., None, :]))
        return costs + _SUDDEN * (np.arange(len(earlier)) > 0)

    settings = [partial(dial.at, values=lens.usual) for dial in dials]
    found = turned(lens, settings, lambda misfits: by_onset(misfits).min(axis=-1), lens.usual)
    singles = [own for dial, own in zip(dials, found[1], strict=True) if len(dial.parameters) == 1]
    for dial, steps, errors in zip(dials, *found, strict=True):
        costs, values = by_onset(lens.misfit(errors)), dial.at(steps, lens.usual)
        if len(values) > 1 and any(np.allclose(errors, alone) for alone in singles):
            continue  # the other motors are idle, and say nothing
        if abs(steps) >= 1 and any(value != lens.usual[name] for name, value in values.items()):
            onset = float(lens.windows.starts[costs.argmin()] - began) if costs.argmin() else None
            yield changed(dial, values, lens.usual, onset, float(costs.min()))


def changed(dial: Dial, values: Values, usual: Values, onset: float | None, cost: float) -> Cause:
    told = "; ".join(_told(p.name, values[p.name], usual[p.name], p.unit) for p in dial.parameters)
    cause = Cause(
        _kind(split(dial.name).quantity),
        ", ".join(values),
        f"{told}.",
        "robot",
        cost=cost,
        odds=dial.odds,
    )
    if onset is None:
        return replace(cause, values=values)
    events = tuple(
        Event("change", n, size=value, time=onset, how="set") for n, value in values.items()
    )
    return replace(cause, message=f"From about {onset:.3g} s on, {told}.", events=events)


def several(changes: Changes) -> Iterator[Cause]:
    """Changes of different kinds at once."""
    quantities = [split(name).quantity for name in changes.changed]
    if len(set(quantities)) > 1:
        told = "; ".join(_told(name, r.value, r.was, r.unit) for name, r in changes.changed.items())
        values = {name: reading.value for name, reading in changes.changed.items()}
        cost, odds = float(cost_of(changes.after)), _SEVERAL * len(values)
        yield Cause(
            _kind(quantities[0]),
            ", ".join(values),
            f"{told}.",
            "robot",
            values=values,
            cost=cost,
            odds=odds,
        )


def _kind(quantity: str) -> str:
    return quantity if quantity in ("gain", "delay") else "parameter"


def _told(name: str, value: float, usual: float, unit: str) -> str:
    return f"{name} is {value:.3g} {unit}".rstrip() + f", where the twin has {usual:.3g}"


def effects(lens: Lens, log: Log) -> Iterator[Cause]:
    """The bundled effects that `fit --explain` would try, each at its best strength."""
    assembly = assemble(lens.twin.robot)
    scales = scales_of(assembly, [log])
    candidates = (candidate_of(assembly.robot, effect, scales) for effect in suspects(assembly))
    tried = []
    for candidate in filter(None, candidates):
        robot = candidate.assembly.robot
        usual = {name: p.nominal for name, p in candidate.assembly.parameters.items()} | lens.usual
        for name in candidate.strengths:
            if not name.endswith(".position.offset"):  # that one is a convention
                setting = partial(_strength, candidate, name)
                costs = cost_of(
                    lens.misfit(lens.errors([usual | setting(s) for s in _SCORES], robot))
                )
                tried.append((costs.min(), candidate, setting, usual))
    for _, candidate, setting, usual in sorted(tried, key=lambda entry: entry[0])[:_REFINED]:
        (score,), (errors,) = turned(
            lens, [setting], cost_of, usual, candidate.assembly.robot, _SCORES
        )
        values, effect = setting(score), candidate.effect
        name = next(iter(values))
        unit = candidate.assembly.parameters[name].unit
        message = f'The twin lacks "{name_of(effect)}": {name} is about {values[name]:.3g} {unit}'
        cost = float(cost_of(lens.misfit(errors)))
        yield Cause(
            "effect",
            name,
            f"{message.rstrip()}.",
            "robot",
            values=values,
            effects=(spell_effect(effect),),
            cost=cost,
            odds=_EFFECT + len(values) - 1,
        )


def _strength(candidate: Candidate, name: str, score: float) -> dict[str, float]:
    shapes = [other for other in candidate.priors if other not in candidate.strengths]
    value = candidate.value(name, score)
    if not candidate.scales(name):  # a limit, which a fault may put far below its prior
        value = candidate.value(name, 0) * 2.5 ** (score - 2)
    if candidate.assembly.parameters[name].unit == "s":
        value = min(value, _SLOWEST)
    return {
        name: value,
        **{other: candidate.value(other, 0) for other in shapes},
    }
