"""Task steps a second, beside Gymnasium's MuJoCo environments and the engine's bare batch.

`speed.py` runs these. To profile one bundled example in CPU time on one thread:

    uv run python benchmarks/stepping.py NAME [WORLDS]
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from threadpoolctl import threadpool_limits
from timing import Row, apart, in_turns, output

import realgap as rg
from realgap import plugins
from realgap.deployment import VectorEnvironment
from realgap.examples.randomization.cart_pole import Upright
from realgap.parameters import Randomness
from realgap.tasks.cases import draw_cases
from realgap.tasks.controllers import started
from realgap.tasks.episodes import Episodes

EXAMPLES = Path(rg.__file__).parent / "examples"
WORLDS, STEPS = 1024, 100
TITLES = {
    "randomization": "Cart-pole: masses, delay, noise",
    "pendulum": "Rotary pendulum: friction, cogging, delay, noise",
    "quadruped": "Quadruped",
    "grasp": "Gripper",
    "peg": "Peg cell",
    "quadcopter": "Quadcopter",
    "excavator": "Excavator",
}


def example(name: str) -> tuple[rg.Task, rg.Twin, Callable[..., object]]:
    """Its task, its simulated stand-in with every effect, and a controller that moves it."""
    project = rg.load(EXAMPLES / name)
    if name == "randomization":
        return project.task, rg.Twin.ideal(project.robot).randomized(project.randomize), still
    teacher = project._teacher if ":" in (project._teacher or "") else None
    named = teacher or project._stand_in.controller
    controller = plugins.find(named, project.path.parent) if named else still
    return project.task, project._stand_in.placed(0), controller


def still(measured: object) -> dict[str, float]:
    return {}


def both_ways(name: str, worlds: int, clock: Callable[[], float]) -> tuple[float, float]:
    """Task steps a second, and the same for the engine alone.

    Before each step of the task, the engine takes that step from the same state, which is then put
    back. The controller's own time is left out.
    """
    task, twin, controller = example(name)
    cases = draw_cases(task, twin, Randomness.seeded(0, worlds))
    episodes = Episodes(task, twin, cases, stop=False)
    act, batch, whole, bare = started(controller, episodes), episodes.worlds._engine.batch, 0.0, 0.0
    steps = min(episodes.length, STEPS)
    with threadpool_limits(1):  # else a controller's BLAS threads spin on, and slow the engine
        for _ in range(steps):
            commands, state = act(), batch.state.copy()
            began = clock()
            batch.step(nstep=episodes._ticks)
            bare += clock() - began
            batch.state[:] = state
            began = clock()
            episodes.step(commands)
            assert episodes.observation
            whole += clock() - began
    return worlds * steps / whole, worlds * steps / bare


def beside_the_engine() -> Iterator[Row]:
    for threads, on in ("", "every core"), ("1", "one thread"):
        os.environ["REALGAP_THREADS"] = threads
        many = ("randomization", "Cart-pole, in 4,096 worlds", 4 * WORLDS)
        for name, title, worlds in (many, *((*own, WORLDS) for own in TITLES.items())):
            ours, bare = both_ways(name, worlds, time.perf_counter)
            yield Row(title, ours, f"The bare batch; {on}", bare, "steps/s", least=0.8)


def vector_speed(task: rg.Task, twin: rg.Twin, worlds: int = 4 * WORLDS) -> float:
    """Under random actions, so that poles keep falling and episodes keep restarting."""
    env = VectorEnvironment(task, twin, worlds)
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (2 * STEPS, worlds, 1))
    began = time.perf_counter()
    for action in actions:
        env.step(action)
    return actions.size / (time.perf_counter() - began)


def beside_gymnasium() -> Iterator[Row]:
    """Both sides step the same model file for the same number of physics steps."""
    task, twin, _ = example("randomization")
    with tempfile.TemporaryDirectory() as name:
        bundled, stock = Path(name, "bundled.xml"), Path(name, "stock.xml")
        motor = '<actuator><motor joint="cart" ctrlrange="-10 10"/></actuator></mujoco>'
        text = (EXAMPLES / "randomization/cart-pole.xml").read_text()
        bundled.write_text(text.replace("</mujoco>", motor))
        theirs = Path(gymnasium.__file__).parent / "envs/mujoco/assets/inverted_pendulum.xml"
        text = theirs.read_text().replace('"slider"', '"cart"')
        stock.write_text(text.replace('name="hinge"', 'name="pole"'))
        robot = rg.Robot(rg.read_model(stock), ["actuator.slide.ctrl"], twin.robot.measurements)
        plain = rg.Twin.ideal(replace(twin.robot, effects=()))
        cases = {
            "The bundled cart-pole": (task, plain, bundled, 1),
            "The same, with masses, delay and noise on our side only": (task, twin, bundled, 1),
            "Gymnasium's model, two Runge-Kutta steps to an action": (
                Upright(rate=25, seconds=40, fall=np.degrees(0.2), start_within=0.01),
                rg.Twin.ideal(robot),
                stock,
                2,
            ),
        }
        peer = (*apart("gymnasium[mujoco]"), Path(__file__).with_name("gymnasium_peer.py"))
        speeds = {m: float(output(*peer, m, skip)) for m, skip in {bundled: 1, stock: 2}.items()}
        for what, (task, twin, model, _) in cases.items():
            (ours,) = in_turns([partial(vector_speed, task, twin)])
            yield Row(what, ours, "Gymnasium, vectorised", speeds[model], "steps/s", least=10)


if __name__ == "__main__":
    os.environ["REALGAP_THREADS"] = "1"
    count = int(sys.argv[2]) if sys.argv[2:] else WORLDS
    ours, bare = both_ways(sys.argv[1], count, time.process_time)
    print(f"{ours:.0f} task steps a CPU second, {ours / bare:.0%} of the bare batch")
