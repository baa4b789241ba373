"""Joining a Ray cluster, or starting one that nothing outside this machine can reach."""

import logging
import os
import re
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from realgap import extras
from realgap.errors import InputError, listed, several
from realgap.parallel.janitor import Janitor
from realgap.parallel.pieces import CLUSTER, thread_count
from realgap.progress import logger

_TESTED = "ray==2.61.*"


@contextmanager
def on_ray(address: str) -> Iterator[None]:
    """Inside, fits, training, stress tests and renders are spread over a Ray cluster.

    `address` is its head's HOST:PORT; "auto" for the one that this machine belongs to, or that
    this program has joined already; or "local" to start one on loopback for this time.
    Results are those that this process would give alone. It needs the extra `ray`.
    """
    extras.require("ray", "--ray")
    import ray

    from realgap.parallel.cluster import Cluster, ClusterError

    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.enter_context(_started() if address == "local" else _joined(address))
        elif address != "auto":
            raise InputError('this program has joined a Ray cluster already. Use it with "auto".')
        cluster = Cluster(ray.get_runtime_context().gcs_address)
        stack.callback(cluster.close)
        nodes, cpus = len(cluster.cpus), sum(cluster.cpus)
        logger.info(f"On Ray: {several(cpus, 'CPU')} in {several(nodes, 'node')}")
        stack.callback(CLUSTER.reset, CLUSTER.set(cluster))
        try:
            yield
        except (ClusterError, ray.exceptions.RayError) as error:
            raise InputError(str(error)) from error


@contextmanager
def loopback_only() -> Iterator[None]:
    """While Ray starts, keep it from listening or calling beyond this machine.

    It has no settings for all of that. Left alone, it finds its address by a route to 8.8.8.8 and
    listens on every interface. Its API server starts even with no dashboard, and asks three clouds'
    metadata services where it runs, even with usage statistics off. Under `uv run` it would copy
    the working folder to every node.
    """
    environment = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    constants: dict[str, Any] = {
        "ENABLE_RAY_CLUSTER": False,
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,
    }
    unstarted = ("start_api_server", "start_monitor", "start_log_monitor")
    patches = (
        mock.patch.multiple("ray._private.ray_constants", **constants),
        mock.patch.multiple("ray._private.node.Node", **dict.fromkeys(unstarted, mock.DEFAULT)),
    )
    with warnings.catch_warnings(), mock.patch.dict(os.environ, environment), ExitStack() as stack:
        try:
            for patch in patches:
                stack.enter_context(patch)
        except (AttributeError, ImportError):
            raise InputError(
                "--ray: this release of Ray cannot be kept from calling beyond the machine. "
                f"Upgrade realgap, or run `{extras.installing(_TESTED)}`."
            ) from None
        warnings.filterwarnings("ignore", "os.fork")  # JAX's; each fork becomes a program at once
        yield


@contextmanager
def _started() -> Iterator[None]:
    settings = {
        "num_cpus": thread_count(),
        "num_gpus": 0,
        "resources": {"TPU": 0},  # one that it found would be looked up in a metadata service
        "include_dashboard": False,
        "_system_config": {
            "automatic_object_spilling_enabled": False,  # no pickle goes to a file
            "kill_idle_workers_interval_ms": 0,  # a new one would import everything again
            "worker_niceness": 0,
        },
    }
    with Janitor() as janitor, _connected("local", _temp_dir=janitor.folder, **settings):
        janitor.note()
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    from ray._private.services import find_gcs_addresses

    from realgap.parallel.cluster import answers

    find_gcs_addresses.cache_clear()  # type: ignore[attr-defined]
    heads = sorted(find_gcs_addresses())  # of the clusters that this machine is a node of
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS", "auto")
    if address == "auto":
        if len(heads) != 1:
            which = f"several Ray clusters: {listed(heads)}" if heads else "no Ray cluster"
            raise InputError(f"--ray auto: this machine is a node of {which}. Give HOST:PORT.")
        (address,) = heads
    form = re.fullmatch(r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*|\[[\da-fA-F:.]+\]):(\d{1,5})", address)
    if not form or int(form[1]) >= 2**16:
        raise InputError(
            f'--ray "{address}" is no address. Give local, auto, or the HOST:PORT that '
            "`ray start --head` printed, whose port is usually 6379."
        )
    if not answers(address):
        raise InputError(f"--ray {address}: nothing answers there. Is the cluster's head running?")
    if not any(head.endswith(f":{form[1]}") for head in heads):
        raise InputError(
            f"--ray {address}: this machine is no node of a Ray cluster there. Run realgap on a "
            f"node, or make this one by `ray start --address={address} --num-cpus=0`."
        )
    with _connected(address):
        yield


@contextmanager
def _connected(address: str, **settings: Any) -> Iterator[None]:
    import ray

    on_term = signal.getsignal(signal.SIGTERM)
    try:
        try:
            with loopback_only():
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **settings)
        except (ConnectionError, RuntimeError) as error:
            raise InputError(f"--ray {address}: {' '.join(str(error).split())}") from error
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_term)  # Ray has put its own handler there
        yield
    finally:
        ray.shutdown(wait_for_processes=True)
