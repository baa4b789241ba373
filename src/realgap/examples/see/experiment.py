"""Train a locator from the carton's mesh, measure its errors, and run the whole loop with it."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mujoco
import numpy as np

import realgap as rg
from realgap import report, vision
from realgap.evaluation import Rate
from realgap.parameters import Randomness
from realgap.sensors import pictures, read_calibration

from . import BORROWED

HERE = Path(__file__).parent
PICTURES = 1500  # to train the locator; one carton at a known range needs fewer than the default
DISTANCE = (0.3, 0.6)  # m
PHOTOS = 60  # from the stand-in's camera, of the carton at known places


@dataclass(frozen=True)
class Result:
    """All is of the simulated stand-in."""

    error: float  # m, the locator's median in the photos, with that of the camera's mounting
    scatter: float  # m, the same about the median error, and so without the mounting's
    missed: float  # the share of the photos
    ideal: Rate
    twin: Rate
    blind: Rate  # the twin's policy, if the carton is never found
    success: dict[str, float]

    def __str__(self) -> str:
        return (
            f"In {PHOTOS} pictures of the simulated stand-in, a locator trained from a mesh alone "
            f"errs by a median of {1000 * self.error:.0f} mm, or {1000 * self.scatter:.0f} mm "
            f"without its steady bias. It misses {100 * self.missed:.0f} %."
            "\nWith the locator running on the stand-in's pictures, the carton is carried in\n"
            f"  {self.ideal} by the policy trained on the unfitted model and exact positions,\n"
            f"  {self.twin} by the one trained on the twin and the measured errors.\n"
            f"With the camera covered, that one succeeds in {self.blind}."
        )


def photographed(real: rg.Twin, task: rg.Task, seed: int) -> tuple[Any, Any]:
    """Pictures of the carton, and its positions from where the drawing has the camera."""
    keys = Randomness.seeded(seed, PHOTOS, "photos")
    worlds = rg.Worlds(real.robot, real.spread.draw_with(keys), randomness=keys)
    true = worlds.reset({n: v for n, v in task.start(keys).items() if "goal" not in n}).true
    places = np.hstack([true[f"body.object.position[{axis}]"] for axis in "xyz"])
    model = real.robot.model.compiled
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    eye = data.camera("eye")  # MuJoCo's cameras look along -z, with y up
    return pictures(worlds).colour, (places - eye.xpos) @ eye.xmat.reshape(3, 3) * (1, -1, -1)


def with_errors(twin: rg.Twin, errors: vision.LocatorErrors) -> rg.Twin:
    """The twin with these errors in place of its camera's pictures."""
    effects = [
        replace(effect, errors=errors) if isinstance(effect, vision.LocatingCamera) else effect
        for effect in twin.robot.effects
    ]
    return replace(twin, robot=replace(twin.robot, effects=tuple(effects)))


def placed(out: Path) -> rg.Project:
    """A copy of this project in `out`, to lie beside its locator and its errors."""
    (folder := out / "project").mkdir(parents=True, exist_ok=True)
    own = [path for path in HERE.iterdir() if path.is_file() and path.suffix != ".py"]
    borrowed = [HERE.parent / "grasp" / name for name in BORROWED["grasp"]]
    with TemporaryDirectory(prefix=".", dir=folder) as aside:  # so that none is ever half written
        for copy in [shutil.copyfile(path, Path(aside, path.name)) for path in own + borrowed]:
            copy.replace(folder / copy.name)
    return replace(rg.load(folder, out=out), history=out / "history")


def run(out: Path, seed: int = 0, device: str = "cpu") -> Result:
    mesh, lens = vision.read_mesh(HERE / "carton.obj"), read_calibration(HERE / "camera.yaml")
    locator = vision.train(mesh, lens, distance=DISTANCE, pictures=PICTURES, seed=seed)
    locator.save(out / "project" / "locator")
    project = placed(out)
    assert project.task
    photos, positions = photographed(project.stand_in(seed=seed), project.task, seed)
    errors = vision.measure_errors(locator, photos, positions)
    errors.save(out / "project" / "errors.json")

    loop = rg.run(project, seed=seed, device=device)
    if not ((trials := loop.stand_in) and loop.policy):
        raise rg.InputError(f"the check stopped the run. See {report.write_report(loop)}.")
    covered = with_errors(trials.hidden, replace(errors, missed=1.0))
    blind = rg.success_rate(loop.policy, project.task, covered, trials=200, seed=seed)
    depth = np.median(positions[:, 2])
    error, scatter = (
        float(np.median(np.linalg.norm(errors.samples - bias, axis=1)) * depth)
        for bias in (0, np.median(errors.samples, axis=0))
    )
    shares = {"ideal": trials.ideal.share, "twin": trials.twin.share}
    result = Result(error, scatter, errors.missed, trials.ideal, trials.twin, blind, shares)

    def draw(figure: Any) -> None:
        for axes, photo, position in zip(figure.subplots(1, 4), photos, positions, strict=False):
            axes.imshow(photo)
            axes.plot(*lens.project(position), "o", color="lime", fillstyle="none")
            if (pixel := locator.locate(photo).pixel) is not None:
                axes.plot(*pixel, "+", color="red")
            axes.set_axis_off()

    caption = (
        "The simulated stand-in's camera. A cross is where the locator finds the carton's centre, "
        "and a circle is where a camera mounted as drawn would see it."
    )
    headline = f"With its camera covered, the twin's policy succeeds in {blind.percent} of trials."
    section = report.Section("What it sees", [report.Figure(draw, caption, height=2.0)])
    report.write_report(loop, verdicts=[report.Verdict(headline, str(result))], sections=[section])
    return result
