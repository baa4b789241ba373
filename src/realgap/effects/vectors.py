"""Vectors as lists of three arrays, each (world,), which is how signals hold them."""

from collections.abc import Sequence

from realgap.arrays import Array, Named


def vector(named: Named, name: str, axes: str = "xyz") -> list[Array]:
    return [named[f"{name}[{axis}]"] for axis in axes]


def by_axis(name: str, parts: Sequence[Array]) -> dict[str, Array]:
    """The inverse of `vector`."""
    return {f"{name}[{axis}]": part for axis, part in zip("xyz", parts, strict=True)}


def cross(a: Sequence[Array], b: Sequence[Array]) -> list[Array]:
    return [a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))]


def turned(quaternion: Sequence[Array], parts: Sequence[Array], back: bool = False) -> list[Array]:
    """From a body's frame into the world's, or `back`. The quaternion's scalar is first."""
    scalar, axis = -quaternion[0] if back else quaternion[0], quaternion[1:]
    once = cross(axis, parts)
    twice = cross(axis, once)
    return [v + 2 * (scalar * a + b) for v, a, b in zip(parts, once, twice, strict=True)]


def composed(first: Sequence[Array], second: Sequence[Array]) -> list[Array]:
    """The product of two quaternions."""
    (a, b, c, d), (w, x, y, z) = first, second
    return [
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y + c * w + d * x - b * z,
        a * z + d * w + b * y - c * x,
    ]
