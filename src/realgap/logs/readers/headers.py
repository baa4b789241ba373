"""What the heading of a column says: its name, its unit, and whether it may be a clock."""

import re

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1, "min": 60 * 10**9, "h": 3600 * 10**9}

_TIME_UNITS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|millisec(ond)?s?",
    "us": "[uμ]s|[uμ]secs?|micros|microsec(ond)?s?",
    "ns": "ns|nsecs?|nanos|nanosec(ond)?s?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
}
_SYMBOL = (
    r"(?:[kcmuμn]?(?:m|s|g|n|nm|v|a|w|j|t|pa|hz|rad|ah|wh|ohm|bar)|hpa|°[cf]?|deg[cf]?|degrees?"
    r"|rads?|radians?|revs?|rp[ms]|dps|turns?|met(?:er|re)s?|inch(?:es)?|in|ft|lbf?s?|kgf|psi|k|c"
    r"|volts?|amps?|newtons?|gauss|db|%|percent|counts?|ticks?|steps?|lsb|raw|pwm|px|fps|bool|ω|"
    + "|".join(_TIME_UNITS.values())
    + r")(?:\^?-?[123]|\*\*[23]|[²³])?"
)
_UNIT = re.compile(rf"(?:1/)?{_SYMBOL}(?:[/*·⋅. -]{_SYMBOL}){{0,3}}|-")
_BRACKETED = re.compile(r"(.*?)(\s*)(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL)
_CLOCK_WORD = re.compile(r"(date|up|run|sim|ros|unix|wall|sys)?time(stamps?|s)?|stamps?")
_HINT_WORD = re.compile(r"t|ts|clock|elapsed|epoch|date|utc|unix|ticks?|tiempo|temps|tempo|zeit")
_LONGEST = 300


def is_unit(text: str) -> bool:
    return len(text) < 30 and _UNIT.fullmatch(text.strip().casefold()) is not None


def split_unit(header: str) -> tuple[str, str | None]:
    """`angle [deg]` is (`angle`, `deg`); `W (IMU)` and `q[0]` are names with no unit."""
    header = header.strip()
    found = len(header) < _LONGEST and header.endswith(("]", ")")) and _BRACKETED.fullmatch(header)
    if not found or not found[1]:
        return header, None
    name, space, square, round_ = found.groups()
    inside = (square or round_ or "").strip()
    if is_unit(inside) or (space and square and inside and not inside.isdigit()):
        return name.rstrip("_"), inside
    return header, None


def fold(name: str) -> str:
    """A name without the differences that people do not mean: letter case and spacing."""
    return " ".join(name.casefold().split())


def words(name: str) -> list[str]:
    """The words of `TimeUS`, `header.stamp` or `vicon time`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def time_unit(spelling: str | None) -> str | None:
    """The key of NANOSECONDS that `spelling` means, if any."""
    folded = fold(spelling or "")
    return next((u for u, pattern in _TIME_UNITS.items() if re.fullmatch(pattern, folded)), None)


def suffix_unit(name: str) -> str | None:
    """The unit that ends a clock's name, as in `time_ms` or `millis`."""
    unit = time_unit("".join(words(name)[-1:]))
    return None if unit in ("min", "h") and len(name) < 4 else unit


def clock_likeness(name: str, unit: str | None) -> int:
    """2 for a heading that says "time" and no more, 1 for one that hints at it, else 0."""
    if time_unit(unit) is None and unit and is_unit(unit) and not re.match("tick|count|-", unit):
        return 0
    leaf = re.split(r"[/.](?=\S)", name)[-1]  # `timing/x` is no clock, but `time/s` is
    parts = words(name if time_unit(leaf) or leaf in ("data", "value") else leaf)
    named = [word for word in parts if not time_unit(word)]
    if len(named) == 1 and _CLOCK_WORD.fullmatch(named[0]):
        return 2
    if any(_CLOCK_WORD.fullmatch(word) for word in parts):
        return 1
    hints = [word for word in named if _HINT_WORD.fullmatch(word)]
    if hints and not (hints[0].startswith("tick") and len(named) > 1):  # `left_ticks`: an encoder
        return 1
    only_unit = not named and any(len(word) > 1 for word in parts)
    return int(only_unit or time_unit(unit) is not None)
