"""The first three stages of a ResNet-18 that was trained on ImageNet. They stay frozen."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.deployment.tracing.graph import Graph, Value
from realgap.errors import InputError

DEFAULT = "timm/resnet18.a1_in1k"
COARSE = 256  # channels at every 16th pixel; there are half as many at every 8th

_MEAN, _SCATTER = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
_STAGES = {"layer1": 1, "layer2": 2, "layer3": 2}  # and their strides


def channels_first(pictures: Value) -> Value:
    """Pictures of (n, row, column, 3) from 0 to 255, as the networks take them."""
    mean, scatter = (255 * np.array(own, np.float32)[:, None, None] for own in (_MEAN, _SCATTER))
    return (pictures.then("Transpose", perm=(0, 3, 1, 2)) - mean) / scatter


@dataclass(frozen=True, eq=False)
class Backbone:
    name: str
    weights: Mapping[str, Array]  # by torchvision's names

    @classmethod
    def load(cls, name: str = DEFAULT) -> "Backbone":
        """From a model hub's name, a `.safetensors` file, or a folder with `model.safetensors`."""
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        path = Path(name) if Path(name).exists() else _downloaded(name)
        path = path / "model.safetensors" if path.is_dir() else path
        try:
            used = ("conv1.", "bn1.", *_STAGES)
            backbone = cls(name, {n: a for n, a in load_file(path).items() if n.startswith(used)})
            backbone.applied(Value(Graph(), "pictures"))
        except (SafetensorError, OSError) as error:
            raise InputError(f"{path}: cannot be read as safetensors: {error}.") from None
        except KeyError as error:
            raise InputError(f"{name}: not a ResNet-18, since it lacks {error}.") from None
        if any(".conv3." in key or ".2." in key for key in backbone.weights):
            raise InputError(f"{name}: a ResNet, but not a ResNet-18.")
        return backbone

    def applied(self, pictures: Value) -> tuple[Value, Value]:
        """The fine and coarse features inside an ONNX graph, with channels first throughout.

        A feature is centred on the first pixel of its cell.
        """
        flow = self._convolved(pictures, "conv1", "bn1", 2).then("Relu")
        flow = flow.then("MaxPool", kernel_shape=(3, 3), strides=(2, 2), pads=(1, 1, 1, 1))
        ends = []
        for stage, stride in _STAGES.items():
            flow = self._block(self._block(flow, f"{stage}.0", stride), f"{stage}.1", 1)
            ends.append(flow)
        return ends[-2], ends[-1]

    def _block(self, flow: Value, name: str, stride: int) -> Value:
        inner = self._convolved(flow, f"{name}.conv1", f"{name}.bn1", stride).then("Relu")
        if stride > 1:
            flow = self._convolved(flow, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return (self._convolved(inner, f"{name}.conv2", f"{name}.bn2", 1) + flow).then("Relu")

    def _convolved(self, flow: Value, kernel: str, norm: str, stride: int) -> Value:
        """A convolution with its batch normalisation folded in."""
        weights = self.weights
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        folded = weights[f"{kernel}.weight"] * scale[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
        parts = folded.astype(np.float32), bias.astype(np.float32)
        return flow.then("Conv", *parts, strides=(stride,) * 2, pads=(folded.shape[-1] // 2,) * 4)


def _downloaded(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "model.safetensors"))
    except Exception as error:  # the hub's client raises its own errors and its HTTP library's
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f'the backbone "{name}" cannot be fetched: {cause}.') from None
