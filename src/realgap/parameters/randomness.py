"""Random numbers that are a pure function of seed, world, episode and name."""

import functools
import hashlib
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from realgap.arrays import Array, namespace
from realgap.parameters.words import Halved, Whole, halves


@dataclass(frozen=True)
class Randomness:
    """One key for each world. The same key and name always give the same number.

    A world's numbers therefore depend neither on the other worlds in its batch nor on the order
    of the calls, and worlds that are given the same key meet the same luck.
    """

    keys: Array  # uint64; on a device, the `words` of those

    @classmethod
    def seeded(cls, seed: int, count: int, purpose: str = "") -> "Randomness":
        """Keys for `count` worlds. Each `purpose` is a stream of its own."""
        root = np.full(count, _hashed(f"{seed}/{purpose}"), np.uint64)
        return cls(root).fold(np.arange(count))

    def fold(self, label: str | ArrayLike) -> "Randomness":
        """A new, independent stream for a name, or for whole numbers such as episodes or ticks."""
        return Randomness(self._folded(label))

    @property
    def words(self) -> Array:
        """The keys as uint32, (..., 2). Made from those on a device, it gives the same numbers."""
        return halves(self.keys) if self._form is Whole else self.keys

    def __getitem__(self, index: object) -> "Randomness":
        return Randomness(self.keys[index])  # type: ignore[call-overload]

    def uniform(self, name: str | ArrayLike, low: ArrayLike = 0.0, high: ArrayLike = 1.0) -> Array:
        """A number strictly between `low` and `high` for each key."""
        share = self._form.uniform(self._folded(name))
        xp = namespace(share)
        return xp.asarray(low) + (xp.asarray(high) - xp.asarray(low)) * share

    def normal(self, name: str | ArrayLike) -> Array:
        """A standard normal number for each key. Whole numbers in place of a name are for noise,
        which is drawn in bulk and to single precision."""
        draw = self._form.normal if isinstance(name, str) else self._form.quick_normal
        return draw(self._folded(name))

    @property
    def _form(self) -> type[Whole | Halved]:
        return Halved if self.keys.dtype.itemsize == 4 else Whole

    def _folded(self, label: str | ArrayLike) -> Array:
        salt = _hashed(label) if isinstance(label, str) else label
        return self._form.folded(self.keys, namespace(salt).atleast_1d(salt))


@dataclass(frozen=True)
class Steered(Randomness):
    """Randomness whose named numbers are given, as standard normal `scores`, so that a search can
    move them. A number that is not among them is drawn as usual, and its score is added."""

    scores: dict[str, Array]  # by the names that led to each, joined with "/"
    path: str = ""

    def fold(self, label: str | ArrayLike) -> Randomness:
        plain = super().fold(label)
        if not isinstance(label, str):
            return plain
        return Steered(plain.keys, self.scores, f"{self.path}{label}/")

    def uniform(self, name: str | ArrayLike, low: ArrayLike = 0.0, high: ArrayLike = 1.0) -> Array:
        if not isinstance(name, str):
            return super().uniform(name, low, high)
        score = self.scores.setdefault(self.path + name, scipy.special.ndtri(super().uniform(name)))
        return np.asarray(low) + np.subtract(high, low) * scipy.special.ndtr(score.clip(-8, 8))

    def normal(self, name: str | ArrayLike) -> Array:
        steered = isinstance(name, str)
        return scipy.special.ndtri(self.uniform(name)) if steered else super().normal(name)


@functools.lru_cache(maxsize=4096)
def _hashed(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()))
