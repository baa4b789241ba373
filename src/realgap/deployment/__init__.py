"""Policies and twins on their way out: to the robot, and to other trainers."""

from typing import TYPE_CHECKING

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

# Imported on first use, since ONNX is slow to import, and Gymnasium is an extra.
_HOMES = {
    "environments": ("Environment", "VectorEnvironment"),
    "exporting": ("Export", "export"),
    "handover": ("Handover", "write_handover"),
    "onnx_policy": ("OnnxPolicy",),
    "parity": ("Mismatch",),
}

__getattr__, __dir__ = extras.on_first_use(__name__, _HOMES, {"environments": "gym"})
