"""Opening an ONNX file from anywhere, and running it on a batch of worlds."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from realgap import files, formats
from realgap.arrays import Array
from realgap.deployment.layout import Layout
from realgap.deployment.runner import open_session
from realgap.errors import InputError, at, choices, listed

MOST_BYTES = 512 << 20  # with its external data
_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}


def opened(path: Path) -> Any:
    """A session of ONNX Runtime."""
    model, size = _model(path), path.stat().st_size
    if not model.graph.output:
        raise InputError("not an ONNX model. Export the policy to ONNX where it was trained.")
    folder = path.resolve().parent
    for location in set(_locations(model)):
        data = (folder / location).resolve() if "\0" not in location else folder
        if not data.is_relative_to(folder):
            raise InputError(f'its weights in "{location}" lie outside its folder.')
        if not data.is_file():
            raise InputError(f'its weights are in "{location}", which is missing beside it.')
        _require_small(size := size + data.stat().st_size)
    try:
        return open_session(str(path.resolve()))
    except Exception as error:  # ONNX Runtime's errors have no class in common
        raise InputError(f"ONNX Runtime cannot open it: {error}") from None


def refuse_newer(path: Path) -> None:
    """Raise StorageError if a newer realgap exported the file that is about to be replaced."""
    if path.is_file():
        with at(path):
            _model(path)


def _model(path: Path) -> onnx.ModelProto:
    """An empty one, if the file is none. A newer one may hold operators that are unknown here."""
    files.settle(path)
    try:
        _require_small(path.stat().st_size)
        model = onnx.load_model_from_string(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
    except InputError:
        raise
    except Exception:  # protobuf's own
        return onnx.ModelProto()
    entries, heading = {entry.key: entry.value for entry in model.metadata_props}, {}
    with suppress(KeyError, ValueError, RecursionError):
        heading = {key: json.loads(entries[key]) for key in ("format", "version")}
    formats.refuse_newer(heading)
    return model


def _require_small(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"larger than the limit of {MOST_BYTES >> 20} MB.")


def _locations(message: Any) -> Iterator[str]:
    """Of external data, which any tensor may have: in a subgraph or a function too."""
    if isinstance(message, onnx.TensorProto):
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _locations(inner)


class Network:
    """A file whose tensors fit a layout. One that cannot take a batch runs world by world."""

    def __init__(self, session: Any, layout: Layout) -> None:
        inputs = {end.name: end for end in session.get_inputs()}
        outputs = [end.name for end in session.get_outputs()]
        _require_known(layout.state, list(inputs), "input")
        _require_known([*layout.state.values(), layout.output], outputs, "output")
        free = [name for name in inputs if name not in layout.state]
        results = [name for name in outputs if name not in layout.state.values()]
        if len(free) != 1 or not results:
            raise InputError(
                f"it takes {listed(inputs) or 'nothing'} and gives {listed(outputs)}. One input is "
                'for the measurements; pair each other with its output: state = { h = "next_h" }.'
            )
        for end in (end for end in inputs.values() if end.type not in _TYPES):
            raise InputError(f'its input "{end.name}" is a {end.type}, not of floats.')
        self._session, self._state = session, [inputs[name] for name in layout.state]
        self._input = inputs[free[0]]
        self._wanted = [layout.output or results[0], *layout.state.values()]
        self._shape = self._fitting(layout)
        blank = np.zeros((2, layout.size))
        actions = self._run(blank[:1], None)[0].size
        if actions != len(layout.commands):
            raise InputError(
                f"it gives {actions} outputs, but the layout lists {len(layout.commands)}."
            )
        try:  # some files declare a free batch, and have 1 built in
            state = self._run(blank, None)[1]
            self._batched = self._run(blank, state)[0].shape == (2, actions)
        except InputError:
            self._batched = False

    def __call__(self, seen: Array, state: Any) -> tuple[Array, Any]:
        """The actions, (world, action), from (world, input); and the next state."""
        if self._batched:
            return self._run(seen, state)
        each = [self._run(row[None], state and state[i]) for i, row in enumerate(seen)]
        return np.concatenate([actions for actions, _ in each]), [own for _, own in each]

    def _fitting(self, layout: Layout) -> list[int]:
        """The input's shape for one world, with -1 for a free batch."""
        shape = [size if isinstance(size, int) else -1 for size in self._input.shape] or [-1, -1]
        batch, sizes = shape[: len(shape) > 1], shape[len(shape) > 1 :]
        if batch not in ([], [1], [-1]):
            raise InputError(f"its batch is fixed at {batch[0]}. Export it with 1, or a free size.")
        if -1 in sizes:
            known = math.prod(size for size in sizes if size > 0)
            sizes = [1 if size < 0 else size for size in sizes]
            sizes[shape[len(batch) :].index(-1)] = max(layout.size // known, 1)
        if math.prod(sizes) != layout.size:
            steps = layout.history.steps
            terms = " + ".join(str(term.size) for term in layout.inputs)
            raise InputError(
                f"it takes {math.prod(sizes)} inputs, but the layout gives {layout.size}: "
                + (f"{steps} steps of {terms}." if steps > 1 else f"{terms}.")
            )
        return batch + sizes

    def _run(self, seen: Array, state: Any) -> tuple[Array, Any]:
        count = len(seen)
        state = state or [
            np.zeros([n if isinstance(n, int) else count for n in end.shape], _TYPES[end.type])
            for end in self._state
        ]
        feeds = {end.name: value for end, value in zip(self._state, state, strict=True)}
        try:
            with np.errstate(over="ignore"):
                feeds[self._input.name] = seen.reshape(self._shape).astype(_TYPES[self._input.type])
            actions, *state = self._session.run(self._wanted, feeds)
            return np.asarray(actions, float).reshape(count, -1), state
        except Exception as error:
            raise InputError(f"ONNX Runtime cannot run it: {error}") from None


def _require_known(names: Iterable[str | None], valid: list[str], what: str) -> None:
    for name in names:
        if name is not None and name not in valid:
            raise InputError(f'it has no {what} "{name}". {choices(name, valid, f"Its {what}s")}')
