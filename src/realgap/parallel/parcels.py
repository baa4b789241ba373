"""Python's objects on their way between this process and a cluster's workers.

They are pickled, for the user's own processes alone, and never written to a file. The nodes need
not share a file system: models hold their assets, and the user's own code travels as code.
"""

import functools
import io
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ray import cloudpickle

from realgap import plugins

_MEMOISED, _LOCK = type(functools.cache(len)), type(threading.Lock())


def packed(thing: object, key_of: Callable[[object], str | None]) -> bytes:
    """Where `key_of` gives a key for an object inside the thing, the key stands in for it."""

    class Packer(_Packer):
        def persistent_id(self, part: object) -> str | None:
            return key_of(part) if hasattr(type(part), "_sent_once") else None

    _send_own_code(len(sys.modules), next(reversed(sys.modules)))
    with io.BytesIO() as stream:
        Packer(stream).dump(thing)
        return stream.getvalue()


def unpacked(parcel: Any, find: Callable[[str], object]) -> Any:
    """`find` gives the object for each key in the parcel."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: str) -> object:
            return find(key)

    return Unpacker(io.BytesIO(parcel)).load()


class _Packer(cloudpickle.CloudPickler):
    """Also takes caches around functions, which arrive empty, and locks, which arrive open."""

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, functools.cached_property):
            return functools.cached_property, (part.func,), {"attrname": part.attrname}
        if isinstance(part, _MEMOISED) and not _is_importable(part):
            return _memoised, (part.__wrapped__, part.cache_parameters())
        if isinstance(part, _LOCK):
            return _lock, ()
        return super().reducer_override(part)


def _memoised(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _lock() -> object:
    return threading.Lock()


def _is_importable(function: Any) -> bool:
    module = sys.modules.get(function.__module__)
    named = getattr(module, getattr(function, "__name__", ""), None) is function
    return module is not None and named and not _is_own(module)


@functools.lru_cache(maxsize=1)
def _send_own_code(imported: int, latest: str) -> None:
    """Done again whenever its arguments show that a module has been imported."""
    for name, module in list(sys.modules.items()):
        named = isinstance(module, ModuleType) and vars(module).get("__name__") == name
        if named and _is_own(module):
            cloudpickle.register_pickle_by_value(module)


def _is_own(module: ModuleType) -> bool:
    """Whether it is the user's, and so cannot be expected on a node: anything not installed."""
    source = vars(module).get("__file__") or ""
    if module.__name__.partition(".")[0] == "realgap" or not source.endswith(".py"):
        return False
    return plugins.is_users(source) or not source.startswith(_installed())


@functools.cache
def _installed() -> tuple[str, ...]:
    folders = (folder for folder in sys.path if folder.endswith("-packages"))
    return (sysconfig.get_path("stdlib"), *site.getsitepackages(), *folders)
