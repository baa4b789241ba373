"""What a fit estimates, and the priors that it starts from.

A fit works on *scores*: one number for each unknown, standard normal under the prior. Every score
gives a physically possible robot, so the optimiser needs no bounds.

It models the logs in *features*: for a body its mass, first moment and inertia about its origin,
in which the dynamics are linear. What the logs cannot see is a flat subspace of the features,
where in masses and centres it is a curved ridge that a Gaussian would fall off.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.effects.body import Body
from realgap.errors import InputError, at
from realgap.parameters import Choice, Distribution
from realgap.parameters.distributions import Near, Times, heavy
from realgap.parameters.names import split
from realgap.parameters.parameter import carried
from realgap.parameters.rules import Rule, resolve
from realgap.robot.inertias import of_points, to_matrix, to_moments
from realgap.robot.signals import sensor_of
from realgap.worlds.assembly import Assembly
from realgap.worlds.runs import runs_of

_MASS_FACTOR = 1.3
_CENTRE_SHARE = 0.15  # of the body's size
_EXTENT_FACTOR = 1.35  # on how far the mass spreads along each axis
_SHEAR = 0.2
_ALIKE = 0.97  # the commands of one robot mostly share one loop and bus, and so one delay
_STEP = 1e-6
_MANY = 500  # sets
_Block = Body | str | tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Unknowns:
    assembly: Assembly
    rules: Mapping[str, Rule]  # priors of single parameters
    shaped: tuple[Body, ...]  # bodies whose inertia has the default, joint prior
    held: Mapping[str, float]
    alike: tuple[str, ...] = ()  # unknowns whose priors are correlated
    tied: Mapping[str, str] = field(default_factory=dict)  # a parameter: the unknown that it shares

    @functools.cached_property
    def names(self) -> list[str]:
        """One for each score. Those of a shaped inertia only label its six coordinates."""
        shapes = {name for body in self.shaped for name in body.inertia}
        return [
            name
            for name in self.assembly.parameters
            if name not in self.held and (name in self.rules or name in shapes)
            if name not in self.tied
        ]

    def holding(self, name: str, value: float) -> "Unknowns":
        return replace(self, held={**self.held, name: value})

    def adding(self, assembly: Assembly, priors: Mapping[str, Distribution]) -> "Unknowns":
        """These unknowns for a robot with one more effect, which has these priors."""
        added = {name: Rule(prior) for name, prior in priors.items()}
        return replace(self, assembly=assembly, rules={**added, **self.rules})

    def scores(self, known: Mapping[str, float]) -> Array:
        """Scores from some that are known by name; the rest are at their prior's middle."""
        return np.array([known.get(name, 0.0) for name in self.names])

    def values(self, scores: Array) -> dict[str, Array]:
        """Parameter values, (set,) by name, from scores (set, unknown)."""
        parameters = self.assembly.parameters
        score = dict(zip(self.names, np.ascontiguousarray(scores.T), strict=True))
        if self.alike:
            mean = np.mean([score[name] for name in self.alike], axis=0)
            common = np.sqrt(1 + (len(self.alike) - 1) * _ALIKE) * mean
            score |= {n: common + np.sqrt(1 - _ALIKE) * (score[n] - mean) for n in self.alike}
        score |= {name: score[first] for name, first in self.tied.items() if first in score}
        values = {name: np.full(len(scores), value) for name, value in self.held.items()}
        for name, rule in self.rules.items():
            if name in score:
                # In finite differences, most sets repeat the score of the one before.
                found, runs = parameters[name], runs_of({name: score[name]}, _MANY)
                value = rule.apply(found.nominal, score[name][runs.firsts] if runs else score[name])
                value = np.minimum(np.maximum(value, found.low), found.high)
                values[name] = value.repeat(runs.lengths) if runs else value
        for body in self.shaped:
            shape = [score.get(name, np.zeros(len(scores))) for name in body.inertia]
            inertia = values[body.mass] * self._inertia(body, np.array(shape))
            values = dict(zip(body.inertia, inertia, strict=True)) | values
        return carried(parameters, {}, values)

    def features(self, scores: Array) -> Array:
        """(set, feature), each in units of its prior's width."""
        return self._features(scores) / self._widths

    def slopes(self, scores: Array) -> Array:
        """The derivatives of the features by the scores, (set, feature, unknown)."""
        return self.linearised(scores)[1]

    def linearised(self, scores: Array) -> tuple[Array, Array]:
        """The features and their slopes, for the price of the slopes."""
        features, slopes = self._linearised(scores)
        slopes /= self._widths[:, None]
        return features / self._widths, slopes

    @functools.cached_property
    def _widths(self) -> Array:
        widths = np.linalg.norm(self._linearised(np.zeros((1, len(self.names))))[1][0], axis=1)
        return np.where(widths > 0, widths, 1.0)

    @functools.cached_property
    def _blocks(self) -> list[_Block]:
        """For each unknown, the parameters that share its features: a body's, or all delays."""
        owner: dict[str, _Block] = {}
        for effect in self.assembly.effects:
            if isinstance(effect, Body):
                owner |= dict.fromkeys((effect.mass, *effect.centre, *effect.inertia), effect)
        robot = self.assembly.robot
        sensors = dict.fromkeys(f"{sensor_of(name)}.delay" for name in robot.measurements)
        delays = (*sensors, *(f"actuator.{n}.delay" for n in self.assembly.actuators.values()))
        owner |= dict.fromkeys(delays, delays)
        return [owner.get(name, name) for name in self.names]

    def _features(self, scores: Array) -> Array:
        values = self.values(scores)

        def table(names: Sequence[str]) -> Array:
            found = np.empty((len(names), len(scores)))
            for i, name in enumerate(names):
                found[i] = values.get(name, self.assembly.parameters[name].nominal)
            return found

        parts = []
        for block in dict.fromkeys(self._blocks):
            if isinstance(block, Body):
                mass, centre, inertia = (
                    table([block.mass]),
                    table(block.centre),
                    table(block.inertia),
                )
                parts += [mass, mass * centre, inertia + mass * of_points(centre[:, None])]
            elif isinstance(block, str):
                parts.append(table([block]))
            else:  # earlier commands and later sensors look the same, so count from one sensor
                signs = [[-1 if name.startswith("sensor.") else 1] for name in block]
                parts.append(table(block) + signs * table(block[:1]))
        return np.ascontiguousarray(np.vstack(parts).T)

    @functools.cached_property
    def _pattern(self) -> tuple[Array, Array]:
        """Each unknown's place in its block, and which features it can move."""
        blocks = list(dict.fromkeys(self._blocks))
        of_unknown = np.array([blocks.index(block) for block in self._blocks])
        widths = [
            10 if isinstance(b, Body) else 1 if isinstance(b, str) else len(b) for b in blocks
        ]
        of_feature = np.repeat(range(len(blocks)), widths)
        turn = np.array([(of_unknown[:i] == block).sum() for i, block in enumerate(of_unknown)])
        return turn, of_feature[:, None] == of_unknown

    def _linearised(self, scores: Array) -> tuple[Array, Array]:
        # Finite differences, with one unknown of every block moved at once.
        turn, moved_by = self._pattern
        moves = _STEP * (turn == np.arange(-1, turn.max() + 1)[:, None])
        moved = self._features((scores[:, None] + moves).reshape(-1, len(turn)))
        moved = moved.reshape(len(scores), len(moves), -1)
        slopes = (moved[:, 1:] - moved[:, :1]).take(turn, axis=1)
        slopes *= moved_by.T / _STEP
        return moved[:, 0], slopes.mT

    def _inertia(self, body: Body, scores: Array) -> Array:
        """For a unit mass, and (6, set) like the scores: the model's own spread of mass, stretched
        and sheared. That keeps it possible."""
        sizes, stretch = heavy(scores), np.zeros((3, 3, scores.shape[1]))
        stretch[(0, 1, 2), (0, 1, 2)] = 1
        stretch[(1, 2, 2), (0, 0, 1)] = _SHEAR * sizes[3:]
        stretch *= np.exp(np.log(_EXTENT_FACTOR) * sizes[:3, None])
        return of_points((self._roots[body] @ stretch.reshape(3, -1)).reshape(stretch.shape))

    @functools.cached_property
    def _roots(self) -> dict[Body, Array]:
        roots = {}
        for body in self.shaped:
            moments = to_moments(to_matrix(self._nominal(body.inertia))) / self._nominal(
                [body.mass]
            )
            sizes, axes = np.linalg.eigh(moments)
            roots[body] = axes * np.sqrt(np.maximum(sizes, 1e-4 * sizes[-1])) @ axes.T
        return roots

    def _nominal(self, names: list[str]) -> Array:
        return np.array([self.assembly.parameters[name].nominal for name in names])


def choose_unknowns(
    assembly: Assembly, scales: Mapping[str, float], entries: Mapping[str, Any]
) -> Unknowns:
    """The default choice, with the entries of `[fit]` over it."""
    parameters = assembly.parameters
    priors = {name: p.prior for name, p in parameters.items() if p.prior}
    for effect in assembly.effects:
        priors |= effect.priors(assembly.model, scales)
    shaped = main_bodies(assembly)
    for body in shaped:
        priors[body.mass] = Times(parameters[body.mass].nominal, _MASS_FACTOR)
        width = _CENTRE_SHARE * body_size(assembly, body)
        priors |= {name: Near(parameters[name].nominal, width) for name in body.centre}
    rules, held = {name: Rule(prior) for name, prior in priors.items()}, {}
    firsts: dict[str, str] = {}
    tied = {}
    with at("[fit]"):
        given = resolve(entries, parameters)
        for name, (pattern, rule) in given.items():
            if rule.fixed:
                held[name] = float(rule.apply(parameters[name].nominal, np.zeros(1))[0])
            elif isinstance(rule.distribution, Choice):
                raise InputError(
                    f'"{pattern}": a prior cannot be a choice. Give a number, or a uniform, '
                    "log_uniform or normal distribution."
                )
            elif rule.shared and split(name).quantity in ("mass", "com", "inertia"):
                raise InputError(f'"{pattern}": a mass, centre or inertia cannot be shared.')
            elif not (name.startswith("sensor.") and name.endswith(".noise")):
                rules[name] = rule  # noise is read off the logs, since a replay has none
                if rule.shared and firsts.setdefault(pattern, name) != name:
                    tied[name] = firsts[pattern]
    delays = [f"actuator.{name}.delay" for name in assembly.actuators.values()]
    alike = [n for n in delays if n not in given and parameters[n].nominal == 0]
    return Unknowns(assembly, rules, tuple(shaped), held, tuple(alike), tied)


def loops_of(assembly: Assembly) -> list[str]:
    """The commanded actuators that are position or velocity loops, as `actuator.<name>`."""
    return [
        f"actuator.{name}"
        for name in assembly.actuators.values()
        if assembly.model.actuator(name).biastype[0] == mujoco.mjtBias.mjBIAS_AFFINE
    ]


def main_bodies(assembly: Assembly) -> list[Body]:
    """The heaviest body of each rigid group. Motion cannot tell the group's members apart."""
    model, heaviest = assembly.model, {}
    bodies = [effect for effect in assembly.effects if isinstance(effect, Body)]
    for body in sorted(bodies, key=lambda body: model.body(body.body).mass[0]):
        heaviest[int(model.body(body.body).weldid[0])] = body
    return [body for body in bodies if body in heaviest.values()]


def body_size(assembly: Assembly, body: Body) -> float:
    """A length for the body: its centre's offset, its radius of gyration, or its reach."""
    model = assembly.model
    found = model.body(body.body)
    children = model.body_pos[model.body_parentid == found.id]
    reach = np.linalg.norm(children, axis=1).max(initial=0) / 2
    gyration = np.sqrt(found.inertia.max() / found.mass[0])
    return float(max(np.linalg.norm(found.ipos), gyration, reach))
