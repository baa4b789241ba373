"""The array types that every layer speaks."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Named: TypeAlias = Mapping[str, Array]
"""Arrays by parameter or signal name. The first axis runs over worlds."""


def namespace(array: Array) -> Any:
    """The library that an array belongs to, so that one function serves NumPy and its peers."""
    return array.__array_namespace__()
