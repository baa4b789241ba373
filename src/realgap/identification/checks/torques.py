"""How well some plausible version of the model explains the commanded torques.

The torque that a motion needs is linear in the masses, inertias and frictions. So for any reading
of the logs the best such version has a closed form, and no simulation is needed.
"""

import functools
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.effects.body import Body
from realgap.identification.checks.filtered import Filtered
from realgap.identification.checks.hidden import felt_by, is_wheel
from realgap.identification.checks.reading import Axis, Reading
from realgap.identification.scales import rms
from realgap.identification.unknowns import body_size
from realgap.robot.inertias import from_moments, to_components, to_matrix
from realgap.robot.model import HINGE, SLIDE
from realgap.worlds.assembly import Assembly
from realgap.worlds.mechanics import state_arrays
from realgap.worlds.regressor import Regressor

_STATES = 240
_FLOOR = 0.08  # of a joint's torque: no model explains more. Twice that for a passive joint
_PER_SECOND, _MOST_INDEPENDENT = 6.0, 80.0  # independent samples of a joint's torque
_STILL = {False: 0.01, True: 0.0002}  # rad, and m for a slide
_SETTLED = 0.05  # a change in the variances by this share moves the cost by hundredths of a nat
_OWN = 3  # armature, damping and dry friction


@dataclass(frozen=True)
class Explained:
    cost: float  # nats; only differences mean anything
    left: dict[str, float]  # by joint: the share of its torque that is unexplained
    strain: float = 0.0  # nats of the cost that come from moving the model's bodies


class Torques:
    """With `loops`, a joint with a position loop takes part, through its tracking error."""

    def __init__(self, assembly: Assembly, axes: list[Axis], logs: Filtered, loops: bool) -> None:
        self._assembly, self._logs, self._loops = assembly, logs, loops
        self._placed = [axis for axis in axes if "position" in axis.signals]
        model = assembly.model
        self._wheels = [axis for axis in axes if is_wheel(model, axis)]
        self.axes = [axis for axis in self._placed if self._takes_part(axis)]
        trees = {model.body_treeid[model.joint(axis.joint).bodyid[0]] for axis in self.axes}
        bodies = [effect for effect in assembly.effects if isinstance(effect, Body)]
        self.bodies = [b for b in bodies if model.body_treeid[model.body(b.body).id] in trees]
        if not self.axes:
            return
        self._rows = logs.rows(_STATES, _clear_of_stops(self._placed, logs))
        self._independent = min(_PER_SECOND * logs.seconds, _MOST_INDEPENDENT, len(self._rows))
        self._dofs = [int(model.joint(axis.joint).dofadr[0]) for axis in self.axes]
        ids = [model.body(body.body).id for body in self.bodies]
        self._regressor = Regressor(model, ids, self._dofs, len(self._rows))
        self._priors = np.array([_prior(assembly, body) for body in self.bodies])
        self._motion = functools.lru_cache(maxsize=16)(self._motion_of)
        self._moving = [axis.signals["position"] for axis in self._placed]
        self._moving += [axis.signals["velocity"] for axis in self._wheels]
        self._read = [n for a in self.axes for n in a.having("position", "torque", "target")]
        self._known: dict[tuple, Explained] = {}

    def explain(self, reading: Reading) -> Explained:
        if not self.axes:
            return Explained(0.0, {})
        positions = tuple(map(reading.remap, self._moving))
        read = ((reading.remap(name), reading.lags.get(name)) for name in self._read)
        key = (positions, reading.pace, frozenset(reading.factors.items()), *read)
        if key not in self._known:
            self._known[key] = self._explained(reading, positions)
        return self._known[key]

    def _explained(self, reading: Reading, positions: tuple) -> Explained:
        rigid, springs, own, speeds, weights, energies = self._motion(positions, reading.pace)
        factors = np.array([reading.factors.get(body.mass, 1.0) for body in self.bodies])
        nominal = factors @ rigid[:, :, 0] - springs
        freedom = (rigid[:, :, 1:] * factors[:, None, None]).reshape(len(own), -1, own.shape[-1])
        sent = np.array([self._sent(a, reading, v) for a, v in zip(self.axes, speeds, strict=True)])
        # A joint with no motor must feel no torque, measured beside what its parts amount to.
        sizes = np.sqrt((sent**2).mean(axis=1))
        passive = sizes == 0
        sizes[passive] = np.sqrt((freedom[passive] ** 2).sum(axis=1).mean(axis=1)) * 2 + 1e-9
        freedom *= (weights / sizes[:, None])[:, None]
        wanted = (sent - nominal) / sizes[:, None] * weights
        solution, left = self._regress(
            np.hstack([freedom, own]), wanted, energies * passive[:, None, None]
        )
        moves = solution[: freedom.shape[1]]
        cost = (
            self._independent * np.log(left + (_FLOOR * (1 + passive)) ** 2).sum()
            + solution @ solution
        ) / 2
        shares = zip((axis.joint for axis in self.axes), np.sqrt(left).tolist(), strict=True)
        return Explained(float(cost), dict(shares), float((moves**2).sum() / 2))

    def _regress(self, columns: Array, wanted: Array, energies: Array) -> tuple[Array, Array]:
        """The unknowns, and each joint's mean squared residual. `columns` is (joint, any, state).

        Shared unknowns are standard normal, and each joint's own three cannot be negative.
        Shrinking a passive joint's bodies to nothing would explain it, so its residual is taken
        relative to their size, in which `energies` weigh each parameter.
        """
        joints, width, count = columns.shape
        shared, each = width - _OWN, np.arange(joints)[:, None]
        total = shared + _OWN * joints
        places = np.arange(width) + _OWN * each * (np.arange(width) >= shared)
        cells = (places[:, :, None] * total + places[:, None]).ravel()
        products = (columns @ columns.transpose(0, 2, 1)).reshape(joints, -1) / count
        pulls = (columns @ wanted[..., None])[..., 0] / count
        passive = energies.any(axis=(1, 2))
        floors = (_FLOOR * (1 + passive)) ** 2
        variances, sizes, lift = np.full(joints, 0.1), np.ones(joints), np.zeros(shared)
        for _ in range(5):
            trust = (self._independent / variances)[:, None]
            curvature = np.bincount(cells, (trust * products).ravel()).reshape(total, total)
            # The prior, which must not be lost in rounding where a reading is absurd.
            curvature.flat[:: total + 1] += 1 + 1e-12 * curvature.diagonal()
            pull = np.bincount(places.ravel(), (trust * pulls).ravel())
            pull[:shared] += lift
            solution = _solved(curvature, pull, shared)
            missed = (solution[places][:, None] @ columns)[:, 0] - wanted
            left = np.einsum("js,js->j", missed, missed) / count
            earlier, variances = variances, left + floors
            if not passive.any() and np.abs(np.log(variances / earlier)).max() < _SETTLED:
                break
            if passive.any():
                sizes, slopes = self._sizes(solution[:shared], energies)
                variances = left + sizes * floors
                lift = self._independent * (left / variances / sizes) @ slopes / 2
        return solution, left / sizes

    def _sizes(self, moves: Array, energies: Array) -> tuple[Array, Array]:
        """For each joint, its bodies' squared size beside the model's, and its derivatives."""
        nominal, freedom = self._priors[..., 0], self._priors[..., 1:]
        moved = nominal + (freedom @ moves.reshape(len(self.bodies), -1, 1))[..., 0]
        whole = (energies * nominal**2).sum(axis=(1, 2))
        energies = energies / np.where(whole > 0, whole, 1)[:, None, None]
        slopes = 2 * np.einsum("jbp,bpm->jbm", energies * moved, freedom).reshape(len(whole), -1)
        return np.where(whole > 0, (energies * moved**2).sum(axis=(1, 2)) + 1e-12, 1), slopes

    def _motion_of(self, positions: tuple, pace: float) -> tuple[Array, ...]:
        """All that depends on the positions and wheels' speeds alone, (joint, ..., state)."""
        names, model = self._moving, self._assembly.model
        reading, rows = Reading(dict(zip(names, positions, strict=True)), pace=pace), self._rows
        state, qacc = {}, np.zeros((len(rows), model.nv))
        for axis, name in zip((*self._placed, *self._wheels), names, strict=True):
            state[name] = reading.value(self._logs, name, rows)
            change = reading.rate(self._logs, name, rows)
            if axis in self._placed:
                state[f"joint.{axis.joint}.velocity"] = change
                change = reading.acceleration(self._logs, name, rows)
            qacc[:, model.joint(axis.joint).dofadr[0]] = change
        qpos, qvel = state_arrays(model, state, len(rows))
        coefficients, springs = self._regressor(qpos, qvel, qacc)
        rigid = self._priors.transpose(0, 2, 1) @ coefficients.transpose(1, 2, 3, 0)
        speeds, changes = qvel[:, self._dofs].T, qacc[:, self._dofs].T
        usual = np.array(
            [[[rms(a) + 1e-9, rms(v) + 1e-9, 1]] for a, v in zip(changes, speeds, strict=True)]
        )
        blur = 1.25 * self._logs.width * pace * np.abs(changes)  # of a reversal, by the filter
        sliding = np.tanh(speeds / (0.05 * usual[..., 1] + blur))
        # At rest, friction holds with any torque up to its limit, so those instants say less.
        weights = 0.2 + 0.8 * np.tanh((np.abs(speeds) + blur) / (0.15 * usual[..., 1])) ** 2
        own = np.stack([changes, speeds, sliding], 1) / usual.transpose(0, 2, 1) * weights[:, None]
        return rigid, springs.T, own, speeds, weights, (coefficients**2).mean(axis=0)

    def _sent(self, axis: Axis, reading: Reading, speed: Array) -> Array:
        logs, rows, total = self._logs, self._rows, np.zeros(len(self._rows))
        if name := axis.signals.get("torque"):
            total += axis.ratios["torque"] * reading.value(logs, name, rows)
        if name := axis.signals.get("target"):
            actuator = self._assembly.model.actuator(self._assembly.actuators[name])
            given = {
                s: logs.at(f"{name}.{s}", rows)
                for s in ("kp", "kd", "enable")
                if f"{name}.{s}" in logs.signals
            }
            kp, kd = -actuator.biasprm[1:3] * actuator.gear[0] ** 2
            error = axis.ratios["target"] * reading.value(logs, name, rows)
            error -= reading.value(logs, axis.signals["position"], rows)
            torque = given.get("kp", kp) * error - given.get("kd", kd) * speed
            total += torque * given.get("enable", 1) * reading.factors.get(name, 1.0)
        return total

    def _takes_part(self, axis: Axis) -> bool:
        """Only where the model's rigid bodies and known commands are all that act on the joint."""
        model, joint = self._assembly.model, self._assembly.model.joint(axis.joint)
        tree = model.body_treeid[model.jnt_bodyid] == model.body_treeid[joint.bodyid[0]]
        coupled = model.eq_type == mujoco.mjtEq.mjEQ_JOINT
        linked = {*model.eq_obj1id[coupled], *model.eq_obj2id[coupled]}
        on_it = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (
            model.actuator_trnid[:, 0] == joint.id
        )
        known = len(axis.having("torque", *["target"] * self._loops))
        others = (model.actuator_trntype != mujoco.mjtTrn.mjTRN_JOINT).any() or (~coupled).any()
        moves = np.ptp(self._logs.signals[axis.signals["position"]]) > _STILL[axis.slides]
        return bool(
            np.isin(model.jnt_type[tree], (HINGE, SLIDE)).all()
            and on_it.sum() == known
            and (known or self._assembly.robot.commands)
            and joint.id not in linked
            and moves
            and not others
            and not felt_by(model, joint.id, (*self._placed, *self._wheels))
        )


def _solved(curvature: Array, pull: Array, shared: int) -> Array:
    """Unknowns past the first `shared` that come out negative are held at 0, until none does."""
    # The shared ones are eliminated once. On systems this small, NumPy's `solve` is all overhead.
    sides = np.column_stack([curvature[:shared, shared:], pull[:shared]])
    through = np.linalg.solve(curvature[:shared, :shared], sides)
    taken = curvature[shared:, :shared] @ through
    rest, wanted = curvature[shared:, shared:] - taken[:, :-1], pull[shared:] - taken[:, -1]
    while (negative := (own := np.linalg.solve(rest, wanted)) < 0).any():
        rest[negative] = rest[:, negative] = wanted[negative] = 0
        rest[negative, negative] = 1
    return np.concatenate([through[:, -1] - through[:, :-1] @ own, own])


def _clear_of_stops(axes: list[Axis], logs: Filtered) -> Array:
    """The rows at which no joint may be on a stop, whose force is not known."""
    touching = np.zeros(len(logs.first), bool)
    for axis in axes:
        if axis.limits:
            positions, (low, high) = logs.signals[axis.signals["position"]], axis.limits
            near = 0.05 * (high - low)
            # A limit that the joint passes freely is no stop.
            touching |= (positions < low + near) & (positions.min() > low - near)
            touching |= (positions > high - near) & (positions.max() < high + near)
    reach = round(3 * logs.width / logs.step)
    touching = np.convolve(np.pad(touching, reach), np.ones(2 * reach + 1), "valid") > 0
    clear = logs.usable[~touching[logs.usable]]
    return clear if len(clear) >= 20 else logs.usable


def _prior(assembly: Assembly, body: Body) -> Array:
    """(10, 11): a body's nominal parameters, then how each of ten standard normals moves them."""
    mass, centre, inertia = (
        np.array([assembly.parameters[name].nominal for name in names])
        for names in ([body.mass], body.centre, body.inertia)
    )
    size = body_size(assembly, body)
    nominal = np.concatenate([mass, mass * centre, inertia + mass * _shift(centre, centre)])
    # Models are surer of the direction in which a centre lies than of its distance.
    outward = np.outer(centre, centre) / max(centre @ centre, 1e-18)
    moves = size * (0.06 * np.eye(3) + 0.1 * outward)
    columns = [nominal, 0.25 * nominal]
    columns += [
        np.concatenate([[0], mass * move, 2 * mass * _shift(centre, move)]) for move in moves
    ]
    moment = max(np.trace(to_matrix(inertia)) / 3, 0.05 * mass[0] * size**2)
    columns += [
        np.concatenate([np.zeros(4), row]) for row in np.diag([0.6] * 3 + [0.15] * 3) * moment
    ]
    return np.array(columns).T


def _shift(a: Array, b: Array) -> Array:
    return to_components(from_moments((np.outer(a, b) + np.outer(b, a)) / 2))
