"""An ONNX graph under construction. Its numbers are doubles; only its ends are float32."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from realgap.errors import InputError

OPSET, IR_VERSION = 13, 7
MOST_NODES = 50_000

Shape = int | tuple[int | str, ...]
"""What follows the batch: a number of columns, or several sizes, of which free ones have names."""


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph, (batch, column), or a constant that broadcasts to one."""

    graph: "Graph"
    name: str
    truth: bool = False  # it holds booleans

    def then(self, kind: str, *others: Any, truth: bool = False, **attributes: Any) -> "Value":
        """An ONNX operator, with this as its first input."""
        names = (self.name, *(self.graph.lift(other).name for other in others))
        return Value(self.graph, self.graph.node(kind, names, attributes), truth)

    def double(self) -> "Value":
        return self.then("Cast", to=TensorProto.DOUBLE)

    def single(self) -> "Value":
        return self.then("Cast", to=TensorProto.FLOAT)

    def columns(self, first: int, count: int = 1) -> "Value":
        return self.then("Slice", *(np.array([n], np.int64) for n in (first, first + count, 1)))

    def clip(self, low: Any, high: Any) -> "Value":
        return self.then("Max", low).then("Min", high)

    def where(self, yes: Any, no: Any) -> "Value":
        return self.then("Where", yes, no)

    def __add__(self, other: Any) -> "Value":
        return self.then("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.then("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.then("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.then("Div", other)

    def __neg__(self) -> "Value":
        return self.then("Neg")

    def __abs__(self) -> "Value":
        return self.then("Abs")

    def __lt__(self, other: Any) -> "Value":
        return self.then("Less", other, truth=True)

    def __gt__(self, other: Any) -> "Value":
        return self.then("Greater", other, truth=True)


def joined(values: Iterable[Value]) -> Value:
    first, *rest = values
    return first.then("Concat", *rest, axis=1) if rest else first


class Graph:
    """The same operation on the same inputs is made once, and so has one name."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], onnx.NodeProto] = {}
        self._constants: dict[tuple[Any, ...], onnx.TensorProto] = {}

    def lift(self, value: Any) -> Value:
        """A value as it is, or a constant. A plain number becomes a double."""
        if isinstance(value, Value):
            return value
        array = np.asarray(value)
        if not isinstance(value, np.ndarray) and array.dtype != bool:
            array = array.astype(float)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, f"c{len(self._constants)}")
        return Value(self, self._constants[key].name, array.dtype == bool)

    def node(self, kind: str, inputs: tuple[str, ...], attributes: Mapping[str, Any]) -> str:
        key = (kind, inputs, *attributes.items())
        if key not in self._nodes:
            if len(self._nodes) >= MOST_NODES:
                raise InputError(f"it takes more than {MOST_NODES} operations.")
            self._nodes[key] = helper.make_node(
                kind, inputs, [f"v{len(self._nodes)}"], **attributes
            )
        return str(self._nodes[key].output[0])

    def needed(self, values: Iterable[Value]) -> set[str]:
        """The names of these values, and of all that they are computed from."""
        names = {value.name for value in values}
        for node in reversed(self._nodes.values()):
            if node.output[0] in names:
                names.update(node.input)
        return names

    def model(
        self,
        inputs: Mapping[str, Shape],
        outputs: Mapping[str, tuple[Value, Shape]],
        title: str = "policy",
    ) -> onnx.ModelProto:
        """What the outputs need. Each end is given with its shape."""
        needed = self.needed(value for value, _ in outputs.values())
        nodes = [node for node in self._nodes.values() if node.output[0] in needed]
        nodes += [
            helper.make_node("Cast", [value.name], [name], to=TensorProto.FLOAT)
            for name, (value, _) in outputs.items()
        ]
        graph = helper.make_graph(
            nodes,
            title,
            [_end(name, size) for name, size in inputs.items()],
            [_end(name, size) for name, (_, size) in outputs.items()],
            [constant for constant in self._constants.values() if constant.name in needed],
        )
        return helper.make_model(
            graph,
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
            producer_name="realgap",
        )


def _end(name: str, size: Shape) -> onnx.ValueInfoProto:
    sizes = size if isinstance(size, tuple) else (size,)
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *sizes])
