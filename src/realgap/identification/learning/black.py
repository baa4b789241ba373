"""Training a black box, by differentiating through whole windows of its own motion."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from realgap.arrays import Array, Named
from realgap.descent import descent
from realgap.effects.learned.effect import Learned
from realgap.effects.learned.inputs import turned
from realgap.effects.learned.network import Layers, forward
from realgap.effects.vectors import cross
from realgap.identification.learning.layout import (
    filtered_commands,
    logged_inputs,
    speed_moved_by,
    with_layers,
)
from realgap.identification.learning.motion import STRIDE, Motion
from realgap.parameters.names import split, whole
from realgap.robot.signals import components

_BATCH = 32  # windows
_UPDATES = 60  # in a round
_WARM_UP = 2000  # updates on the logged accelerations
_RATE = 4e-3
_RIDGE = 1e-3


def train_black(
    network: Learned,
    motions: tuple[Motion, Motion],
    measured: tuple[str, ...],
    rounds: int,
    generator: np.random.Generator,
    advance: Callable[[], object],
) -> Learned:
    """The network of the round that does best on the second of `motions`."""
    motion = motions[0]
    train, choose = (_arrays(network, part) for part in motions)
    scored = [name for name in measured if name in motion.known - motion.followed]
    travel = {name: float(motion.state[name].var(axis=1).mean()) for name in scored}
    loss = functools.partial(_loss, network, motion, {n: 1e-6 * travel[n] + 1e-12 for n in scored})
    descend = descent(loss, rounds * _UPDATES, _RATE)
    layers = _from_accelerations(network, motion, generator)
    judge, state = jax.jit(loss), None
    best = (np.inf, layers)
    for _ in range(rounds):
        rows = generator.integers(len(motion.covered), size=(_UPDATES, _BATCH))
        layers, state = descend(layers, state, train, rows)
        if (cost := float(judge(layers, choose))) < best[0]:
            best = (cost, layers)
        advance()
    return with_layers(network, best[1])


def _arrays(network: Learned, motion: Motion) -> dict[str, Any]:
    """What `_loss` needs; the windows are on the first axis of each."""
    return {
        "state": dict(motion.state),
        "covered": motion.covered,
        "commands": filtered_commands(network, motion),
        "followed": {name: motion.at_every_step(name) for name in motion.followed},
    }


def _from_accelerations(network: Learned, motion: Motion, generator: np.random.Generator) -> Layers:
    """A first guess, from which rollouts stay near the logs: linear first, and then in full."""
    rates = {name: motion.acceleration(speed_moved_by(name)) for name in network.outputs}
    for body in {split(name).owner for name in rates if split(name).quantity == "force"}:
        names = [f"body.{body}.force[{axis}]" for axis in "xyz"]
        own = turned(motion.state, body, [rates[name] for name in names], back=True)
        rates |= zip(names, own, strict=True)
    covered = motion.covered[:, 1:]
    wanted = np.stack(list(rates.values()), axis=-1)[:, :-1][covered] / network.sizes
    seen = logged_inputs(network, motion)[covered]
    terms = np.hstack([seen, np.ones((len(seen), 1))])
    gram = terms.T @ terms + _RIDGE * len(terms) * np.eye(terms.shape[1])
    layers = [np.array(layer) for layer in network.layers]
    layers[-1][-len(gram) :] = np.linalg.solve(gram, terms.T @ wanted)

    def loss(layers: Layers, batch: tuple[Array, Array]) -> Any:
        return jnp.sqrt(0.01 + (forward(layers, batch[0]) - batch[1]) ** 2).mean()

    rows = generator.integers(len(seen), size=(_WARM_UP, 4 * _BATCH))
    return descent(loss, _WARM_UP, _RATE)(layers, None, (seen, wanted), rows)[0]


def _loss(
    network: Learned, motion: Motion, floors: dict[str, float], layers: Layers, data: Any
) -> Any:
    """The mean logarithm of each signal's error, so that units do not matter."""

    def step(state: Named, given: Any) -> tuple[Named, Named]:
        state = {**state, **given[1]}
        state = _integrated(network, motion, state, forward(layers, network.seen(state, given[0])))
        return state, {name: state[name] for name in floors}

    start: Named = {name: values[:, 0] for name, values in data["state"].items()}
    given = jax.tree.map(jnp.transpose, (data["commands"], data["followed"]))
    trace = jax.lax.scan(step, start, given, length=motion.steps)[1]
    squares: dict[str, Any] = {}
    for name, floor in floors.items():
        error = trace[name][STRIDE - 1 :: STRIDE].T - data["state"][name][:, 1:]
        square = (error**2 * data["covered"][:, 1:]).mean(axis=1) + floor
        squares[whole(name)] = squares.get(whole(name), 0) + square
    # The root is taken for each window, so that a few wild ones do not rule.
    return jnp.log(jnp.sqrt(jnp.stack(list(squares.values()))).mean(axis=1)).mean()


def _integrated(network: Learned, motion: Motion, state: Named, response: Array) -> Named:
    """The state one period later, as the engine's semi-implicit Euler steps would leave it."""
    period, state = motion.period, dict(state)
    rates, speeds = network.physical(state, response), {}
    for i, output in enumerate(network.outputs):
        name = speed_moved_by(output)
        turns = split(name).quantity == "gyro"  # which is in the body's own frame
        rate = response[:, i] * network.sizes[i] if turns else rates[output]
        speeds[name] = state[name] + rate * (period + motion.timestep) / 2
        state[name] = state[name] + rate * period
        if not turns:
            position = ".position".join(name.rsplit(".velocity", 1))
            state[position] = state[position] + speeds[name] * period
    for body in sorted({split(name).owner for name in speeds if split(name).quantity == "gyro"}):
        names = components(f"body.{body}.orientation")
        w, *axis = (state[name] for name in names)
        half = [speeds[name] * period / 2 for name in components(f"body.{body}.gyro")]
        parts = [w - sum(a * h for a, h in zip(axis, half, strict=True))]
        parts += [a + w * h + c for a, h, c in zip(axis, half, cross(axis, half), strict=True)]
        length = sum(part**2 for part in parts) ** 0.5
        state |= {name: part / length for name, part in zip(names, parts, strict=True)}
    return state
