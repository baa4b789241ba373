"""Matching columns to a model's joints, actuators and bodies by what they are called."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence, Set

from realgap.logs import units
from realgap.project.drafting.guess import Guess

# The first line that has one of a column's words decides, so `current_position` is a position.
_QUANTITIES = (
    ("acceleration", "acc accel acceleration ddq qdd qddot ddot alpha α"),
    ("velocity", "vel velocity velocities speed dq qd qdot qvel omega ω rate v w"),
    ("velocity", "dot thetadot dtheta xdot"),
    ("torque", "tau τ torque torques trq moment effort efforts force"),
    ("position", "pos position positions angle angles ang q qpos theta θ th encoder enc"),
    ("velocity", "rpm dps"),
    ("torque", "nm"),
    ("position", "deg degrees rad radians ticks counts mm cm"),
    ("torque", "u current curr ctrl f"),
    ("position", "x state"),
)
_COMMANDED = (
    "cmd command commanded commands con des desired target goal ref reference setpoint sp "
    "action ctrl u set"
)
_MEASURED = "meas measured actual act present observation state states raw fb feedback real"
_DOUBTFUL = (
    "filt filtered est estimate fric friction err error sim pred ff grav gravity limit max min "
    "kp kd gain temp enable offset load"
)
_FILLER = "joint joints j jnt link motor axis data"
_KNOWN = " ".join((*(known for _, known in _QUANTITIES), _COMMANDED, _MEASURED, _FILLER))
_UNIT_WORDS = {"rad": "rad", "m": "rad", "rad/s": "rpm", "m/s": "rpm", "N·m": "nm", "N": "nm"}
_SIDES = {"l": "left", "r": "right"}
_ANGLES = ("roll", "pitch", "yaw")
_VECTORS = {
    "orientation": r"\bq$|quat\w*|orientation|rotation|attitude",
    "accelerometer": r"\bacc(el\w*)?\b|^a$",
    "gyro": r"gyro\w*|angular velocity|twist angular|^[wg]$|omega",
    "velocimeter": r"twist linear",
    "velocity": r"\bv$|\bvel(ocity)?\b",
    "position": r"^p?$|\bpos(ition)?\b|translation|^(vicon|mocap)$",
}
_DERIVED = "covariance var variance variances mean bias delta home clipping innovation innovations"


def words(name: str) -> list[str]:
    """`JointPos_2` is joint, pos, 2."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", name)]


def _has(found: Iterable[str], vocabulary: str) -> bool:
    return bool(set(found) & set(vocabulary.split()))


def role_of(found: Sequence[str]) -> tuple[str | None, float]:
    """What a column's words, apart from its joint's name, say that it is; and how plainly.

    The roles are position, velocity, target, target_velocity, torque and effort (measured torque).
    """
    quantity = next((key for key, vocabulary in _QUANTITIES if _has(found, vocabulary)), None)
    if quantity == "position" and re.search(
        r"\b(deg|rad|mm|cm)\w* (per )?s(ec)?\b", " ".join(found)
    ):
        quantity = "velocity"
    commanded, measured = _has(found, _COMMANDED), _has(found, _MEASURED)
    rank = (
        measured
        - 3 * _has(found, _DOUBTFUL)
        - 0.3 * sum(not _has([w], _KNOWN) and not w.isdigit() for w in found)
    )
    if quantity == "torque":
        return ("effort" if measured or not commanded else "torque"), rank
    if commanded and quantity != "acceleration":
        return ("target_velocity" if quantity == "velocity" else "target"), rank - (
            quantity is None
        )
    return (None if quantity == "acceleration" else quantity), rank


def by_owner(
    owners: Sequence[str], columns: Iterable[str]
) -> dict[str, list[tuple[str, list[str], str]]]:
    """For each joint or actuator: its columns, each with its other words and why it matches."""
    found: dict[str, list[tuple[str, list[str], str]]] = {owner: [] for owner in owners}
    spellings = [(owner, words(owner)) for owner in owners]
    spellings += [
        (o, bare)
        for o, full in spellings
        if (bare := [w for w in full if not _has([w], _FILLER)]) and not bare[0].isdigit()
    ]
    # A log often leaves out what all the model's names start with, such as the robot's own name.
    common = list(
        itertools.takewhile(
            lambda same: len(set(same)) == 1, zip(*map(words, owners), strict=False)
        )
    )
    start = [same[0] for same in common]
    spellings += [
        (o, tail)
        for o, part in spellings
        if start
        and part[: len(start)] == start
        and (tail := part[len(start) :])
        and not tail[0].isdigit()
    ]
    spellings.sort(key=lambda spelling: -len(spelling[1]))
    families: dict[tuple[str, ...], dict[int, str]] = {}
    columns = list(columns)
    if _counted_from_zero([words(owner) for owner in owners], list(map(words, columns))):
        spellings = [(owner, part) for owner, part in spellings if not "".join(part[-1:]).isdigit()]
    for column in columns:
        own = words(column)
        for owner, part in spellings:
            place = next(
                (i for i in range(len(own)) if part and own[i : i + len(part)] == part), None
            )
            if place is not None:
                found[owner].append((column, own[:place] + own[place + len(part) :], "by name"))
                break
        else:
            if len(owners) > 1 and (partly := _named_in_part(owners, own)):
                found[partly[0]].append((column, partly[1], "by a part of its name"))
            elif numbers := [i for i, word in enumerate(own) if word.isdigit()]:
                rest = (*own[: numbers[-1]], *own[numbers[-1] + 1 :])
                families.setdefault(rest, {})[int(own[numbers[-1]])] = column
            elif len(owners) == 1:
                found[owners[0]].append((column, own, "by name, as there is only one"))
    # Numbered columns follow the model's order, counted from 0 where any family starts there.
    from_zero = any(0 in family and len(family) == len(owners) for family in families.values())
    for rest, family in families.items():
        first = 0 if 0 in family or (from_zero and len(family) < len(owners)) else 1
        for number, column in family.items():
            if len(family) <= len(owners) and 0 <= number - first < len(owners):
                found[owners[number - first]].append(
                    (column, list(rest), "by its number, in the model's order")
                )
    return found


def _named_in_part(owners: Sequence[str], column: list[str]) -> tuple[str, list[str]] | None:
    """The one owner that a column's words point to, as `encL` to `left_wheel`; and the rest."""
    names = {owner: {_SIDES.get(word, word) for word in words(owner)} for owner in owners}
    own = [_SIDES.get(word, word) for word in column]
    shared = {w for w in own if not _has([w], _KNOWN) and any(w in n for n in names.values())}
    fitting = [owner for owner, name in names.items() if shared <= name]
    if len(fitting) != 1 or all(w.isdigit() or w in (*_ANGLES, *"xyz") for w in shared):
        return None
    rest = [word for word in own if word not in names[fitting[0]]]
    is_plain = all(_has([word], f"{_KNOWN} {_DOUBTFUL} pwm thrust s") for word in rest)
    return (fitting[0], rest) if is_plain else None


def _counted_from_zero(owners: list[list[str]], columns: list[list[str]]) -> bool:
    """Whether the model has joint1 to jointN, and the log joint0 to one short of that."""

    def logged(part: list[str]) -> bool:
        return any(own[i : i + len(part)] == part for own in columns for i in range(len(own)))

    numbered = [part for part in owners if len(part) > 1 and part[-1].isdigit()]
    zeros = [[*part[:-1], "0"] for part in numbered]
    return any(z not in owners and logged(z) for z in zeros) and not all(map(logged, numbered))


def joint_columns(
    joints: Sequence[str], columns: Iterable[str], stated: Mapping[str, str | None] | None = None
) -> dict[str, dict[str, Guess]]:
    """For each joint, the best column for each role. `stated` are the units in the header."""
    guesses: dict[str, dict[str, Guess]] = {}
    for joint, matches in by_owner(joints, columns).items():
        matches = [(c, rest + _as_word((stated or {}).get(c)), why) for c, rest, why in matches]
        ranked = sorted(matches, key=lambda m: -role_of(m[1])[1] - 2 * (m[2] == "by name"))
        guesses[joint] = {}
        ranks: dict[str, float] = {}
        for column, rest, why in ranked:
            role, rank = role_of(rest)
            is_bare = all(_has([word], f"{_FILLER} {_MEASURED}") for word in rest)
            if role is None and is_bare and why == "by name":
                role = "position"
            if role and role in ranks:
                guesses[joint][role].reasons += [f'or "{column}"'] * (rank > ranks[role] - 0.5)
            elif role and (rank > -2.5 or role in ("position", "velocity")):
                guesses[joint][role], ranks[role] = Guess({"column": column}, [why]), rank
    return guesses


def _as_word(unit: str | None) -> list[str]:
    """A word that tells the same quantity as a header's unit."""
    return [word for si, word in _UNIT_WORDS.items() if unit and units.known_factor(unit, si)]


def body_vectors(columns: Iterable[str], sparse: Set[str] = frozenset()) -> dict[str, Guess]:
    """The plainest set of columns for each quantity of a free body; `sparse` ones come last."""
    groups: dict[str, dict[str, str]] = {}
    for column in (columns := list(columns)):
        if match := re.fullmatch(r"(.*?)[\W_]*(?:([xyzwXYZW])|\[?([0-3]))\]?", column):
            groups.setdefault(match[1], {})[(match[2] or match[3]).lower()] = column
    guesses: dict[str, Guess] = {}
    turns: dict[str, Guess] = {}  # the plainest orientation of each topic
    for stem, parts in sorted(
        groups.items(),
        key=lambda item: (
            not sparse.isdisjoint(item[1].values()),
            _has(words(item[0]), f"{_DOUBTFUL} {_COMMANDED} stateestimate estimator"),
            "imu" not in item[0].lower(),
            len(item[0]),
        ),
    ):
        said = " ".join(words(stem))
        # The last word counts: `velocity_controller/odom/position` is a position.
        ends = {q: m.end() for q, pattern in _VECTORS.items() for m in re.finditer(pattern, said)}
        quantity = max(ends, key=ends.__getitem__, default=None)
        if not quantity or _has(words(stem), f"{_COMMANDED} {_DERIVED}"):
            continue
        if own := _vector(quantity, parts):
            guesses.setdefault(quantity, own)
            if quantity == "orientation":
                turns.setdefault(stem.rpartition("/")[0], own)
    # An IMU's heading has another zero than odometry's or motion capture's.
    topic = guesses["position"].columns[0].rpartition("/")[0] if "position" in guesses else ""
    if topic and topic in turns:
        guesses["orientation"] = turns[topic]
    return guesses if "orientation" in guesses else guesses | _angles(columns)


def _angles(columns: Iterable[str]) -> dict[str, Guess]:
    """The plainest roll, pitch and yaw, as an orientation."""
    groups: dict[tuple[str, ...], dict[str, str]] = {}
    for column in columns:
        own = words(column)
        rest = tuple(word for word in own if word not in _ANGLES)
        is_angle = role_of(rest)[0] in (None, "position") and not _has(rest, "acc accel gyro")
        if len(rest) == len(own) - 1 and is_angle and not _has(rest, f"{_DERIVED} rc stick"):
            groups.setdefault(rest, {})[next(word for word in own if word in _ANGLES)] = column
    for rest in sorted(groups, key=lambda rest: -role_of(rest)[1]):
        if len(groups[rest]) == len(_ANGLES):
            entry = {"columns": [groups[rest][angle] for angle in _ANGLES], "order": "rpy"}
            return {"orientation": Guess(entry, ["by name"])}
    return {}


def _vector(quantity: str, parts: Mapping[str, str]) -> Guess | None:
    for keys in ("wxyz", "0123") if quantity == "orientation" else ("xyz", "012"):
        if set(keys) == set(parts):
            guess = Guess({"columns": [parts[key] for key in keys]}, ["by name"])
            if quantity == "orientation":
                guess.entry["order"] = "wxyz"
                guess.reasons += ["the order of the components is unknown"] * (keys == "0123")
            return guess
    return None


def setting_column(setting: str, names: Iterable[str], joint: str) -> str | None:
    """The column or constant that holds a loop's kp, kd or enable."""
    spellings = {"kp": "kp stiffness", "kd": "kd", "enable": "enable enabled"}[setting]
    matches = [name for name in names if _has(words(name), spellings)]
    own = [name for name in matches if set(words(joint)) <= set(words(name))]
    return own[0] if len(own) == 1 else matches[0] if len(matches) == 1 else None
