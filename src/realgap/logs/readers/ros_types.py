"""Decoders for the message types that a bag defines.

rosbags turns a definition into Python source and runs it. So it is handed only definitions that
have been reduced to plain identifiers and bounded sizes: no text from a bag reaches that source.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype

from realgap.errors import InputError
from realgap.logs.readers import limits

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_TYPE_NAME = re.compile(rf"{_IDENTIFIER.pattern}(/{_IDENTIFIER.pattern})+")
_CONSTANT = re.compile(r"\s*[^\s=]+\s+\w+\s*=")
_QUOTED_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SEPARATOR = "=" * 80


@dataclass(frozen=True)
class Channel:
    """A topic, as one storage file declares it."""

    topic: str
    type: str
    encoding: str  # of the messages: "cdr", "ros1" or "json"
    definition: str = ""
    idl: bool = False


def decoder(channel: Channel) -> Callable[[bytes], Any]:
    """What turns the channel's bytes into a message. Raises if nothing can."""
    if channel.encoding == "json":
        return json.loads
    if channel.encoding not in ("cdr", "ros1"):
        raise InputError(f"its messages are encoded as {channel.encoding[:30]}")
    name = normalize_msgtype(channel.type)
    store = _store(name, channel.definition, channel.idl, channel.encoding)
    if name not in store.types:
        raise InputError(f"the bag does not define its type, {name[:80]}")
    store.get_msgdef(name)
    decode = store.deserialize_cdr if channel.encoding == "cdr" else store.deserialize_ros1
    return lambda raw: decode(raw, name)


@lru_cache(maxsize=64)
def _store(name: str, definition: str, idl: bool, encoding: str) -> Any:
    if not definition.strip():  # Before Iron, SQLite bags held no definitions.
        return get_typestore(Stores.ROS2_HUMBLE if encoding == "cdr" else Stores.ROS1_NOETIC)
    limits.hold(len(definition), limits.DEFINITION_BYTES, "characters of definition")
    if not _TYPE_NAME.fullmatch(name):
        raise InputError("its type has no valid name")
    parsed: dict[str, Any] = {}
    if idl:
        if re.search(r"<<|\*", _QUOTED_OR_COMMENT.sub("", definition)):
            raise InputError("its definition holds arithmetic, which is not evaluated")
        for part in re.split(rf"(?m)^{_SEPARATOR}\nIDL: .*\n", definition):
            parsed |= get_types_from_idl(part) if part.strip() else {}
    else:
        lines = (line.partition("#")[0].strip() for line in definition.splitlines())
        text = "".join(f"{line}\n" for line in lines if line and not _CONSTANT.match(line))
        parsed |= get_types_from_msg(text, name)
    store = get_typestore(Stores.EMPTY)
    types: Any = {n: ([], fields) for n, (_, fields) in parsed.items() if n not in store.types}
    sizes = dict.fromkeys(store.types, 2)
    for type_name in types:
        limits.hold(_size(type_name, types, sizes, 0), limits.COLUMNS, "fields in one message")
    store.register(types)
    return store


def _size(name: str, types: dict[str, Any], sizes: dict[str, int], depth: int) -> int:
    """How many steps of generated code one message takes. Checks every name on the way."""
    if name in sizes:
        return sizes[name]
    limits.hold_depth(depth)
    if not _TYPE_NAME.fullmatch(name) or name not in types:
        raise InputError(f"the bag does not define the type {name[:80]!r}")
    total = 1
    for field, (kind, detail) in types[name][1]:
        count = 1
        if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            fixed = kind == Nodetype.ARRAY
            (kind, detail), length = detail
            if type(length) is not int or length < 0:
                raise InputError(f"the array {field[:80]!r} has no valid length")
            count = length if fixed else 1
        if not _IDENTIFIER.fullmatch(field):
            raise InputError(f"{field[:80]!r} is not the name of a field")
        if kind == Nodetype.NAME:
            total += count * _size(detail, types, sizes, depth + 1)
        elif kind == Nodetype.BASE and _IDENTIFIER.fullmatch(detail[0]) and type(detail[1]) is int:
            total += count if detail[0] == "string" else 1
        else:
            raise InputError(f"the field {field!r} has no valid type")
    sizes[name] = total
    return total
