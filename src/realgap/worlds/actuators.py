"""What a batch's actuators need beyond `ctrl`: a start for their state, and changing gains."""

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.worlds.assembly import Assembly
from realgap.worlds.devices import Carried
from realgap.worlds.engine import Engine

_FILTERS = (int(mujoco.mjtDyn.mjDYN_FILTER), int(mujoco.mjtDyn.mjDYN_FILTEREXACT))
_FORGETS = 5.0  # time constants


class Actuators(Carried):
    """The commanded actuators, each by the stem of its signals: `actuator.<name>`."""

    _given = ("_values", "_gains", "_biases")
    _at_home = ("_batch", "_of", "_filtered", "_joints", "_lags", "_loops")

    def __init__(self, assembly: Assembly, engine: Engine, values: Named) -> None:
        self._engine, self._batch, model = engine, engine.batch, assembly.model
        self._of = {f"actuator.{n}": model.actuator(n) for n in assembly.actuators.values()}
        self._filtered = [stem for stem, own in self._of.items() if own.dyntype[0] in _FILTERS]
        self._joints = {
            stem: (f"joint.{model.joint(actuator.trnid[0]).name}", float(actuator.gear[0]))
            for stem, actuator in self._of.items()
            if actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
        }
        self._loops = {
            f"{stem}.{setting}": -own.biasprm[place : place + 1]
            for stem, own in self._of.items()
            for setting, place in (("kp", 1), ("kd", 2))
        }
        self._driven: set[str] = set()  # those whose gains differ from their world's own
        self.read(values)

    def __contains__(self, stem: str) -> bool:
        return stem in self._of

    def read(self, values: Named) -> None:
        """Take each world's own gains and lags from the model, while nothing drives them."""
        self._values = values
        self._gains, self._biases = (self._field(f"actuator_{f}prm") for f in ("gain", "bias"))
        self._lags: dict[str, Array] = {
            stem: self._field("actuator_dynprm")[:, self._of[stem].id, 0].clip(1e-9)
            for stem in self._filtered
        }

    @property
    def memory(self) -> float:
        """The seconds of earlier commands that the model's own filters remember."""
        return max((_FORGETS * float(lag.max()) for lag in self._lags.values()), default=0.0)

    def start(self, earlier: Named, timestep: float) -> None:
        """Run filters through the `earlier` commands, and put integrated targets on joints."""
        batch = self._batch
        for stem, actuator in self._of.items():
            if stem in self._lags:
                past = earlier[f"{stem}.ctrl"]
                kept, activation = np.exp(-timestep / self._lags[stem]), past[:, 0]
                for value in past.T:
                    activation = value + kept * (activation - value)
                batch.act[:, actuator.actadr[0]] = activation
            elif (
                actuator.dyntype[0] == mujoco.mjtDyn.mjDYN_INTEGRATOR
                and stem in self._joints
                and actuator.biasprm[1]
            ):
                place = batch.qpos[:, batch.model.jnt_qposadr[actuator.trnid[0]]]
                batch.act[:, actuator.actadr[0]] = place * actuator.gear[0]

    def signals(self, now: Named) -> dict[str, Array]:
        """The `.position`, `.velocity` and force `.per_ctrl` of each, and its loop gains."""
        found: dict[str, Array] = dict(self._loops)
        for stem, (joint, gear) in self._joints.items():
            for quantity in (".position", ".velocity") if f"{joint}.position" in now else ():
                value = now[joint + quantity]
                found[stem + quantity] = value if gear == 1 else gear * value
        for stem, actuator in self._of.items():
            found[f"{stem}.per_ctrl"] = self._gains[:, actuator.id, 0]
        return found

    def drive(self, settings: Named) -> None:
        """Write `.kp`, `.kd`, `.enable` and `.strength` into the actuators' own fields.

        MuJoCo then still integrates their loops implicitly.
        """
        given = {name.rpartition(".")[0] for name in settings}
        for stem in given | self._driven:
            actuator, factor = self._of[stem], self._values.get(f"{stem}.gain", 1.0)
            gain, (offset, stiffness, damping) = (
                self._gains[:, actuator.id, 0],
                self._biases[:, actuator.id, :3].T,
            )
            if f"{stem}.kd" in settings:
                damping = damping - factor * (settings[f"{stem}.kd"] + actuator.biasprm[2])
                if not actuator.biasprm[1] and f"{stem}.kp" not in settings:  # a velocity loop
                    gain = gain * settings[f"{stem}.kd"] / (actuator.gainprm[0] or 1)
            if f"{stem}.kp" in settings:
                own = actuator.gainprm[0]
                gain = settings[f"{stem}.kp"] * (gain / own if own else factor)
                stiffness = -gain
            on = settings.get(f"{stem}.enable", 1.0) >= 0.5
            strength = on * settings.get(f"{stem}.strength", 1.0)
            bias = on * offset, strength * stiffness, on * damping
            self._engine.tune(actuator.id, strength * gain, bias)
        self._driven = given

    def _field(self, name: str) -> Array:
        own = self._batch.expanded(name)
        return getattr(self._batch.model, name)[None] if own is None else own.copy()
