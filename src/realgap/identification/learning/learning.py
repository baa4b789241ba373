"""From a fitted twin and its logs to a grey box and a black box."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from realgap import extras
from realgap.arrays import Named
from realgap.effects.learned.effect import Learned
from realgap.errors import InputError, listed
from realgap.identification.comparing import describe_logs
from realgap.identification.coverage import beyond, coverage_of
from realgap.identification.learning.blocks import split_blocks
from realgap.identification.learning.layout import blank_network
from realgap.identification.learning.motion import motion_of
from realgap.identification.learning.scoring import (
    BoxGap,
    Share,
    gaps_of,
    predictions,
    shares_of,
)
from realgap.identification.learning.twins import REACH, black_twin, grey_twin
from realgap.identification.windows import Windows
from realgap.logs import Log, Logs
from realgap.progress import progress
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_GREY_ROUNDS, _BLACK_ROUNDS = 6, 10
_WORTHWHILE = 0.97  # a gain of less than this is not called one
_FEW = 4  # windows; with fewer, no box is called better or worse


@dataclass(frozen=True, eq=False)
class Boxes:
    """A grey and a black twin, and how they predict beside the white one that they began from."""

    grey: Twin = field(repr=False, metadata={"stored": False})
    black: Twin = field(repr=False, metadata={"stored": False})
    data: str  # what `gaps` and `shares` were measured on, in words
    held_out: bool  # whether that data is new to all three
    windows: int
    seconds: float  # the length of a window
    gaps: tuple[BoxGap, ...]
    shares: Mapping[str, Share]  # of "unfitted", "grey" and "black"
    helps: bool  # whether the residual helped on the left-out blocks; if not, grey is white
    notes: tuple[str, ...]
    replayed: Windows = field(repr=False, metadata={"stored": False})
    predicted: Named = field(repr=False, metadata={"stored": False})

    def standing(self, box: str) -> str:
        """How "grey" or "black" compares with the white box, as far as the data can tell."""
        share = self.shares[box]
        if self.windows >= _FEW and share.high < _WORTHWHILE:
            return "better than"
        if self.windows >= _FEW and share.low > 1 / _WORTHWHILE:
            return "worse than"
        return "not shown to differ from"

    def verdict(self, box: str) -> str:
        if box == "grey" and not self.helps:
            return "The grey box is the white one: no residual helped."
        value, low, high = (f"{100 * x:.0f} %" for x in vars(self.shares[box]).values())
        if self.windows < _FEW:
            return f"The {box} box's gap is {value} of the white's, on too few windows to tell."
        return (
            f"The {box} box is {self.standing(box)} the white one: its gap is {value} of the "
            f"white's (90 % interval {low} to {high})."
        )

    @property
    def caption(self) -> str:
        return f"RMS error over {self.windows} windows of {self.seconds:g} s, on {self.data}"

    def __str__(self) -> str:
        headers = ("signal", "unit", "without physics", "unfitted", "white", "grey", "black")
        table = tabulate([tuple(vars(gap).values()) for gap in self.gaps], headers, floatfmt=".3g")
        lines = (self.verdict("grey"), self.verdict("black"), *self.notes)
        return "\n".join([f"{self.caption}:", "", table, "", *lines])


def fit_boxes(
    twin: Twin, logs: Logs | Log | Iterable[Log], *, seed: int = 0, effort: float = 1.0
) -> Boxes:
    """Train a residual on top of a fitted twin, and a model with no physics, and score all three.

    Both train on the fit logs, of which some blocks are left out to choose when to stop. Held-out
    logs are only scored on. `effort` scales the number of rounds of training.
    """
    extras.require("learn", "learning")
    from realgap.identification.learning.black import train_black
    from realgap.identification.learning.grey import train_grey

    logs = Logs.of(logs)
    _check(twin, logs, effort)
    robot, blocks = twin.robot, split_blocks(twin.robot, logs)
    rounds = [math.ceil(effort * count) for count in (_GREY_ROUNDS, _BLACK_ROUNDS)]
    generators = np.random.default_rng(seed).spawn(3)
    with threadpool_limits(1):  # as fast on matrices this small, and repeatable
        bare = assemble(replace(robot, effects=()))
        motions = motion_of(bare, blocks.train), motion_of(bare, blocks.choose)
        blank = blank_network(bare, motions[0], generators[0])
        with progress("Learning the grey box", rounds[0], "round") as advance:
            residual, share = train_grey(twin, blank, blocks, rounds[0], generators[1], advance)
        with progress("Learning the black box", rounds[1], "round") as advance:
            network = train_black(
                blank, motions, robot.measurements, rounds[1], generators[2], advance
            )
        helps = share < _WORTHWHILE
        grey = grey_twin(twin, residual if helps else None, logs.fit)
        black = black_twin(twin, network, logs.fit)
        twins = {"unfitted": Twin.ideal(robot), "white": twin, "grey": grey, "black": black}
        predicted = predictions(twins, blocks.score)
    fitted = {record.fingerprint for record in twin.logs}
    return Boxes(
        grey,
        black,
        _described(logs, fitted),
        bool(logs.holdout) and not any(log.fingerprint in fitted for log in logs.holdout),
        len(blocks.score),
        blocks.score.seconds,
        gaps_of(robot, blocks.score, predicted),
        shares_of(blocks.score, predicted, seed),
        helps,
        tuple(_notes(twin, logs, share, predicted)),
        blocks.score,
        predicted,
    )


def _check(twin: Twin, logs: Logs, effort: float) -> None:
    if not isinstance(twin, Twin):
        raise InputError(
            "fit_boxes takes a twin. Fit one first: fit_boxes(fit(robot, logs), logs)."
        )
    if any(isinstance(effect, Learned) for effect in twin.robot.effects):
        raise InputError("this twin has a learned network already. Give the one that `fit` made.")
    if not 0 < effort <= 100:
        raise InputError(f"effort must be above 0 and at most 100, not {effort}.")
    trained = {log.fingerprint for log in logs.fit}
    if twice := [str(log.path) for log in logs.holdout if log.fingerprint in trained]:
        raise InputError(f"{listed(twice)}: a held-out log must not be among those fitted to.")


def _described(logs: Logs, fitted: set[str]) -> str:
    if logs.holdout:
        return describe_logs(logs.holdout, fitted)
    seen = any(log.fingerprint in fitted for log in logs.fit)
    return f"blocks of {describe_logs(logs.fit)} that the networks never saw" + (
        ", but that the physics was fitted to" * seen
    )


def _notes(twin: Twin, logs: Logs, share: float, predicted: Named) -> Iterator[str]:
    if share >= _WORTHWHILE:
        yield (
            "On the left-out blocks of the fit logs, the best residual cut the gap by less than "
            f"{100 * (1 - _WORTHWHILE):.0f} %, so the grey box has none."
        )
    if not logs.holdout:
        yield "There are no held-out logs. Name some with [logs] holdout for a fair comparison."
    for name, values in predicted.items():
        if blown := int(np.isnan(values).any(axis=(1, 2)).sum()):
            yield f"The {name} simulation blew up in {blown} windows."
    for log, found in beyond(twin.robot, coverage_of(twin.robot, logs.fit), logs.holdout):
        yield f"{log.path.name} leaves the motion that was learned from: {found[0]}."
    yield REACH
