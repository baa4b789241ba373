"""Days and times of day, as people write them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta

from realgap.errors import InputError
from realgap.logs.readers.dates import ORDERS

_CLOCK = re.compile(
    r"(?:^|T|,? |_)(\d{1,2})(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?|(?= ?[AP]\.?M)) ?(?:([AP])\.?M\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:[-+]\d\d:?(?:\d\d)?)?$",
    re.IGNORECASE | re.ASCII,
)
_IN_NAME = re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)(?!\d)")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(st|nd|rd|th)\b", re.I)
_SERIAL = re.compile(r"[345]\d{4}")  # a spreadsheet's count of days, from 1982 to 2064
_LABEL = re.compile(r"(day )?\d{1,3}|(mon|tues|wednes|thurs|fri|satur|sun)day", re.IGNORECASE)


def parted(cell: str) -> tuple[str, str]:
    """A cell's date as it is typed, and its time of day as 14:30:00. The wall clock counts."""
    if not (found := _CLOCK.search(cell)):
        return cell, ""
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4].upper() == "P")
    if hour > 23 or minute > 59 or second > 59:
        raise InputError(f'"{cell}" is no time of day. Write it as 14:30.')
    return cell[: found.start()], f"{hour:02}:{minute:02}:{second:02}"


def seconds(clock: str) -> float:
    """Since midnight, for a time of day as `parted` gives it."""
    hour, minute, second = map(float, clock.split(":"))
    return 3600 * hour + 60 * minute + second


def days(typed: Mapping[str, str]) -> dict[str, str]:
    """Each typed date as 2025-03-14, given the place of each. "Day 2" stays a label."""
    readings = {text: _readings(text) for text in typed if not _LABEL.fullmatch(text)}
    for text, own in readings.items():
        if not own:
            raise InputError(f'{typed[text]}: "{text}" is no date. Write it as 2025-03-14.')
    # One date such as 14/03/2025 settles the order of the others.
    proven = {order for own in readings.values() if len(own) == 1 for order in own}
    found = {text: text.casefold() for text in typed}
    for text, own in readings.items():
        meant = {day for order, day in own.items() if order in proven} or set(own.values())
        if len(meant) > 1:
            raise InputError(
                f'{typed[text]}: "{text}" may be {" or ".join(sorted(meant))}. '
                "Write the dates with the year first."
            )
        found[text] = meant.pop()
    return found


def _readings(text: str) -> dict[str, str]:
    """The days that it may mean, by the order of its first two parts."""
    if _SERIAL.fullmatch(text):
        return {"serial": str(date(1899, 12, 30) + timedelta(int(text)))}
    parts, found = " ".join(re.findall(r"[^\W_]+", _WEEKDAY.sub("", text))), {}
    for order in ORDERS:
        if order.startswith("%y") or (order.startswith("%m") and "." in text):
            continue  # nobody types 25/03/14 for 2025, or the month first with points
        if order == "%Y%m%d" and len(parts) != 8:
            continue
        with suppress(ValueError):
            found[order[:5].lower()] = str(datetime.strptime(parts, order).date())
    return found


def in_name(name: str) -> tuple[str, str]:
    """The day and time in a file's name, as in run-20250314-093000.csv; else both are empty."""
    if found := _IN_NAME.search(name):
        with suppress(ValueError):
            moment = datetime.strptime(" ".join(found.groups()), "%Y %m %d %H %M %S")
            return str(moment.date()), str(moment.time())
    return "", ""
