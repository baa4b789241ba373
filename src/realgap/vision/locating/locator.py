"""A trained locator, and its folder."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.numpy

from realgap import files
from realgap.arrays import Array
from realgap.deployment.tracing.graph import Graph, Value
from realgap.errors import InputError
from realgap.parallel.pieces import sent_once
from realgap.parameters import Spread
from realgap.parameters.rules import spell_rule
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.backbone import Backbone
from realgap.vision.locating import runner
from realgap.vision.locating.atlas import Atlas
from realgap.vision.locating.eye import Eye, model_of
from realgap.vision.locating.network import Network
from realgap.vision.locating.runner import Runner, Sighting, searching
from realgap.vision.looks.kinds import looks
from realgap.vision.meshes.mesh import Mesh

FILE, EXPORTED, RUNNER = "locator.json", "locator.onnx", "locator_runner"
_MOST_BYTES = 512 << 20  # of the arrays


@sent_once
@dataclass(frozen=True, eq=False)
class Locator:
    """Finds one object in the pictures of one camera."""

    mesh: Mesh
    calibration: Calibration
    spread: Spread = field(repr=False)  # of the looks that it was trained across
    network: Network = field(repr=False)
    atlas: Atlas = field(repr=False)
    distance: tuple[float, float] | None = None  # m; it searches only between these
    history: tuple[str, ...] = ()  # how it was trained and adapted

    def locate(self, picture: Array) -> Sighting:
        """Where the object is in uint8 RGB, (row, column, 3). Several threads may call it."""
        try:
            return self.runner.locate(np.asarray(picture))
        except ValueError as error:
            raise InputError(str(error)) from None

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name != "runner"}

    @cached_property
    def runner(self) -> Runner:
        """What runs on the robot, so that its answers are the ones that were measured here."""
        return Runner(self._exported)

    @cached_property
    def _exported(self) -> bytes:
        views = {name: getattr(self.atlas, name) for name in ("points", "rotations", "areas")}
        answer = self.network.applied(Value(Graph(), "pictures"))
        maps = {
            "votes": answer.votes,
            "parts": answer.parts.then("Softmax", axis=1),
            "words": self.atlas.likeness(answer.details),
        }
        model = model_of(maps, views)
        facts = {
            "version": searching.VERSION,
            "object": self.mesh.name,
            "camera": self.calibration,
            "radius": self.mesh.radius,
            "centre": self.mesh.centre,
            "distance": self.distance,
        }
        onnx.helper.set_model_props(model, {searching.FORMAT: json.dumps(files.plain(facts))})
        return bytes(model.SerializeToString())

    def save(self, folder: Path | str) -> None:
        """Write `locator.json` with its arrays, and `locator.onnx` with its runner."""
        folder, network, backbone = Path(folder), self.network, self.network.eye.backbone
        mesh = {one.name: getattr(self.mesh, one.name) for one in dataclasses.fields(Mesh)}
        groups: dict[str, Any] = {
            "mesh": {name: part for name, part in mesh.items() if isinstance(part, np.ndarray)},
            "atlas": self.atlas._asdict(),
            "layer": dict(enumerate(network.layers)),
            "input": {"mean": network.mean, "scatter": network.scatter},
            "backbone": backbone.weights if backbone else {},
        }
        arrays = {f"{group}.{n}": a for group, named in groups.items() for n, a in named.items()}
        content = safetensors.numpy.save({n: np.ascontiguousarray(a) for n, a in arrays.items()})
        kept = folder / _arrays_name(content)
        with files.together(folder):
            files.write(kept, content)
            for source in resources.files(runner).iterdir():
                if source.name.endswith(".py"):
                    files.write(folder / RUNNER / source.name, source.read_bytes())
            files.write(folder / EXPORTED, self._exported)
            facts = {
                "object": {name: part for name, part in mesh.items() if name not in groups["mesh"]},
                "camera": self.calibration,
                "distance": self.distance,
                "backbone": backbone and backbone.name,
                "tone": network.eye.tone,
                "history": self.history,
                "arrays": kept.name,
                "looks": {name: spell_rule(rule) for name, (_, rule) in self.spread.rules.items()},
            }
            files.store(folder / FILE, "locator", facts)
            for older in set(folder.glob(f"locator-{'[0-9a-f]' * 16}.safetensors")) - {kept}:
                files.remove(older)

    @classmethod
    def load(cls, folder: Path | str) -> "Locator":
        """Read what `save` wrote, given the folder or its `locator.json` or `locator.onnx`."""
        folder = Path(folder).parent if Path(folder).name in (FILE, EXPORTED) else Path(folder)
        files.settle(folder)
        if not (folder / FILE).exists():
            raise InputError(f"{folder}: it holds no {FILE}. `realgap vision train` writes one.")
        with files.stored(folder / FILE, "locator") as facts:
            groups = _arrays(folder / Path(facts["arrays"]).name)
            layers = groups["layer"]
            network = Network(
                _eye(facts["backbone"], groups.get("backbone"), facts["tone"]),
                [layers[str(index)] for index in range(len(layers))],
                **groups["input"],
            )
            return cls(
                Mesh(**facts["object"], **groups["mesh"]),
                Calibration.restored(facts["camera"]),
                looks(()).randomized(facts["looks"]),
                network,
                Atlas(**groups["atlas"]),
                _distance(facts["distance"]),
                tuple(map(str, facts["history"])),
            )


def _eye(name: Any, weights: dict[str, Array] | None, tone: Any) -> Eye:
    if not (isinstance(tone, int | float) and 0 < tone <= 1):
        raise InputError('"tone" must be a number above 0 and up to 1, as training wrote it.')
    if (name is None) != (weights is None):
        raise InputError('"backbone" is not what it was trained with. To change it, train again.')
    return Eye(None if weights is None else Backbone(str(name), weights), tone)


def _distance(written: Any) -> tuple[float, float] | None:
    match written:
        case None:
            return None
        case [int() | float() as near, int() | float() as far] if 0 < near <= far <= 1e3:
            return float(near), float(far)
    raise InputError('"distance" must be null, or [near, far] in metres, up to 1000.')


def _arrays_name(content: bytes) -> str:
    return f"locator-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _arrays(path: Path) -> dict[str, dict[str, Any]]:
    content = path.read_bytes() if path.is_file() and path.stat().st_size < _MOST_BYTES else b""
    if _arrays_name(content) != path.name:
        raise InputError(f"{path.name}, which should lie beside it, is absent or damaged.")
    groups: dict[str, dict[str, Array]] = {}
    for key, array in safetensors.numpy.load(content).items():
        group, _, name = key.partition(".")
        groups.setdefault(group, {})[name] = array
    return groups
