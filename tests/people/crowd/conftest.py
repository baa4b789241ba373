import numpy as np
import pytest

import realgap as rg
from realgap.people.patterns import Area, Gate, Groups, Habit, Patterns, Route, Spot
from realgap.people.tracks import ALONE, Tracks
from realgap.robot import Model

# A disc of 0.25 m that goes at the speed that it is told, with a mount at its middle.
PUCK = """<mujoco><option timestep="0.05" integrator="implicitfast"/><worldbody>
<body name="base" pos="0 0 0.5">
<joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
<geom type="cylinder" size="0.25 0.1" mass="1"/><site name="laser"/></body></worldbody>
<actuator><velocity name="x" joint="x" kv="1e4" ctrlrange="-2 2"/></actuator></mujoco>"""


@pytest.fixture(scope="session")
def puck():
    return rg.Robot(Model("puck.xml", PUCK), ["actuator.x.ctrl"], ["joint.x.position"])


@pytest.fixture(scope="session")
def hall():
    """12 by 4 m about the origin, with a pillar, a place to talk, and a cart."""
    pillar = ((2.5, -0.4), (3.3, -0.4), (3.3, 0.4), (2.5, 0.4))
    return Patterns(
        Area((((-6, -2), (6, -2), (6, 2), (-6, 2)),), (pillar,)),
        {"west": Gate(((-5.7, -1.6), (-5.7, 1.6))), "east": Gate(((5.7, -1.6), (5.7, 1.6)))},
        {
            "out": Route("west", "east", 450, stops={"window": 0.3}),
            "back": Route("east", "west", 450),
        },
        {"window": Spot((-1.0, 1.2), (0.8, 0.1), (4.0, 12.0))},
        groups=Groups((0.6, 0.4), crossed=0.0),
        habits={
            "cart": Habit(
                "cart", place="", centre=(-3.5, -1.3), angle=0.6, size=(1.2, 0.5), share=0.5
            )
        },
    )


@pytest.fixture(scope="session")
def scripted():
    """Tracks of people who each go evenly from one place to another, and their groups."""

    def tracks(*people, seconds=20.0):
        time = np.arange(0, seconds + 0.1, 0.5)
        places = [np.linspace(start, end, len(time)) for start, end, *_ in people]
        groups = [(*rest, ALONE)[0] for _, _, *rest in people]
        each = np.repeat(np.arange(len(people)), len(time))
        return Tracks.of(
            np.tile(time, len(people)), each, np.vstack(places), group=np.take(groups, each)
        )

    return tracks
