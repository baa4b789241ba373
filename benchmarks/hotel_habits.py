"""The hidden habits of the simulated hotel, and the table that its staff keep of them."""

import datetime
import math
from typing import NamedTuple

import numpy as np

HOUR = 3600.0
WIDTH = 2.6  # m, of the corridor, which runs along y = 0
FIRST_DAY = datetime.datetime(2026, 3, 2)
_OFF_WALL = 0.05  # m


class Habit(NamedTuple):
    thing: str
    place: str
    x: float
    y: float  # on a wall of the corridor, the thing is parked against that wall
    degrees: float
    size: tuple[float, float]
    hours: tuple[float, float]  # at which it comes and goes
    chance: float  # of a day
    scatter: tuple[float, float, float]  # deviations from day to day: m, degrees and hours
    follows: str = ""  # it comes only on the days of this other habit


class Stay(NamedTuple):
    """A thing on one day."""

    habit: Habit
    since: float  # s since midnight
    until: float
    x: float
    y: float
    yaw: float

    @property
    def blocked(self) -> float:
        """The share of the corridor from its wall to its far corner."""
        return (_across(self.habit.size, self.yaw) + _OFF_WALL) / WIDTH


HABITS = {
    "west": Habit("cart", "room 104", 11, 1.3, 55, (1.45, 0.55), (9, 12.5), 0.9, (0.3, 6, 0.2)),
    "east": Habit(
        "cart", "room 107", 17.5, -1.3, 125, (1.45, 0.55), (13, 16.5), 0.9, (0.3, 6, 0.2)
    ),
    "trolley": Habit("trolley", "lobby", 3.8, -2, 0, (1.1, 0.65), (10, 12), 0.6, (0.1, 8, 0.5)),
    "glare": Habit("glare", "window", 20.5, 0, 0, (4, 2.6), (14.7, 16.2), 0.8, (0, 0, 0.05)),
    "cat": Habit(
        "cat", "window", 20.4, 0.4, 90, (0.45, 0.25), (14.9, 16.2), 0.8, (0.25, 40, 0.1), "glare"
    ),
}


def day(habits: dict[str, Habit], rng: np.random.Generator) -> dict[str, Stay]:
    stays: dict[str, Stay] = {}
    for name, habit in habits.items():
        if rng.random() > habit.chance or (habit.follows and habit.follows not in stays):
            continue
        metres, degrees, hours = habit.scatter
        x, y = rng.normal((habit.x, habit.y), metres)
        yaw = math.radians(rng.normal(habit.degrees, degrees))
        if abs(habit.y) == WIDTH / 2:
            y = habit.y - math.copysign(_across(habit.size, yaw) / 2 + _OFF_WALL, habit.y)
        stays[name] = Stay(habit, *HOUR * rng.normal(habit.hours, hours), x, y, yaw)
    return stays


def staff_table(habits: dict[str, Habit], rng: np.random.Generator, days: int = 21) -> str:
    """Kept by eye: one stay in seven is missed, and the rest is off by about 10°, 15 cm and ten
    minutes, and then rounded."""

    def judged(value: float, error: float, step: float) -> float:
        return step * round(rng.normal(value, error) / step)

    lines = ["date,time,until,what,place,x,y,angle,length,width"]
    for number in range(days):
        midnight = FIRST_DAY + datetime.timedelta(number)
        lines.append(f"{midnight:%F},08:00,18:00,watched,,,,,,")
        for stay in sorted(day(habits, rng).values(), key=lambda stay: stay.since):
            if rng.random() < 1 / 7:
                continue
            times = sorted(judged(time, 600, 300) for time in (stay.since, stay.until))
            cells = [
                f"{midnight:%F}",
                *(f"{midnight + datetime.timedelta(seconds=time):%R}" for time in times),
                *stay.habit[:2],
                *(f"{judged(value, 0.15, 0.1):.1f}" for value in (stay.x, stay.y)),
                f"{judged(math.degrees(stay.yaw), 10, 15) % 180:.0f}"
                if stay.habit.scatter[1]
                else "0",
                *map(str, stay.habit.size),
            ]
            lines.append(",".join(cells))
    return "\n".join(lines) + "\n"


def truths(habits: dict[str, Habit]) -> list[dict[str, str | float]]:
    """What a learner should find, for each thing in the corridor that has an angle or an hour."""
    found: list[dict[str, str | float]] = []
    for habit in habits.values():
        named = {"thing": habit.thing, "place": habit.place}
        if habit.thing == "cart":
            blocked = Stay(habit, 0, 0, 0, 0, math.radians(habit.degrees)).blocked
            found.append({**named, "degrees": habit.degrees, "blocked": round(blocked, 3)})
        elif habit.thing == "glare":
            found.append({**named, "since": habit.hours[0], "until": habit.hours[1]})
    return found


def _across(size: tuple[float, float], yaw: float) -> float:
    return size[0] * abs(math.sin(yaw)) + size[1] * abs(math.cos(yaw))
