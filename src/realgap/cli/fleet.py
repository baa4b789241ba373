"""The command `fleet`."""

from argparse import Namespace

from realgap.cli.outcome import Outcome
from realgap.project import fleet as stage
from realgap.project import load
from realgap.report.fleet import write_fleet
from realgap.report.terminal import paragraphs


def fleet(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    result = stage.fleet(project, options.seed, options.with_odd)
    out = project.out / stage.FOLDER
    write_fleet(out / "fleet.html", result)
    wrote = (
        f"Wrote {out / 'fleet.html'}. Beside it are each unit's twin, in units/,\n"
        "and twin.json for `realgap train --fleet`."
    )
    return Outcome(stage.document(result), paragraphs(str(result), wrote), int(bool(result.odd)))
