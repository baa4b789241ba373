"""Views of the mesh, spelled in a small vocabulary of local looks, to be matched to a picture.

Nothing here is learned by descent, so it cannot pick up what sets renders apart from photos.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from realgap.arrays import Array
from realgap.deployment.tracing.graph import Graph, Value
from realgap.parallel.pieces import side_by_side
from realgap.vision.locating.collages import Collages
from realgap.vision.locating.eye import model_of, session
from realgap.vision.locating.network import Network

_WORDS, _ROUNDS, _SAMPLES = 256, 8, 40_000
_MOST_VIEWS, _BATCH = 4000, 20
_USUAL = 64  # pictures, from which it is learned which features are common


class Atlas(NamedTuple):
    anchors: Array  # (part, 3), as `parts.sampled` gives them
    mean: Array  # (feature,), of the details of cluttered pictures
    whitening: Array  # (feature, feature), after which rare details count and common ones do not
    words: Array  # (word, feature), unit vectors
    points: Array  # (view, point, 5): as `parts.spots_of` gives them, and the word
    rotations: Array  # (view, 3, 3), from the mesh's frame to the camera's
    areas: Array  # (view,), in spots

    @classmethod
    @threadpool_limits.wrap(1)  # how BLAS rounds depends on how many threads share a product
    def of(cls, collages: Collages, network: Network, seed: int) -> "Atlas":
        details = network.applied(Value(Graph(), "pictures")).details
        run, cut = session(model_of({"details": details})).run, collages.cutouts
        count = min(len(cut.objects), _MOST_VIEWS)

        def seen(pictures: Array) -> Array:
            return np.asarray(run(None, {"pictures": pictures.astype(np.float32)})[0])

        usual = np.concatenate([seen(collages[range(n, n + 4)][0]) for n in range(0, _USUAL, 4)])
        usual = usual.reshape(-1, usual.shape[-1])
        mean, (variances, axes) = usual.mean(axis=0), np.linalg.eigh(np.cov(usual.T))
        whitening = (axes / np.sqrt(variances + 0.05 * variances.mean() + 1e-9)).astype(np.float32)

        def described(first: int) -> Array:
            views = range(first, min(first + _BATCH, count))
            columns, rows = cut.spots[views, :, :2].astype(int).transpose(2, 0, 1)
            found = seen(collages.portraits(views))[np.arange(len(views))[:, None], rows, columns]
            return _unit((found - mean) @ whitening).astype(np.float16)

        looks = list(
            side_by_side(described, range(0, count, _BATCH), "describing views", "batch", here=True)
        )
        words = _vocabulary(np.concatenate(looks), np.random.default_rng([seed, 4]))
        spelled = np.concatenate([(batch.astype("f") @ words.T).argmax(axis=-1) for batch in looks])
        points = np.concatenate([cut.spots[:count], spelled[..., None]], -1, dtype=np.float32)
        views = cut.rotations[:count], cut.areas[:count]
        return cls(cut.anchors, mean, whitening, words, points, *views)

    def likeness(self, details: Value) -> Value:
        """In an ONNX graph: the cosine between each spot's details and each word."""
        bias = -self.mean @ self.whitening
        white = details.then("Conv", self.whitening.T[..., None, None], bias)
        return white.then("LpNormalization", axis=1).then("Conv", self.words[..., None, None])


def _vocabulary(looks: Array, rng: Generator) -> Array:
    """k-means on the sphere."""
    looks = looks.reshape(-1, looks.shape[-1])
    sample = looks[rng.choice(len(looks), min(_SAMPLES, 4 * len(looks)))].astype(np.float32)
    words = sample[:_WORDS]
    for _ in range(_ROUNDS):
        sums = 1e-3 * words
        np.add.at(sums, (sample @ words.T).argmax(axis=1), sample)
        words = _unit(sums)
    return words


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
