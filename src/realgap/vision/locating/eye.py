"""What a locator makes of pictures before any trained layer: features, and colours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.deployment.runner import open_session
from realgap.deployment.tracing.graph import Graph, Value, joined
from realgap.vision.backbone import Backbone, channels_first

_LEVELS = 60.0  # a feature is kept as one byte: its square root times this
_SQUARE = 4  # px in a side of the squares whose mean colours go with the features
_MIDDLE = 0.45  # the level that a dark object is lifted to


@dataclass(frozen=True, eq=False)
class Eye:
    backbone: Backbone | None
    tone: float = 1.0  # levels are raised to this power, which brings out a dark object

    @classmethod
    def suited(cls, backbone: Backbone | None, palette: Array) -> "Eye":
        """For an object with these colours, (n, 3) from 0 to 255."""
        level = np.clip(palette.max(axis=1).mean() / 255, _MIDDLE**2, _MIDDLE)
        return cls(backbone, float(np.log(_MIDDLE) / np.log(level)))

    def __call__(self, pictures: Array) -> Array:
        """Bytes (picture, row, column, channel), made once and learned from many times."""
        return self._session.run(None, {"pictures": pictures.astype(np.float32)})[0].astype(
            np.uint8
        )

    def applied(self, pictures: Value) -> tuple[Value, Value | None]:
        """In an ONNX graph, with channels first: what is fine and what is coarse, by cells.

        With no backbone there are only the pixels' colours.
        """
        if self.tone < 1:
            pictures = (pictures / _single(255)).then("Pow", _single(self.tone)) * _single(255)
        planes = pictures.then("Transpose", perm=(0, 3, 1, 2))
        if self.backbone is None:
            return _opposed(planes), None
        features = self.backbone.applied(channels_first(pictures))
        fine, coarse = (part.then("Sqrt") * _single(_LEVELS) for part in features)
        means = planes.then("AveragePool", kernel_shape=(_SQUARE,) * 2, strides=(_SQUARE,) * 2)
        fine = joined([fine, _opposed(means).then("SpaceToDepth", blocksize=2)])
        return fine.then("SpaceToDepth", blocksize=2), coarse

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name != "_session"}

    @cached_property
    def _session(self) -> Any:
        fine, coarse = self.applied(Value(Graph(), "pictures"))
        whole = (fine if coarse is None else joined([coarse, fine])) + _single(0.5)
        return session(model_of({"seen": whole.clip(_single(0), _single(255))}))


def session(model: Any) -> Any:
    """An ONNX model, ready to run on one core. Several threads may share it."""
    return open_session(model.SerializeToString())


def model_of(maps: dict[str, Value], tables: dict[str, Array] | None = None) -> Any:
    """An ONNX model from "pictures", RGB from 0 to 255 with sides that 16 divides, to `maps`.

    Those get their channels last. The `tables`, whose rows are views, are outputs too.
    """
    graph = next(iter(maps.values())).graph
    outputs: dict[str, Any] = {
        name: (
            value.then("Transpose", perm=(0, 2, 3, 1)),
            tuple(f"{name}_{axis}" for axis in ("rows", "columns", "channels")),
        )
        for name, value in maps.items()
    }
    outputs |= {name: (graph.lift(rows), rows.shape[1:]) for name, rows in (tables or {}).items()}
    model = graph.model({"pictures": ("rows", "columns", 3)}, outputs, "locator")
    for end in model.graph.output[len(maps) :]:
        end.type.tensor_type.shape.dim[0].dim_param = "views"
    return model


def _opposed(planes: Value) -> Value:
    """Brightness, and red and blue against green as shares of it, which shade leaves alone."""
    red, green, blue = (planes.columns(channel) for channel in range(3))
    total = red + green + blue
    hues = joined([red - green, blue - green]) / (total + _single(30)) * _single(400)
    return joined([total / _single(3), (hues + _single(128)).clip(_single(0), _single(255))])


def _single(number: float) -> Array:
    return np.array(number, np.float32)
