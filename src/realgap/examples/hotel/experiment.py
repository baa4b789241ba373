"""Learn a simulated hotel's patterns from observations, train in four ways, and try each there."""

import functools
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

import realgap as rg
from realgap import people, report, sites
from realgap.people import populate
from realgap.tasks import Policy

from . import scores
from .scores import Mean, Recovered, Score
from .stand_in import Hotel, Trials

FOLDER = Path(__file__).parent
TRIALS = 240
MOST, DAYTIME = 16, (9 * 3600, 17 * 3600)  # as [people] has them
WAYS = {
    "empty": ("in the empty corridor", "#c0392b"),
    "unstructured": ("with unstructured people and things", "#d98c1f"),
    "patterns": ("with the learned patterns", "#2a9d6a"),
    "both": ("with patterns and physical randomization", "#1f77b4"),
}
_MEANING = (
    "A delivery arrives within the task's time and causes no contact. Contacts and interruptions "
    "(passes between companions who stand) are for one trip. Brackets hold 90 % intervals, which "
    "leave out how much another seed's training would differ."
)


@dataclass(frozen=True)
class Result:
    """All is of the simulated hotel. In `success`, "ideal" is `empty` and "twin" is `both`."""

    success: dict[str, float]
    trained: dict[str, Score]
    interruptions_ratio: Mean  # of `both` over `unstructured`
    habits: tuple[Recovered, ...]
    trials: dict[str, Trials] = field(repr=False, metadata={"stored": False})
    simulated: bool = True

    @property
    def headline(self) -> str:
        both, loose = (self.trained[name] for name in ("both", "unstructured"))
        return (
            f"In the simulated hotel, the robot trained {WAYS['both'][0]} makes "
            f"{100 * both.delivered.value:.0f} % of its deliveries, and interrupts "
            f"{100 * both.interruptions.value:.0f} conversations in 100 trips. Trained "
            f"{WAYS['unstructured'][0]}, it makes {100 * loose.delivered.value:.0f} % and "
            f"interrupts {100 * loose.interruptions.value:.0f}."
        )

    @property
    def found(self) -> str:
        near = sum(one.error <= one.allowed for one in self.habits)
        return (
            f"{near} of {len(self.habits)} hidden quantities of the carts and the glare are "
            "learned within 10°, 10 points or 30 minutes."
        )

    def __str__(self) -> str:
        table = tabulate([(name, *s.cells) for name, s in self.trained.items()], scores.HEADERS)
        said, meant, found = (textwrap.fill(t, 100) for t in (self.headline, _MEANING, self.found))
        return "\n\n".join([said, table, meant, found])


def learn() -> people.Patterns:
    """What `people learn` makes of the observations. Training knows no more of the guests."""
    tracks = people.read_tracks(FOLDER / "tracks.parquet")
    table = people.read_observations(FOLDER / "staff.csv")
    return people.learn(tracks, table, site=sites.Site.load(FOLDER / "hotel.xml"))


def worlds(project: rg.Project, patterns: people.Patterns) -> dict[str, rg.Twin]:
    """What each way of training practises in. Nothing else differs between them."""
    varied = project.without_people().varied(project.robot)
    exact = replace(varied, spread=replace(varied.spread, rules={}))
    among = functools.partial(populate, most=MOST, daytime=DAYTIME)
    return {
        "empty": exact,
        "unstructured": among(exact, patterns, unstructured=True),
        "patterns": among(exact, patterns),
        "both": among(varied, patterns),
    }


def run(out: Path, seed: int = 0) -> Result:
    project, patterns = rg.load(FOLDER, out=out), learn()
    assert project.task
    patterns.save(out / "people")
    twins, policies = worlds(project, patterns), dict[str, Policy]()
    for name, twin in twins.items():
        policies[name] = policy = project.train(twin, seed=seed)
        policy.save(out / f"policy-{name}.json")
    hotel = Hotel(FOLDER, twins["empty"], project.task, seed)
    trials = {name: hotel.run(policy, np.arange(TRIALS))[0] for name, policy in policies.items()}
    trained = {name: scores.score([own]) for name, own in trials.items()}
    result = Result(
        {"ideal": trained["empty"].delivered.value, "twin": trained["both"].delivered.value},
        trained,
        scores.ruder([trials["both"]], [trials["unstructured"]]),
        tuple(scores.recovered(patterns, hotel.hidden["habits"])),
        trials,
    )
    write(out / "report.html", result, hotel, policies)
    return result


def write(path: Path, result: Result, hotel: Hotel, policies: dict[str, Policy]) -> None:
    loose, both = result.trials["unstructured"], result.trials["both"]
    telling = (loose.interruptions > 0) & (both.interruptions == 0) & both.delivered
    shown = np.array([telling.argmax()])
    runs = {
        f"trained {way}": (c, hotel.run(policies[n], shown, True)[1])
        for n, (way, c) in WAYS.items()
    }
    why = ", chosen as the first in which the second robot interrupts and the last does not"
    caption = f"Trial {shown[0] + 1} in the simulated hotel{why * bool(telling.any())}."
    rows = [(WAYS[name][0], *own.cells) for name, own in result.trained.items()]
    habits = [
        (h.habit, h.quantity, h.truth, h.learned, f"{h.error:.1f} {h.unit}") for h in result.habits
    ]
    sections = [
        report.Section(
            f"{len(both.replay)} trips of each robot",
            [
                report.Table(scores.HEADERS, rows, _MEANING),
                report.animation(runs, hotel.task, hotel.twin, caption),
            ],
        ),
        report.Section(
            "The habits, learned from the staff's table",
            [
                report.Table(("Habit", "Quantity", "Hidden", "Learned", "Off by"), habits),
                report.Text(
                    "To see all the patterns, run beside this page: realgap people show people"
                ),
            ],
        ),
    ]
    moved = "JuPedSim moved its guests. Training saw only their tracks at other times."
    verdicts = [report.Verdict(result.headline, moved), report.Verdict(result.found)]
    report.write_page(path, "realgap: a simulated hotel", verdicts, sections)
