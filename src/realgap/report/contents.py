"""What `inspect` prints."""

from realgap.errors import listed, percent, several
from realgap.project.inspecting import LogContents, ModelContents
from realgap.report.terminal import bullets, paragraphs, table, wrapped
from realgap.sites.readers.conventions import extents
from realgap.sites.readers.describing import ScanContents

_MANY = 50  # signals
_POINTS = {"mesh": "vertices", "splats": "splats", "map": "occupied cells"}


def show(contents: LogContents | ModelContents | ScanContents) -> str:
    if isinstance(contents, LogContents):
        return paragraphs(
            _log(contents), _scan(contents.scan, "As a scan") if contents.scan else ""
        )
    return _model(contents) if isinstance(contents, ModelContents) else _scan(contents)


def _scan(scan: ScanContents, title: str = "") -> str:
    counts = [
        f"{scan.points:,} {_POINTS.get(scan.kind, 'points')}",
        *[f"{several(scan.triangles, 'triangle')} in {several(scan.objects, 'object')}"]
        * bool(scan.triangles),
        *[f"{several(scan.sweeps, 'sweep')} of {scan.beams:,} beams"] * bool(scan.sweeps),
    ]
    unit, facts = scan.unit or "units", []
    if scan.missed is not None:
        facts.append(f"No return: {percent(scan.missed, 1)} of the beams")
    if scan.route:
        facts.append(f"Route: {scan.route:.4g} {unit}")
    if scan.cell:
        facts.append(f"Cells: {scan.cell:g} {unit}")
    if scan.crs or any(scan.origin):
        place = ", ".join(f"{value:.10g}" for value in scan.origin)
        facts.append(f"Local origin: ({place}) in {scan.crs or 'a system that it does not name'}")
    if scan.attributes:
        facts.append(f"Each point has: {listed(scan.attributes)}")
    if scan.classes:
        facts.append(f"Classes: {listed(f'{name} {n:,}' for name, n in scan.classes.items())}")
    axes = zip("xy" if scan.flat else "xyz", scan.low, scan.high, scan.extent, strict=False)
    rows = [
        (axis, *(f"{value:.{3 if scan.unit else 6}f}" for value in values))
        for axis, *values in axes
    ]
    size = extents(scan.extent[: 3 - scan.flat])
    return paragraphs(
        wrapped(
            f"{title or scan.path}: {scan.format}, {'flat, ' * scan.flat}{', '.join(counts)}; "
            f"{size} {unit}"
        ),
        table((unit, "from", "to", "extent"), rows),
        "\n".join(map(wrapped, facts)),
        bullets([*scan.notes, *[f"Before it can be used: {scan.question}"] * bool(scan.question)]),
    )


def _log(log: LogContents) -> str:
    length = "no clock (give --time COLUMN or --rate HZ)"
    if log.duration is not None:
        length = f"{log.duration:.6g} s" + f", timed by {listed(log.clocks)}" * bool(log.clocks)
    episodes = f"{log.episodes} episodes, " * (log.episodes > 1)
    zeros = [name for name, s in log.signals.items() if s.low == s.high == 0 and not s.missing]
    zeros *= len(log.signals) > _MANY  # as in a bag, whose messages are mostly unused fields
    rows = [
        (
            s.name, s.unit or "", str(s.samples), s.rate, s.low, s.high,
            ", ".join(
                [f"{s.gaps} gaps, up to {s.longest_gap or 0:.3g} s"] * bool(s.gaps)
                + [f"{s.missing} not numbers"] * bool(s.missing)
            ),
        )
        for s in log.signals.values() if s.name not in zeros
    ]  # fmt: skip
    flaws = any(row[-1] for row in rows)
    constants = listed(f"{name} = {value:g}" for name, value in log.constants.items())
    notes = [*log.notes, *["It holds a model, /robot_description."] * log.has_model]
    return paragraphs(
        wrapped(f"{log.path}: {log.format}, {episodes}{length}"),
        table(
            ("signal", "unit", "samples", "Hz", "from", "to", *["flaws"] * flaws),
            [row if flaws else row[:-1] for row in rows],
        ),
        f"{len(zeros)} more are always 0; --json lists them." if zeros else "",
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
