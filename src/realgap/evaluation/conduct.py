"""How a policy moves: its peak loads, and signs that it exploits the simulator."""

from dataclasses import dataclass

import mujoco
import numpy as np
import scipy

from realgap.arrays import Array, Named
from realgap.errors import percent
from realgap.evaluation.rates import Rate
from realgap.parameters import Randomness
from realgap.parameters.names import split, whole
from realgap.tasks import Outcomes, Policy, Task, run_episodes
from realgap.tasks.episodes import Episodes
from realgap.tasks.task import command_ranges
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble
from realgap.worlds.worlds import ticks_per_period

_CHATTER = 0.1
_SATURATED = 0.3
_FINER = 2


@dataclass(frozen=True)
class Peak:
    """The highest value at any physics step, in the episodes that succeeded."""

    name: str  # world.impact, joint.<name>.stop, or an acceleration
    unit: str
    typical: float  # the median over episodes
    worst: float


@dataclass(frozen=True)
class Conduct:
    chatter: dict[str, float]  # each command's zigzag; 1 is from limit to limit at every step
    saturation: dict[str, float]  # the share of steps at which it is at a limit
    own_step: Rate
    finer_step: Rate  # the same episodes, with half the time step
    peaks: tuple[Peak, ...]
    warnings: tuple[str, ...]


def conduct(policy: Policy, task: Task, twin: Twin, keys: Randomness) -> tuple[Conduct, Outcomes]:
    """Also gives the traced episodes behind it."""
    meter = _Meter(twin)
    outcomes = run_episodes(
        policy, task, twin, keys, trace=True, reads=meter.reads, after_step=meter
    )
    ticks = ticks_per_period(task.rate, twin.robot.model.compiled.opt.timestep)
    finer = run_episodes(policy, task, twin, keys, timestep=1 / (task.rate * ticks * _FINER))
    chatter, saturation, warnings = {}, {}, []
    for name, (low, high) in command_ranges(task, twin).items():
        shares = (2 * outcomes.trace[name] - low - high) / (high - low)
        zigzag, sent = (v[np.isfinite(v)] for v in (np.diff(shares, 2) / 4, shares))
        chatter[name] = float(np.sqrt(np.square(zigzag).sum() / max(len(zigzag), 1)))
        saturation[name] = float((np.abs(sent) > 0.98).mean())
        if chatter[name] > _CHATTER:
            warnings.append(
                f"{name} chatters: it zigzags by {percent(chatter[name])} of its limit from step "
                "to step. A real drive will not follow that, and it heats and wears."
            )
        if saturation[name] > _SATURATED:
            warnings.append(
                f"{name} is at its limit {percent(saturation[name])} of the time, which leaves "
                "nothing for a weaker motor."
            )
    own_step, finer_step = (Rate.of(o.success.sum(), len(o.success)) for o in (outcomes, finer))
    lost, won = (outcomes.success & ~finer.success).sum(), (finer.success & ~outcomes.success).sum()
    # A sign test on the episodes that differ.
    if lost and scipy.special.bdtr(won, won + lost, 0.5) < 0.05:
        warnings.append(
            f"The policy relies on the time step: at half of it, success falls from "
            f"{own_step.percent} to {finer_step.percent}. Shorten the step, and train again."
        )
    peaks = meter.peaks(outcomes.success)
    return Conduct(chatter, saturation, own_step, finer_step, peaks, tuple(warnings)), outcomes


class _Meter:
    """Keeps each world's highest contact force, end-stop loads and accelerations."""

    def __init__(self, twin: Twin) -> None:
        robot, assembly = twin.robot, assemble(twin.robot)
        touches = not assembly.model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        stops = [joint for joint in robot.model.names("joint") if robot.model.limits(joint)]
        self._units = {"world.impact": "N"} if touches else {}
        self._units |= {f"joint.{j}.stop": "N" if robot.model.slides(j) else "N·m" for j in stops}
        self.reads = tuple(self._units)
        self._speeds: dict[str, list[str]] = {}
        for name in assembly.state:
            kind, owner, quantity, _ = split(name)
            if quantity == "velocity" and owner in robot.model.names(kind):
                self._speeds.setdefault(f"{kind}.{owner}.acceleration", []).append(name)
                self._units[f"{kind}.{owner}.acceleration"] = robot.unit(whole(name)) + "²"
        self._highest: dict[str, Array] = {}
        self._last: Named = {}

    def __call__(self, episodes: Episodes) -> None:
        true = episodes.trace.true
        now = {name: np.abs(true[name]).max(axis=1) for name in self.reads}
        for name, parts in self._speeds.items():
            steps = [np.diff(true[n], prepend=self._last.get(n, true[n][:, :1])) for n in parts]
            now[name] = np.linalg.norm(steps, axis=0).max(axis=1) / episodes.worlds.timestep
        self._last = {name: values[:, -1:] for name, values in true.items()}
        self._highest = {n: np.fmax(v, self._highest.get(n, 0)) for n, v in now.items()}

    def peaks(self, success: Array) -> tuple[Peak, ...]:
        return tuple(
            Peak(name, self._units[name], float(np.median(v[success])), float(v[success].max()))
            for name, v in self._highest.items()
            if v[success].any()
        )
