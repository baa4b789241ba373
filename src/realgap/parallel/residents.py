"""Pieces that have a state, such as episodes that go on after the policy has changed.

On a cluster each lives in an actor. Every call is remembered, so if an actor is lost, the pieces
are made anew and put through the same calls, which brings them to the same state.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from realgap.parallel.pieces import CLUSTER, Piece, Result, side_by_side

if TYPE_CHECKING:
    from realgap.parallel.cluster import Cluster

Resident = TypeVar("Resident")
_HOSTED: dict[int, Any] = {}  # in an actor: its residents, by their place in the group


class Home(Generic[Resident]):
    """Holds one group of residents at a time, in this process."""

    def settle(self, make: Callable[[Piece], Resident], pieces: Sequence[Piece]) -> None:
        """Let `make(piece)` for each piece take the place of the group so far."""
        self._residents: list[Resident] = []
        self._residents += side_by_side(make, pieces, in_turn=True, here=True)

    def call(self, function: Callable[[Resident], Result]) -> list[Result]:
        """`function(resident)` for each. It may change the resident, and nothing else."""
        return list(side_by_side(function, self._residents, in_turn=True, here=True))

    def leave(self) -> None:
        self._residents = []


@contextmanager
def residents() -> Iterator[Home[Any]]:
    """A home, on the cluster if there is one. It holds on to that cluster's CPUs, so for its time
    other pieces run in this process."""
    cluster = CLUSTER.get()
    home: Home[Any] = _Actors(cluster) if cluster else Home()
    before = CLUSTER.set(None)
    try:
        yield home
    finally:
        CLUSTER.reset(before)
        home.leave()


class _Actors(Home[Resident]):
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster, self._actors, self._plan = cluster, list[Any](), (0, 0)

    def settle(self, make: Callable[[Piece], Resident], pieces: Sequence[Piece]) -> None:
        self._pieces, self._done = pieces, 0
        self._jobs = [self._cluster.parcel(partial(_settle, make))]
        # An actor takes seconds to start, so a few too many are kept.
        if not self._plan[0] / 2 < self._cluster.shares(len(pieces))[0] <= self._plan[0]:
            self.leave()

    def call(self, function: Callable[[Resident], Result]) -> list[Result]:
        from realgap.parallel.cluster import RETRIES, Lost

        self._jobs.append(self._cluster.parcel(partial(_call, function)))
        for _ in range(RETRIES):
            try:
                return self._catch_up()
            except Lost:
                self.leave()
        return self._catch_up()

    def leave(self) -> None:
        import ray

        for actor in self._actors if self._actors and self._cluster.reachable else ():
            ray.kill(actor)
        self._actors, self._plan, self._done = [], (0, 0), 0

    def _catch_up(self) -> list[Any]:
        """Do the jobs that the actors have not done, and give the results of the last."""
        import ray

        from realgap.parallel.worker import Host

        cluster = self._cluster
        if not self._actors:
            self._plan = count, threads = cluster.shares(len(self._pieces))
            self._actors = [ray.remote(num_cpus=threads)(Host).remote() for _ in range(count)]
        for job in self._jobs[self._done :]:
            given = self._pieces if job is self._jobs[0] else [None] * len(self._pieces)
            orders = [
                actor.serve.remote(*cluster.order(job, placed, self._plan[1]))
                for actor, placed in zip(itertools.cycle(self._actors), enumerate(given))
            ]
            results = [cluster.result(order, self._require_room) for order in orders]
        self._done = len(self._jobs)
        return results

    def _require_room(self, cpus: Sequence[int]) -> None:
        """Actors that were meant for a node that has gone since would wait for ever."""
        from realgap.parallel.cluster import Lost

        count, threads = self._plan
        if cpus and sum(own // threads for own in cpus) < count:
            raise Lost("the Ray cluster keeps losing its nodes.")


def _settle(make: Callable[[Piece], object], placed: tuple[int, Piece]) -> None:
    _HOSTED[placed[0]] = make(placed[1])


def _call(function: Callable[[Any], Result], placed: tuple[int, None]) -> Result:
    return function(_HOSTED[placed[0]])
