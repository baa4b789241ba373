"""The grammar of the commands that begin with `people`."""

from realgap.cli.site_arguments import Add


def people_commands(add: Add) -> None:
    pass
