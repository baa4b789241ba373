"""From a model and a recording to a guess at each signal."""

from collections.abc import Iterator

import mujoco
import numpy as np

from realgap.logs import Recording, Series, units
from realgap.project.drafting.behaviour import Behaviour
from realgap.project.drafting.guess import Guess
from realgap.project.drafting.words import (
    body_vectors,
    by_owner,
    joint_columns,
    role_of,
    setting_column,
    words,
)
from realgap.robot import Model
from realgap.robot.model import FREEING, free_bodies, independent, motorised

_STIFFNESS = 400.0  # a guessed kp is this times the joint's inertia: a loop of about 3 Hz
_DAMPING = 1 / 15  # s: the most that a guessed kd is of kp
_SLOWEST = 5.0  # Hz
_INERTIAL = {
    "accelerometer": mujoco.mjtSensor.mjSENS_ACCELEROMETER,
    "gyro": mujoco.mjtSensor.mjSENS_GYRO,
}
_MOVING = {"velocity", "velocimeter", "gyro", "accelerometer"}


class Matcher:
    def __init__(self, model: Model, recording: Recording) -> None:
        self.model = model
        self._episode = recording.episodes[0]
        self._names = list(self._episode.columns)
        self.commands: dict[str, Guess] = {}
        self.measurements: dict[str, Guess] = {}
        self.notes: list[str] = []
        stated = {name: column.unit for name, column in self._episode.columns.items()}
        found = joint_columns(model.names("joint"), self._names, stated)
        self._by_body(found, stated)
        matched = [c for roles in found.values() for guess in roles.values() for c in guess.columns]
        self._steering = [name for name in self._names if "cmd_vel" in name]
        self._behaviour = Behaviour(
            recording, list(dict.fromkeys([*matched, *self._steering, *self._names]))
        )
        self._base(body_vectors(self._spare(found), self._sparse()), recording.format)
        of_base = dict(self.measurements)
        self._by_elimination(found)
        self._by_behaviour(found)
        for joint, roles in found.items():
            self._measure(joint, roles)
            self._command(joint, roles)
        self.measurements |= {name: self.measurements.pop(name) for name in of_base}  # go last
        self._other_actuators()

    def _base(self, vectors: dict[str, Guess], format_: str) -> None:
        """A free base takes its columns before any joint can, by their behaviour."""
        body = next(iter(free_bodies(self.model.compiled)), None)
        if body is None:
            if {"position", "orientation"} <= vectors.keys() and vectors.keys() & _MOVING:
                self.notes.append(
                    f'The model\'s base is fixed, so "{vectors["position"].columns[0]}" and the '
                    f"like are not used, and only the joints are fitted. {FREEING}"
                )
            return
        for quantity, guess in vectors.items():
            mount = _sensing(self.model, quantity)
            owner = f"mount.{mount}" if mount else f"body.{body}"
            self.measurements[f"{owner}.{quantity}"] = guess
        if (turn := vectors.get("orientation")) and turn.entry["order"] == "rpy":
            self._unit_of_angles(turn)
        if "ULog" in format_:
            self.notes.append(
                "PX4's axes are north, east, down and forward, right, down. For a model with z "
                "up, give each vector scale = [1, -1, -1], and the orientation [1, 1, -1, -1]."
            )

    def _unit_of_angles(self, guess: Guess) -> None:
        """By the header or the name; else degrees if the angles are too large for radians."""
        columns = [self._episode.columns[name] for name in guess.columns]
        unit = columns[0].unit or next(_units_in(guess.columns[0], "rad"), None)
        if not (unit and units.known_factor(unit, "rad")):
            sizes = [np.abs(c.values[np.isfinite(c.values)]).max(initial=0) for c in columns]
            unit = "deg" if sizes[1] > np.pi / 2 or max(sizes) > 2.01 * np.pi else "rad"
            guess.reasons.append("the unit is from their size")
        guess.entry["unit"] = unit

    def _spare(self, found: dict[str, dict[str, Guess]] | None = None) -> list[str]:
        guesses = [*self.commands.values(), *self.measurements.values()]
        guesses += [guess for roles in (found or {}).values() for guess in roles.values()]
        used = {column for guess in guesses for column in guess.columns}
        return [name for name in self._names if name not in used]

    def _sparse(self) -> set[str]:
        """Columns logged too seldom to follow a motion, such as a sensor's status."""
        return {
            name
            for name, column in self._episode.columns.items()
            if column.time is not None and Series(column.time, column.values).period > 1 / _SLOWEST
        }

    def _by_body(self, found: dict[str, dict[str, Guess]], stated: dict[str, str | None]) -> None:
        """A log often names a joint after the body that it moves."""
        compiled = self.model.compiled
        bodies = {joint: compiled.body(compiled.joint(joint).bodyid[0]) for joint in found}
        lone = {body.name: joint for joint, body in bodies.items() if body.jntnum[0] == 1}
        for body, roles in joint_columns(list(lone), self._spare(found), stated).items():
            own = found[lone[body]]
            for role, guess in roles.items():
                if guess.reasons[0] == "by name" and role not in own:
                    own[role] = Guess(guess.entry, ["by its body's name"])

    def _by_elimination(self, found: dict[str, dict[str, Guess]]) -> None:
        """A column that says what it is, but names no joint, where only one joint can have it."""
        compiled, spare = self.model.compiled, dict[str | None, list[str]]()
        for name in self._spare(found):
            role, rank = role_of(words(name))
            if rank > -1 and name in self._behaviour.values:
                spare.setdefault(role, []).append(name)
        lone = {role: names[0] for role, names in spare.items() if len(names) == 1}
        free = independent(compiled)
        bare = [joint for joint in free if not found[joint]]
        why = "by elimination"
        if len(bare) == 1 and (position := lone.get("position")):
            own = {"position": position}
            if speed := self._behaviour.velocity_of(position, spare.get("velocity", ())):
                own["velocity"] = speed
            if "target" in lone and self._behaviour.lag(position, lone["target"]):
                own["target"] = lone["target"]
            found[bare[0]] |= {role: Guess({"column": name}, [why]) for role, name in own.items()}
        driven = [joint for joint in motorised(compiled) if joint in free]
        idle = [joint for joint in driven if found[joint].keys() <= {"position", "velocity"}]
        if len(idle) == 1 and "torque" in lone:
            found[idle[0]]["torque"] = Guess({"column": lone["torque"]}, [why])

    def _by_behaviour(self, found: dict[str, dict[str, Guess]]) -> None:
        """Fill in what names left open, from columns whose own names say nothing against it."""

        def unnamed() -> list[str]:
            return [
                n
                for n in self._spare(found)
                if role_of(words(n))[0] is None and role_of(words(n))[1] > -2.5
            ]

        looped = [
            joint for joint, roles in found.items() if {"target", "target_velocity"} & set(roles)
        ]
        if not any("position" in roles or "velocity" in roles for roles in found.values()):
            for roles, (position, target) in zip(
                found.values(), self._behaviour.positions(unnamed()), strict=False
            ):
                roles["position"] = Guess(
                    {"column": position}, ["it moves like a joint; the order is the log's"]
                )
                if target:
                    roles.setdefault(
                        "target", Guess({"column": target}, [f'"{position}" follows it'])
                    )
        placed = {
            j: roles["position"].columns[0] for j, roles in found.items() if "position" in roles
        }
        for joint, position in placed.items():
            if "velocity" not in found[joint] and (
                column := self._behaviour.velocity_of(position, unnamed())
            ):
                found[joint]["velocity"] = Guess(
                    {"column": column}, [f'it changes as "{position}" does']
                )
        named = any({"torque", "effort"} & set(roles) for roles in found.values())
        for joint, position in placed.items():
            roles = found[joint]
            if self._steering and not {"torque", "target", "target_velocity"} & set(roles):
                if weights := self._behaviour.mixture_of(position, self._steering):
                    roles["target_velocity"] = Guess(
                        {"columns": weights}, ["weights fitted to the joint's speed"]
                    )
            elif not named and joint not in looped:
                column = self._behaviour.torque_of(position, list(placed.values()), unnamed())
                if column:
                    why = "the joint's motion explains it; its scale is unknown"
                    roles["torque"] = Guess({"column": column}, [why])

    def _measure(self, joint: str, roles: dict[str, Guess]) -> None:
        for role in ("position", "velocity"):
            if role in roles:
                si = ("m" if self.model.slides(joint) else "rad") + "/s" * (role == "velocity")
                self.measurements[f"joint.{joint}.{role}"] = self._with_unit(roles[role], si)

    def _command(self, joint: str, roles: dict[str, Guess]) -> None:
        """A commanded torque is the best input, then a target, then the drive's own report."""
        slides, compiled = self.model.slides(joint), self.model.compiled
        length = "m" if slides else "rad"
        own = [compiled.actuator(a) for a in self.model.names("actuator")]
        own = [a for a in own if not a.trntype[0] and a.trnid[0] == compiled.joint(joint).id]
        constants = [*self._names, *self._episode.constants]
        has_gains = any(a.biasprm[1] for a in own) or setting_column("kp", constants, joint)
        effort = roles.get("effort")
        if effort and effort.columns[0] not in self._behaviour.values and self._behaviour.values:
            effort = None  # it is empty or constant
        if "torque" in roles or (effort and not ("target" in roles and has_gains)):
            guess = roles.get("torque") or roles["effort"]
            if "torque" not in roles:
                guess.reasons.append(
                    "if this is a measured torque, the command's delay will not show"
                )
            self.commands[f"joint.{joint}.{'force' if slides else 'torque'}"] = self._with_unit(
                guess, "N" if slides else "N·m"
            )
            return
        role = next((role for role in ("target", "target_velocity") if role in roles), None)
        if role:
            guess = self._with_unit(roles[role], length + "/s" * (role != "target"))
            self.commands[f"joint.{joint}.{role}"] = guess
            for setting in ("kp", "kd", "enable")[role != "target" :]:
                if column := setting_column(setting, constants, joint):
                    guess.entry[setting] = column
                    if setting != "enable":
                        self.notes.append(
                            f'"{column}" is taken to be in SI. If it is in a firmware\'s own, '
                            f'write {setting} = {{ column = "{column}", scale = ... }}.'
                        )
            needed = "kp" if role == "target" else "kd"
            if needed not in guess.entry and not any(a.biasprm[1 + (needed == "kd")] for a in own):
                inertia = float(compiled.dof_M0[compiled.joint(joint).dofadr[0]])
                inertia += _rolled(self.model, joint) * (role == "target_velocity")
                # A geared servo's rotor outweighs a light link, so its rated torque counts too.
                rated = compiled.jnt_actfrcrange[compiled.joint(joint).id, 1]
                kp = max(_STIFFNESS * inertia, rated)
                gains = (
                    {"kp": kp, "kd": kp * self._damping_time(guess, roles.get("position"))}
                    if role == "target"
                    else {"kd": max(40 * inertia, rated / 10)}
                )
                guess.entry |= {key: float(f"{value:.2g}") for key, value in gains.items()}
                guess.reasons.append(
                    f"{' and '.join(gains)}: placeholders, so put in the real loop's"
                )

    def _damping_time(self, target: Guess, position: Guess | None) -> float:
        """kd over kp. A fit can add damping and delay but not take any away, so it is well short
        of the time by which the joint trails its target."""
        lag = position and self._behaviour.lag(position.columns[0], target.columns[0])
        return float(np.clip(lag / 3, _DAMPING / 20, _DAMPING)) if lag else _DAMPING

    def _other_actuators(self) -> None:
        """Those that drive no joint that is commanded already, such as rotors and tendons."""
        compiled = self.model.compiled
        driven = {
            compiled.joint(name.rpartition(".")[0].removeprefix("joint.")).id
            for name in self.commands
        }
        actuators = [compiled.actuator(name) for name in self.model.names("actuator")]
        names = [a.name for a in actuators if a.trntype[0] or a.trnid[0] not in driven]
        for name, matches in by_owner(names, self._spare()).items():
            for column, rest, why in matches:
                if (
                    role_of(rest)[0] in ("torque", "target", "effort")
                    or {"motor", "pwm", "thrust"} & set(rest)
                    or not rest
                ):
                    self.commands.setdefault(
                        f"actuator.{name}.ctrl", Guess({"column": column}, [why])
                    )

    def _with_unit(self, guess: Guess, si: str) -> Guess:
        """A unit in the header is applied on reading; one at the end of the name is a guess."""
        column = self._episode.columns[guess.columns[0]]
        if column.unit and units.known_factor(column.unit, si) is None:
            guess.entry["unit"] = si
            guess.reasons.append(f"it is in {column.unit}, so give the scale to {si}")
        elif not column.unit and "column" in guess.entry:
            for unit in _units_in(guess.columns[0], si):
                guess.entry["unit"] = unit
                guess.reasons.append("the unit is from the name")
                break
        return guess


def _sensing(model: Model, quantity: str) -> str | None:
    """Where the model's one accelerometer is. A gyro reads alike all over a body, unless turned."""
    compiled = model.compiled
    mounts = compiled.sensor_objid[compiled.sensor_type == _INERTIAL.get(quantity, -1)]
    if len(mounts) != 1:
        return None
    mount = compiled.site(mounts[0])
    return str(mount.name) if quantity == "accelerometer" or mount.quat[0] != 1 else None


def _rolled(model: Model, joint: str) -> float:
    """The inertia that a wheel feels of a free base, if it drives half of that mass."""
    compiled = model.compiled
    wheel = compiled.body(compiled.joint(joint).bodyid[0])
    base = compiled.body(wheel.rootid[0])
    radius = compiled.geom_rbound[compiled.geom_bodyid == wheel.id].max(initial=0)
    return float(base.subtreemass[0] / 2 * radius**2) * bool(free_bodies(compiled))


def _units_in(name: str, si: str) -> Iterator[str]:
    for word in (*name.split("_")[1:], *words(name)[1:]):  # `words` would split mNm
        for unit in (word, f"{word}/s"):
            if word not in ("in", "g") and units.known_factor(unit, si) not in (None, 1.0):
                yield unit
