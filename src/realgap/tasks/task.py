"""The contract of a task: what a policy sees, does and must achieve."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeVar

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, at, expect
from realgap.parallel.pieces import sent_once
from realgap.parameters import Randomness
from realgap.parameters.names import select
from realgap.tasks.events import Event
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

MOST_STEPS = 1_000_000  # of the policy, in one episode
_NEAR = 0.2
T = TypeVar("T")
NO_TASK = "A project has one only if its file has a [task]."


@sent_once
@dataclass(frozen=True, kw_only=True)
class Task:
    """Subclass it as a frozen dataclass. Its fields are the settings of `[task]`.

    Every method is a pure function of arrays, (world,) by signal name. `measured` holds what the
    sensors report, late and noisy. `state` holds the truth, which only judges the policy.
    """

    method: ClassVar[str] = "cross_entropy"  # or "ppo": how it is trained unless told otherwise
    smooth_starts: ClassVar[bool] = True  # whether all that lies between two starts is one too
    cpu_only: ClassVar[bool] = False  # whether its steps need NumPy, so that a device refuses it
    rate: float = 50.0  # Hz
    seconds: float = 5.0
    hold: float = 0.0  # `achieved` must be true for this many seconds at the end
    limit: float | Mapping[str, float] | None = None
    """The largest size of each command. By default the model's limit, else the largest logged.
    The policy does not use a command whose limit is 0."""
    events: tuple[Event, ...] = ()  # what may happen during an episode

    def __post_init__(self) -> None:
        if not (self.rate > 0 and 1 <= self.rate * self.seconds <= MOST_STEPS):
            raise InputError(f"rate × seconds must be from 1 to {MOST_STEPS} steps, both positive.")
        if not 0 <= self.hold <= self.seconds:
            raise InputError("hold must be from 0 to the task's seconds.")

    @property
    def reads(self) -> tuple[str, ...]:
        """Signals and parameters that `state` needs beyond the joints' and free bodies'."""
        return ()

    @property
    def peaks(self) -> tuple[str, ...]:
        """True signals whose largest size over the physics steps of each period is in `state`, as
        `<name>.peak`. A blow between two of the policy's steps shows only there."""
        return ()

    @property
    def given(self) -> Mapping[str, str]:
        """The units of the signals `goal.<name>` that the policy gets beside its measurements."""
        return {}

    @property
    def unseen(self) -> tuple[str, ...]:
        """Measurements that only the logs have, such as motion capture. A trained policy does not
        get them, and its exported file does not ask for them."""
        return ()

    def prepare(self, twin: Twin) -> Self:
        """This task, checked against a robot and with its defaults filled in."""
        return self

    def start(self, randomness: Randomness) -> Mapping[str, Array | float]:
        """The state signals at the start. The others are at rest in the model's pose.

        Any `goal.<name>` among them stays in `state` for the whole episode.
        """
        return {}

    def goals(self, state: Named) -> Named:
        """What the policy is told now, for each name in `given`. `state` has `world.time` too."""
        return {name: state[name] for name in self.given}

    def practise(self, randomness: Randomness) -> Mapping[str, Array | float]:
        """Where PPO's practice starts. Some starts near the goal let it learn the end first."""
        return self.start(randomness)

    def observe(self, measured: Named, previous: Named) -> Named:
        """What the policy sees, from this step's measurements and the last one's.

        Scale each to be about 1 when things are going wrong: training starts from that guess.
        Reading a true signal that is not among the measurements works, with a warning.
        """
        return measured

    def averaged(self, state: Named) -> Named:
        """Values whose means over the episode's steps so far are in `state`, as `mean.<name>`."""
        return {}

    def reward(self, state: Named, commands: Named) -> Array:
        """For one step. Keep it positive, or failing early will pay."""
        raise InputError(f"the task {type(self).__name__} needs a method reward(state, commands).")

    def failed(self, state: Named) -> Array | bool:
        """Whether the episode ends here, as a failure."""
        return False

    def achieved(self, state: Named) -> Array | bool:
        """Whether the goal is met. An episode succeeds if it ends so, without having failed."""
        return True

    def margin(self, state: Named) -> Array | None:
        """How far from failing, in any unit. It guides the search for rare failures, which
        otherwise goes by the reward."""
        return None


def apart(start: Mapping[str, T]) -> tuple[dict[str, T], dict[str, T]]:
    """The robot's own state in a start, and its goals."""
    goals = {name: value for name, value in start.items() if name.startswith("goal.")}
    return {name: value for name, value in start.items() if name not in goals}, goals


def practised(task: Task) -> Task:
    """The task with only the events that training may use."""
    expect(task, Task, NO_TASK)
    return replace(task, events=tuple(event for event in task.events if event.train))


def prepared(task: Task, twin: Twin) -> Task:
    expect(task, Task, NO_TASK)
    found = task.prepare(twin)
    if not isinstance(found, Task):
        raise InputError(f"{type(task).__name__}.prepare must return the task, not {found!r}.")
    if isinstance(found.reads, str):
        raise InputError(f"{type(task).__name__}.reads must be a tuple of names, not one name.")
    return found


def resting_shares(task: Task, twin: Twin) -> tuple[Array, Array]:
    """Where training begins, for each command: its share, and a factor on the first exploration.

    A position loop's target begins at the task's usual start, and near it. Any other command
    begins in the middle of its range.
    """
    start = task.start(Randomness.seeded(0, 101, "resting"))
    held = assemble(twin.robot).resting({name: np.median(v) for name, v in start.items()})
    ranges = command_ranges(task, twin)
    shares = [(2 * held.get(n, (a + b) / 2) - a - b) / (b - a) for n, (a, b) in ranges.items()]
    return np.clip(shares, -1, 1), np.array([_NEAR if name in held else 1.0 for name in ranges])


def command_ranges(task: Task, twin: Twin) -> dict[str, tuple[float, float]]:
    """The commands that the policy gives, and the range of each."""
    assembly, names = assemble(twin.robot), twin.robot.command_names
    limits: dict[str, float] = {}
    with at("[task] limit"):
        if isinstance(task.limit, Mapping):
            for pattern, size in task.limit.items():
                limits |= dict.fromkeys(select(pattern, names, "command"), size)
        elif task.limit is not None:
            limits = dict.fromkeys(names, task.limit)
        if any(size < 0 for size in limits.values()):
            raise InputError("a limit is a size, and cannot be negative.")
    ranges = {}
    for name in names:
        low, high = assembly.command_limits(name)
        if name in limits:
            low, high = max(low, -limits[name]), min(high, limits[name])
        elif not np.isfinite(high - low) and name in twin.coverage:
            largest = max(map(abs, twin.coverage[name]))
            low, high = -largest, largest
        if not np.isfinite(high - low):
            raise InputError(f"[task]: the model sets no limit on {name}. Give one: limit = ...")
        if high > low:
            ranges[name] = (low, high)
    if not ranges:
        raise InputError("[task]: the policy has no command to give. See [commands] and limit.")
    return ranges
