"""The tracer against NumPy itself."""

import numpy as np
import pytest

import realgap as rg
from realgap.deployment.runner import open_session
from realgap.deployment.tracing.graph import Graph, Value, joined
from realgap.deployment.tracing.observing import trace
from realgap.deployment.tracing.operations import ELEMENTWISE

TURN = np.array([[0.0, -1.0, 0.2], [1.0, 0.0, 0.3], [0.5, 0.1, 1.0]])
ROUND = np.array([-2.5, -2, -1, -0.5, 0, 0.5, 1, 1.5, 3])  # ties and exact multiples
ROWS = np.vstack(
    [
        np.random.default_rng(0).normal(0, [[1, 2, 3]], (200, 3)),
        np.stack(np.meshgrid(ROUND, ROUND, [0, 1]), -1).reshape(-1, 3),
    ]
).astype(np.float32)


def both(function):
    """What the graph gives and what NumPy gives, (row, result), to 14 digits."""

    def observe(measured, previous):
        results = function(*measured.values())
        return dict(enumerate(results if isinstance(results, list) else [results]))

    graph = Graph()
    columns = {i: Value(graph, "x").double().columns(i) for i in range(3)}
    results = trace(observe, columns, columns)
    whole = joined(results.values())
    parts = {"first": whole, "rest": whole - whole.single().double()}
    model = graph.model({"x": 3}, {name: (part, len(results)) for name, part in parts.items()})
    first, rest = open_session(model.SerializeToString()).run(None, {"x": ROWS})
    with np.errstate(all="ignore"):
        wanted = observe(dict(enumerate(ROWS.T.astype(float))), None).values()
        given = first + np.where(np.isfinite(first), rest, 0).astype(float)
    return given, np.stack([np.broadcast_to(w, len(ROWS)) for w in wanted], 1).astype(float)


def agree(function):
    given, wanted = both(function)
    sound = np.abs(wanted) < 1e30
    assert sound.mean() > 0.3
    np.testing.assert_allclose(given[sound], wanted[sound], rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("name", sorted(ELEMENTWISE - {"clip"}))
def test_each_elementwise_function_equals_numpys(name):
    function = getattr(np, name)
    if "bitwise" in name or name == "invert":
        agree(lambda x, y, z: function(*(x > 0, y > 0)[: function.nin]))
    else:
        agree(lambda x, y, z: [function(*pair[: function.nin]) for pair in ((x, y), (y / 3, 0.5))])


def changed_in_place(x, y, z):
    vector = np.zeros_like(np.stack([x, y], axis=1))
    vector[:, 0] = z
    vector += 2 * y[:, None]
    return list(vector.T)


def vector(*parts):
    return np.stack(parts, axis=-1)


IDIOMS = {
    "wrap": lambda x, y, z: (x - 3.1416 + np.pi) % (2 * np.pi) - np.pi,
    "reflected": lambda x, y, z: [
        1 - x,
        2 / (y + 9),
        2**z,
        7 % (x + 9),
        np.float64(3) * x,
        x // 0.5,
    ],
    "powers": lambda x, y, z: [x**2, x**3, abs(x) ** 0.5, (y + 9) ** -1],
    "clip": lambda x, y, z: [np.clip(x, -1, abs(y)), x.clip(0), x.clip(max=1), np.clip(x, None, 0)],
    "where": lambda x, y, z: [np.where(x > 0, np.sqrt(x), -1), ~np.where(x > 0, y > 0, z > 0)],
    "logic": lambda x, y, z: [((x >= 0) & ~(y == 1) | (z != 0)) * x, (x > 0) + (y > 0)],
    "counting": lambda x, y, z: (vector(x, y, z) > 0).sum(axis=1) + (x > 0).astype(float),
    "any": lambda x, y, z: [(vector(x, y) > 0).any(1), np.all(vector(x, y) > 0, axis=-1)],
    "sums": lambda x, y, z: [sum([x, y]), np.stack([x, y, z]).mean(0), np.prod(vector(x, z), 1)],
    "extremes": lambda x, y, z: [vector(x, y, z).max(1), np.min(np.stack([x, y]), axis=0)],
    "spread": lambda x, y, z: [np.std(vector(x, y, z), axis=1), np.ptp(vector(x, y, z), axis=1)],
    "norms": lambda x, y, z: [np.linalg.norm(vector(x, y, z), n, -1) for n in (None, 1, np.inf)],
    "indexing": lambda x, y, z: list(vector(x, y, z)[..., [2, 0]][:, ::-1].T),
    "joining": lambda x, y, z: list(np.concatenate([vector(x, y), z[:, None]], 1).cumsum(1).T),
    "differences": lambda x, y, z: list(np.diff(np.column_stack([x, y, z]), axis=1).T),
    "matmul": lambda x, y, z: [*(vector(x, y, z) @ TURN).T, *(TURN @ np.stack([x, y, z]))],
    "a matrix each": lambda x, y, z: list(
        (vector(x, y, z, x).reshape(-1, 2, 2) @ vector(y, z)[..., None])[..., 0].T
    ),
    "products": lambda x, y, z: [
        np.dot(vector(x, y, z), TURN[0]),
        np.einsum("wi,wi->w", vector(x, y), vector(z, x)),
        np.vecdot(vector(x, y), vector(z, x)),
    ],
    "cross": lambda x, y, z: list(np.cross(vector(x, y, z), np.cross(vector(z, x, x), TURN[2])).T),
    "np.array": lambda x, y, z: [*np.sin(TURN @ np.array([x, y, z])), np.mean([x, y], axis=0)],
    "namespace": lambda x, y, z: x.__array_namespace__().atan2(x, y),
    "constants": lambda x, y, z: [0.5, np.ones_like(x), np.zeros(len(x)) + y, np.full(x.shape, 2)],
    "tables": lambda x, y, z: [np.interp(x, [-1, 0, 2], [3, 1, 2]), np.polyval([1, 2, 3], y)],
    "select": lambda x, y, z: [np.select([x > 1, x > 0], [y, z], 5), np.nan_to_num(np.sqrt(x))],
    "rounding": lambda x, y, z: [np.round(x, 1), y.round(), z.astype(int)],
    "in place": changed_in_place,
}


@pytest.mark.parametrize("idiom", IDIOMS)
def test_what_engineers_write_equals_numpy(idiom):
    agree(IDIOMS[idiom])


STEPS = (
    lambda a, b, c: a + b * c,
    lambda a, b, c: a - b / (1 + c * c),
    lambda a, b, c: np.where(a > b + 0.0123, c, -a),
    lambda a, b, c: np.arctan2(a + 0.0123, b),
    lambda a, b, c: np.sin(a) * np.cos(b) + np.tanh(c),
    lambda a, b, c: (a + 0.0123) % 1.7,
    lambda a, b, c: np.clip(a, -abs(b), np.exp(-abs(c))),
    lambda a, b, c: np.linalg.norm(vector(a, b, c) @ TURN, axis=1),
    lambda a, b, c: np.stack([a, b, c]).max(axis=0),
)


@pytest.mark.parametrize("seed", range(10))
def test_a_random_program_equals_numpy(seed):
    def program(*values):
        values, generator = list(values), np.random.default_rng(seed)
        for step in generator.choice(STEPS, 12):
            values.append(step(*(values[i] for i in generator.integers(len(values), size=3))))
        return values

    agree(program)


def adds_into_numbers(x, y, z):
    total = np.zeros(len(x))
    total += x
    return total


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda x, y, z: np.sort(vector(x, y))[:, 0], "np.sort.*: sort cannot"),
        (lambda x, y, z: np.spacing(x), "np.spacing.*: spacing cannot"),
        (lambda x, y, z: x - x.mean(), "x.mean.*mixes worlds"),
        (lambda x, y, z: x if x[0] > 0 else y, "if x.*np.where"),
        (lambda x, y, z: np.max([x, y], axis=0), "np.max.*np.stack"),
        (lambda x, y, z: np.asarray(x, float), "np.asarray.*np.stack"),
        (lambda x, y, z: TURN[0][x.astype(int)], "TURN.*IndexError"),
        (adds_into_numbers, r"total \+= x.*a = a \+ b"),
    ],
)
def test_anything_else_is_refused_with_its_line(function, said):
    with pytest.raises(rg.InputError, match=rf"test_export_tracing.py, line \d+, .*{said}"):
        both(function)


@pytest.mark.parametrize(
    "function",
    [lambda x, y, z: x[::-1], lambda x, y, z: x[0], lambda x, y, z: x + np.arange(len(x))],
)
def test_a_result_that_depends_on_the_batch_is_refused(function):
    with pytest.raises(rg.InputError, match="mixes worlds"):
        both(function)
