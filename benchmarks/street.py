"""What unseen weather and vehicle shapes cost a segmenter, with and without randomization.

uv run python benchmarks/street.py [--seeds 3] [--pictures 800] [--updates 1500] [--figure FILE]

All of it is simulated. Both segmenters learn from the same number of streets, by day and in the
dry, with no pickup, lorry or bus. Each test changes one thing in the same held-out streets.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from matplotlib import colormaps
from segmenter import overlaps, train
from tabulate import tabulate

from realgap.parameters import Randomness, Spread, Uniform
from realgap.progress import progress
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import develop
from realgap.vision import Street
from realgap.vision.looks.kinds import drawn
from realgap.vision.street.classes import Class
from realgap.vision.street.weather import FOG, RAIN

CAMERA = Calibration.ideal(160, 80, 130.0)
NAMES = ["vehicle", *(kind.name.lower() for kind in Class if kind > Class.BUS)]
UNSEEN = ("pickup", "lorry", "bus")
TESTED = 100  # streets

KEPT_OUT = {FOG: 0, RAIN: 0, "weather.road.wet": 0} | {f"vehicle.{n}.share": 0 for n in UNSEEN}
RANDOMIZED = {
    "light.sun.hour": Uniform(7.5, 16.5),  # the sun stays above 15°
    "light.sun.day": Uniform(80, 265),
    "look.surface.coloured": Uniform(0, 0.6),
    "look.surface.textured": Uniform(0, 0.3),
    "vehicle.*.variety": 0.3,
}
TESTS = {
    "fine day": {},
    "fog": {FOG: Uniform(0.02, 0.06)},
    "rain": {RAIN: Uniform(10, 50)},
    "dusk": {"light.sun.hour": Uniform(17.8, 18.5)},
    "new shapes": {"vehicle.*.share": 0} | {f"vehicle.{name}.share": 1 for name in UNSEEN},
}


def spreads(street: Street) -> tuple[dict[str, Spread], dict[str, Spread]]:
    """Those to train on and those to test on. Layout and viewpoint vary in all of them."""
    whole = street.spread
    laid = ("street.", "view.", "light.sun.north")
    rules = {name: rule for name, rule in whole.rules.items() if name.startswith(laid)}
    plain = Spread(whole.parameters, rules=rules).randomized(KEPT_OUT)
    trainings = {"no": plain, "yes": whole.randomized(KEPT_OUT | RANDOMIZED)}
    return trainings, {name: plain.randomized(changes) for name, changes in TESTS.items()}


def rendered(street: Street, spread: Spread, count: int, purpose: str) -> tuple[np.ndarray, ...]:
    """Pictures, and their pixels' places in `NAMES`."""
    keys, pictures, classes = Randomness.seeded(0, count, purpose), [], []
    values = drawn(spread, keys)
    with progress(f"Rendering for {purpose}", count, "picture") as advance:
        for one in (slice(n, n + 1) for n in range(count)):
            own = {name: value[one] for name, value in values.items()}
            frames = develop(street.classified(own, keys[one]), CAMERA, own, keys[one])
            pictures.append(frames.colour[0])
            classes.append(np.maximum(frames.labels[0] - Class.BUS, 0))
            advance()
    return np.array(pictures), np.array(classes, np.uint8)


def figure(path: Path, tests: dict, segmenters: dict) -> None:
    """The first test street in each condition: its picture, its classes, and what each found."""
    colours = colormaps["tab10"]([0, 3, 7, 6, 1, 2, 8, 9], bytes=True)[:, :3]
    rows = [
        [pictures[0], colours[classes[0]]]
        + [colours[own[0].classes(pictures[:1])[0]] for own in segmenters.values()]
        for pictures, classes in tests.values()
    ]
    framed = np.pad(rows, ((0, 0), (0, 0), (1, 1), (1, 1), (0, 0)), constant_values=255)
    cv2.imwrite(str(path), np.vstack([np.hstack(row) for row in framed.swapaxes(0, 1)])[..., ::-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, usual in (("seeds", 3), ("pictures", 800), ("updates", 1500)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    parser.add_argument("--figure", type=Path)
    options, street = parser.parse_args(), Street(CAMERA, supersampling=1)
    trainings, conditions = spreads(street)
    tests = {name: rendered(street, own, TESTED, "testing") for name, own in conditions.items()}
    segmenters = {}
    for name, spread in trainings.items():
        lessons = *rendered(street, spread, options.pictures, "training"), len(NAMES)
        segmenters[name] = [train(*lessons, options.updates, seed) for seed in range(options.seeds)]

    rows = []
    for condition, (pictures, classes) in tests.items():
        for name, own in segmenters.items():
            scores = 100 * np.array(
                [overlaps(s.classes(pictures), classes, len(NAMES)) for s in own]
            )
            means = scores.mean(axis=1)
            mean = f"{means.mean():.1f} ({means.min():.1f} to {means.max():.1f})"
            rows.append([condition, name, mean, *scores.mean(axis=0)])
    headers = ["Test", "Randomized", "Mean IoU", *map(str.title, NAMES)]
    print(tabulate(rows, headers, "github", floatfmt=".0f"))
    print(f"\nSimulated. IoU in % on {TESTED} streets: mean and range of {options.seeds} seeds.")
    if options.figure:
        figure(options.figure, tests, segmenters)


if __name__ == "__main__":
    main()
