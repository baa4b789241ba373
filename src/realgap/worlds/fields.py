"""The fields of the model that differ from world to world, as the parameters make them."""

import operator

from mujoco.batch import MODEL_FIELDS, Batch

from realgap.arrays import Array, Named
from realgap.worlds.assembly import Assembly
from realgap.worlds.moves import Move
from realgap.worlds.runs import runs_of

# MuJoCo takes frames within a micrometre to be one, which hides a fit's small moves.
_SHORTCUTS = ("body_sameframe", "site_sameframe")
_DRIVEN = {"actuator_gainprm", "actuator_biasprm"}  # a loop's settings change them as it runs


class Fields:
    def __init__(self, assembly: Assembly, batch: Batch, values: Named) -> None:
        self._assembly, self._batch = assembly, batch
        self._written: set[str] = set()
        self._listed: set[str] | None = None
        runs = runs_of(values) if isinstance(batch, Batch) else None
        if runs is None:
            self._write(values)
            self._derive(None)
            return
        self._write({name: value[runs.firsts] for name, value in values.items()}, runs.firsts)
        self._derive(runs.firsts)
        for array in map(batch.expand, self._own()):
            array[:] = array[runs.firsts].repeat(runs.lengths, axis=0)

    def rewrite(self, values: Named, moved: Array) -> None:
        """Only the worlds `moved` have new values."""
        batch = self._batch
        kept = {name: batch.expand(name).copy() for name in self._written}
        for name in kept:
            batch.expand(name)[:] = self._plain(name)
        self._write(values)
        for name in self._written:
            array = batch.expand(name)
            new = array[moved]
            array[:] = kept[name] if name in kept else self._plain(name)
            array[moved] = new
        self._derive(moved)

    def adopt(self, move: Move, other: "Fields") -> None:
        """What MuJoCo derived is copied too, which is far quicker than deriving it again."""
        self._listed = self._own() | other._own()
        self._written |= other._written
        for name in self._listed:
            own = name in other._own()
            theirs = other._batch.expand(name)[move.picks] if own else self._plain(name)
            self._batch.expand(name)[move.rows] = theirs

    def _own(self) -> set[str]:
        """The fields that were written, and those that MuJoCo derived from them."""
        if self._listed is None:
            others = set(MODEL_FIELDS) - _DRIVEN if self._written else ()
            self._listed = self._written | {
                n for n in others if self._batch.expanded(n) is not None
            }
        return self._listed

    def _write(self, values: Named, rows: Array | slice = slice(None)) -> None:
        assembly = self._assembly
        for effect in assembly.effects:
            if effect in assembly.robot.effects or assembly.changes(effect, values):
                for field in effect.fields(self._batch.model, values):
                    place = field.index if isinstance(field.index, tuple) else (field.index,)
                    array = self._batch.expand(field.name)
                    own = array[rows]
                    own[:, *place] = field.onto(own[:, *place])
                    array[rows] = own
                    self._written.add(field.name)

    def _derive(self, rows: Array | None) -> None:
        self._listed = None
        if self._written:
            self._batch.set_const(rows)
        if "body_ipos" in self._written:
            for shortcut in _SHORTCUTS:
                self._batch.expand(shortcut)[slice(None) if rows is None else rows] = 0

    def _plain(self, name: str) -> Array:
        return operator.attrgetter(name)(self._batch.model)
