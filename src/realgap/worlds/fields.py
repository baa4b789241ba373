"""The fields of the model that differ from world to world, as the parameters make them."""

import operator

from mujoco.batch import MODEL_FIELDS, Batch

from realgap.arrays import Array, Named
from realgap.worlds.assembly import Assembly
from realgap.worlds.moves import Move
from realgap.worlds.runs import runs_of

# MuJoCo takes frames within a micrometre to be one, which hides a fit's small moves.
_SHORTCUTS = ("body_sameframe", "site_sameframe")


class Fields:
    def __init__(self, assembly: Assembly, batch: Batch, values: Named) -> None:
        self._assembly, self._batch = assembly, batch
        self._written: set[str] = set()
        runs = runs_of(values) if isinstance(batch, Batch) else None
        if runs is None:
            self._write(values)
            self._derive(None)
            return
        self._write({name: value[runs.firsts] for name, value in values.items()}, runs.firsts)
        self._derive(runs.firsts)
        for name in MODEL_FIELDS if self._written else ():
            if (array := batch.expanded(name)) is not None:
                batch.expand(name)[:] = array[runs.firsts].repeat(runs.lengths, axis=0)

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
        self._written |= other._written
        for name in self._written:
            own = name in other._written
            theirs = other._batch.expand(name)[move.picks] if own else self._plain(name)
            self._batch.expand(name)[move.rows] = theirs
        self._derive(move.moved.nonzero()[0])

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
        if self._written:
            self._batch.set_const(rows)
        if "body_ipos" in self._written:
            for shortcut in _SHORTCUTS:
                self._batch.expand(shortcut)[slice(None) if rows is None else rows] = 0

    def _plain(self, name: str) -> Array:
        return operator.attrgetter(name)(self._batch.model)
