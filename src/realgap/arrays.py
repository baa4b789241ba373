"""The array types that every layer speaks."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Named: TypeAlias = Mapping[str, Array]
"""Arrays by parameter or signal name. The first axis runs over worlds."""
