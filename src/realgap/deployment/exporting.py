"""Exporting a trained policy as a file that does on the robot what it did in training."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from tabulate import tabulate

from realgap import files
from realgap.deployment.assembling import policy_graph
from realgap.deployment.metadata import Input, Output, described, loop_gains, origin, reference
from realgap.deployment.onnx_files import refuse_newer
from realgap.deployment.parity import Driven, drive, require_parity
from realgap.errors import InputError, choices, listed, percent
from realgap.robot import Robot
from realgap.tasks import LinearPolicy, NeuralPolicy, Task, TrainedPolicy, sensing
from realgap.tasks.stamps import require_same_view, stamp
from realgap.tasks.task import command_ranges, prepared
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_COARSE = 1e-3  # of a command's range
_UNLIKE = 2.0  # the factor by which a loop may differ from its stated gains


@dataclass(frozen=True)
class Export:
    """What was written, and how it compared with the trainer in simulated episodes."""

    policy: Path
    runner: Path
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    rate: float  # Hz
    gains: Mapping[str, Mapping[str, float]]  # kp and kd, by command
    state: int  # numbers carried from step to step
    tested_on: str
    episodes: int
    steps: int  # in all episodes
    difference: float  # the largest of any command, in its SI unit
    notes: tuple[str, ...]

    def __str__(self) -> str:
        loops = {
            name: ", ".join(f"{key} {value:g}" for key, value in gains.items())
            for name, gains in self.gains.items()
        }
        rows = [("in", s.name, s.unit, "") for s in self.inputs]
        for s in self.outputs:
            detail = [f"{s.low:g} to {s.high:g}", *([loops[s.name]] if s.name in loops else ())]
            rows.append(("out", s.name, s.unit, ", ".join(detail)))
        kept = f"keeps a state of {self.state} numbers" if self.state else "keeps no state"
        return "\n".join(
            [
                f"Wrote {self.policy}, with {self.runner.name} beside it.",
                f"It runs at {self.rate:g} Hz, and {kept}.",
                "",
                tabulate(rows, tablefmt="plain", disable_numparse=True),
                "",
                f"Its commands equal the trainer's within {self.difference:.1e}, over {self.steps} "
                f"steps of {self.episodes} simulated episodes across {self.tested_on}.",
                *(f"Note: {note}" for note in self.notes),
                f"On the robot, `python {self.runner.name}` checks the runtime there.",
            ]
        )


def export(
    policy: TrainedPolicy, task: Task, twin: Twin | Robot, folder: str | Path, *, seed: int = 0
) -> Export:
    """Write `policy.onnx` and `runner.py` into a folder.

    Raises `Mismatch`, and writes nothing, if the file's commands are not the trainer's.
    """
    twin = Twin.of(twin)
    robot, task = twin.robot, prepared(task, twin)
    exportable = _checked(policy, task, twin)
    ranges = command_ranges(task, twin)
    limits = {name: ranges.get(name, (0.0, 0.0)) for name in robot.command_names}
    driven = drive(policy, task, twin, limits, seed)
    units = sensing.inputs(task, twin)
    model = policy_graph(exportable, task, list(units), limits)
    inputs = tuple(Input(*signal) for signal in units.items())
    outputs = tuple(Output(name, robot.unit(name), *limits[name]) for name in limits)
    gains, fingerprint = loop_gains(robot), stamp(task, twin)["twin"]
    file = described(
        model,
        {
            "rate": policy.rate,
            "inputs": inputs,
            "outputs": outputs,
            "gains": gains,
            "twin": origin(twin, fingerprint),
            "trained_on": {"origin": policy.trained_on, "fingerprint": policy.stamp.get("twin")},
            "reference": reference(driven),
        },
    )
    difference = require_parity(file, driven, limits)
    path, runner = Path(folder) / "policy.onnx", Path(folder) / "runner.py"
    refuse_newer(path)
    with files.together(Path(folder)):
        files.write(runner, resources.files(__package__).joinpath(runner.name).read_bytes())
        files.write(path, file)
    return Export(
        path,
        runner,
        inputs,
        outputs,
        policy.rate,
        gains,
        sum(end.type.tensor_type.shape.dim[1].dim_value for end in model.graph.input[1:]),
        twin.origin,
        driven.running.shape[1],
        int(driven.running.sum()),
        difference,
        (
            *_notes(policy, limits, fingerprint, driven),
            *_unlike_gains(twin, gains),
            *sensing.unsensed(task, twin),
        ),
    )


def _checked(policy: TrainedPolicy, task: Task, twin: Twin) -> LinearPolicy | NeuralPolicy:
    robot = twin.robot
    if not isinstance(policy, LinearPolicy | NeuralPolicy):
        raise InputError(
            f"export takes a policy that realgap trained, not a {type(policy).__name__}."
        )
    if isinstance(policy, LinearPolicy) and (policy.weights.ndim, policy.bias.ndim) != (2, 1):
        raise InputError("this policy has weights for each world. Export takes one set.")
    if policy.rate != task.rate:
        raise InputError(
            f"the policy is for {policy.rate:g} Hz, but the task runs at {task.rate:g}."
        )
    if true := sensing.lacking(task, twin):
        raise InputError(
            f"the policy sees {listed(true)}, which the robot does not measure. Add it to "
            f"[measurements], or leave it out of {type(task).__name__}.observe, and train again."
        )
    if not sensing.inputs(task, twin):
        raise InputError("the robot has no [measurements], so the file would have no input.")
    for name in (name for name in policy.ranges if name not in robot.command_names):
        hint = choices(name, robot.command_names, "Its commands")
        raise InputError(f'the policy gives "{name}", which the robot does not take. {hint}')
    require_same_view(policy, task, twin)
    return policy


def _unlike_gains(twin: Twin, gains: Mapping[str, Mapping[str, float]]) -> Iterator[str]:
    """Gains that the fit found far off are placeholders, which must not be set on the robot."""
    unlike = {}
    for command, actuator in assemble(twin.robot).actuators.items():
        found = twin.parameters.get(f"actuator.{actuator}.gain")
        if command in gains and found and not 1 / _UNLIKE < found.value < _UNLIKE:
            unlike[command] = f"{command} {found.value:.2g}"
    if unlike:
        yield (
            f"in the logs, the loops acted as these multiples of the gains above: "
            f"{listed(unlike.values())}. Leave the robot's gains as they were for the logs; do not "
            "set those above."
        )


def _notes(
    policy: TrainedPolicy,
    limits: Mapping[str, tuple[float, float]],
    fingerprint: str,
    driven: Driven,
) -> Iterator[str]:
    if policy.stamp.get("twin", fingerprint) != fingerprint:
        yield "the policy was trained on another twin than this one. Stress-test it on this one."
    if idle := [n for n, (low, high) in limits.items() if low == high or n not in policy.ranges]:
        yield f"the policy does not use {listed(idle)}. The file gives 0 there; send that too."
    for name, (low, high) in policy.ranges.items():
        least, most = limits[name]
        if least < most and (least > low or most < high):
            yield (
                f"{name} was trained from {low:g} to {high:g}, and is cut off at the task's "
                f"present limits, {least:g} to {most:g}."
            )
    if failures := driven.running.shape[1] - driven.successes:
        count = driven.running.shape[1]
        yield f"the policy failed its task in {failures} of the {count} episodes of this check."
    if driven.rounding > _COARSE:
        yield (
            "rounding the measurements to float32 moved a command by "
            f"{percent(driven.rounding, 1)} of its range. Keep them small, such as positions from "
            "a nearby origin."
        )
