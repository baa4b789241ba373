"""Names of the form `<kind>.<name>.<quantity>[component]`, and the wildcard `*`."""

from collections.abc import Iterable
from typing import NamedTuple

from realgap.errors import InputError, choices


class Name(NamedTuple):
    kind: str
    owner: str  # may hold dots; empty for a global such as `world.wind[x]`
    quantity: str
    component: str  # empty for a scalar


def split(name: str) -> Name:
    kind, _, rest = name.partition(".")
    owner, _, last = rest.rpartition(".")
    quantity, _, component = last.partition("[")
    return Name(kind, owner, quantity, component.removesuffix("]"))


def whole(name: str) -> str:
    """A name without its component: `body.pole.com` for `body.pole.com[z]`."""
    component = split(name).component
    return name.removesuffix(f"[{component}]") if component else name


def matches(pattern: str, name: str) -> bool:
    """Whether `name` fits `pattern`, in which `*` alone is special: any text."""
    first, *rest = pattern.split("*")
    if not rest:
        return pattern == name
    if not name.startswith(first):
        return False
    position = len(first)
    for part in rest[:-1]:
        position = name.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return name.endswith(rest[-1]) and len(name) - len(rest[-1]) >= position


def select(pattern: str, names: Iterable[str], what: str = "parameter") -> list[str]:
    """The names that a pattern covers. A name without a component covers all its components."""
    names = list(names)
    found = [name for name in names if matches(pattern, name) or matches(pattern, whole(name))]
    if found:
        return found
    kind, owner, quantity, _ = split(pattern)
    of_kind = [split(name) for name in names if matches(kind, split(name).kind)]
    of_owner = [name for name in of_kind if matches(owner, name.owner)]
    if of_owner:
        valid = dict.fromkeys(
            f"{n.quantity}[{n.component}]" if n.component else n.quantity for n in of_owner
        )
        hint = choices(quantity, valid, f"Those of {kind}.{owner}")
    elif of_kind:
        hint = choices(owner, dict.fromkeys(n.owner for n in of_kind), f"The {kind} names")
    else:
        hint = choices(kind, dict.fromkeys(split(n).kind for n in names), "The kinds")
    raise InputError(f'no {what} is named "{pattern}". {hint}')
