"""A fitted LiDAR, and `lidar.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from realgap import files, plugins
from realgap.arrays import Array, Named
from realgap.parameters import Spread
from realgap.sensors.lidar import Lidar
from realgap.sensors.presets import PRESETS

FILE = "lidar.json"


@dataclass(frozen=True)
class Fitted:
    """`low` to `high` is its 90 % interval."""

    value: float
    low: float
    high: float
    unit: str
    identified: bool  # the scans tell it


@dataclass(frozen=True)
class Curve:
    """A figure in bands of range or of angle, on real sweeps and on simulated ones."""

    at: list[float]  # m, or degrees from the surface's normal
    real: list[float]
    fitted: list[float]


@dataclass(frozen=True)
class Check:
    """Sweeps that were left out of a first fit, beside that fit's simulation of them."""

    sweeps: int
    noise: Mapping[str, float]  # m; "real" and "fitted"
    lost: Mapping[str, float]  # the share of the beams that should have met a surface
    lost_in_runs: Mapping[str, float]  # the share of those losses that are next to another
    range_error: Mapping[str, float]  # median, m; with the mounting "ideal" and "fitted"
    curves: Mapping[str, Curve]  # "noise" or "lost", and "_by_range" or "_by_angle"
    example: Mapping[str, Array] = field(default_factory=dict, metadata={"stored": False})
    """One sweep's "real" and "fitted" returns, (return, 3), and its "origin"."""


@dataclass(frozen=True, eq=False)
class LidarFit:
    """A LiDAR's faults as real scans show them. `on` gives the effect, and `spread` its doubt."""

    lidar: Lidar  # the scanner, with the best values
    parameters: Mapping[str, Fitted]  # by quantity, such as "noise" and "turn[z]"
    samples: Named = field(repr=False)  # joint, (sample,) by quantity
    site_error: float | None  # m: the scatter about the site that is not the scanner's noise
    check: Check
    sweeps: int  # that were used
    notes: tuple[str, ...]

    @property
    def best(self) -> dict[str, float]:
        return {name: self.lidar.faults[name].nominal for name in self.samples}

    def on(self, mount: str, **settings: Any) -> Lidar:
        """The effect for a robot. `settings` win, and a preset gives what was not fitted."""
        preset = PRESETS.get(settings.get("preset", ""), {})
        unfitted = {name: value for name, value in preset.items() if name not in self.samples}
        return replace(self.lidar, mount=mount, **unfitted | settings)

    def spread(self, mount: str) -> Spread:
        faults = self.on(mount).faults
        return Spread(
            {parameter.name: parameter for parameter in faults.values()},
            {faults[name].name: rows for name, rows in self.samples.items()},
            {faults[name].name: value for name, value in self.best.items()},
        )

    def save(self, path: str | Path) -> None:
        files.store(Path(path), "lidar", self)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a `lidar.json`, or the one in a folder."""
        path = Path(path) / FILE if Path(path).is_dir() else Path(path)
        with files.stored(path, "lidar") as document:
            plugins.check_settings(Lidar, document["lidar"])
            lidar, check = Lidar(**document["lidar"]), document["check"]
            samples = {name: np.array(rows, float) for name, rows in document["samples"].items()}
            for name, rows in samples.items():
                if name not in lidar.faults:
                    raise ValueError(f'a LiDAR has no "{name}"')
                if not (rows.ndim == 1 and rows.size and np.isfinite(rows).all()):
                    raise ValueError(f"the samples of {name} are not a list of numbers")
            if len({len(rows) for rows in samples.values()}) > 1:
                raise ValueError("its samples differ in length")
            return cls(
                lidar,
                {name: Fitted(**entry) for name, entry in document["parameters"].items()},
                samples,
                document["site_error"],
                Check(**check | {"curves": {n: Curve(**c) for n, c in check["curves"].items()}}),
                document["sweeps"],
                tuple(document["notes"]),
            )
