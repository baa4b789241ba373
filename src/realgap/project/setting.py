"""`[site]`, `[people]`, LiDARs and cameras: what a policy meets, but no replay of a log has."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from realgap import extras, plugins
from realgap.errors import InputError, at, choices
from realgap.parameters.names import matches, whole
from realgap.project.cameras import camera
from realgap.project.people import Company
from realgap.project.tables import Table, expanded
from realgap.robot import Robot
from realgap.sites.layout import KEYS, Layout, parse_layout
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

if TYPE_CHECKING:
    from realgap.sites.surroundings import Surroundings


@dataclass(frozen=True, eq=False)
class Setting:
    """Its files are opened when first needed, so a robot can be fitted before its site is built."""

    robot: Robot
    folder: Path
    lidars: tuple[Mapping[str, Any], ...] = ()
    site: Path | None = None
    version: int | None = None
    layout: Layout = field(default_factory=Layout)
    people: Company | None = None
    cameras: tuple[Mapping[str, Any], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.site or self.people or self.lidars or self.cameras)

    def apart(
        self, robot: Robot, rules: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The rules for the robot's own parameters, and the rest."""
        names = [*(known := assemble(robot).parameters), *map(whole, known)]
        own = {k: v for k, v in rules.items() if not self or any(matches(k, n) for n in names)}
        return own, {key: rule for key, rule in rules.items() if key not in own}

    def around(self, twin: Twin, fitted: bool = True, real: bool = False) -> Twin:
        """The twin with its sensors, in the site, among its people. A stand-in is `real`."""
        for entry in self.cameras:
            with at('effects: "camera"'):
                twin = twin.extended([camera(entry, self.folder, fitted, real)])
        for entry in self.lidars:
            with at('effects: "lidar"'):
                twin = self._with_lidar(twin, dict(entry), fitted)
        if self.site:
            from realgap.sites.surroundings import surrounded

            with at("[site]"):
                twin = surrounded(twin, self._surroundings)
        with at("[people]"):
            return self.people.around(twin) if self.people else twin

    @functools.cached_property
    def _surroundings(self) -> "Surroundings":
        extras.require("sites", "a site")
        from realgap.sites.storing import load_site
        from realgap.sites.surroundings import Surroundings

        assert self.site
        return Surroundings.of(self.robot, load_site(self.site, self.version), self.layout)

    def _with_lidar(self, twin: Twin, settings: dict[str, Any], fitted: bool) -> Twin:
        extras.require("sites", "a LiDAR")
        from realgap.sensors import Lidar, LidarFit

        path = settings.pop("fitted", None)
        settings = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
        plugins.check_settings(Lidar, settings)
        if "mount" not in settings:
            raise InputError('give the mount that it is fixed to: mount = "...".')
        twin = replace(twin, robot=_mounted(twin.robot, settings["mount"]))
        if path is None:
            return twin.extended([Lidar(**settings)])
        found = LidarFit.load(self.folder / expanded(path))
        if not fitted:
            ideal: dict[str, Any] = {whole(n): (0, 0, 0) if "[" in n else 0 for n in found.best}
            return twin.extended([found.on(**ideal | settings)])
        lidar = found.on(**settings)
        drawn = found.spread(lidar.mount).samples
        own = {n: v for n, v in drawn.items() if whole(n).rpartition(".")[2] not in settings}
        twin = twin.extended([lidar])
        samples = {**twin.spread.samples, **own}
        count = max(map(len, samples.values()), default=0)
        samples = {name: np.resize(rows, count) for name, rows in samples.items()}
        return replace(twin, spread=replace(twin.spread, samples=samples))


def _mounted(robot: Robot, name: str) -> Robot:
    """A URDF has links and no mounts, so a body's own frame serves as the mount of its name."""
    mounts, bodies = map(robot.model.names, ("mount", "body"))
    if name in mounts:
        return robot
    if name not in bodies:
        hint = choices(name, [*mounts, *bodies], "Its mounts and bodies")
        raise InputError(f'{robot.model.name} has no mount or body "{name}". {hint}')
    spec = robot.model.spec()
    spec.body(name).add_site(name=name)
    return replace(robot, model=replace(robot.model, xml=spec.to_xml()))


def without(name: str, entries: list[Any]) -> tuple[list[Any], tuple[Mapping[str, Any], ...]]:
    """The other entries of `effects`, and the settings of each of this name."""
    tables = [entry if isinstance(entry, dict) else {"name": entry} for entry in entries]
    named = [table for table in tables if table.get("name") == name]
    others = [entry for entry, table in zip(entries, tables, strict=True) if table not in named]
    return others, tuple({k: v for k, v in table.items() if k != "name"} for table in named)


def parse_setting(
    entries: Any, lidars: tuple[Mapping[str, Any], ...], robot: Robot, folder: Path
) -> Setting:
    if entries is None:
        return Setting(robot, folder, lidars)
    settings = dict(Table(entries, ("path", "version", *KEYS)).entries)
    if "path" not in settings:
        raise InputError('it needs path = "...": the folder that `site build` wrote, or any MJCF.')
    path, version = folder / expanded(settings.pop("path")), settings.pop("version", None)
    if version is not None and type(version) is not int:
        raise InputError(f"version must be a whole number, not {version!r}.")
    return Setting(robot, folder, lidars, path, version, parse_layout(settings))
