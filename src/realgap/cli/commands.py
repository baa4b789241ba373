"""One function for each command. Each runs a stage and returns both views of its result."""

import importlib
import importlib.resources
from argparse import Namespace
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

from realgap import extras, files, identification
from realgap.cli.outcome import Outcome
from realgap.errors import InputError, choices
from realgap.progress import logger
from realgap.project import (
    Project,
    exciting,
    load,
    policies,
    recording,
    stages,
)
from realgap.report import terminal, write_report
from realgap.report.excitation import show_excitation, write_picture
from realgap.report.verdicts import by_message, verdicts
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble
from realgap.worlds.devices import CPU

_NEEDS = {  # the examples' extras, to be named all at once and before minutes of work
    **dict.fromkeys(("excavator", "grasp", "peg", "quadcopter", "quadruped"), "learn"),
    "hotel": "learn,people,sites",
    "navigate": "learn,sites",
    "see": "vision",
}


def demo(options: Namespace) -> Outcome:
    examples = Path(str(importlib.resources.files("realgap"))) / "examples"
    names = sorted(path.parent.name for path in examples.glob("*/realgap.toml"))
    if options.name not in names:
        hint = choices(options.name, names, "The examples")
        raise InputError(f'there is no example "{options.name}". {hint}')
    folder, out = examples / options.name, options.out or Path("realgap-demo")
    if options.copy:
        return _copy(folder, options.copy)
    if options.name in _NEEDS:
        extras.require(_NEEDS[options.name], f'the example "{options.name}"')
    if not (folder / "experiment.py").exists():
        project = replace(load(folder, out=out), history=out / "history")
        return _run(project, seed=options.seed, device=options.device)
    play = importlib.import_module(f"realgap.examples.{options.name}.experiment").run
    settings = {} if options.device == CPU else {"device": options.device}
    if settings and "device" not in signature(play).parameters:
        raise InputError(
            f'the example "{options.name}" has a LiDAR, which needs the CPU. Leave out --device.'
        )
    result = play(out, options.seed, **settings)
    return Outcome(result, terminal.paragraphs(str(result), f"Report: {out / 'report.html'}"))


def run(options: Namespace) -> Outcome:
    return _run(
        load(options.project, out=options.out),
        seed=options.seed,
        force=options.force,
        explain=options.explain,
        boxes=options.boxes,
        device=options.device,
    )


def record(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    if options.attempts is None:
        paths = recording.record(project, seed=options.seed, commands=options.commands)
    else:
        policy = policies.stored_policy(project)
        paths = recording.record_attempts(project, policy, options.attempts, options.seed)
    lines = ["Recorded from the simulated stand-in:", *(f"  {path}" for path in paths)]
    return Outcome({"logs": paths, "simulated": True}, "\n".join(lines))


def inspect(options: Namespace) -> Outcome:
    from realgap.project import inspecting  # with every reader of scans
    from realgap.report import contents

    of_scan = {name: getattr(options, name) for name in ("unit", "z_unit", "up", "crs", "topic")}
    found = inspecting.inspect(
        options.path, options.time, options.time_unit, options.rate, **of_scan
    )
    return Outcome(found, contents.show(found))


def init(options: Namespace) -> Outcome:
    from realgap.project.drafting import drafting

    folder = options.out or Path()
    draft = drafting.init(
        options.model, options.logs, folder, options.time, options.time_unit, options.rate
    )
    wrote = f"{draft.path}{f' and {draft.model}' * bool(draft.model)}"
    advice = f"Wrote {wrote}. Read the lines marked `guess`, then run `realgap check`."
    return Outcome(draft, terminal.paragraphs(draft.text.strip(), advice))


def check(options: Namespace) -> Outcome:
    findings = stages.check(load(options.project, out=options.out))
    return Outcome(
        {"findings": findings}, terminal.show_findings(findings), int(stages.has_errors(findings))
    )


def compare(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    if options.twin:
        twin = stages.stored_twin(project)
        result = identification.compare(twin, project.logs)
        return Outcome(result, terminal.show_comparison(result, ()))
    result, notes = stages.compare(project), assemble(project.robot).notes
    return Outcome({**files.plain(result), "notes": notes}, terminal.show_comparison(result, notes))


def fit(options: Namespace) -> Outcome:
    if options.boxes:
        extras.require("learn", "learning")
    project = load(options.project, out=options.out)
    for name in stages.BOXES * options.boxes:
        files.refuse_newer(project.out / name)
    findings = stages.check(project)
    for message, (found, *_) in by_message(f for f in findings if f.severity != "note").items():
        grave = f"`check` finds an error of {found.kind}, which this fit will hide. "
        logger.warning(grave * (found.severity == "error") + message)
    twin = stages.fit(project, options.seed, options.explain)
    wrote = f"Wrote {project.out / 'twin.xml'} and {project.out / 'twin.json'}"
    boxes = stages.fit_boxes(project, twin, options.seed) if options.boxes else None
    if boxes:
        wrote += f", and the learned twins in {project.out / 'grey'} and {project.out / 'black'}"
    return Outcome(
        {**_twin_data(twin), "findings": findings, "boxes": boxes},
        terminal.paragraphs(
            terminal.show_twin(twin), terminal.show_boxes(boxes) if boxes else "", wrote
        ),
    )


def excite(options: Namespace) -> Outcome:
    project = load(options.project, out=options.out)
    result = exciting.design(project, options.seed)
    commands, picture = project.out / exciting.COMMANDS, project.out / exciting.PICTURE
    write_picture(picture, result)
    return Outcome(
        {**files.plain(result), "commands": commands, "picture": picture},
        terminal.paragraphs(show_excitation(result), f"Wrote {commands} and {picture}"),
    )


def _twin_data(twin: Twin) -> dict[str, Any]:
    return {
        name: getattr(twin, name)
        for name in ("parameters", "combinations", "explanation", "validation", "logs", "notes")
    }


def _run(project: Project, **settings: Any) -> Outcome:
    result = stages.run(project, **settings)
    report, said = write_report(result), list(verdicts(result))
    data = {
        "verdict": [verdict.headline for verdict in said],
        "findings": result.findings,
        **_twin_data(result.twin),
        "before": result.before,
        "after": result.after,
        "boxes": result.boxes,
        "stress": result.stress,
        "export": result.export,
        "report": report,
    }
    if trials := result.stand_in:
        data["success"] = {"ideal": trials.ideal.share, "twin": trials.twin.share}
        data["stand_in"] = {"simulated": True, "ideal": trials.ideal, "twin": trials.twin}
    text = terminal.show_verdicts(said)
    if result.stopped:
        way_on = "Stopped before the fit. Mend the errors, or go on with --force."
        text = terminal.paragraphs(terminal.show_findings(result.findings), way_on)
    return Outcome(data, terminal.paragraphs(text, f"Report: {report}"), int(result.stopped))


def _copy(example: Path, folder: Path) -> Outcome:
    sources = [path for path in sorted(example.iterdir()) if path.is_file() and path.name[0] != "_"]
    borrowed = getattr(importlib.import_module(f"realgap.examples.{example.name}"), "BORROWED", {})
    sources += [example.parent / other / name for other in borrowed for name in borrowed[other]]
    files.settle(folder)
    copied = [folder / source.name for source in sources]
    for path in copied:
        if path.exists():
            raise InputError(f"{path} exists, and stays. Copy to another folder.")
    with files.together(folder):
        for source, path in zip(sources, copied, strict=True):
            files.write(path, source.read_bytes())
    return Outcome({"files": copied}, "\n".join(["Copied:", *(f"  {path}" for path in copied)]))
