"""The array types that every layer speaks."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Named: TypeAlias = Mapping[str, Array]
"""Arrays by parameter or signal name. The first axis runs over worlds."""

_ON_HOST = (np.ndarray, np.generic)


def namespace(*arrays: Any) -> Any:
    """The library to compute these with: NumPy, unless one of them is on a device.

    Plain numbers and NumPy's constants may be among them.
    """
    for array in arrays:
        if not isinstance(array, _ON_HOST) and hasattr(array, "__array_namespace__"):
            return array.__array_namespace__()
    return np
