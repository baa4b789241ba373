"""Running one command, and turning its outcome into output and an exit status."""

import gc
import importlib
import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import TextIO

from realgap import extras
from realgap.cli.arguments import parser
from realgap.errors import InputError

_HOMES = {
    **dict.fromkeys(("train", "stress", "export"), "policies"),
    **dict.fromkeys(("diagnose", "repair"), "diagnosing"),
    **dict.fromkeys(("watch", "twins"), "watching"),
    "trials": "trials",
    "fleet": "fleet",
    "cycles": "cycles",
    "site build": "sites.building",
    **dict.fromkeys(("site compare", "site update"), "sites.comparing"),
    "site scan": "sites.scanning",
    "site lidar": "sites.lidar",
    **dict.fromkeys(("vision calibrate", "vision estimate", "vision compare"), "vision.cameras"),
    **dict.fromkeys(("vision train", "vision locate", "vision adapt"), "vision.locating"),
    "vision synth": "vision.synthesising",
    **dict.fromkeys(("people learn", "people show"), "people.learning"),
    "people simulate": "people.simulating",
    "people compare": "people.comparing",
}
_EXTRAS = {
    "site": ("sites", "working with sites"),
    "vision": ("vision", "working with cameras"),
    "people": ("people", "working with people"),
}


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        _tell(prefix + record.getMessage())


def _cause(error: Exception) -> str | None:
    """What the user can mend; None for a fault of realgap's own."""
    from realgap.plugins import explained

    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return explained(error) or f"{error.filename or 'a file'}: {error.strerror or error}."
    return explained(error)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 fine, 1 a check failed, 2 bad input, 130 interrupted.

    With no `arguments` it runs the process's own command line, and Ctrl-C ends the process.
    """
    try:
        return _main(arguments)
    except KeyboardInterrupt:
        from realgap.cli.stopping import last_words

        _tell(last_words())
        return 130
    except InputError as error:
        _tell(f"error: {error}")
        return 2


def _main(arguments: Sequence[str] | None) -> int:
    grammar = parser()
    try:
        options = grammar.parse_args(arguments)
    finally:
        _show("")  # `--help` has printed, and is on its way out
    if options.version:
        from importlib.metadata import version

        _show(version("realgap") + "\n")
        return 0
    if options.command is None:
        grammar.print_help(sys.stderr)
        return 2
    from realgap import drafts
    from realgap.cli.stopping import guarded

    drafts.changed.clear()
    try:
        with guarded() if arguments is None else nullcontext(), extras.importing("this command"):
            if options.command in _EXTRAS:
                extras.require(*_EXTRAS[options.command])
            if arguments is None:
                with redirect_stdout(sys.stderr):
                    _import_for_good(_home(options))
            return _run(options)
    except Exception as error:
        if not (cause := _cause(error)):
            raise
        raise InputError(cause) from None


def _words(options: Namespace) -> list[str]:
    return [options.command, options.action] if "action" in options else [options.command]


def _home(options: Namespace) -> str:
    """The module with a function named as the command's last word."""
    return f"realgap.cli.{_HOMES.get(' '.join(_words(options)), 'commands')}"


def _import_for_good(module: str) -> None:
    """Modules are never garbage. Searching them for it, then and at the exit, takes 0.2 s."""
    gc.disable()
    try:
        importlib.import_module(module)
        gc.freeze()
    finally:
        gc.enable()


def _run(options: Namespace) -> int:
    from realgap import files

    logger, handler = logging.getLogger("realgap"), _Lines()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        # A print in the user's own task must not spoil the JSON.
        with redirect_stdout(sys.stderr), _cluster(options):
            home = importlib.import_module(_home(options))
            outcome = getattr(home, _words(options)[-1])(options)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    text = json.dumps(files.plain(outcome.data), indent=1) if options.json else outcome.text
    _show(text + "\n")
    return outcome.status


def _cluster(options: Namespace) -> AbstractContextManager[None]:
    if getattr(options, "ray", None) is None:
        return nullcontext()
    if getattr(options, "device", "cpu") != "cpu":
        raise InputError("--ray works on the nodes' CPUs. Give either --ray or --device.")
    from realgap.parallel.connecting import on_ray

    return on_ray(options.ray)


def _show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), end="", flush=True)
    except OSError as error:
        _silence(sys.stdout)
        if not isinstance(error, BrokenPipeError):  # as with `| head`
            raise InputError(f"standard output: cannot be written: {error.strerror}.") from None


def _tell(line: str) -> None:
    try:
        print(line, file=sys.stderr)
    except OSError:  # a log on a full disk is no reason to lose the work
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Python would try to flush it again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
