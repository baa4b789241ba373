"""NumPy's elementwise functions as ONNX operators.

Older runtimes have no Cos, Atan or Floor for doubles, so these are built from what they do have.
"""

import math
import operator
from collections.abc import Callable

from realgap.deployment.tracing.graph import Value
from realgap.errors import InputError


def applied(name: str, *values: Value) -> Value:
    """The function that NumPy calls `name`, with its rules for mixing booleans and numbers."""
    if name == "where":
        condition, yes, no = values
        chosen = _truth(condition).where(_number(yes), _number(no))
        return _truth(chosen) if yes.truth and no.truth else chosen
    if name in _ON_BOOLEANS and all(value.truth for value in values):
        name = _ON_BOOLEANS[name]
    if name in _LOGIC:
        first, *rest = map(_truth, values)
        return first.then(_LOGIC[name], *rest, truth=True)
    if name not in _NUMERIC:
        raise InputError(f"{name} of numbers cannot be exported.")
    return _NUMERIC[name](*map(_number, values))


def _number(x: Value) -> Value:
    return x.double() if x.truth else x


def _truth(x: Value) -> Value:
    return x if x.truth else _not(_equal(x, 0))


def _not(x: Value) -> Value:
    return x.then("Not", truth=True)


def _equal(x: Value, y: Value | float) -> Value:
    return x.then("Equal", y, truth=True)


def _operator(kind: str) -> Callable[..., Value]:
    return lambda x, *rest: x.then(kind, *rest)


def _cos(x: Value) -> Value:
    return (x + math.pi / 2).then("Sin")


def _floor(x: Value) -> Value:
    return x.then("Round") - (x.then("Round") > x).double()


def _remainder(x: Value, y: Value) -> Value:
    """It has the sign of the divisor."""
    rest = x.then("Mod", y, fmod=1)
    return (rest * y.then("Sign") < 0).where(rest + y, rest)


def _arctan2(y: Value, x: Value) -> Value:
    """A float32 estimate, and one step of Newton's method, which gives the other digits."""
    size = abs(x).then("Max", abs(y))
    x = _equal(size, 0).where(1, x)
    rough = (y / x).single().then("Atan").double()
    # 1 / x tells -0 from 0, which decides the side.
    behind, below = (v.graph.lift(1) / v < 0 for v in (x, y))
    rough = rough + behind.double() * below.where(-math.pi, math.pi)
    sine, cosine = rough.then("Sin"), _cos(rough)
    return rough + (y * cosine - x * sine) / (x * cosine + y * sine)


def _other_leg(x: Value) -> Value:
    return ((-x + 1) * (x + 1)).then("Sqrt")


def _softened_maximum(x: Value, y: Value) -> Value:
    return x.then("Max", y) + ((-abs(x - y)).then("Exp") + 1).then("Log")


_LOGIC = {"logical_and": "And", "logical_or": "Or", "logical_xor": "Xor", "logical_not": "Not"}
_ON_BOOLEANS = {
    **dict.fromkeys(("bitwise_and", "multiply", "minimum"), "logical_and"),
    **dict.fromkeys(("bitwise_or", "add", "maximum"), "logical_or"),
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
}
_NUMERIC: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "absolute": operator.abs,
    "fabs": operator.abs,
    "reciprocal": lambda x: x.graph.lift(1) / x,
    "square": lambda x: x * x,
    "power": _operator("Pow"),
    "float_power": _operator("Pow"),
    "sqrt": _operator("Sqrt"),
    "cbrt": lambda x: x.then("Sign") * abs(x).then("Pow", 1 / 3),
    "hypot": lambda x, y: (x * x + y * y).then("Sqrt"),
    "remainder": _remainder,
    "fmod": lambda x, y: x.then("Mod", y, fmod=1),
    "floor_divide": lambda x, y: ((x - _remainder(x, y)) / y).then("Round"),
    "rint": _operator("Round"),
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "trunc": lambda x: x.then("Sign") * _floor(abs(x)),
    "sign": _operator("Sign"),
    "copysign": lambda x, y: abs(x) * (y.graph.lift(1) / y < 0).where(-1, 1),
    "heaviside": lambda x, y: _equal(x, 0).where(y, (x > 0).double()),
    "maximum": _operator("Max"),
    "minimum": _operator("Min"),
    "clip": Value.clip,
    "exp": _operator("Exp"),
    "expm1": lambda x: x.then("Exp") - 1,
    "log": _operator("Log"),
    "log1p": lambda x: (x + 1).then("Log"),
    "log2": lambda x: x.then("Log") / math.log(2),
    "log10": lambda x: x.then("Log") / math.log(10),
    "logaddexp": _softened_maximum,
    "sin": _operator("Sin"),
    "cos": _cos,
    "tan": lambda x: x.then("Sin") / _cos(x),
    "arctan2": _arctan2,
    "arctan": lambda x: _arctan2(x, x.graph.lift(1)),
    "arcsin": lambda x: _arctan2(x, _other_leg(x)),
    "arccos": lambda x: _arctan2(_other_leg(x), x),
    "tanh": _operator("Tanh"),
    "sinh": lambda x: (x.then("Exp") - (-x).then("Exp")) / 2,
    "cosh": lambda x: (x.then("Exp") + (-x).then("Exp")) / 2,
    "arcsinh": lambda x: x.then("Sign") * (abs(x) + (x * x + 1).then("Sqrt")).then("Log"),
    **dict.fromkeys(("radians", "deg2rad"), lambda x: x * (math.pi / 180)),
    **dict.fromkeys(("degrees", "rad2deg"), lambda x: x * (180 / math.pi)),
    "less": operator.lt,
    "greater": operator.gt,
    "less_equal": lambda x, y: (x < y).then("Or", _equal(x, y), truth=True),
    "greater_equal": lambda x, y: (x > y).then("Or", _equal(x, y), truth=True),
    "equal": _equal,
    "not_equal": lambda x, y: _not(_equal(x, y)),
    "isnan": lambda x: _not(_equal(x, x)),
    "isfinite": lambda x: abs(x) < math.inf,
}
ELEMENTWISE = frozenset({*_NUMERIC, *_LOGIC, *_ON_BOOLEANS})
