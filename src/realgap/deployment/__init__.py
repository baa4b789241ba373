"""Policies and twins on their way out: to the robot, and to other trainers."""

import importlib
from typing import TYPE_CHECKING, Any

from realgap import extras

if TYPE_CHECKING:
    from realgap.deployment.environments import Environment, VectorEnvironment
    from realgap.deployment.exporting import Export, export
    from realgap.deployment.handover import Handover, write_handover
    from realgap.deployment.onnx_policy import OnnxPolicy
    from realgap.deployment.parity import Mismatch

__all__ = [
    "Environment",
    "Export",
    "Handover",
    "Mismatch",
    "OnnxPolicy",
    "VectorEnvironment",
    "export",
    "write_handover",
]

# Imported on first use: ONNX is slow to import, and Gymnasium is an extra.
_HOMES = {
    "environments": ("Environment", "VectorEnvironment"),
    "exporting": ("Export", "export"),
    "handover": ("Handover", "write_handover"),
    "onnx_policy": ("OnnxPolicy",),
    "parity": ("Mismatch",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            if home == "environments":
                extras.require("gym", name)
            return getattr(importlib.import_module(f"realgap.deployment.{home}"), name)
    raise AttributeError(f"module 'realgap.deployment' has no attribute {name!r}")
