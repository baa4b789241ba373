"""A robot with a fitted spread, and the record of what the fit rested on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from realgap.effects import Effect, Learned
from realgap.errors import expect, listed
from realgap.logs import Log
from realgap.parallel.pieces import sent_once
from realgap.parameters import Spread
from realgap.parameters.names import split
from realgap.robot import Robot
from realgap.worlds.assembly import assemble

_FAR = 10.0  # times an end of the prior's interval


@dataclass(frozen=True)
class Estimate:
    """One parameter after a fit. `low` to `high` is its 90 % interval."""

    value: float
    low: float
    high: float
    identified: bool  # the logs at least halved the prior's interval
    held: bool  # not fitted
    unit: str
    nominal: float
    prior_low: float
    prior_high: float


def strays(estimates: Mapping[str, Estimate]) -> str:
    """A warning of masses, inertias and gains that ended far outside their priors, if any did."""
    far = [
        f"{name} ({own.nominal:.3g} → {own.value:.3g})"
        for name, own in estimates.items()
        if split(name).quantity in ("mass", "inertia", "gain") and own.prior_low > 0
        if not own.prior_low / _FAR < own.value < own.prior_high * _FAR
    ]
    told = (
        f"Far outside their priors: {listed(far)}. Unless the model's values are placeholders, the "
        "fit is using them to mimic something else, such as a wrong kp or kd, or a contact. Give "
        "what you know in [fit], and fit again."
    )
    return told if far else ""


@dataclass(frozen=True)
class LogRecord:
    path: str
    fingerprint: str  # of the mapped signals
    seconds: float
    simulated: bool

    @classmethod
    def of(cls, log: Log) -> "LogRecord":
        return cls(str(log.path), log.fingerprint, log.seconds, log.simulated)


@dataclass(frozen=True)
class Validation:
    """The twin beside the unfitted model, on data that was kept out of the fit."""

    data: str  # which data, in words
    windows: int
    seconds: float  # the length of a window
    model: Mapping[str, float]  # RMS gap of each signal over the windows
    twin: Mapping[str, float]
    units: Mapping[str, str]
    ratio: float  # the twin's gap as a share of the model's, over all signals
    low: float  # its 90 % interval
    high: float
    better: bool  # the whole interval is below 1
    verdict: str


@dataclass(frozen=True)
class Tried:
    """An effect that `fit --explain` tried."""

    name: str  # as in `effects = [...]`
    part: str  # what it acted on
    entry: Mapping[str, Any]  # its entry there
    parameters: tuple[str, ...]  # those that were fitted
    gain: float  # the share by which the RMS gap fell
    left_out: bool  # the gain is on data left out of its fit; else it is the screening's estimate
    reason: str  # why it was kept or rejected


@dataclass(frozen=True)
class Explanation:
    """Which physics the model lacked, as far as the fit logs tell."""

    data: str  # what the effects were chosen on, in words
    kept: tuple[Tried, ...]  # in the order in which they were found
    rejected: tuple[Tried, ...]  # the most promising first
    residual: tuple[str, ...]  # what structure is left


@sent_once
@dataclass(frozen=True, eq=False)
class Twin:
    """A robot and what its parameters may be."""

    robot: Robot
    spread: Spread
    parameters: Mapping[str, Estimate] = field(default_factory=dict)  # those fitted or held
    logs: tuple[LogRecord, ...] = ()
    coverage: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # signal: its range
    validation: Validation | None = None
    notes: tuple[str, ...] = ()
    combinations: Mapping[str, Estimate] = field(default_factory=dict)
    """What the logs fix though they may not tell its parts: the `joint.<name>.inertia` that a
    joint accelerates, and the `.moment` (mass times distance) that it carries."""
    explanation: Explanation | None = None

    @classmethod
    def ideal(cls, robot: Robot) -> "Twin":
        """The unfitted model: every parameter is nominal."""
        return cls(robot, Spread(assemble(robot).parameters))

    @classmethod
    def of(cls, subject: "Twin | Robot") -> "Twin":
        """A twin as it is, or a robot's unfitted model."""
        if isinstance(subject, Robot):
            return cls.ideal(subject)
        expect(subject, Twin, "A Robot serves too, as its unfitted model.")
        return subject

    @property
    def origin(self) -> str:
        """What this is, in words, for labelling a figure."""
        varied = "randomized " if self.spread.rules else ""
        if not self.logs:
            return f"the {varied or 'unfitted '}model"
        simulated = any(log.simulated for log in self.logs)
        box = "".join(f"{e.box}-box " for e in self.robot.effects if isinstance(e, Learned))
        return f"the {varied}{box}twin" + " of a simulated stand-in" * simulated

    def __str__(self) -> str:
        found = [
            f"{name} = {own.value:.3g} {own.unit}".rstrip() + f" ({own.low:.3g} to {own.high:.3g})"
            for name, own in {**self.combinations, **self.parameters}.items()
            if own.identified
        ]
        verdict = [self.validation.verdict] if self.validation else []
        told = ["What the logs identify, with 90 % intervals:", *found] if found else []
        return "\n".join([f"{self.robot.model.name}: {self.origin}.", *verdict, *told])

    def randomized(self, entries: Mapping[str, Any]) -> "Twin":
        """This twin with entries as in `[randomize]` applied to its spread."""
        return replace(self, spread=self.spread.randomized(entries))

    def extended(self, effects: Iterable[Effect]) -> "Twin":
        """This twin with more effects, whose parameters are nominal until they are randomized."""
        robot = replace(self.robot, effects=(*self.robot.effects, *effects))
        spread = replace(self.spread, parameters=assemble(robot).parameters)
        return replace(self, robot=robot, spread=spread)

    def save(self, folder: str | Path) -> None:
        """Write `twin.json` and `twin.xml` into a folder, with any meshes in `twin-assets/`."""
        from realgap.worlds.storing import save_twin

        save_twin(self, Path(folder))

    @classmethod
    def load(cls, folder: str | Path, *, modules: str | Path | None = None) -> "Twin":
        """Open a folder that `save` wrote, or its `twin.json`.

        The user's own effects are imported by name, from the folder `modules` first.
        """
        from realgap.worlds.storing import load_twin

        return load_twin(Path(folder), Path(modules) if modules else None)
