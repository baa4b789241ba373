"""The one error that bad input raises, and the wording that its messages share."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_MOST_LISTED = 20


class InputError(ValueError):
    """Something the user gave is wrong. The message names the place, the cause and the way out."""


class StorageError(InputError):
    """A file is from a newer realgap, or cannot be written. It is never passed over."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        kind = StorageError if isinstance(error, StorageError) else InputError
        raise kind(f"{place}: {error}") from None


def expect(value: object, kind: type, advice: str = "") -> None:
    """Raise InputError for an argument of the wrong kind, as where two were swapped."""
    if not isinstance(value, kind):
        given = "None" if value is None else f"a {type(value).__name__}"
        raise InputError(f"expected a {kind.__name__}, not {given}. {advice}".strip())


def listed(names: Iterable[str]) -> str:
    """Names joined by commas, cut short where there are too many to read."""
    names = list(names)
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def several(count: int, what: str) -> str:
    """`1 row`, `2 rows`; also `2 parties` and `2 people`."""
    plural = re.sub(r"(?<=[^aeiou])ys$", "ies", f"{what}s").replace("persons", "people")
    return f"{count:,} {what if count == 1 else plural}"


def percent(share: float, decimals: int = 0) -> str:
    return f"{100 * share:.{decimals}f} %"


def choices(wrong: str, valid: Iterable[str], what: str) -> str:
    """The answer to a wrong name: the nearest valid one, then `what` ("Its joints") there are."""
    valid = list(valid)
    if not valid:
        return f"{what}: none."
    folded = {name.casefold(): name for name in valid}
    near = difflib.get_close_matches(wrong.casefold(), folded, n=1, cutoff=0.7)
    hint = f'Did you mean "{folded[near[0]]}"? ' if near else ""
    return f"{hint}{what} are {listed(valid)}."


def table_of(entries: Any, keys: Iterable[str]) -> Mapping[str, Any]:
    """`entries`, if it is a table with none but these keys."""
    keys = list(keys)
    if not isinstance(entries, Mapping):
        raise InputError(f"expected a table of {listed(keys)}, not {entries!r}.")
    for key in (key for key in entries if key not in keys):
        raise InputError(f'there is no key "{key}" here. {choices(str(key), keys, "The keys")}')
    return entries
