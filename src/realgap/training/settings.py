"""The settings of PPO."""

from collections.abc import Sequence
from dataclasses import dataclass

from realgap.errors import InputError

MOST_UNITS = 4096  # in a layer
MOST_BATCH = 2**22


@dataclass(frozen=True, kw_only=True)
class PPO:
    """Proximal policy optimisation of a neural policy. It needs the extra `learn`."""

    steps: int = 1_000_000  # of the policy, over all worlds
    until: float | None = None  # stop early at this share of successes
    layers: Sequence[int] = (64, 64)
    memory: float = 0.0  # s of history that the policy sees; 0 for none
    roughness: float = 0.02  # the reward that a jump of half a command's range costs
    widen: bool | Sequence[str] = False  # true for every parameter that varies, or their names
    holds: float = 0.8  # the share of successes at which a range widens further
    seconds: float | None = None  # of an episode of practice; by default the task's
    timestep: float | None = None  # s; the longest physics step, by default the model's
    horizon: float = 1.0  # s; a reward this far ahead counts 1/e
    batch: int = 4096  # about so many steps are taken between updates
    epochs: int = 4
    learning_rate: float = 0.002
    exploration: float = 0.5  # the first noise on a command, as a share of half its range
    entropy: float = 0.0  # the weight of a bonus for keeping that noise up
    lessons: int = 60_000  # the steps for which a controller is imitated
    checkpoint_every: float = 30.0  # s

    def __post_init__(self) -> None:
        positive = "steps seconds timestep horizon batch epochs learning_rate exploration lessons"
        for name in positive.split():
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} must be above 0.")
        for name in ("memory", "roughness", "entropy", "checkpoint_every"):
            if not getattr(self, name) >= 0:
                raise InputError(f"{name} must be 0 or more.")
        for name in ("until", "holds"):
            if (value := getattr(self, name)) is not None and not 0 < value <= 1:
                raise InputError(f"{name} must be a share above 0, and at most 1.")
        sizes = [size for size in self.layers if type(size) is int and 1 <= size <= MOST_UNITS]
        if not 1 <= len(sizes) == len(self.layers) <= 8:
            raise InputError(f"layers must be 1 to 8 whole numbers, each from 1 to {MOST_UNITS}.")
        if self.batch > MOST_BATCH:
            raise InputError(f"batch is above the limit of {MOST_BATCH}.")
        names = () if isinstance(self.widen, bool) else self.widen
        if isinstance(names, str) or not all(isinstance(name, str) for name in names):
            raise InputError("widen must be true, false, or a list of parameters' names.")
