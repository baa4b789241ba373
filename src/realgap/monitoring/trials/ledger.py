"""What is kept in `history/trials/`.

No file there is ever changed. Each addition is one new file, written in one move, and the count
is made by merging them in order. So it needs no lock, and deleting a file undoes an addition.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from realgap import files
from realgap.errors import InputError, listed
from realgap.evaluation import Rate
from realgap.monitoring.trials.attempts import Attempt, Given, Prediction
from realgap.monitoring.trials.likeness import is_doubtful
from realgap.monitoring.trials.merging import Change, merged
from realgap.tasks.stamps import fingerprint


class Ledger:
    """The attempts and predictions in a folder, as they were when it was opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.attempts: list[Attempt] = []
        self.predictions: dict[str, Prediction] = {}  # by version, in lower case
        self._paths: dict[str, list[Path]] = {}  # by source
        self._last = 0
        files.settle(folder)
        for number, path in self._stored():
            with files.stored(path, "attempts") as document:
                self._take(_given(document), path)
            self._last = number
        for path in sorted(folder.glob("prediction-*.json")):
            with files.stored(path, "prediction") as document:
                name, rate = document["policy"], Rate(**document["success"])
                found = Prediction(name, document["fingerprint"], rate, document["tested_on"])
                self.predictions[name.casefold()] = found

    def require_clear(self, given: Given) -> None:
        """Refuse a table that would replace the rows of another one."""
        if is_doubtful(self.attempts, given):
            raise InputError(
                f"{given.source}: half or more of the attempts once read from this file are gone "
                "or changed. If it is a new table, give it another name. If it replaces the old "
                f"one, delete {self.files_of(given.source)} first."
            )

    def add(self, given: Given) -> Change:
        attempts, change = merged(self.attempts, given)
        if attempts != self.attempts:
            # Two calls at once may take one number. Their files differ unless their content is one.
            path = self.folder / f"attempts-{self._last + 1:06}-{fingerprint(given)}.json"
            files.store(path, "attempts", given)
            self.attempts, self._last = attempts, self._last + 1
            self._paths.setdefault(given.source, []).append(path)
        return change

    def keep(self, prediction: Prediction) -> Path:
        name = prediction.policy.casefold()
        path = self.folder / f"prediction-{fingerprint(name)}.json"
        files.store(path, "prediction", prediction)
        self.predictions[name] = prediction
        return path

    def files_of(self, *sources: str) -> str:
        return listed(str(path) for source in sources for path in self._paths.get(source, ()))

    def _take(self, given: Given, path: Path) -> None:
        self.attempts = merged(self.attempts, given)[0]
        self._paths.setdefault(given.source, []).append(path)

    def _stored(self) -> Iterator[tuple[int, Path]]:
        numbered = (
            (path.name.split("-")[1], path) for path in self.folder.glob("attempts-*-*.json")
        )
        yield from sorted((int(number), path) for number, path in numbered if number.isdecimal())


def _given(document: dict[str, Any]) -> Given:
    attempts = tuple(Attempt(**{**one, "keys": tuple(one["keys"])}) for one in document["attempts"])
    if any(attempt.success not in (True, False, None) for attempt in attempts):
        raise ValueError("a success is not true, false or null")
    return Given(
        document["kind"], document["source"], attempts, document["policy"], document["chosen"]
    )
