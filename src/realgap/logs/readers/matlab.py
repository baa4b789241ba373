"""MATLAB files up to version 7, through SciPy. Version 7.3 is HDF5."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabFunction, MatlabOpaque

from realgap.logs.readers.matlab_elements import check_structure
from realgap.logs.readers.table import Contents, Request
from realgap.logs.readers.tree import read_tree


def read(path: Path, request: Request) -> Contents:
    check_structure(path)
    contents = Contents()
    with path.open("rb") as file:
        variables = loadmat(file, simplify_cells=True)
    if "__function_workspace__" in variables:
        contents.warnings.append(
            "Tables, timeseries and other MATLAB objects are not read. "
            "Save them as arrays, or with `table2struct` or `writetable`."
        )
    tree = {
        n: value for n, value in variables.items() if not n.startswith("__") and _is_data(value)
    }
    read_tree(tree, request, contents)
    return contents


def _is_data(value: Any) -> bool:
    is_object = isinstance(value, np.ndarray) and "s0" in (value.dtype.names or ())
    return not (is_object or isinstance(value, MatlabOpaque | MatlabFunction))
