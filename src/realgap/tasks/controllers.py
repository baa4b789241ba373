"""The forms that a policy may take, and how each is called."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from realgap.arrays import Named
from realgap.errors import InputError
from realgap.tasks.episodes import Episodes
from realgap.tasks.policy import TrainedPolicy

Policy: TypeAlias = Callable[..., Any]
"""A trained policy, or your own controller, from measurements to commands.

Both are in SI units, by full name, with an entry for each world. A controller is one of:

- `function(measured) -> commands`;
- `function(measured, state) -> (commands, state)`, where the state is None at first;
- a class whose objects are called like those, or such an object. Each batch of episodes gets a
  new one, or a copy, so it may keep its state in itself.

A controller with the attribute `privileged = True` gets the true state and each world's parameters
in place of the measurements. No robot could run it, but a policy can learn from it.
"""


@dataclass(frozen=True)
class EachWorld:
    """Runs a controller that was written for one robot, on plain numbers, in every world."""

    controller: Policy

    def __call__(self, measured: Named, state: Any) -> tuple[Named, Any]:
        rows = np.stack(list(measured.values()), axis=1).tolist()
        calls = state or [caller(self.controller) for _ in rows]
        given = [
            call(dict(zip(measured, r, strict=True))) for call, r in zip(calls, rows, strict=True)
        ]
        names = dict.fromkeys(name for commands in given for name in commands)
        return {name: np.array([own.get(name, 0.0) for own in given]) for name in names}, calls


def started(policy: Policy, episodes: Episodes, *, told: bool = False) -> Callable[[], Named]:
    """A function that gives the policy's commands at each step of these episodes.

    A controller that is `told` also gets the commands that were last sent, if any were.
    """
    rate = getattr(policy, "rate", None)
    if rate is not None and rate != episodes.task.rate:
        raise InputError(
            f"the policy is for {rate:g} Hz, but the task runs at {episodes.task.rate:g}."
        )
    call = caller(policy)
    if isinstance(policy, TrainedPolicy):
        return lambda: call(episodes._device.fetch(episodes.observation))

    def ask() -> Named:
        known = _truth(episodes) if getattr(policy, "privileged", False) else episodes.measured
        known = {**known, **episodes.commands} if told and episodes.steps else known
        known = episodes._device.fetch(known)
        # A controller may change its arguments in place.
        return call({name: value.copy() for name, value in known.items()})

    return ask


def _truth(episodes: Episodes) -> Named:
    goals = {name: episodes.measured[name] for name in episodes.task.given}
    return {**episodes.measured, **episodes.worlds.values, **episodes.state, **goals}


def caller(policy: Policy) -> Callable[[Mapping[str, Any]], Any]:
    """The policy afresh, as a function of what it sees alone."""
    if isinstance(policy, type):
        try:
            inspect.signature(policy).bind()
        except TypeError:
            raise InputError(
                f"the class {policy.__name__} needs arguments. Name an object of it."
            ) from None
        policy = policy()
    elif not isinstance(policy, TrainedPolicy):
        try:
            policy = copy.deepcopy(policy)
        except TypeError as error:
            raise InputError(f"the policy cannot be copied ({error}). Give its class.") from None
    if not callable(policy):
        raise InputError(f"a policy must be callable, and a {type(policy).__name__} is not.")
    arguments = inspect.signature(policy).parameters.values()
    required = sum(a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD for a in arguments)
    stateful = required == 2 or any(a.name == "state" for a in list(arguments)[1:2])
    if required > 2 or not arguments:
        raise InputError("a policy takes (measured), or (measured, state).")
    state = None

    def call(seen: Mapping[str, Any]) -> Any:
        nonlocal state
        given = policy(seen, state) if stateful else (policy(seen), None)
        if not (isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], Mapping)):
            wanted = "a dict of commands by name" + ", and its next state" * stateful
            raise InputError(f"the policy must return {wanted}.")
        commands, state = given
        return commands

    return call
