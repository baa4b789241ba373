"""How far units lie from their fleet's centre: a hierarchical normal model, sampled.

A unit's features are the centre plus `directions @ deviations`. Each deviation is normal, with a
size that all units share. With few units those sizes stay uncertain, so they are kept as draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.evidence import Quadratic

_DRAWS = 100
_WARM_UP = 10
_DOUBT = np.log(3.0)  # a size's prior is log-normal: usually within this factor of 1
_GRID = np.linspace(-4, 5, 91)  # in units of that doubt
_VARIANCES = np.exp(2 * _DOUBT * _GRID)
_UNSEEN = 1e-2  # a trait whose expected deviation shows less than this keeps its prior


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """What does not depend on the units. The centre is `origin + freedom @ normal draws`."""

    origin: Array  # (feature,)
    freedom: Array  # (feature, any)
    directions: Array  # (feature, trait)

    def rows(self, units: Sequence[Quadratic]) -> tuple[Array, Array, Array]:
        """Each unit's misfit at the origin, and its slopes by the centre and by the traits."""
        roots = np.zeros((len(units), max(1, *(len(u.target) for u in units)), len(self.origin)))
        misfits = np.zeros(roots.shape[:2])
        for root, misfit, unit in zip(roots, misfits, units, strict=True):
            root[: len(unit.target)] = unit.root
            misfit[: len(unit.target)] = unit.target - unit.root @ self.origin
        return misfits, roots @ self.freedom, roots @ self.directions

    def sizes(self, units: Sequence[Quadratic], generator: np.random.Generator) -> Array:
        """(draw, trait): the deviation between units, in expected ones, by Gibbs sampling.

        The units' own deviations are integrated out, so that draws hardly depend on each other.
        """
        misfits, by_centre, by_trait = self.rows(units)
        count = _WARM_UP + _DRAWS
        drawn = np.exp(2 * _DOUBT * generator.standard_normal((count, by_trait.shape[2])))
        seen = np.flatnonzero(np.linalg.norm(by_trait, axis=1).max(axis=0) > _UNSEEN)
        variances = np.ones(by_trait.shape[2])
        for row in drawn:
            weights = _weights(by_trait, variances)
            mean, root = _centre(misfits, by_centre, weights)
            left = misfits - by_centre @ (mean + root @ generator.standard_normal(len(mean)))
            lots = generator.gumbel(size=(len(seen), len(_GRID))) - _GRID**2 / 2
            for trait, lot in zip(seen, lots, strict=True):
                weighted = (weights @ by_trait[:, :, trait, None])[..., 0]
                told, pull = (weighted * by_trait[:, :, trait]).sum(1), (weighted * left).sum(1)
                # Another variance is a change of rank one, so its likelihood has a closed form.
                change = (_VARIANCES - variances[trait])[:, None]
                growth = np.maximum(1 + change * told, 1e-12)
                pick = np.argmax(lot + (change * pull**2 / growth - np.log(growth)).sum(1) / 2)
                share = (change[pick] / growth[pick])[:, None, None]
                weights -= share * weighted[:, :, None] * weighted[:, None, :]
                row[trait] = variances[trait] = _VARIANCES[pick]
        return np.sqrt(drawn[_WARM_UP:])

    def surprise(
        self, unit: Quadratic, others: Sequence[Quadratic], sizes: Array
    ) -> tuple[Array, Array]:
        """How one unit departs from what the others predict for it, for each draw of the sizes.

        Returns the pull (draw, trait) and the information (draw, trait, trait) of its misfit. A
        departure in one trait alone is estimated as pull / information, with that precision.
        """
        misfits, by_centre, by_trait = self.rows([unit, *others])
        pulls, informations = [], []
        for variances in sizes**2:
            mean, root = _centre(misfits[1:], by_centre[1:], _weights(by_trait[1:], variances))
            doubt = np.hstack([by_centre[0] @ root, by_trait[0] * np.sqrt(variances)])
            weighted = np.linalg.solve(np.eye(len(doubt)) + doubt @ doubt.T, by_trait[0]).T
            pulls.append(weighted @ (misfits[0] - by_centre[0] @ mean))
            informations.append(weighted @ by_trait[0])
        return np.array(pulls), np.array(informations)


def _weights(by_trait: Array, variances: Array) -> Array:
    """The inverse covariance of each unit's rows about the centre."""
    scatter = by_trait * variances @ by_trait.transpose(0, 2, 1)
    return np.linalg.inv(np.eye(by_trait.shape[1]) + scatter)


def _centre(misfits: Array, by_centre: Array, weights: Array) -> tuple[Array, Array]:
    """The centre's mean, and a root of its covariance."""
    weighted = (weights @ by_centre).reshape(misfits.size, -1).T
    precision = weighted @ by_centre.reshape(misfits.size, -1) + np.eye(len(weighted))
    root = np.linalg.inv(np.linalg.cholesky(precision)).T
    return root @ (root.T @ (weighted @ misfits.ravel())), root
