"""`realgap stress`, given a locator's folder."""

from argparse import Namespace

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.errors import InputError
from realgap.report import terminal
from realgap.report.locator_stress import show_locator_stress, write_locator_stress
from realgap.vision.locating.locator import Locator
from realgap.vision.stressing import sweeping


def stress(options: Namespace) -> Outcome:
    for name in "policy", "scenario", "ideal", "fleet", "trials":
        if getattr(options, name):
            raise InputError(f"--{name} is for a policy, and {options.project} is a locator.")
    for name, usual in ("engine", "mujoco"), ("device", "cpu"):
        if getattr(options, name) != usual:
            raise InputError(f"--{name} is for a policy, and {options.project} is a locator.")
    result = sweeping.stress(
        Locator.load(options.project),
        options.photos,
        object=options.object,
        pictures=sweeping.PICTURES if options.pictures is None else options.pictures,
        tolerance=options.tolerance,
        faults=options.faults or ("*",),
        seed=options.seed,
    )
    folder = options.out or (
        options.project if options.project.is_dir() else options.project.parent
    )
    page = folder / "stress.html"
    files.store(folder / "stress.json", "locator-stress", result)
    write_locator_stress(page, result)
    met = options.require is None or result.located.low >= options.require
    unmet = "" if met else f"The required {100 * options.require:g} % is not shown."
    data = {**files.plain(result), "required": options.require, "met": met, "report": page}
    text = terminal.paragraphs(show_locator_stress(result), unmet, f"Report: {page}")
    return Outcome(data, text, int(not met))
