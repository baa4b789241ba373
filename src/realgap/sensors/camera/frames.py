"""A batch of pictures with what is known about each pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array


@dataclass(frozen=True, eq=False)
class Frames:
    """One picture for each world, all of one size."""

    colour: Array  # uint8 sRGB, (world, row, column, 3)
    depth: Array | None = None  # float32 m along the optical axis, (world, row, column); 0 is none
    labels: Array | None = None  # int32, (world, row, column), such as the geom; -1 for nothing

    def __len__(self) -> int:
        return len(self.colour)

    def __getitem__(self, worlds: slice | Sequence[int] | Array) -> "Frames":
        return Frames(
            self.colour[worlds],
            None if self.depth is None else self.depth[worlds],
            None if self.labels is None else self.labels[worlds],
        )

    @classmethod
    def joined(cls, parts: Sequence["Frames"]) -> "Frames":
        """The worlds of several batches, in order."""

        def join(name: str) -> Array | None:
            arrays = [getattr(part, name) for part in parts]
            return None if arrays[0] is None else np.concatenate(arrays)

        return cls(np.concatenate([part.colour for part in parts]), join("depth"), join("labels"))
