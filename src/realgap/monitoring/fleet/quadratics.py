"""Adding evidence up, and carrying it from one unit over to another."""

from collections.abc import Iterable, Sequence

import numpy as np

from realgap.arrays import Array
from realgap.identification.evidence import Quadratic

_FAINT = 1e-3  # evidence, beside the prior's 1, that is not worth a row


def joined(parts: Iterable[Quadratic]) -> Quadratic:
    """Independent evidence on the same features, in no more rows than there are features."""
    parts = list(parts)
    rows, sizes, axes = np.linalg.svd(np.vstack([p.root for p in parts]), full_matrices=False)
    target, kept = rows.T @ np.concatenate([p.target for p in parts]), sizes > _FAINT
    return Quadratic(sizes[kept, None] * axes[kept], target[kept])


def loosening(evidence: Quadratic, scatter: Array) -> Array:
    """The matrix that gives its rows unit variance again, once they also hold that scatter."""
    seen = evidence.root @ scatter
    return np.linalg.inv(np.linalg.cholesky(np.eye(len(seen)) + seen @ seen.T))


def loosened(evidence: Quadratic, scatter: Array) -> Quadratic:
    """What evidence on some features says of others, which are `scatter @ normal draws` away."""
    matrix = loosening(evidence, scatter)
    return Quadratic(matrix @ evidence.root, matrix @ evidence.target)


def straightened(units: Sequence[Quadratic], gain: int, value: float) -> list[Quadratic]:
    """Evidence in which the feature `gain`, on leaving `value`, does the same to every unit.

    Where motion fixes only ratios, each unit's evidence is a ray through its own values, and all
    rays meet at a robot with no mass, friction or gain. A fleet would be drawn there, since its
    units then agree perfectly. Parallel lines do not meet.
    """
    others = [np.where(np.arange(u.root.shape[1]) == gain, 0, u.root) for u in units]
    own = np.concatenate([unit.root[:, gain] for unit in units])
    instead = np.linalg.lstsq(np.vstack(others), own, rcond=1e-9)[0]
    found = []
    for unit, root in zip(units, others, strict=True):
        root[:, gain] = root @ instead
        found.append(Quadratic(root, unit.target + (root[:, gain] - unit.root[:, gain]) * value))
    return found
