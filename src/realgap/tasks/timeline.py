"""What the incidents of a batch do at each step of an episode."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace

import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.errors import InputError
from realgap.parameters.names import whole
from realgap.robot import Robot
from realgap.sites.layout import in_rectangle
from realgap.tasks.events import Incident
from realgap.tasks.task import MOST_STEPS
from realgap.worlds.assembly import Assembly
from realgap.worlds.devices import CPU, Carried
from realgap.worlds.moves import Move

_REWRITE = 0.05  # s between looks at the parameters, since writing a model's fields is slow
_ROUNDING = 4e-7  # of a time in float32, as a share of it
_CHANGING = ("dropped_payload", "weak_motor", "slippery_patch", "change")
_ARRAYS = [field.name for field in fields(Incident)[2:]]


def _altered(value: Array, size: Array, how: str) -> Array:
    return value * size if how == "scale" else value + size if how == "add" else size


def whereabouts(robot: Robot) -> tuple[str]:
    """The signal that says whether a robot is in an area: the position of its heaviest body."""
    model = robot.model.compiled
    heaviest = int(np.argmax(model.body_mass * (model.body_weldid > 0)))
    return (f"body.{model.body(heaviest).name}.position",)


class Timeline(Carried):
    """Events begin and end at the policy's steps; a push keeps its impulse.

    A `step` is a number, or (world,) once some episodes have restarted.
    """

    _given = ("_drawn", "_incidents")
    _constant = ("_assembly",)
    _at_home = ("_values", "_changed")

    def __init__(
        self, incidents: Sequence[Incident], assembly: Assembly, values: Named, rate: float
    ) -> None:
        self._drawn = incidents
        self._incidents = [incident for incident in incidents if incident.happens.any()]
        self._assembly, self._values, self._period = assembly, values, 1 / rate
        self._every = max(1, round(_REWRITE * rate))
        self._changed: Named = {}
        self._sent: Named = {}
        self._reported: Named = {}
        self._inside: Named = {}  # by area: the worlds whose robot is in it, now and a step ago
        self._were_inside: Named = {}

    def check(self, fresh: "Timeline") -> None:
        if [i.event for i in self._drawn] != [i.event for i in fresh._drawn]:
            raise InputError("episodes restart only from a batch with the same events.")

    def require_timed(self, device: str) -> None:
        """The host writes parameters, so it must know when to without a look at the state."""
        for incident in self._drawn:
            if incident.event.kind in _CHANGING and incident.event.area:
                raise InputError(
                    f'the {incident.event} cannot run on the device "{device}": it changes '
                    f'parameters by where the robot is. Give it a time, or use the device "{CPU}".'
                )

    def steady(self, step: int) -> int:
        """The steps from this one until `parameters` may next differ."""
        changing = any(incident.event.kind in _CHANGING for incident in self._incidents)
        return self._every - step % self._every if changing else MOST_STEPS

    def restart(self, move: Move, fresh: "Timeline", values: Named) -> None:
        self._drawn = [
            replace(mine, **{n: move.merge(getattr(mine, n), getattr(theirs, n)) for n in _ARRAYS})
            for mine, theirs in zip(self._drawn, fresh._drawn, strict=True)
        ]
        self._incidents = [incident for incident in self._drawn if incident.happens.any()]
        self._changed = {
            name: move.merge(*(of._changed.get(name, of._values[name]) for of in (self, fresh)))
            for name in {**self._changed, **fresh._changed}
        }
        if self._drawn:
            self._reported = move.merge(self._reported, fresh._reported)
        self._inside = move.merge(self._inside, fresh._inside)
        self._values = values

    def locate(self, state: Named, values: Named) -> None:
        """Note which robots are in the areas that events are tied to."""
        self._were_inside, inside = self._inside, {}
        for area in {incident.event.area for incident in self._drawn} - {""}:
            (body,), stem = whereabouts(self._assembly.robot), f"area.{area}"
            x, y = (state[f"{body}[{a}]"] - values[f"{stem}.position[{a}]"] for a in "xy")
            sides = (values[f"{stem}.{part}"] for part in ("yaw", "size[x]", "size[y]"))
            inside[area] = in_rectangle(x, y, *sides)
        self._inside = inside

    def parameters(self, step: int | Array) -> Named:
        """The values that differ from the last call's."""
        if not self._incidents or np.all(step % self._every):
            return {}
        changed: dict[str, Array] = {}
        step = step - step % self._every
        for incident, target, hit in self._of(*_CHANGING):
            event, since = incident.event, self._since(incident, step)
            share = (
                hit
                * (since >= 0)
                * (since < np.maximum(incident.lasts, self._every * self._period))
                * 1.0
            )
            if event.over:
                share *= np.clip(since / event.over, 0, 1)
            how, name = event.how if event.kind == "change" else "scale", target
            if event.kind == "dropped_payload":
                how, name, share = "add", f"{target}.mass", hit - share
            elif event.kind != "change":
                names = (f"{target}.{q}" for q in ("gain", "contact_friction", "grip"))
                name = next((n for n in names if n in self._values), f"{target}.gain")
            value = changed.get(name, self._values[name])
            changed[name] = value + share * (_altered(value, incident.size, how) - value)
        if all(
            np.array_equal(v, self._changed.get(n, self._values[n])) for n, v in changed.items()
        ):
            return {}
        self._changed = changed
        return changed

    def loads(self, step: int | Array) -> Named:
        loads: dict[str, Array] = {}
        for incident, target, hit in self._of("push"):
            since, xp = step * self._period - incident.time, namespace(hit)
            overlap = xp.minimum(since + self._period, incident.lasts) - xp.maximum(since, 0)
            size = hit * incident.size * overlap.clip(0) / self._period
            parts = {f"{target}.load": size}
            if target.startswith("body."):
                along = zip("xyz", incident.direction.T, strict=True)
                parts = {f"{target}.force[{axis}]": size * share for axis, share in along}
            loads |= {name: loads.get(name, 0) + part for name, part in parts.items()}
        return loads

    def commands(self, commands: Named, step: int | Array) -> Named:
        """What reaches the robot. A stuck motor, or one with no link, keeps its last command."""
        if not self._drawn:
            return commands
        actuators = {
            f"actuator.{name}": command for command, name in self._assembly.actuators.items()
        }
        commands = self._miswired(
            commands, step, "wrong_command", "swapped_motors", lambda a: [actuators[a]]
        )
        arrived, last = dict(commands), self._sent or commands
        for incident, _, hit in self._of("slow_loop"):
            xp, every = namespace(hit), incident.size.clip(1)
            due = xp.floor(step / every) > xp.floor((step - 1) / every)
            held = hit & self._during(incident, step) & ~due
            arrived = {name: xp.where(held, last[name], value) for name, value in arrived.items()}
        for incident, target, hit in self._of("stuck_motor", "lost_link"):
            xp = namespace(hit)
            now, began = (hit & self._during(incident, k) for k in (step, step - 1))
            if incident.event.area:
                began = began & self._were_inside.get(incident.event.area, False)
            for name in commands:
                if target in ("*", f"actuator.{self._assembly.actuators[name]}"):
                    kept = xp.where(step == 0, commands[name], last[name])
                    kept = kept * xp.where(began, 1, incident.size)
                    arrived[name] = xp.where(now, kept, arrived[name])
        self._sent = arrived
        return arrived

    def measurements(self, measured: Named, step: int | Array) -> Named:
        """What reaches the policy."""
        if not self._drawn:
            return measured
        measured = self._miswired(measured, step, "misread_sensor", "swapped_sensors", self._parts)
        seen, last = dict(measured), self._reported or measured
        for incident, target, hit in self._of("frozen_sensor", "covered_sensor", "lost_link"):
            now = hit & self._during(incident, step)
            for name in measured if target == "*" else self._parts(target):
                stale = incident.size if incident.event.kind == "covered_sensor" else last[name]
                seen[name] = namespace(now).where(now, stale, seen[name])
        self._reported = seen
        return seen

    def _miswired(
        self,
        signals: Named,
        step: int | Array,
        wrong: str,
        swapped: str,
        names: Callable[[str], list[str]],
    ) -> Named:
        signals = dict(signals)
        for incident, target, hit in self._of(wrong, swapped):
            now, event = hit & self._during(incident, step), incident.event
            for name, other in zip(names(target), names(event.other or target), strict=False):
                if name in signals and other in signals:
                    own, theirs = signals[name], signals[other]
                    new = _altered(own, incident.size, event.how) if event.kind == wrong else theirs
                    signals[other] = namespace(now).where(now, own, theirs)
                    signals[name] = namespace(now).where(now, new, own)
        return signals

    def _parts(self, signal: str) -> list[str]:
        return [name for name in self._assembly.robot.reported if signal in (name, whole(name))]

    def _since(self, incident: Incident, step: int | Array) -> Array:
        since = step * self._period - incident.time
        # An event that is due exactly at a step must not be put off by rounding.
        single = since.dtype == np.float32
        return since + (_ROUNDING * (step + 1) * self._period if single else 1e-9)

    def _during(self, incident: Incident, step: int | Array) -> Array:
        since = self._since(incident, step)
        return (since >= 0) & (since < namespace(since).maximum(incident.lasts, self._period))

    def _of(self, *kinds: str) -> Iterator[tuple[Incident, str, Array]]:
        for incident in self._incidents:
            if incident.event.kind in kinds:
                area = incident.event.area
                for target, hit in incident.hits():
                    yield incident, target, hit & self._inside.get(area, not area)
