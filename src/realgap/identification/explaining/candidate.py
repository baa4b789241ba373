"""An effect that might explain a gap, with what a fit of it would estimate."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from realgap.effects.catalogue import bundled
from realgap.effects.part import OnPart
from realgap.errors import InputError
from realgap.parameters import Distribution
from realgap.parameters.distributions import Amount, Near, Times
from realgap.parameters.names import whole
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.worlds.assembly import Assembly, assemble


@dataclass(frozen=True, eq=False)
class Candidate:
    effect: Effect
    assembly: Assembly  # of the robot with it
    priors: Mapping[str, Distribution]  # of its own parameters; the first is its strength

    @property
    def strengths(self) -> list[str]:
        """Its first parameter, or each component of that."""
        first = whole(next(iter(self.priors)))
        return [name for name in self.priors if whole(name) == first]

    def scales(self, name: str) -> bool:
        """Whether the effect grows with a parameter's distance from nominal, as no limit does."""
        return isinstance(self.priors[name], Amount | Near | Times)

    def probes(self) -> Iterator[tuple[str, dict[str, float]]]:
        """A few settings across the priors: the strength that is on, and the scores."""
        shapes = [name for name in self.priors if name not in self.strengths]
        forms = (-1.0, 0.0, 1.0) if shapes and len(self.strengths) == 1 else (0.0,)
        for name in self.strengths:
            levels: tuple[float, ...] = (0.8,)
            if not self.scales(name):
                levels = (-1.0, 0.0, 0.8) if len(forms) == 1 else (-0.8, 0.2)
            elif isinstance(self.priors[name], Amount) and len(forms) == 1:
                levels = (0.2, 1.1)
            for level, form in itertools.product(levels, forms):
                yield name, {name: level, **dict.fromkeys(shapes, form)}

    def value(self, name: str, score: float) -> float:
        return float(self.priors[name].at(np.array(score)))

    def stretched(self, name: str, score: float, factor: float) -> float:
        """The score at which a parameter is `factor` times as far from nominal as at `score`."""
        nominal, scores = self.assembly.parameters[name].nominal, np.linspace(-2.5, 3, 111)
        wanted = nominal + factor * (self.value(name, score) - nominal)
        return float(np.interp(wanted, self.priors[name].at(scores), scores))


def suspects(assembly: Assembly) -> list[Effect]:
    """Every bundled effect on every part where it could be at work."""
    kinds = (made for made in bundled().values() if issubclass(made, OnPart))
    return [effect for made in kinds for effect in made.suspects(assembly.parts)]


def candidate_of(
    robot: Robot, effect: Effect, scales: Mapping[str, float], own: bool = False
) -> Candidate | None:
    """None if the robot cannot take the effect, or has it. The user's `own` must suit it."""
    if any(_same(effect, other) for other in robot.effects):
        return None
    try:
        assembly = with_effect(robot, effect)
    except InputError:
        if own:
            raise
        return None
    priors = {p.name: p.prior for p in effect.parameters(assembly.model) if p.prior}
    priors |= effect.priors(assembly.model, scales)
    if own and not priors:
        name = type(effect).__name__
        raise InputError(f"{name} has no parameter with a prior, so there is nothing to try.")
    return Candidate(effect, assembly, priors) if priors else None


def with_effect(robot: Robot, effect: Effect) -> Assembly:
    return assemble(replace(robot, effects=(*robot.effects, effect)))


def _same(one: Effect, other: Effect) -> bool:
    if isinstance(one, OnPart) and isinstance(other, OnPart):
        return type(one) is type(other) and one.target == other.target
    return one == other
