"""From a mesh and a camera's calibration to a locator, with no photo."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from realgap.errors import InputError
from realgap.parameters import Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.backbone import DEFAULT, Backbone
from realgap.vision.locating.atlas import Atlas
from realgap.vision.locating.collages import Collages
from realgap.vision.locating.eye import Eye
from realgap.vision.locating.learning import BATCH, learned, lessons_from, taught
from realgap.vision.locating.locator import Locator
from realgap.vision.locating.network import Network
from realgap.vision.locating.prospects import require_reach, warn_of_shape
from realgap.vision.looks.kinds import KINDS, looks
from realgap.vision.meshes.mesh import Mesh

PICTURES, FEWEST_PICTURES, MOST_PICTURES = 6000, 16, 50_000  # each takes 0.2 MB
_PASSES = 5
_RATE = 3e-3
_DISTANCES = (4.0, 25.0)  # radii, which give an object its perspective where nothing is known


def usual_looks(
    mesh: Mesh, distance: tuple[float, float] | None = None, kinds: Iterable[str] = KINDS
) -> Spread:
    """The spread that `train` uses by default, or one in which only some `kinds` vary."""
    near, far = distance or (radii * mesh.radius for radii in _DISTANCES)
    return looks(kinds, (near, far))


def require_pictures(count: int) -> None:
    if not FEWEST_PICTURES <= count <= MOST_PICTURES:
        raise InputError(f"the pictures must number from {FEWEST_PICTURES} to {MOST_PICTURES}.")


def require_trainable(
    mesh: Mesh, calibration: Calibration, distance: tuple[float, float] | None, pictures: int
) -> None:
    require_pictures(pictures)
    if distance and distance[1] <= mesh.radius:
        raise InputError(
            f"at {distance[1]:g} m the camera would be inside the object, whose radius is "
            f"{mesh.radius:.3g} m. Check the distance, which is in metres, and the mesh's unit."
        )
    require_reach(mesh, calibration, distance)
    warn_of_shape(mesh)


def train(
    mesh: Mesh,
    calibration: Calibration,
    *,
    spread: Spread | None = None,
    distance: tuple[float, float] | None = None,
    pictures: int = PICTURES,
    backbone: str | None = DEFAULT,
    seed: int = 0,
) -> Locator:
    """Train a locator on rendered `pictures` whose looks are drawn from `spread`.

    With `distance`, the nearest and farthest in metres, it looks for the object only there, which
    is faster. `backbone` is a ResNet-18's name on the model hub, a file or folder that holds one,
    or None to learn from the pixels alone.
    """
    require_trainable(mesh, calibration, distance, pictures)
    base = None if backbone is None else Backbone.load(backbone)
    spread = spread or usual_looks(mesh, distance)
    return trained(mesh, calibration, spread, distance, pictures, base, seed)


def trained(
    mesh: Mesh,
    calibration: Calibration,
    spread: Spread,
    distance: tuple[float, float] | None,
    pictures: int,
    base: Backbone | None,
    seed: int,
) -> Locator:
    """As `train`, once its inputs are checked and its backbone is loaded."""
    collages = Collages.of(mesh, spread, pictures, seed)
    eye = Eye.suited(base, collages.cutouts.palette)
    lessons = lessons_from(collages.__getitem__, pictures, eye, "making pictures")
    network = Network.fresh(eye, lessons.inputs[:200], seed)
    loss = partial(taught, network, [])
    # With no backbone to run, the same time buys more passes.
    updates = (_PASSES if base else 2 * _PASSES) * pictures // BATCH
    layers = learned(network.layers, loss, [lessons], updates, _RATE, seed, "training")
    made = f"trained on {pictures} rendered pictures with seed {seed}"
    network = replace(network, layers=layers)
    atlas = Atlas.of(collages, network, seed)
    return Locator(mesh, calibration, spread, network, atlas, distance, (made,))
