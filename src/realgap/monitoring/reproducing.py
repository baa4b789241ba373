"""Making a logged failure happen again, in closed loop."""

from dataclasses import dataclass, field, replace

import numpy as np

from realgap.arrays import Array, Named
from realgap.logs import Stretch
from realgap.monitoring.causes import Cause
from realgap.monitoring.runs import Judged, first_goals, state_at
from realgap.parameters import Randomness
from realgap.parameters.names import split
from realgap.robot.signals import sensor_of
from realgap.tasks import Policy, Scenario, Task, run_episodes
from realgap.tasks.cases import Cases, draw_incidents, with_goals
from realgap.tasks.scenario import extended
from realgap.tasks.task import prepared
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_TRIES = 64
_STRONGER = 0.25  # by which a cause's estimated size is varied


@dataclass(frozen=True)
class Reproduction:
    scenario: Scenario
    fails: bool
    same_way: bool  # about as late, and with the same position furthest from its start
    seconds: float  # until it fails
    share: float  # of the tries that fail, over the twin's spread, the noise and the cause's size
    logged: Stretch = field(repr=False, metadata={"stored": False})


def reproduce(
    cause: Cause, policy: Policy, task: Task, twin: Twin, stretch: Stretch, real: Judged, seed: int
) -> Reproduction:
    """Of a batch of tries with the cause in them, keep the failure that is most like the log."""
    plan = Scenario("", about=cause.message, effects=cause.effects)
    twin = extended(twin, [plan])
    task = prepared(task, twin)
    cases = with_goals(_tries(cause, task, twin, stretch, seed), task)  # any that the log lacks
    outcomes = run_episodes(policy, task, twin, cases, trace=True)
    ends = (
        min(task.seconds, stretch.end - stretch.start) if real.failed_at is None else real.failed_at
    )
    places = [
        n
        for n in twin.robot.measurements
        if split(n).quantity == "position" and n in outcomes.trace
    ]
    same, apart = (
        np.abs(outcomes.seconds - ends) <= max(ends / 2, 0.3),
        np.abs(outcomes.seconds - ends),
    )
    if places:
        time = np.arange(1, max(round(ends * task.rate), 1) + 1) / task.rate
        logged = state_at(stretch, stretch.start + time)
        theirs, ours = _strays(logged, cases, places), _strays(outcomes.trace, cases, places)
        same &= (
            np.nanmax(np.abs(ours), axis=2).argmax(axis=0) == np.abs(theirs).max(axis=2).argmax()
        )
        steps = min(ours.shape[2], len(time))
        gaps = np.nan_to_num(ours[..., :steps] - theirs[..., :steps])
        apart = apart / max(ends, 0.3) + np.sqrt(np.square(gaps).mean(axis=(0, 2))) / (
            np.abs(theirs).max() + 1e-9
        )
    failing = ~outcomes.success
    same &= failing
    row = int(np.lexsort((apart, ~same, ~failing))[0]) if failing.any() else 0
    scenario = replace(Scenario.of(cases, row, "", cause.message), effects=cause.effects)
    return Reproduction(
        scenario,
        bool(failing[row]),
        bool(same[row]),
        float(outcomes.seconds[row]),
        float(failing.mean()),
        stretch,
    )


def _strays(signals: Named, cases: Cases, names: list[str]) -> Array:
    """How far each position is from the start, (signal, world, step)."""
    return np.array([np.atleast_2d(signals[n]) - cases.start.get(n, np.zeros(1))[0] for n in names])


def _tries(cause: Cause, task: Task, twin: Twin, stretch: Stretch, seed: int) -> Cases:
    """The first is the twin's best world with the cause as it was estimated."""
    keys, assembly = Randomness.seeded(seed, _TRIES, "reproduce"), assemble(twin.robot)
    usual = twin.spread.completed(twin.spread.centre())
    first = np.arange(_TRIES) < _TRIES // 4
    values = {
        name: np.where(first, usual[name], drawn)
        for name, drawn in twin.spread.draw_with(keys).items()
    }
    factors = np.where(np.arange(_TRIES) < 4, 1, keys.uniform("size", 1 - _STRONGER, 1 + _STRONGER))
    for name, value in cause.values.items():
        is_limit = usual[name] > 1e3 * abs(value) + 1e3
        values[name] = (
            value / factors if is_limit else usual[name] + factors * (value - usual[name])
        )
    incidents = [
        replace(incident, size=incident.size * factors)
        if incident.event.kind == "push"
        else incident
        for incident in draw_incidents(cause.events, task.seconds, twin, keys)
    ]
    start = {n: np.full(_TRIES, goal) for n, goal in first_goals(task, twin, stretch).items()}
    for name, (value,) in state_at(stretch, np.array([stretch.start])).items():
        if name in assembly.state:
            noise = usual.get(f"{sensor_of(name)}.noise", 0.0)
            start[name] = value + noise * keys.normal(name) * (np.arange(_TRIES) > 0)
    return Cases(assembly.complete(values, _TRIES), start, tuple(incidents), keys.fold("noise"))
