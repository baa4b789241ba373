"""What a batch's actuators need beyond `ctrl`: a start for their state, and logged loop gains."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from realgap.arrays import Array, Named
from realgap.worlds.assembly import Assembly

_FILTERS = (int(mujoco.mjtDyn.mjDYN_FILTER), int(mujoco.mjtDyn.mjDYN_FILTEREXACT))
_FORGETS = 5.0  # time constants


class Actuators:
    def __init__(self, assembly: Assembly, batch: Batch, values: Named) -> None:
        self._batch, self._values = batch, values
        model = assembly.model
        self._of = {command: model.actuator(name) for command, name in assembly.actuators.items()}
        settings = batch.expanded("actuator_dynprm")
        settings = model.actuator_dynprm[None] if settings is None else settings
        self._lags: dict[str, Array] = {
            command: settings[:, actuator.id, 0].clip(1e-9)
            for command, actuator in self._of.items()
            if actuator.dyntype[0] in _FILTERS
        }

    @property
    def memory(self) -> float:
        """The seconds of earlier commands that the model's own filters remember."""
        return max((_FORGETS * float(lag.max()) for lag in self._lags.values()), default=0.0)

    def start(self, earlier: Named, timestep: float) -> None:
        """Run filters through the `earlier` commands, and put integrated targets on joints."""
        batch = self._batch
        for command, actuator in self._of.items():
            if command in self._lags:
                kept, activation = np.exp(-timestep / self._lags[command]), earlier[command][:, 0]
                for value in earlier[command].T:
                    activation = value + kept * (activation - value)
                batch.act[:, actuator.actadr[0]] = activation
            elif (
                actuator.dyntype[0] == mujoco.mjtDyn.mjDYN_INTEGRATOR
                and actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
                and actuator.biasprm[1]
            ):
                place = batch.qpos[:, batch.model.jnt_qposadr[actuator.trnid[0]]]
                batch.act[:, actuator.actadr[0]] = place * actuator.gear[0]

    def set_loop(self, loop: str, sent: Named) -> None:
        """Write a loop's gains into its actuator, so that MuJoCo still integrates it implicitly."""
        actuator = self._of[loop]
        factor = self._values.get(f"actuator.{actuator.name}.gain", 1.0)
        factor = factor * (sent.get(f"{loop}.enable", 1.0) >= 0.5)
        gain, (_, stiffness, damping) = actuator.gainprm[0], actuator.biasprm[:3]
        if f"{loop}.kd" in sent:
            damping = -sent[f"{loop}.kd"]
            gain = -damping if loop.endswith(".target_velocity") else gain
        if f"{loop}.kp" in sent:
            gain, stiffness = sent[f"{loop}.kp"], -sent[f"{loop}.kp"]
        self._batch.expand("actuator_gainprm")[:, actuator.id, 0] = factor * gain
        self._batch.expand("actuator_biasprm")[:, actuator.id, 1] = factor * stiffness
        self._batch.expand("actuator_biasprm")[:, actuator.id, 2] = factor * damping
