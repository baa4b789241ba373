"""Designing the commands that best narrow a twin's spread."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.arrays import Array, Named
from realgap.errors import InputError, at, listed
from realgap.identification.excitation.experiment import Aim, Excitation, Experiment
from realgap.identification.excitation.information import Forecast
from realgap.identification.excitation.rig import Rig
from realgap.identification.excitation.scaling import (
    FULL,
    WORLDS,
    checked,
    require_still,
    to_limits,
)
from realgap.identification.excitation.unfitted import NOISE, with_priors
from realgap.identification.excitation.waveforms import NUMBERS, Waveforms
from realgap.parameters import Randomness
from realgap.parameters.names import select
from realgap.progress import progress
from realgap.robot import Robot
from realgap.search import Search
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_PHRASE = 2.5  # s
_MOST_PHRASES = 4  # a longer experiment repeats them
_CANDIDATES, _KEPT = 20, 4
_PILOTS = 8
_WORLDS, _HARDEST = 48, 1  # that a phrase is scaled in; and those of them that the search uses
_LADDER = 2.0 ** np.arange(-14, 1)


def excite(
    twin: Twin | Robot, experiment: Experiment | None = None, *, seed: int = 0
) -> Excitation:
    """Design commands that narrow what a twin does not know, and keep the limits across its spread.

    For a robot that has not been fitted, the spread is that of a fit's priors.
    """
    twin, experiment = Twin.of(twin), experiment or Experiment()
    if not twin.robot.commands or not twin.robot.measurements:
        raise InputError("`excite` needs [commands] to design and [measurements] to learn from.")
    if twin.robot.prescribed:
        raise InputError(
            f"{listed(twin.robot.prescribed)}: a prescribed signal comes from a log, so `excite` "
            "cannot predict it. Design with a project file that simulates it instead."
        )
    rig, generator = Rig.of(twin, experiment), np.random.default_rng(seed)
    rows = round(experiment.seconds * experiment.rate) + 1
    count = max(1, round(experiment.seconds / max(_PHRASE, 20 / experiment.rate)))
    with threadpool_limits(1):
        family = _family(rig, experiment, math.ceil((rows - 1) / count) + 1)
        numbers = generator.standard_normal((_PILOTS, len(family.levels) * NUMBERS))
        if not twin.spread.samples:
            nominal = _Stage(rig, family, _centre(twin))
            logs = rig.logs(nominal.scaled(numbers, 4)[0], None, {})
            rig = replace(rig, twin=with_priors(twin, logs, seed))
        drawn = rig.twin.spread.draw_with(Randomness.seeded(seed, _WORLDS, "excite"))
        require_still(rig, drawn, rows)
        best = _centre(rig.twin)
        stage = _Stage(rig, family, {name: np.append(best[name], drawn[name]) for name in drawn})
        pilots = stage.among([0]).scaled(numbers, 4)[0]
        stage = replace(stage, rig=rig.coarser(pilots, best)).hardest_first(pilots[:4])
        forecast = Forecast(rig.twin)
        informations = count * stage.informations(forecast, pilots)
        aimed = _aimed(forecast, informations, experiment, twin)
        forecast = forecast.narrowed(informations.mean(axis=0))
        distinct = min(count, _MOST_PHRASES)
        with progress("Designing", distinct * experiment.rounds, "round") as advance:
            goal = _Goal(forecast, aimed, count / distinct)
            phrases = list(_phrases(stage, goal, distinct, experiment.rounds, generator, advance))
        swings = np.hstack([phrases[i % distinct][:, :-1] for i in range(count)])[:, : rows - 1]
        result = checked(rig, np.pad(swings, ((0, 0), (0, 1))), family.rows - 1, seed)
        shares = forecast.shares(stage.informations(forecast, result.swings[None]), aimed)[0]
    aims = {
        name: Aim(forecast.units[name], forecast.widths[name], float(share * forecast.widths[name]))
        for name, share in zip(aimed, shares, strict=True)
    }
    return Excitation(
        twin.origin if twin.spread.samples else "the unfitted model and its priors",
        (rows - 1) / experiment.rate,
        experiment.rate,
        rig.start,
        aims,
        result.limits,
        WORLDS,
        tuple(_notes(twin, rig, aims, result.scale)),
        np.arange(rows) / experiment.rate,
        {name: sent[0] for name, sent in rig.commands(result.swings[None]).items()},
        result.bands,
    )


@dataclass(frozen=True)
class _Goal:
    forecast: Forecast
    aimed: Sequence[str]
    repeats: float  # of each phrase


@dataclass(frozen=True)
class _Stage:
    """Some worlds, the best one first, each in the state in which earlier phrases left it."""

    rig: Rig
    family: Waveforms
    values: Named
    state: Named | None = None

    def among(self, worlds: Sequence[int]) -> "_Stage":
        values, state = (
            {n: v[worlds] for n, v in of.items()} for of in (self.values, self.state or {})
        )
        return replace(self, values=values, state=state or None)

    def hardest_first(self, swings: Array) -> "_Stage":
        """With the worlds that come nearest to the limits right after the best one."""
        usage = self.rig.worst(self.rig.motion(swings, self.values, self.state)).max(2).mean(0)
        return self.among([0, *1 + np.argsort(-usage[1:], kind="stable")])

    def scaled(self, numbers: Array, tries: int) -> tuple[Array, Array]:
        """The swings that these numbers stand for, scaled to the limits, and their usage."""
        return to_limits(self.rig, *self.family(numbers), self.values, self.state, tries)

    def informations(self, forecast: Forecast, swings: Array) -> Array:
        logs = self.rig.logs(swings, self.state, forecast.noise)
        return forecast.informations(logs, self.rig.timestep)

    def after(self, swings: Array) -> "_Stage":
        motion = self.rig.motion(swings[None], self.values, self.state)
        names = assemble(self.rig.twin.robot).state
        return replace(self, state={name: np.nan_to_num(motion[name][0, :, -1]) for name in names})


def _phrases(
    stage: _Stage,
    goal: _Goal,
    count: int,
    rounds: int,
    generator: np.random.Generator,
    advance: Callable[[str], None],
) -> Iterator[Array]:
    """One phrase after another, each the one that adds the most to those before it."""
    known: Array | float = 0.0

    def tried(on: _Stage, numbers: Array, tries: int) -> tuple[Array, Array, Array]:
        swings, usage = on.scaled(numbers, tries)
        total = known + goal.repeats * on.informations(goal.forecast, swings)
        gains = -np.log(goal.forecast.shares(total, goal.aimed)).mean(axis=1)
        # Scaled down into its limits, a phrase would tell about this much less.
        return swings, total, gains - 2 * np.log(np.maximum(usage / FULL, 1))

    for _ in range(count):
        search = Search(np.ones(len(stage.family.levels) * NUMBERS), generator)
        few, numbers, rewards = stage.among(range(1 + _HARDEST)), [], []
        for _ in range(rounds):
            numbers.append(search.propose(_CANDIDATES))
            rewards.append(tried(few, numbers[-1], 3)[2])
            search.learn(rewards[-1], _KEPT)
            advance(f"intervals at {100 * np.exp(-np.max(rewards)):.0f} %")
        finalists = np.vstack(numbers)[np.argsort(-np.hstack(rewards), kind="stable")[:_KEPT]]
        swings, totals, finals = tried(stage, finalists, 6)
        known, winner = totals[np.argmax(finals)], swings[np.argmax(finals)]
        yield winner
        stage = stage.after(winner)


def _centre(twin: Twin) -> dict[str, Array]:
    """Every parameter of the spread's middle world, (1,)."""
    return assemble(twin.robot).complete(twin.spread.centre(), 1)


def _family(rig: Rig, experiment: Experiment, rows: int) -> Waveforms:
    """Find the size at which each command alone, in the middle of the band, meets a limit."""
    count = len(rig.twin.robot.commands)
    family = Waveforms(experiment.rate, rows, experiment.tones, np.ones(count))
    shapes = family(np.zeros((1, count * NUMBERS)))[0]
    levels = []
    for alone in np.eye(count):
        swings = _LADDER[:, None, None] * alone[:, None] * shapes
        usage = rig.worst(rig.motion(swings, _centre(rig.twin))).max(axis=(1, 2))
        levels.append(_LADDER[np.flatnonzero(usage <= 1).max(initial=0)])
    return replace(family, levels=np.array(levels))


def _aimed(forecast: Forecast, pilots: Array, experiment: Experiment, twin: Twin) -> list[str]:
    """Those named, else all that some pilot trial would halve, else those nearest to that."""
    names = list(forecast.widths)
    every = dict.fromkeys((*names, *assemble(twin.robot).parameters))
    aimed: list[str] = []
    with at("[excite] aim"):
        for pattern in experiment.aim:
            if not (open_ := [name for name in select(pattern, every) if name in names]):
                raise InputError(
                    f'"{pattern}" is held, not fitted or a noise, so no command narrows it. The '
                    f"uncertain ones are {listed(names)}."
                )
            aimed += open_
    if not experiment.aim:
        # A delay that is known to a tenth of a sample is not worth an experiment.
        known = {
            n for n in names if n.endswith(".delay") and forecast.widths[n] < 0.1 / experiment.rate
        }
        names = [name for name in names if name not in known] or names
        shares = forecast.shares(pilots, names).min(axis=0)
        enough = max(0.5, np.sqrt(shares.min()))
        aimed = [name for name, share in zip(names, shares, strict=True) if share <= enough]
    return list(dict.fromkeys(aimed))


def _notes(twin: Twin, rig: Rig, aims: dict[str, Aim], scale: float) -> Iterator[str]:
    if not twin.spread.samples:
        yield (
            "Nothing has been fitted, so the limits hold only as far as the model and its priors "
            f"are right. Each sensor's noise is taken to be {100 * NOISE:g} % of its range."
        )
    joints = twin.robot.model.names("joint")
    states = [f"joint.{joint}.{part}" for joint in joints for part in ("position", "velocity")]
    if free := [name for name in states if name not in rig.limits]:
        yield f"Nothing limits {listed(free)}. Add limits to [excite] if the robot has any."
    if stuck := [name for name, aim in aims.items() if aim.expected > 0.8 * aim.now]:
        yield f"Within these limits and this length, a log will hardly narrow {listed(stuck)}."
    if scale < 0.8:
        yield f"To keep the limits in every world, a part was scaled down to {100 * scale:.0f} %."
