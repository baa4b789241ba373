"""The cross-entropy method: a normal distribution that moves towards its best draws."""

import numpy as np

from realgap.arrays import Array


class Search:
    """Starts around zero. Call `propose` and `learn` in turn."""

    def __init__(self, deviations: Array, generator: np.random.Generator) -> None:
        self.mean, self._covariance = np.zeros(len(deviations)), np.diag(deviations**2)
        self._generator = generator

    def propose(self, count: int) -> Array:
        """New candidates, (candidate, number)."""
        self._candidates = self._generator.multivariate_normal(
            self.mean, self._covariance, count, method="cholesky"
        )
        return self._candidates

    def learn(self, rewards: Array, kept: int) -> Array:
        """Move towards the `kept` candidates of the highest reward. Returns their rows."""
        best = np.argsort(-rewards, kind="stable")[:kept]
        # A few candidates cannot fix a covariance, so it changes gradually. Their scatter is taken
        # about the old mean, which stretches the distribution along the way that it is moving.
        steps = self._candidates[best] - self.mean
        share = min(0.5, kept / (2 * len(self.mean)))
        self._covariance += share * (steps.T @ steps / kept - self._covariance)
        self._covariance += 1e-9 * np.diag(np.diag(self._covariance))
        self.mean = self._candidates[best].mean(axis=0)
        return best
