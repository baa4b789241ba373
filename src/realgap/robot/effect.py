"""The contract of an effect: one way in which reality differs from the ideal model."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import mujoco

from realgap.arrays import Array, Named
from realgap.parameters import Distribution, Parameter, Randomness

TIMESTEP = "world.timestep"
"""The key, among the parameters that `step` gets, of the seconds between two of its steps."""

TIME = "world.time"
"""The key, among the signals of the stage "physics", of the seconds since the run or log began."""
UNLIMITED = 1e9
"""The value of a limit that does not bind."""
FAR = 100.0
"""The metres to the nearest person, where nobody is nearer."""


class Field(NamedTuple):
    """A value for each world, to be written to `MjModel.<name>[index]`."""

    name: str  # such as "dof_damping" or "opt.gravity"
    index: Any
    value: Array
    how: Literal["set", "add", "times"] = "set"  # the last two build on earlier effects' values

    def onto(self, earlier: Array) -> Array:
        """The field's new value."""
        if self.how == "set":
            return self.value
        return earlier + self.value if self.how == "add" else earlier * self.value


class Surface(NamedTuple):
    """Ground that an effect keeps for each world, such as soil."""

    corner: tuple[float, float]  # m, the x and y of the first height
    cell: float  # m between heights
    heights: Array  # m, (world, x, y)


class Effect:
    """Subclass it as a frozen dataclass, and override only the parts that are needed.

    1. `edit` changes the model once.
    2. `fields` maps parameters to model fields.
    3. `step` alters signals as the worlds run, where `stage` is set.

    The first two run at the engine's speed and survive in `twin.xml`. Every method is pure, and
    every array has the worlds on its first axis. `step` alone may get a device's arrays.
    """

    stage: ClassVar[Literal["commands", "physics", "measurements"] | None] = None
    """Where `step` acts.

    - "commands": it sees and alters each `actuator.<name>.ctrl` on its way to the robot.
    - "physics": it also sees the true state. It may alter any `actuator.<name>.ctrl`, scale a drive
      by `actuator.<name>.strength`, add to `joint.<name>.friction` and `.damping`, and add forces
      as `joint.<name>.load`, `body.<name>.force[x]` and `body.<name>.torque[x]` (world frame).
      It may add to `tendon.<name>.friction` and `.stiffness`, and shift a mount in its body by
      `mount.<name>.move[x]`: together, a resistance that the engine solves for at every step.
    - "measurements": it sees and alters what the sensors report. It also sees what any effect
      `gives` of its `objects`, such as where a person is.
    """

    random: ClassVar[bool] = False
    """True for pure noise, which a replay leaves out because it cannot repeat it."""

    last: ClassVar[bool] = False
    """True to act on measurements after their delay and noise, as rounding does."""

    lasting: ClassVar[bool] = False
    """True for an effect of the stage "physics" that never forgets, such as soil. Its state must
    follow from the robot's path alone: a replay rebuilds it along each log from the beginning."""

    cpu_only: ClassVar[bool] = False
    """True if `step` needs NumPy or a library of the host, such as a ray tracer. Otherwise it must
    run on a device too, in the `namespace` of its arrays and with no branch on their values."""

    native: ClassVar[tuple[str, ...]] = ()
    """The quantities that `fields` puts into the model, of an effect that also has a `step`."""

    @property
    def reads(self) -> tuple[str, ...]:
        """True signals that `step` needs beside the state, such as `body.base.velocimeter`."""
        return ()

    @property
    def gives(self) -> tuple[str, ...]:
        """Signals of its own that `step` returns, for later effects and for traces to see."""
        return ()

    @property
    def tallies(self) -> tuple[str, ...]:
        """Those of `gives` that sum up an episode so far. Their last values are in its outcome."""
        return ()

    @property
    def objects(self) -> tuple[str, ...]:
        """The mocap bodies that it places around the robot. Their `<body>.position[x]` and so on
        are parameters if they stand still, and among `gives` if they move."""
        return ()

    @property
    def crowd(self) -> str:
        """Where those objects are people or the like, the stem of its `.gap` and `.bumps`."""
        return ""

    @property
    def senses(self) -> Mapping[str, str]:
        """Signals of its own that a "measurements" effect reports to a policy, with their units."""
        return {}

    @property
    def heeds(self) -> tuple[str, ...]:
        """The voltages and temperatures that `step` takes from `signals` where a log has them."""
        return self.gives

    @property
    def rate(self) -> float | None:
        """Steps a second, with the output held in between. None is every physics step."""
        return None

    def edit(self, spec: mujoco.MjSpec) -> None:
        """Change the model, once and for all worlds."""

    def bound(self, model: mujoco.MjModel) -> "Effect":
        """The effect whose `step` runs, for one that must first look at the finished model.

        It is called once for all batches. This model still has its materials and visual geoms.
        """
        return self

    def beside(self, effects: tuple["Effect", ...]) -> "Effect":
        """As `bound`, and after it, for an effect that must know all of the robot's."""
        return self

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        """This effect's parameters, given the edited model."""
        return ()

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        """Priors that depend on the size of the logged motion, for the parameters to be fitted.

        `scales` holds the typical size of each command, of each measurement, and of each measured
        joint's `.position`, `.velocity`, `.load` and `.inertia`; each driven actuator's `.ctrl`
        and `.force`, with the `.peak` of both and the `.slew` of the first; `world.period`, the
        seconds between samples; `world.time`, the length of a log; each driven actuator's
        `.velocity`; and each free body's `.speed`.
        """
        return {}

    def adjust(self, parameters: Named) -> Named:
        """Other parameters that follow from this effect's, such as an inertia from a length."""
        return {}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        """Where the parameters go in the model."""
        return ()

    def idle(self, parameters: Named) -> bool:
        """Whether `step` would change nothing at these values, so that it can be skipped."""
        return False

    def memory(self, parameters: Named) -> float:
        """The seconds of past input that the state depends on.

        A replay runs the effect over that much of the log before each window.
        """
        return 0.0

    def settle(self, signals: Named, parameters: Named) -> Named:
        """Where the joints that `edit` added start. `signals` were found with them locked.

        In a replay, a measurement that is not part of the state, such as a force, is the log's.
        """
        return {}

    def start(self, signals: Named, parameters: Named) -> Any:
        """The state after `signals` have been steady for long.

        A state is None, an array, or a tuple, list, dict or dataclass of those. So that one world
        can restart alone, each array has the worlds on its first axis; only a history may vary in
        length, along its last axis, with the oldest entry first.
        """
        return None

    def shown(self, state: Any, parameters: Named) -> Named:
        """What it `gives` before its first step, for an effect that is seen from the start."""
        return {}

    def resume(self, state: Any, before: Named, parameters: Named) -> Any:
        """The state to go on with, when its parameters change from `before` in mid-episode."""
        return state

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        """The next state, and the signals that it alters or adds; each (world,).

        The arrays that it is given are shared, so it must change none of them in place.
        """
        raise NotImplementedError

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        """Override this instead of `step` to do many ticks at once; each array is (world, tick).

        It is open to the stages "commands" and "measurements", at every physics step. While its
        state is None it remembers nothing, so it may be spared the ticks that nothing reads.
        """
        raise NotImplementedError

    def undo(self, signals: Named, parameters: Named) -> Named:
        """The true signals behind measured ones, (world, tick). A replay starts from them."""
        return {}

    def surface(self, state: Any, parameters: Named) -> Surface | None:
        """Ground to draw in a report, for an effect of the stage "physics" that shapes it."""
        return None

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        """Put a native form of `step` into `twin.xml`. Returns False if it has none."""
        return False
