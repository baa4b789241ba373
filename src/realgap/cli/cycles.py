"""The command `cycles`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.errors import InputError, at
from realgap.monitoring import Shift, compare_operators, score_cycles
from realgap.progress import logger
from realgap.project import load, stages
from realgap.project.arrivals import listed_logs, read_whole
from realgap.report.cycles import cycles_verdict, show_cycles, write_cycles
from realgap.report.terminal import paragraphs
from realgap.worlds import Twin


def cycles(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    if (work := project.work) is None:
        raise InputError(
            f"{project.path}: it has no [cycles], which says what a cycle is. Give it a measured "
            "signal, its value at home, and its value away."
        )
    fitted = (project.out / "twin.json").exists()
    twin = stages.stored_twin(project) if fitted else Twin.ideal(project._declared)
    if work.weigh and not fitted:
        logger.warning("there is no twin, so loads are weighed against the model's own masses.")

    def scored(paths: Sequence[Path], name: str) -> Shift:
        logs = [read_whole(project, p) for p in listed_logs(paths)] if paths else project.logs.all
        with at(f"{project.path}: [cycles]"):
            return score_cycles(twin, logs, work, name=name)

    shifts = [scored(options.logs, options.names[0])]
    shifts += [scored(options.compare, options.names[1])] if options.compare else []
    both = compare_operators(*shifts) if options.compare else None
    result, page = both or shifts[0], project.out / "cycles.html"
    write_cycles(page, result)
    data = {
        "verdict": cycles_verdict(result).headline,
        "operators": [_document(shift) for shift in shifts],
        "differences": both.differences if both else {},
    }
    return Outcome(data, paragraphs(show_cycles(result), f"Wrote {page}"))


def _document(shift: Shift) -> dict[str, Any]:
    cycles = [{k: v for k, v in files.plain(c).items() if k != "path"} for c in shift.cycles]
    return {
        "name": shift.name,
        "simulated": shift.simulated,
        "output": shift.output,
        "cycles": cycles,
    }
