"""The grammar of the commands that begin with `vision`."""

from realgap.cli.site_arguments import Add


def vision_commands(add: Add) -> None:
    pass
