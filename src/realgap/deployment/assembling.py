"""A trained policy as one graph, from raw measurements to commands."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from realgap.deployment.tracing.graph import Graph, Value, joined
from realgap.deployment.tracing.observing import trace
from realgap.tasks import LinearPolicy, NeuralPolicy, Task
from realgap.tasks.policy import CLIP, FRAMES

MEASUREMENTS, COMMANDS, STATE, NEXT_STATE = "measurements", "commands", "state", "next_state"


def policy_graph(
    policy: LinearPolicy | NeuralPolicy,
    task: Task,
    signals: Sequence[str],
    limits: Mapping[str, tuple[float, float]],
) -> onnx.ModelProto:
    """`signals` and `limits` give the order of the measurements and of the commands.

    The state holds, where needed, a flag and the last measurements; and then the history.
    """
    graph = Graph()
    now, state = (Value(graph, name).double() for name in (MEASUREMENTS, STATE))
    before = (state.columns(0) > 0).where(state.columns(1, len(signals)), now)
    shown = trace(
        task.observe, *({n: of.columns(i) for i, n in enumerate(signals)} for of in (now, before))
    )
    seen = joined(shown[name] for name in policy.inputs)
    kept, size = [], 0
    if STATE in graph.needed([seen]):
        kept, size = [_filled(now, 1), now], 1 + len(signals)
    if isinstance(policy, LinearPolicy):
        shares = _affine(seen, np.vstack([policy.weights.T, policy.bias])).clip(-1, 1)
    elif not policy.memory:
        shares = _network(policy, seen)
    else:
        # As a float32 and what that leaves over: a slow average would lose its small steps in one.
        length = policy.slots * (len(policy.inputs) + len(policy.ranges))
        history = state.columns(size, length) + state.columns(size + length, length)
        shares = _network(policy, joined([seen, history]))
        history = _remembered(policy, joined([seen, shares]), history)
        rounded = history.single().double()
        kept, size = [*kept, rounded, history - rounded], size + 2 * length
    inputs = {MEASUREMENTS: len(signals)}
    outputs = {COMMANDS: (_commands(shares, policy.ranges, limits), len(limits))}
    if kept:
        inputs[STATE], outputs[NEXT_STATE] = size, (joined(kept), size)
    return graph.model(inputs, outputs)


def _filled(like: Value, number: float) -> Value:
    return like.graph.lift(number).then("Expand", like.columns(0).then("Shape"))


def _affine(values: Value, layer: np.ndarray) -> Value:
    return values.then("MatMul", _doubles(layer[:-1])) + _doubles(layer[-1])


def _doubles(values: object) -> np.ndarray:
    return np.array(values, float)


def _network(policy: NeuralPolicy, features: Value) -> Value:
    values = ((features - _doubles(policy.mean)) / _doubles(policy.deviation)).clip(-CLIP, CLIP)
    for layer in policy.layers[:-1]:
        values = _affine(values, layer).then("Tanh")
    return _affine(values, policy.layers[-1]).clip(-1, 1)


def _remembered(policy: NeuralPolicy, now: Value, history: Value) -> Value:
    inputs, width = len(policy.inputs), len(policy.inputs) + len(policy.ranges)
    # From an empty history, one step of ones leaves each average at its own pull.
    pulls = np.asarray(policy.remember(np.ones((1, inputs)), np.ones((1, width - inputs)), None))
    count = policy.slots - FRAMES
    averages = history.columns(FRAMES * width, count * width)
    averages = averages + (joined([now] * count) - averages) * pulls[0, FRAMES:].ravel()
    return joined([now, history.columns(0, (FRAMES - 1) * width), averages])


def _commands(
    shares: Value,
    ranges: Mapping[str, tuple[float, float]],
    limits: Mapping[str, tuple[float, float]],
) -> Value:
    """A command that the policy does not give is 0, as in training."""
    places = np.array([list(ranges).index(n) if n in ranges else 0 for n in limits], np.int64)
    low, high = _doubles([ranges.get(name, (0, 0)) for name in limits]).T
    commands = shares.then("Gather", places, axis=1) * ((high - low) / 2) + (low + high) / 2
    least, most = _doubles(list(limits.values())).T
    return commands.clip(-_at_most(-least), _at_most(most))


def _at_most(limits: np.ndarray) -> np.ndarray:
    """The float32 at or below each, so that rounding takes no command past its limit."""
    near = limits.astype(np.float32)
    return _doubles(np.where(near > limits, np.nextafter(near, np.float32(-np.inf)), near))
