"""The `excite` stage of a project."""

from realgap.errors import InputError, at
from realgap.identification.excitation.designing import excite
from realgap.identification.excitation.experiment import Excitation
from realgap.project.command_files import write_commands
from realgap.project.project import Project
from realgap.project.stages import stored_twin
from realgap.worlds import Twin

COMMANDS, PICTURE = "excite.csv", "excite.png"


def design(project: Project, seed: int) -> Excitation:
    """Design on the stored twin; before any log exists, on the model and its priors."""
    if (project.out / "twin.json").exists():
        twin = stored_twin(project)
    elif any(project._files.existing(project._files.fit)):
        raise InputError(
            f"{project.out / 'twin.json'} is missing. Run `realgap fit` first, so that the "
            "commands aim at what the logs leave open."
        )
    else:
        twin = Twin.ideal(project._declared)
    with at(project.path):
        result = excite(twin.randomized(project.randomize), project.experiment, seed=seed)
    write_commands(project.out / COMMANDS, result)
    return result
