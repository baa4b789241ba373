"""The driver's side of a Ray cluster: it sends pieces, and takes their results in order."""

import itertools
import pickle
import re
import socket
import sys
import time
import traceback
import uuid
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError

from realgap.parallel.parcels import packed, unpacked
from realgap.parallel.software import processor, software
from realgap.parallel.worker import Order, Reply, serve
from realgap.progress import logger

RETRIES = 5  # of a piece whose worker dies
_AHEAD = 4  # pieces for each CPU that are out at once; a cluster that can grow sees them wait
_LOOK_EVERY = 1.0  # s
_HEAD_PATIENCE = 10.0  # s; after 60, Ray would end this process itself


class ClusterError(RuntimeError):
    """The cluster failed. It becomes an InputError only on leaving `on_ray`, or a stage might take
    it for a fault of its input: name the project file, or pass over a candidate and go on."""


class Lost(ClusterError):
    """A piece was lost with its worker."""


class Parcel(NamedTuple):
    key: str
    stored: dict[str, Any]  # Ray's references to it and to all that it needs, by key


class _OnNode(Exception):
    """The traceback that an error had on a worker."""


class Cluster:
    """Ray is connected, to the head at `address`."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._task = ray.remote(max_retries=RETRIES)(serve)
        self._sent: dict[int, Parcel] = {}
        self._originals: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        self._processors = {processor()}
        self._warned: set[object] = set()  # as in one process, each warning is shown once
        self._looked, self._cpus = -np.inf, [1]
        total = ray.cluster_resources().get("CPU", 0)
        self._free = ray.available_resources().get("CPU", 0) / total if total else 1.0

    def map(self, work: Callable[[Any], Any], pieces: Sequence[Any]) -> Generator[Any, None, None]:
        """After an error or Ctrl-C no more is sent, and the pieces that are out run to their end.

        They are never cancelled: Ray aborts this process if a cancel meets the piece's reply.
        """
        job, (_, threads) = self.parcel(work), self.shares(len(pieces))
        task = self._task.options(num_cpus=threads)
        orders = (task.remote(*self.order(job, piece, threads)) for piece in pieces)
        begun: deque[Any] = deque()
        while True:
            room = _AHEAD * max(sum(self.cpus), 1) - len(begun)
            begun.extend(itertools.islice(orders, max(room, 0)))
            if not begun:
                return
            yield self.result(begun.popleft())

    def close(self) -> None:
        """Let go of what was sent."""
        self._sent.clear()

    @property
    def reachable(self) -> bool:
        """If not, a call to Ray would wait for a minute, and then end this process."""
        return ray.is_initialized() and answers(self.address)

    @property
    def cpus(self) -> list[int]:
        """Those of each node that has any. Nodes may come and go."""
        if time.monotonic() - self._looked > _LOOK_EVERY:
            self._require_head()
            counts = (int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
            before, self._cpus = self._cpus, [count for count in counts if count]
            self._looked = time.monotonic()
            if before and not self._cpus:
                logger.warning("the Ray cluster has no CPUs. Waiting for a node to join.")
        return self._cpus

    def shares(self, pieces: int) -> tuple[int, int]:
        """How many of so many pieces can run at once, and the threads of each.

        Few pieces get many threads, but no more than any node had free when we came.
        """
        cpus = [max(int(count * self._free), 1) for count in self.cpus] or [1]
        threads = max(min(cpus) // -(-max(pieces, 1) // len(cpus)), 1)
        return min(pieces, sum(count // threads for count in cpus)), threads

    def parcel(self, thing: object) -> Parcel:
        """Put a thing where the workers can fetch it."""
        content, stored = self._packed(thing, whole=thing)
        key = uuid.uuid4().hex
        # An array is read in place, so a worker that has the thing already copies nothing.
        return Parcel(key, {**stored, key: ray.put(np.frombuffer(content, np.uint8))})

    def order(self, job: Parcel, piece: object, threads: int) -> tuple[Any, ...]:
        """The arguments of `worker.serve`."""
        content, stored = self._packed(piece)
        stored |= job.stored
        return software(), Order(job.key, content, threads, list(stored)), *stored.values()

    def result(self, order: Any, meanwhile: Callable[[list[int]], None] | None = None) -> Any:
        """Wait for a piece, and behave as if it had run here. `meanwhile` is shown the CPUs."""
        while not ray.wait([order], timeout=_LOOK_EVERY)[0]:
            cpus = self.cpus
            if meanwhile:
                meanwhile(cpus)
        reply: Reply = unpacked(self._fetched(order), self._originals.__getitem__)
        for text, stream in zip(reply.printed, (sys.stdout, sys.stderr), strict=True):
            stream.write(text)
        for warning in reply.warned:
            if warning not in self._warned:
                self._warned.add(warning)
                warnings.warn_explicit(*warning)
        for level, message in reply.logged:
            logger.log(level, message)
        if reply.processor not in self._processors:
            self._processors.add(reply.processor)
            logger.warning(
                f"a node's processor ({reply.processor}) is not this machine's ({processor()}). "
                "It may round otherwise, so the same seed may not give the same result again."
            )
        if reply.error:
            frames = [traceback.FrameSummary(*frame) for frame in reply.frames]
            reply.error.frames_elsewhere = frames  # type: ignore[attr-defined]
            raise reply.error from _OnNode("\n" + "".join(traceback.format_list(frames)))
        return reply.result

    def _fetched(self, order: Any) -> bytes:
        try:
            return ray.get(order)
        except RayTaskError as error:
            node = "".join(re.findall(r"ip=([^,)]+)", str(error))[:1])
            raise ClusterError(
                f"the node {node} cannot work for this machine: {_last_line(error.cause)}. "
                "Every node needs the same versions of realgap and its extras."
            ) from None
        except RayError as error:
            self._require_head()
            raise Lost(
                f"the Ray cluster lost a piece of work again and again ({type(error).__name__}). "
                "Its nodes may lack memory, or the work may crash without --ray too."
            ) from error

    def _packed(self, thing: object, whole: object = None) -> tuple[bytes, dict[str, Any]]:
        stored: dict[str, Any] = {}

        def key_of(part: object) -> str | None:
            if part is whole:
                return None
            parcel = self._sent.get(id(part)) or self._send(part)
            stored.update(parcel.stored)
            return parcel.key

        try:
            return packed(thing, key_of), stored
        except (TypeError, pickle.PicklingError) as error:
            raise ClusterError(
                f"the work cannot be sent to the cluster: {error}. In your own task, effect or "
                "policy, make such an object where it is used, not in the module or a setting."
            ) from error

    def _send(self, part: object) -> Parcel:
        self._sent[id(part)] = parcel = self.parcel(part)
        self._originals[parcel.key] = part
        weakref.finalize(part, self._sent.pop, id(part), None)
        return parcel

    def _require_head(self) -> None:
        began = time.monotonic()
        while not answers(self.address):
            if time.monotonic() - began > _HEAD_PATIENCE:
                raise ClusterError(
                    f"the head of the Ray cluster, at {self.address}, no longer answers. "
                    "The results that were finished are kept."
                )
            time.sleep(_LOOK_EVERY)


def answers(address: str) -> bool:
    """Whether anything listens at HOST:PORT."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=3).close()
    except OSError:
        return False
    return True


def _last_line(error: BaseException) -> str:
    return str(error).strip().splitlines()[-1].rstrip(".")
