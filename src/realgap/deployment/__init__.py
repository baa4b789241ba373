"""Policies and twins on their way out: to the robot, and to other trainers."""

from realgap.deployment.exporting import Export, export
from realgap.deployment.onnx_policy import OnnxPolicy
from realgap.deployment.parity import Mismatch

__all__ = ["Export", "Mismatch", "OnnxPolicy", "export"]
