"""The device that both Warp and JAX use, or what is missing for that."""

import os
from typing import Any

import jax
import warp as wp

from realgap import extras
from realgap.errors import InputError
from realgap.worlds.devices import CPU, WARP_CPU

_WITHOUT = f'The device "{CPU}" needs no GPU, and "{WARP_CPU}" runs this back end without one.'


def find(name: str, ordinal: int | None) -> tuple[Any, Any]:
    """Warp's and JAX's handles of a GPU, or of the CPU without an `ordinal`."""
    # Else JAX takes three quarters of the GPU's memory at once, and Warp must live on the rest.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)  # it prints to standard output
    wp.init()
    if ordinal is None:
        return wp.get_device("cpu"), jax.devices("cpu")[0]
    major = (wp.get_cuda_toolkit_version() or (13,))[0]
    line = "`" + extras.installing(f"jax[cuda{major}]=={jax.__version__}") + "`"
    if not (count := wp.get_cuda_device_count()):
        raise InputError(
            f'the device "{name}" needs an NVIDIA GPU with a driver for CUDA {major}, and Warp '
            f"finds none. With one, also install JAX's CUDA build: {line}. {_WITHOUT}"
        )
    if ordinal >= count:
        last = f' to "cuda:{count - 1}"' * (count > 1)
        raise InputError(f'there is no device "{name}". This machine has "cuda:0"{last}.')
    try:
        return wp.get_cuda_device(ordinal), wp.device_to_jax(f"cuda:{ordinal}")
    except RuntimeError:
        raise InputError(
            f'the device "{name}" needs the CUDA build of JAX, and this JAX cannot use the GPU. '
            f"Run {line}, and leave JAX_PLATFORMS unset. {_WITHOUT}"
        ) from None
