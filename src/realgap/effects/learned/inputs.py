"""What a network sees of the state and the commands."""

from collections.abc import Sequence
from typing import NamedTuple

from realgap.arrays import Array, Named, namespace
from realgap.effects.vectors import cross
from realgap.parameters.names import split
from realgap.robot.signals import components

FORMS = ("value", "sin", "cos", "sign", "own", "down", "command")


class Input(NamedTuple):
    """One number that a network sees. Its `form` says what is made of the signal.

    - "value", "sin", "cos": just that.
    - "sign": which way it goes, smoothed over speeds up to `size`.
    - "own": this component of a free body's velocity, but in the body's own frame.
    - "down": the same for the direction of gravity.
    - "command": filtered with a lag of `size` seconds, less the position `less` if it is a target.
    """

    form: str
    signal: str
    size: float = 0.0
    less: str = ""


def turned(signals: Named, body: str, vector: Sequence[Array], back: bool = False) -> list[Array]:
    """A vector's components from a body's frame into the world's, or `back`."""
    w, *axis = (signals[name] for name in components(f"body.{body}.orientation"))
    once = cross(axis, vector)
    parts = zip(vector, once, cross(axis, once), strict=True)
    scale = 2 / (w * w + sum(part * part for part in axis))
    return [v + scale * ((-w if back else w) * a + b) for v, a, b in parts]


def features(inputs: Sequence[Input], state: Named, commands: Sequence[Array]) -> Array:
    """(..., input). `commands` has the filtered value of each input of that form, in order."""
    filtered, columns = iter(commands), []
    for form, signal, size, less in inputs:
        if form == "command":
            columns.append(next(filtered) - state[less] if less else next(filtered))
            continue
        value = state[signal]
        if form in ("sin", "cos"):
            value = getattr(namespace(value), form)(value)
        elif form == "sign":
            value = namespace(value).tanh(value / size)
        elif form in ("own", "down"):
            _, body, _, axis = split(signal)
            vector = [state[name] for name in components(f"body.{body}.velocity")]
            if form == "down":
                vector = [0 * value, 0 * value, 0 * value - 1]
            value = turned(state, body, vector, back=True)["xyz".index(axis)]
        columns.append(value)
    return namespace(columns[0]).stack(columns, axis=-1)
