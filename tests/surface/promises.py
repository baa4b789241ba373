"""What docs/reference/public.txt promises, and whether what is offered keeps it."""

import ast
import re
import textwrap
from pathlib import Path

FILE = Path(__file__).parents[2] / "docs" / "reference" / "public.txt"
_CLOSED = "internal"  # a signature that ends in **internal has more arguments, which are not public
_HEADS = {
    "Python": r"([\w.]+)(.*)",
    "Commands": r"(realgap\S*(?: [a-z]+)*)(.*)",
    "Project file": r"(.*)()",
    "Parameters and signals": r"(.*)()",
    "JSON": r"(.*)()",
}


def parsed(text):
    """{section: {entry: {member: detail}}}, where the member "" is the entry itself."""
    sections, entry = {}, {}
    for line in re.sub(r"\n {8}", " ", text).splitlines():
        if line.startswith("== "):
            section = sections[title := line.strip("= ")] = {}
        elif line.startswith("    "):
            listed = re.fullmatch(r"[^ (]+(, [^ (]+)*,?", line := line.strip())
            members = line.strip(",").split(", ") if listed else [line]
            entry.update(re.fullmatch(r"([^ (]+)(.*)", member).groups() for member in members)
        elif line and line[0] != "#":
            name, detail = re.fullmatch(_HEADS[title], line).groups()
            entry = section[name] = {"": detail}
    return sections


def written(sections, preface=""):
    lines = [preface.rstrip()]
    for title, entries in sections.items():
        lines += ["", f"== {title} ==", ""]
        for name, members in entries.items():
            bare = ", ".join(member for member, detail in members.items() if member and not detail)
            lines += _wrapped(name + members[""], "", 8) + _wrapped(bare, "    ", 4)
            for member, detail in members.items():
                lines += _wrapped(member + detail, "    ", 8) if member and detail else []
    return "\n".join(lines) + "\n"


def _wrapped(text, indent, hanging):
    settings = {"break_on_hyphens": False, "break_long_words": False}
    return textwrap.wrap(
        text, 100, initial_indent=indent, subsequent_indent=" " * hanging, **settings
    )


def broken(promised, offered):
    """A line for each promise that is no longer kept."""
    found = []
    for title in offered:
        for name, members in promised[title].items():
            if (now := offered[title].get(name)) is None:
                found.append(f"{name} is gone")
                continue
            for member, detail in members.items():
                place = f"{name} {member}".strip()
                if member not in now:
                    found.append(f"{place} is gone")
                elif not (
                    _serves(detail, now[member], constructor=not member)
                    if title == "Python"
                    else _takes_same(detail, now[member])
                ):
                    found.append(f"{place}{detail} has become {place}{now[member]}")
    return found


def recorded(promised, offered):
    """The promises with all that has been added, but for new members of a class that is listed."""
    sections = dict(promised)
    for title, entries in offered.items():
        sections[title] = dict(entries)
        for name, now in entries.items() if title == "Python" else ():
            if name in promised[title]:
                was = promised[title][name]
                sections[title][name] = {m: _grown(was[m], now[m], m) for m in now if m in was}
            elif " is " in now[""]:  # its members are its base's
                sections[title][name] = {"": now[""]}
    return sections


def unprinted(promised, words, document):
    """The promised keys that the JSON of this command line lacks, in the nearest of its forms."""
    named = [(name.partition(",")[0].split()[1:], keys) for name, keys in promised["JSON"].items()]
    forms = [(own, keys) for own, keys in named if own[0] == words[0] and set(own) <= set(words)]
    most = max((len(own) for own, _ in forms), default=0)
    lacking = (
        [key for key in keys if key and not _holds(document, key.split("."))]
        for own, keys in forms
        if len(own) == most
    )
    return min(lacking, key=len, default=[])


def _holds(document, path):
    if not path or document is None:
        return True
    if isinstance(document, list):
        return all(_holds(part, path) for part in document)
    if not isinstance(document, dict):
        return False
    keys = document if path[0] == "*" else path[:1]
    return all(key in document and _holds(document[key], path[1:]) for key in keys)


def _grown(was, now, member):
    if f"**{_CLOSED}" in was:
        return was
    hidden = not member and not was.startswith("(")  # a constructor that is not public
    return _parts(now)[1] if hidden else now


def _parts(detail):
    """A signature, and what follows it."""
    return re.fullmatch(r"(\(.*\))?(.*)", detail).groups("")


def _serves(was, now, constructor):
    """Whether every call that fitted the signature `was` does the same with `now`."""
    (old, old_kind), (new, new_kind) = _parts(was), _parts(now)
    if old_kind and old_kind != new_kind:
        return False
    if not (old and new):
        return not old and (constructor or not new)
    (order, defaults, stars), (new_order, new_defaults, new_stars) = map(_arguments, (old, new))
    return (
        order == new_order[: len(order)]
        and stars - {_CLOSED} <= new_stars
        and all(n in new_defaults and d in (None, new_defaults[n]) for n, d in defaults.items())
        and all(default for name, default in new_defaults.items() if name not in defaults)
    )


def _arguments(signature):
    """The names to be given by position, each name's default or None, and those with stars."""
    given = ast.parse(f"def f{signature}: ...").body[0].args
    order = [argument.arg for argument in (*given.posonlyargs, *given.args)]
    names = [*order, *(argument.arg for argument in given.kwonlyargs)]
    defaults = [*[None] * (len(order) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    shown = {n: d and ast.unparse(d) for n, d in zip(names, defaults, strict=True)}
    return order, shown, {star.arg for star in (given.vararg, given.kwarg) if star}


def _takes_same(was, now):
    """Whether a command or flag takes what it took. Only optional words may have been added."""
    old, new = (re.sub(r"[A-Z][A-Z_:=-]*", "X", detail) for detail in (was, now))
    return bool(re.fullmatch(re.escape(old) + r"( \[X(\.\.\.)?\])*", new))
