"""Running one command, and turning its outcome into output and an exit status."""

import importlib
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from realgap.cli.arguments import parser
from realgap.errors import InputError

_HOMES = {
    **dict.fromkeys(("train", "stress", "export"), "policies"),
    **dict.fromkeys(("diagnose", "repair"), "diagnosing"),
    **dict.fromkeys(("watch", "twins"), "watching"),
    "trials": "trials",
    "fleet": "fleet",
    "cycles": "cycles",
    "site": "sites",
    "vision": "vision",
    "people": "people",
}


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def _cause(error: Exception) -> str | None:
    """What the user can mend; None for a fault of realgap's own."""
    from realgap.plugins import explained

    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return explained(error) or f"{error.filename or 'a file'}: {error.strerror}."
    return explained(error)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 fine, 1 a check failed, 2 bad input."""
    grammar = parser()
    options = grammar.parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(version("realgap"))
        return 0
    if options.command is None:
        grammar.print_help(sys.stderr)
        return 2
    logger, handler = logging.getLogger("realgap"), _Lines()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        from realgap import files

        with redirect_stdout(sys.stderr):  # a print in the user's own task must not spoil the JSON
            home = importlib.import_module(f"realgap.cli.{_HOMES.get(options.command, 'commands')}")
            outcome = getattr(home, options.command)(options)
    except Exception as error:
        if not (cause := _cause(error)):
            raise
        print(f"error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Earlier results are unchanged.", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    text = json.dumps(files.plain(outcome.data), indent=1) if options.json else outcome.text
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), flush=True)
    except BrokenPipeError:  # as with `| head`; Python would try to flush again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return outcome.status
