"""Typed access to the tables of a project file."""

import os
import re
import tomllib
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from realgap import files
from realgap.errors import InputError, at, choices, table_of
from realgap.parameters.distributions import is_number

MOST_BYTES = 4 << 20
_KINDS = ("actuator", "body", "camera", "joint", "mount", "people", "sensor", "tendon", "world")
_SETTINGS = {"column", "columns", "uniform", "log_uniform", "normal", "choice", "scale", "add"}


class Table:
    """A table that refuses unknown keys and values of the wrong type."""

    def __init__(self, entries: Any, keys: Iterable[str] | None = None) -> None:
        if not isinstance(entries, dict):
            raise InputError(f"expected a table, not {entries!r}.")
        self.entries: dict[str, Any] = entries
        if keys is not None:
            table_of(entries, keys)

    def text(self, key: str, options: Iterable[str] | None = None) -> str | None:
        value = self.entries.get(key)
        if value is not None and not isinstance(value, str):
            raise InputError(f"{key} must be text in quotes, not {value!r}.")
        if value is not None and options is not None and value not in options:
            raise InputError(f'{key} cannot be "{value}". {choices(value, options, "Its values")}')
        return value

    def number(self, key: str, default: Any = None, *, positive: bool = False) -> Any:
        value = self.entries.get(key)
        if value is None:
            return default
        if not is_number(value) or (positive and value <= 0):
            raise InputError(f"{key} must be a {'positive ' * positive}number, not {value!r}.")
        return value

    def many(self, key: str) -> list[Any]:
        """A list, where one item may stand for a list of one."""
        value = self.entries.get(key, [])
        return value if isinstance(value, list) else [value]


def read_toml(path: Path) -> dict[str, Any]:
    text = files.read_text(path, MOST_BYTES)
    with at(path):
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            hint = ' Write a path with "/", or in single quotes.' * (
                "\\" in str(error) or "hex" in str(error)
            )
            number = re.search(r"at line (\d+)", str(error))
            line = "\n    " + text.split("\n")[int(number[1]) - 1].strip()[:200] if number else ""
            raise InputError(f"not valid TOML: {error}.{hint}{line}") from None
        except RecursionError:
            raise InputError("its tables nest too deeply.") from None


def by_name(entries: Any, kinds: Container[str] = _KINDS) -> dict[str, Any]:
    """A table of named entries. TOML nests a name that lacks its quotes; this undoes that."""
    flat: dict[str, Any] = {}

    def add(name: str, value: Any, nested: bool) -> None:
        if nested and isinstance(value, Mapping) and value and not _SETTINGS & set(value):
            for key, inner in value.items():
                add(f"{name}.{key}", inner, nested)
        elif name in flat:
            raise InputError(f'"{name}" is given twice.')
        else:
            flat[name] = value

    for key, value in Table(entries).entries.items():
        add(key.strip(), value, key in kinds)
    return flat


def expanded(written: Any) -> str:
    """A path with `${VAR}` and a leading `~` filled in, and with forward slashes."""
    if not isinstance(written, str) or not written.strip() or "\0" in written:
        raise InputError(f"expected a path in quotes, not {written!r}.")

    def variable(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise InputError(
                f'"{written}" needs the environment variable {match[1]}, which is unset.'
            )
        value = os.environ[match[1]]
        # A relative folder in a variable means what it means in the shell that set it.
        return str(Path(value).resolve()) if match.start() == 0 and Path(value).exists() else value

    path = re.sub(r"\$\{(\w+)\}", variable, written.strip())
    return os.path.expanduser(path).replace("\\", "/")  # noqa: PTH111 (it may hold wildcards)
