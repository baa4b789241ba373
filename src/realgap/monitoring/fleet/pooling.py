"""The evidence of several units, turned into that on their centre, on each, and on one more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.evidence import Quadratic, settle
from realgap.identification.posterior import SAMPLES, Posterior, posterior_of
from realgap.identification.unknowns import Unknowns
from realgap.monitoring.fleet.odd import Departure
from realgap.monitoring.fleet.quadratics import joined, loosened, loosening, straightened
from realgap.monitoring.fleet.scatter import Hierarchy
from realgap.monitoring.fleet.traits import Traits, traits_at
from realgap.monitoring.fleet.units import Alone, loose_gain

_FREE = 30.0  # widths of the prior: while sizes are sampled, the logs alone place the centre
_PINNED = 1e3
_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Pool:
    """Units, linearised about the centre of their more typical half, which no odd one shifts."""

    unknowns: Unknowns
    units: Mapping[str, Quadratic]
    gain: str | None  # held at the centre, where motion fixes only ratios to it
    pin: Quadratic  # the evidence that holds it
    scores: Array
    traits: Traits

    @classmethod
    def of(cls, unknowns: Unknowns, units: Mapping[str, Alone]) -> "Pool":
        every = np.array([unit.scores for unit in units.values()])
        features = unknowns.features(every)
        middle = np.median(features, axis=0)
        nearest = np.abs(features - middle).sum(axis=1).argsort()[: len(units) // 2 + 1]
        start = every[nearest[0]]
        gain, root = loose_gain(unknowns, list(units.values())), np.zeros((0, len(middle)))
        each = [unit.evidence for unit in units.values()]
        if gain:
            moved = unknowns.slopes(start[None])[0][:, unknowns.names.index(gain)]
            feature = int(np.abs(moved).argmax())
            root = _PINNED * np.eye(len(middle))[None, feature]
            each = straightened(each, feature, middle[feature])
        pin, evidence = Quadratic(root, root @ middle), dict(zip(units, each, strict=True))
        core = {name: evidence[name] for i, name in enumerate(units) if i in nearest}
        first = cls(unknowns, core, gain, pin, start, traits_at(unknowns, start))
        scores = first.settled(first.centre(first.traits.directions), start)
        return cls(unknowns, evidence, gain, pin, scores, traits_at(unknowns, scores))

    @property
    def hierarchy(self) -> Hierarchy:
        (origin,) = self.unknowns.features(self.scores[None])
        freedom = _FREE * np.eye(len(origin))[:, ~self.pin.root.any(axis=0)]
        return Hierarchy(origin, freedom, self.traits.directions)

    def centre(self, scatter: Array, without: str | None = None) -> Quadratic:
        """What the model lacks misleads all units alike, so their logs count as those of one."""
        others = [unit for name, unit in self.units.items() if name != without]
        share = len(others) ** -0.5
        shares = (Quadratic(share * other.root, share * other.target) for other in others)
        return joined([self.pin, *(loosened(evidence, scatter) for evidence in shares)])

    def scatter(self, sizes: Array) -> Array:
        """(feature, trait): a root of the covariance between units, over all draws of the sizes."""
        return self.traits.directions * np.sqrt(np.mean(sizes**2, axis=0))

    def settled(self, evidence: Quadratic, start: Array) -> Array:
        nowhere, root, target = np.zeros((1, len(start))), evidence.root, evidence.target
        return settle(self.unknowns, root, target, nowhere, np.ones(1), start, _ROUNDS)[0]

    def unseen(self, sizes: Array, generator: np.random.Generator, seed: int) -> Posterior:
        """One more unit. Each sample has its own draw of the sizes, which makes the tails heavy."""
        scatter = self.scatter(sizes)
        centre = self.centre(scatter)
        half = sizes[np.arange(SAMPLES // 2) % len(sizes)]
        apart = half * generator.standard_normal(half.shape) @ self.traits.directions.T
        errors = generator.standard_normal((len(half), len(centre.target))) + apart @ centre.root.T
        errors = np.vstack([errors, -errors]) @ loosening(centre, scatter).T
        best = self.settled(centre, self.scores)
        return posterior_of(self.unknowns, loosened(centre, scatter), best, seed, errors)

    def seen(
        self, name: str, unit: Alone, sizes: Array, departures: Sequence[Departure], seed: int
    ) -> Posterior:
        """A unit by its own logs and the others', which say nothing of what it is odd in."""
        scatter = self.scatter(sizes)
        freed = [
            3 * abs(found.size) * self.traits.directions[:, found.trait] for found in departures
        ]
        expected = loosened(self.centre(scatter, name), np.column_stack([scatter, *freed]))
        evidence = joined([unit.evidence, expected])
        return posterior_of(self.unknowns, evidence, self.settled(evidence, self.scores), seed)
