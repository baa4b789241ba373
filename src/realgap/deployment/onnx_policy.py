"""An ONNX file as a controller, so that it can be tested like any other policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from realgap.arrays import Array, Named
from realgap.deployment.layout import Layout, parse_layout
from realgap.deployment.onnx_files import Network, opened
from realgap.deployment.runner import open_session, read_metadata
from realgap.errors import InputError, at, choices
from realgap.parallel.pieces import sent_once


@sent_once
@dataclass(frozen=True, eq=False)
class OnnxPolicy:
    """Call it as `policy(measured, state) -> (commands, state)`, with None as the first state."""

    path: Path
    _layout: Layout = field(repr=False)
    _network: Network = field(repr=False)

    @classmethod
    def load(cls, path: str | Path, layout: Mapping[str, Any] | None = None) -> "OnnxPolicy":
        """`layout` is as in `[policy]`. A file that realgap exported has its own, and uses that."""
        path = Path(path)
        with at(path):
            session = opened(path)
            own = _own_layout(session)
            if own is None and layout is None:
                raise InputError(
                    "realgap did not export it, so state its inputs and outputs in [policy]."
                )
        with at("[policy]"):
            parsed = own or parse_layout(layout)
        with at(path):
            return cls(path, parsed, Network(session, parsed))

    @property
    def rate(self) -> float | None:
        """In Hz; None if the layout does not say."""
        return self._layout.rate

    def __call__(self, measured: Named, state: Any = None) -> tuple[Named, Any]:
        layout = self._layout
        if state is None:
            self._require_measured(measured)
            worlds = len(next(iter(measured.values())))
            state = None, np.zeros((worlds, len(layout.commands))), None
        past, action, recurrent = state
        now = np.concatenate([term.seen(measured, action) for term in layout.inputs], axis=1)
        past = layout.history.pushed(past, now)
        with at(self.path):
            action, recurrent = self._network(
                layout.history.flat(past, (term.size for term in layout.inputs)), recurrent
            )
        action = action.clip(*layout.action_clip)
        commands: dict[str, Array] = {}
        for term in layout.outputs:
            commands |= term.commands(action[:, len(commands) : len(commands) + term.size])
        return commands, (past, action, recurrent)

    def __deepcopy__(self, memo: Any) -> "OnnxPolicy":
        return self  # it keeps no state in itself, and a session cannot be copied

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine gets the network with its weights, since it may not have the file."""
        return _sent, (self.path, self._layout, onnx.load(self.path).SerializeToString())

    def _require_measured(self, measured: Named) -> None:
        for name in (n for term in self._layout.inputs for n in term.names if n not in measured):
            raise InputError(
                f'{self.path} takes "{name}", which the robot does not measure. '
                + choices(name, measured, "Its measurements")
            )
        if not measured:
            raise InputError(f"{self.path}: the robot has no [measurements] to give it.")


def _sent(path: Path, layout: Layout, model: bytes) -> OnnxPolicy:
    return OnnxPolicy(path, layout, Network(open_session(model), layout))


def _own_layout(session: Any) -> Layout | None:
    try:
        metadata = read_metadata(session)
        if not metadata:
            return None
        names = {key: [entry["name"] for entry in metadata[key]] for key in ("inputs", "outputs")}
        ends = zip(session.get_inputs()[1:], session.get_outputs()[1:], strict=True)
        state = {given.name: taken.name for given, taken in ends}
        return parse_layout({**names, "rate": metadata["rate"], "state": state})
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"realgap's metadata in it cannot be used: {error}") from None
