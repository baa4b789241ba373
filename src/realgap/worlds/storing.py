"""`twin.json` and `twin.xml`."""

import copy
import dataclasses
from collections.abc import Mapping
from pathlib import Path

import mujoco
import numpy as np

from realgap import files
from realgap.effects.catalogue import parse_effect, require_storable, spell_effect
from realgap.errors import InputError
from realgap.parameters.names import split
from realgap.parameters.rules import parse_rule, spell_rule
from realgap.robot import Command, Model, Robot
from realgap.worlds.addresses import add_sensors
from realgap.worlds.assembly import assemble, compiled, draft
from realgap.worlds.twin import Estimate, Explanation, LogRecord, Tried, Twin, Validation

ASSETS = "twin-assets"


def best_world(robot: Robot, values: Mapping[str, float]) -> tuple[mujoco.MjSpec, list[str]]:
    """One world as plain MJCF, and the parameters that MJCF cannot express."""
    assembly = assemble(robot)
    full = assembly.complete(values, 1)
    spec, *_ = draft(robot)
    add_sensors(spec, robot.model, robot.measurements)
    model = compiled(spec, robot)
    original = copy.copy(model)
    for effect in assembly.effects:
        if effect in robot.effects or assembly.changes(effect, full):
            for field in effect.fields(original, full):
                owner = model.opt if field.name.startswith("opt.") else model
                name, index = field.name.removeprefix("opt."), field.index
                if isinstance(index, tuple) and not index:  # a scalar option
                    setattr(owner, name, field.onto(getattr(owner, name))[0])
                else:
                    getattr(owner, name)[index] = field.onto(getattr(owner, name)[index])[0]
    spec.copy_back(model)
    for index in np.flatnonzero(model.geom_type != original.geom_type):  # which that leaves out
        spec.geoms[index].type = mujoco.mjtGeom(int(model.geom_type[index]))
    numbers = {name: float(value[0]) for name, value in full.items()}
    lacking: list[str] = []
    for effect, names in zip(assembly.effects, assembly.owned, strict=True):
        if effect.stage and not effect.idle(full) and not effect.bake(spec, numbers):
            own = [name for name in names if split(name).quantity not in effect.native]
            lacking += own if names else [type(effect).__name__]
    return spec, lacking


def save_twin(twin: Twin, folder: Path) -> None:
    robot, spread = twin.robot, twin.spread
    for effect in robot.effects:
        require_storable(effect)
    spec, _ = best_world(robot, spread.best)
    spec.compile()
    if robot.model.assets:
        spec.meshdir = spec.texturedir = ASSETS
    document = {
        "parameters": twin.parameters,
        "combinations": twin.combinations,
        "validation": twin.validation,
        "explanation": twin.explanation,
        "notes": twin.notes,
        "logs": twin.logs,
        "coverage": twin.coverage,
        "robot": {
            "commands": robot.commands,
            "measurements": robot.measurements,
            "prescribed": robot.prescribed,
            "effects": [spell_effect(effect) for effect in robot.effects],
            "model": {
                "name": robot.model.name,
                "source": robot.model.source,
                "imported": robot.model.imported,
                "mujoco": mujoco.__version__,  # whose MJCF this is
                "notes": robot.model.notes,
                "assets": list(robot.model.assets),
                "xml": robot.model.xml,
            },
        },
        "spread": {
            "best": spread.best,
            "rules": {
                n: [pattern, spell_rule(rule)] for n, (pattern, rule) in spread.rules.items()
            },
            "samples": spread.samples,
        },
    }
    xml = spec.to_xml()
    with files.together(folder):
        for name, content in robot.model.assets.items():  # named by content, so never in conflict
            files.write(folder / ASSETS / name, content)
        files.write(folder / "twin.xml", xml)
        files.store(folder / "twin.json", "twin", document)


def load_twin(path: Path, modules: Path | None) -> Twin:
    path = path / "twin.json" if path.is_dir() else path
    with files.stored(path, "twin") as document:
        described, spread = document["robot"], document["spread"]
        model = described["model"]
        try:
            assets = {
                n: (path.parent / ASSETS / Path(n).name).read_bytes() for n in model["assets"]
            }
        except OSError as error:
            raise InputError(f"its mesh or texture {error.filename} is missing.") from None
        fingerprints = model["source"], model["imported"]
        robot = Robot(
            Model(model["name"], model["xml"], assets, tuple(model["notes"]), *fingerprints),
            [Command(**command) for command in described["commands"]],
            described["measurements"],
            effects=[parse_effect(entry, modules) for entry in described["effects"]],
            prescribed=described["prescribed"],
        )
        samples = {name: np.array(rows, float) for name, rows in spread["samples"].items()}
        if len({rows.shape for rows in samples.values()}) > 1:
            raise ValueError("its samples differ in length")
        assemble(robot).complete(samples, max(map(len, samples.values()), default=1))
        validation = document["validation"]
        return Twin(
            robot,
            dataclasses.replace(
                Twin.ideal(robot).spread,
                samples=samples,
                best={name: float(value) for name, value in spread["best"].items()},
                rules={n: (p, parse_rule(rule)) for n, (p, rule) in spread["rules"].items()},
            ),
            {name: Estimate(**entry) for name, entry in document["parameters"].items()},
            tuple(LogRecord(**entry) for entry in document["logs"]),
            {name: (low, high) for name, (low, high) in document["coverage"].items()},
            Validation(**validation) if validation else None,
            tuple(document["notes"]),
            {name: Estimate(**entry) for name, entry in document["combinations"].items()},
            _explanation(**document["explanation"]) if document["explanation"] else None,
        )


def _explanation(data: str, kept: list, rejected: list, residual: list[str]) -> Explanation:
    tried = (
        tuple(Tried(**{**entry, "parameters": tuple(entry["parameters"])}) for entry in entries)
        for entries in (kept, rejected)
    )
    return Explanation(data, next(tried), next(tried), tuple(residual))
