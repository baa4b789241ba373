"""What `inspect` prints."""

from realgap.errors import listed
from realgap.project.inspecting import LogContents, ModelContents
from realgap.report.terminal import bullets, paragraphs, table, wrapped


def show(contents: LogContents | ModelContents) -> str:
    return _log(contents) if isinstance(contents, LogContents) else _model(contents)


def _log(log: LogContents) -> str:
    length = "no clock (give --time COLUMN or --rate HZ)"
    if log.duration is not None:
        length = f"{log.duration:.6g} s" + f", timed by {listed(log.clocks)}" * bool(log.clocks)
    episodes = f"{log.episodes} episodes, " * (log.episodes > 1)
    rows = [
        (
            s.name, s.unit or "", str(s.samples), s.rate, s.low, s.high,
            ", ".join(
                [f"{s.gaps} gaps, up to {s.longest_gap or 0:.3g} s"] * bool(s.gaps)
                + [f"{s.missing} not numbers"] * bool(s.missing)
            ),
        )
        for s in log.signals.values()
    ]  # fmt: skip
    constants = listed(f"{name} = {value:g}" for name, value in log.constants.items())
    notes = [*log.notes, *["It holds a model, /robot_description."] * log.has_model]
    return paragraphs(
        wrapped(f"{log.path}: {log.format}, {episodes}{length}"),
        table(("signal", "unit", "samples", "Hz", "from", "to", ""), rows),
        wrapped(f"Constants: {constants}") if constants else "",
        bullets([*notes, *(f"Warning: {warning}" for warning in log.warnings)]),
    )


def _model(model: ModelContents) -> str:
    joints = [
        (j.name, j.type, j.body, *(j.limits or (None, None)), j.damping, j.friction, j.armature)
        for j in model.joints.values()
    ]
    return paragraphs(
        f"{model.path}: {model.mass:.4g} kg moves, in steps of {model.timestep:g} s",
        table(("joint", "type", "body", "from", "to", "damping", "friction", "armature"), joints),
        table(("body", "mass (kg)"), model.masses.items()),
        wrapped(f"Actuators: {listed(model.actuators) or 'none'}"),
        wrapped(f"Mounts: {listed(model.mounts)}") if model.mounts else "",
        bullets(model.notes),
    )
