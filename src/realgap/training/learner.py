"""PPO's two networks, and one update of them from a rollout."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from realgap.arrays import Array, namespace
from realgap.descent import descent
from realgap.tasks.policy import CLIP, NeuralPolicy, through
from realgap.training.rollouts import Rollout, advantages
from realgap.training.settings import PPO
from realgap.worlds.devices import Carried, Device

_TRUST_REGION = 0.2
_TRUST = 0.9  # GAE's lambda
_ROWS = (8, 512)  # the updates in one compiled call, and the steps in each
_INFERRING = 0.3  # the weight of guessing the world's parameters
_LEAST_NOISE = 0.03
_GOING_ON = 0.5  # of the usual exploration, for a policy that was trained before
_CRITIC_FIRST = 5  # batches for which such a policy stays as it is, while its new critic learns
_MOST_WAITING = 0.2  # of the steps, however few batches that is


class Learner(Carried):
    """All that it has learned is in `arrays`, so that a checkpoint can hold it.

    The actor's outputs are the commands' shares, and then its guesses at `guesses` parameters:
    having to guess them teaches its hidden layers to read the world from the history.
    """

    _given = ("_adopted",)
    _constant = ("_method",)

    def __init__(
        self,
        method: PPO,
        rate: float,
        features: int,
        hidden: int,
        resting: tuple[Array, Array],
        guesses: int,
        seed: int,
        device: Device,
    ) -> None:
        commands = len(resting[0])
        self._method, self._features, self._commands = method, features, commands
        self._guesses, self._depth = guesses, len(method.layers) + 1
        self._discount = math.exp(-1 / (method.horizon * rate))
        generator = np.random.default_rng(seed)
        layers = [
            *network([features, *method.layers, commands + guesses], 0.01, generator),
            *network([features + hidden, *method.layers, 1], 0.01, generator),
            np.log(method.exploration * resting[1], dtype=np.float32),
        ]
        layers[self._depth - 1][-1, :commands] = resting[0]
        self.arrays: dict[str, list[Array]] = {
            "layers": layers,
            "optimiser": [],
            "inputs": [np.zeros(1), np.zeros(features + hidden), np.ones(features + hidden)],
            "values": [np.array([0.0, 1.0])],  # the mean and deviation of the critic's output
            "explained": [np.zeros(guesses)],
        }
        self._device = device
        self._adopted: NeuralPolicy | None = None
        self._descend = _descent(
            self._depth, features, commands, guesses, method.entropy, method.learning_rate
        )

    @property
    def actor(self) -> tuple[Array, ...]:
        *first, last = self.arrays["layers"][: self._depth]
        return *first, last[:, : self._commands]

    @property
    def deviations(self) -> Array:
        spread = self.arrays["layers"][-1]
        return namespace(spread).exp(spread)

    @property
    def scale(self) -> tuple[Array, Array]:
        """The mean and deviation of each of the critic's inputs. The actor's come first."""
        _, mean, variance = self.arrays["inputs"]
        xp = namespace(mean)
        # An input that has hardly varied yet must not be blown up.
        deviation = xp.sqrt(variance) + 1e-3 * abs(mean) + 1e-8
        if old := self._adopted:
            mean, deviation = (
                xp.concatenate([theirs, own[self._features :]])
                for theirs, own in ((old.mean, mean), (old.deviation, deviation))
            )
        return mean.astype(np.float32), deviation.astype(np.float32)

    def adopt(self, policy: NeuralPolicy) -> None:
        """Go on from a policy. Its inputs keep their scale, and it explores less."""
        for layer, theirs in zip(self.arrays["layers"], policy.layers, strict=False):
            layer[:, : theirs.shape[1]] = theirs
        self.arrays["layers"][-1] += math.log(_GOING_ON)
        self._adopted = policy

    def learn(self, rollout: Rollout, pace: float, generator: np.random.Generator) -> int:
        """Improve both networks, and return the steps that it learned from. `pace` scales the
        learning rate."""
        data, used, moments = self._device.call(Learner._prepare, self, rollout)
        actor, count = self.arrays["layers"][: self._depth], int(used)
        pace *= min(1.0, 2 * count / self._method.batch)  # the last few may not sway it much
        self._update(data, count, pace, generator)
        waiting = min(_CRITIC_FIRST * self._method.batch, _MOST_WAITING * self._method.steps)
        if self._adopted and self.arrays["inputs"][0] < waiting:
            self.arrays["layers"][: self._depth] = actor
        self._device.call(Learner._rescale_inputs, self, moments)
        return count

    def _prepare(self, rollout: Rollout) -> tuple[list[Array], Array, tuple[Array, ...]]:
        """The data to learn from, the number of its rows that count, and the inputs' moments."""
        alive, used, xp = rollout.alive, rollout.alive[:-1], namespace(rollout.alive)
        raw = xp.concatenate([_rows(rollout.features, alive), _rows(rollout.hidden, alive)], axis=1)
        over: dict[str, Any] = {"axis": 0, "dtype": float, "where": _counting(alive, 2)}
        moments = alive.sum(), raw.mean(**over), raw.var(**over)
        if not self.arrays["optimiser"]:
            self._rescale_inputs(moments)  # the actor's first outputs are near 0 at any scale
        mean, deviation = self.scale
        inputs = ((raw - mean) / deviation).clip(-CLIP, CLIP)
        middle, size = self.arrays["values"][0]
        values = middle + size * through(self.arrays["layers"][self._depth : -1], inputs)[:, 0]
        values = xp.where(alive, values[alive.cumsum().reshape(alive.shape) - 1], 0.0)
        rewards, real = rollout.rewards - self._method.roughness * rollout.jumps, _counting(used)
        gains = _rows(advantages(rewards, values, alive, self._discount, _TRUST), used)
        returns = gains + _rows(values[:-1], used)
        middle, size = self._rescale_values(returns.mean(where=real), returns.std(where=real))
        noise, spread = _rows(rollout.noise, used), self.arrays["layers"][-1]
        data = [
            inputs[: len(gains)],
            _rows(rollout.shares, used),
            xp.square(noise).sum(axis=1) / 2 + spread.sum(),
            (gains - gains.mean(where=real)) / (gains.std(where=real) + 1e-9),
            (returns - middle) / size,
        ]
        self._score_guesses(data[0], _counting(used, 2))
        return [xp.asarray(part, np.float32) for part in data], used.sum(), moments

    def _update(
        self, data: list[Array], count: int, pace: float, generator: np.random.Generator
    ) -> None:
        chunk = math.prod(_ROWS)
        wanted = chunk * max(1, round(self._method.epochs * count / chunk))
        order = np.concatenate([generator.permutation(count) for _ in range(-(-wanted // count))])
        layers, state = self.arrays["layers"], self.arrays["optimiser"] or None
        for rows in order[:wanted].reshape(-1, chunk):
            batch, places = self._device.call(_picked, data, rows), np.arange(chunk).reshape(_ROWS)
            layers, state = self._descend(layers, state, batch, places, pace)
        self.arrays["layers"] = [*layers[:-1], layers[-1].clip(math.log(_LEAST_NOISE), 0)]
        self.arrays["optimiser"] = list(state or ())

    def _score_guesses(self, inputs: Array, real: Any) -> None:
        """On worlds that are new to the network, averaged over the last rounds."""
        if self._guesses:
            inputs, real = inputs[::7], real if real is True else real[::7]
            guesses = through(self.arrays["layers"][: self._depth], inputs[:, : self._features])
            truth = inputs[:, self._features : self._features + self._guesses]
            missed = ((guesses[:, self._commands :] - truth) ** 2).mean(axis=0, where=real)
            now = (1 - missed / (truth.var(axis=0, where=real) + 1e-9)).clip(0)
            self.arrays["explained"] = [0.9 * self.arrays["explained"][0] + 0.1 * now]

    def _rescale_inputs(self, moments: tuple[Array, ...]) -> None:
        (count, mean, variance), (more, their_mean, their_variance) = self.arrays["inputs"], moments
        share, apart = more / (count + more), their_mean - mean
        variance = (1 - share) * (variance + share * apart**2) + share * their_variance
        self.arrays["inputs"] = [count + more, mean + share * apart, variance]

    def _rescale_values(self, mean: Array, deviation: Array) -> Array:
        """Follow the returns' mean and size, and alter the critic so that its values stay."""
        xp, old = namespace(mean), self.arrays["values"][0]
        new = xp.stack([mean, deviation + 1e-6])
        if self.arrays["optimiser"]:
            new, last = old + 0.2 * (new - old), self.arrays["layers"][-2] * old[1]
            last = xp.concatenate([last[:-1], last[-1:] + (old[0] - new[0])])
            self.arrays["layers"][-2] = (last / new[1]).astype(np.float32)
        self.arrays["values"] = [new]
        return new


def _rows(array: Array, chosen: Array) -> Array:
    """The entries that are `chosen`, (step, world), as rows.

    A compiled shape cannot depend on how many they are. So on a device, other rows follow them.
    """
    if (xp := namespace(chosen)) is np:
        return array[chosen]
    return array[xp.nonzero(chosen, size=chosen.size)]


def _counting(chosen: Array, axes: int = 1) -> Any:
    """Which of those `_rows` count, with this many axes: a `where` for their mean."""
    if (xp := namespace(chosen)) is np:
        return True
    return (xp.arange(chosen.size) < chosen.sum()).reshape(-1, *[1] * (axes - 1))


def _picked(data: Sequence[Array], rows: Array) -> list[Array]:
    return [part[rows] for part in data]


@functools.lru_cache(maxsize=8)
def _descent(
    depth: int, features: int, commands: int, guessed: int, entropy: float, rate: float
) -> Callable[..., tuple[list[Array], Any]]:
    """Learners of one shape share it, so that it is compiled once."""

    def loss_of(layers: Sequence[Array], batch: Any) -> Any:
        inputs, shares, earlier, gains, returns = batch
        given, spread = through(layers[:depth], inputs[:, :features]), layers[-1]
        means, guesses = given[:, :commands], given[:, commands:]
        surprise = jnp.square((shares - means) * jnp.exp(-spread)).sum(axis=1) / 2 + spread.sum()
        ratio = jnp.exp(jnp.minimum(earlier - surprise, 2.0))
        bounded = jnp.clip(ratio, 1 - _TRUST_REGION, 1 + _TRUST_REGION)
        loss = -jnp.minimum(ratio * gains, bounded * gains).mean()
        loss += jnp.square(through(layers[depth:-1], inputs)[:, 0] - returns).mean() / 2
        loss += (
            0.01 * jnp.square(jnp.maximum(jnp.abs(means) - 1, 0)).mean()
        )  # else it stays clipped
        if guessed:
            truth = inputs[:, features : features + guessed]
            loss += _INFERRING * jnp.square(guesses - truth).mean()
        return loss - entropy * spread.sum()

    return descent(loss_of, None, rate, decay=0.0)


def network(sizes: list[int], last: float, generator: np.random.Generator) -> list[Array]:
    """Random layers. `last` scales the weights of the last."""
    layers = []
    for place in range(len(sizes) - 1):
        gain = last if place == len(sizes) - 2 else 1.0
        weights = generator.normal(0, gain / math.sqrt(sizes[place]), sizes[place : place + 2])
        layers.append(np.vstack([weights, np.zeros(sizes[place + 1])]).astype(np.float32))
    return layers
