"""How someone else's policy arranges its inputs and outputs: the `[policy]` table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.deployment.terms import Term, bounds, input_term, output_term
from realgap.errors import InputError, at, choices, table_of
from realgap.parameters.distributions import is_number

KEYS = ("rate", "inputs", "outputs", "history", "action_clip", "state", "output")
_MOST_STEPS = 10_000


@dataclass(frozen=True)
class History:
    steps: int = 1  # with the present one
    order: str = "oldest_first"
    by: str = "step"  # all terms of one step together; or by "term", all steps of one term
    start: str = "repeat"  # before the first step stand copies of it, or "zeros"

    def pushed(self, past: Array | None, now: Array) -> Array:
        """(world, step, input), oldest first."""
        if past is None:
            first = now if self.start == "repeat" else np.zeros_like(now)
            past = np.repeat(first[:, None], self.steps, axis=1)
        return np.concatenate([past[:, 1:], now[:, None]], axis=1)

    def flat(self, past: Array, sizes: Iterable[int]) -> Array:
        """As the file takes it, (world, step × input)."""
        past = past[:, ::-1] if self.order == "newest_first" else past
        parts = np.split(past, np.cumsum(list(sizes))[:-1], axis=2) if self.by == "term" else [past]
        return np.concatenate([part.reshape(len(past), -1) for part in parts], axis=1)


@dataclass(frozen=True)
class Layout:
    inputs: tuple[Term, ...]
    outputs: tuple[Term, ...]
    rate: float | None = None  # Hz
    history: History = History()
    action_clip: tuple[float, float] = (-np.inf, np.inf)  # of the file's own output
    state: Mapping[str, str] = field(default_factory=dict)  # input tensor: the output that feeds it
    output: str | None = None  # the tensor of actions, if it is not the first

    @property
    def size(self) -> int:
        return self.history.steps * sum(term.size for term in self.inputs)

    @property
    def commands(self) -> list[str]:
        return [name for term in self.outputs for name in term.names]


def parse_layout(entries: Any) -> Layout:
    entries = table_of(entries, KEYS)
    outputs = _terms(entries, "outputs", output_term)
    commands = [name for term in outputs for name in term.names]
    for name in (name for name in commands if commands.count(name) > 1):
        raise InputError(f'outputs: "{name}" is given twice.')
    inputs = _terms(entries, "inputs", lambda entry: input_term(entry, len(commands)))
    rate = entries.get("rate")
    if rate is not None and not (is_number(rate) and rate > 0):
        raise InputError(f"rate must be a positive number of Hz, not {rate!r}.")
    state = entries.get("state", {})
    if not isinstance(state, Mapping) or not all(isinstance(v, str) for v in state.values()):
        raise InputError('state gives each input tensor its output: { h_in = "h_out" }.')
    if not isinstance(entries.get("output", ""), str):
        raise InputError("output is the name of a tensor. The list of commands is outputs.")
    with at("history"):
        history = _history(entries.get("history", {"steps": 1}))
    with at("action_clip"):
        clip = bounds(entries.get("action_clip"))
    return Layout(inputs, outputs, rate, history, clip, dict(state), entries.get("output"))


def _terms(entries: Mapping[str, Any], key: str, parse: Any) -> tuple[Term, ...]:
    if not isinstance(entries.get(key), list | tuple) or not entries[key]:
        raise InputError(f"give {key} = [...], a list in the file's order.")
    terms = []
    for place, entry in enumerate(entries[key], 1):
        with at(f"{key}, entry {place}"):
            terms.append(parse(entry))
    return tuple(terms)


def _history(entries: Any) -> History:
    """The order has no default: a wrong one has the right size, and so nothing would show it."""
    options = {
        "order": ("oldest_first", "newest_first"),
        "by": ("step", "term"),
        "start": ("repeat", "zeros"),
    }
    entries = table_of({"steps": entries} if is_number(entries) else entries, ("steps", *options))
    steps = entries.get("steps")
    if type(steps) is not int or not 1 <= steps <= _MOST_STEPS:
        raise InputError(f"steps must be a whole number from 1 to {_MOST_STEPS}, not {steps!r}.")
    for key, valid in options.items():
        if key not in entries and key != "start" and steps > 1:
            raise InputError(f'say how it is stacked: {key} = "{valid[0]}" or "{valid[1]}".')
        if (value := entries.get(key, valid[0])) not in valid:
            raise InputError(
                f'{key} cannot be "{value}". {choices(str(value), valid, "Its values")}'
            )
    return History(**entries)
