"""MuJoCo's profiler, whose readings of the clock are up to half of a small robot's step."""

import ctypes
import functools
import sys

import mujoco
from mujoco import _functions


@functools.cache
def stop_profiler() -> None:
    """Clear the timer that the Python bindings install, unless the user has set their own.

    It is one for the process, so `MjData.timer` stays at 0 until `mujoco.set_mjcb_time(None)`.
    Since that call puts the bindings' timer back, only the C library's variable can clear it.
    """
    # Windows does not find a symbol through the module that links to its library.
    if sys.platform != "win32" and mujoco.get_mjcb_time() is None:
        ctypes.c_void_p.in_dll(ctypes.CDLL(_functions.__file__), "mjcb_time").value = None
