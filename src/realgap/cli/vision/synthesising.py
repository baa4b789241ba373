"""`realgap vision synth`."""

from argparse import Namespace
from pathlib import Path

from realgap.cli.outcome import Outcome
from realgap.errors import InputError, several
from realgap.project.randomizing import randomized_by
from realgap.report import terminal
from realgap.sensors.camera.calibration_files import read_calibration
from realgap.vision.looks.kinds import KINDS
from realgap.vision.meshes.reading import read_mesh
from realgap.vision.synthesis.scene import Scene
from realgap.vision.synthesis.table_top import TableTop
from realgap.vision.synthesis.writing import synthesise


def synth(options: Namespace) -> Outcome:
    scene = _scene(options)
    spread = randomized_by(scene.spread, options.randomize)
    folder = options.out or Path("synth")
    made = synthesise(scene, folder, pictures=options.pictures, spread=spread, seed=options.seed)
    kept = made.pictures - made.rendered
    size = f"{scene.calibration.width} × {scene.calibration.height}"
    text = terminal.paragraphs(
        f"{made.folder} holds {several(made.pictures, 'simulated picture')} of {size}."
        + f" {kept} of them were there already." * bool(kept),
        terminal.table(("object", "times seen"), [(n, str(c)) for n, c in made.instances.items()]),
        f"COCO: {made.coco}\nBOP: {made.bop}\nContact sheet: {made.contact_sheet}",
    )
    return Outcome(made, text)


def _scene(options: Namespace) -> Scene:
    calibration = options.camera and read_calibration(options.camera)
    if options.scene == "street":
        if options.meshes or options.distance or options.vary is not None:
            raise InputError("the street takes no MESH, --distance or --vary. Use --randomize.")
        from realgap.vision.street.scene import Street

        return Street(calibration=calibration, seed=options.seed)
    return TableTop(
        [read_mesh(path, options.unit) for path in options.meshes],
        calibration,
        distance=options.distance,
        vary=KINDS if options.vary is None else options.vary,
        seed=options.seed,
    )
