"""Someone else's ONNX file, with a stated layout."""

import re
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.spatial.transform import Rotation

import realgap as rg
from realgap.deployment import OnnxPolicy, onnx_files
from realgap.tasks import Balance

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
TURNED = "body.base.orientation"
PLAIN = {"inputs": [ANGLE, SPEED], "outputs": [TORQUE]}


def saved(path, nodes, inputs, outputs, constants):
    inputs, outputs = (
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n, shape in ends.items()]
        for ends in (inputs, outputs)
    )
    weights = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "theirs", inputs, outputs, weights)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)]), path
    )
    return path


@pytest.fixture
def linear(tmp_path):
    """A file that multiplies by (input, output) weights."""

    def make(weights, batch=("n",)):
        node, weights = helper.make_node("MatMul", ["obs", "w"], ["act"]), np.float32(weights)
        ends = {"obs": [*batch, len(weights)]}, {"act": None}
        return saved(tmp_path / "theirs.onnx", [node], *ends, {"w": weights})

    return make


@pytest.fixture
def received(linear):
    """What a file gets at the last of these steps, (world, input)."""

    def run(size, layout, *steps):
        outputs = [f"joint.j{i}.torque" for i in range(size)]
        policy, state = OnnxPolicy.load(linear(np.eye(size)), {**layout, "outputs": outputs}), None
        for measured in steps:
            given, state = policy({n: np.atleast_1d(v) for n, v in measured.items()}, state)
        return np.stack([given[name] for name in outputs], axis=1)

    return run


@pytest.mark.parametrize("batch", [("n",), (1,), ()])
def test_a_file_of_any_batch_form_balances_the_pole(linear, pole, batch):
    task = Balance(pose={ANGLE: np.pi}, rate=100, seconds=0.6, limit=2)
    layout = {**PLAIN, "rate": 100, "inputs": [{"signal": ANGLE, "offset": np.pi}, SPEED]}
    for sign, successes in ((-1, 4), (1, 0)):
        policy = OnnxPolicy.load(linear([[7.5 * sign], [0.5 * sign]], batch), layout)
        assert rg.success_rate(policy, task, pole, trials=4).successes == successes


def test_layout_of_154_for_a_file_of_160_is_refused_with_both_numbers(linear):
    layout = {**PLAIN, "inputs": [ANGLE, {"constant": [0] * 153}]}
    with pytest.raises(rg.InputError, match=r"takes 160 inputs, but the layout gives 154"):
        OnnxPolicy.load(linear(np.ones((160, 1))), layout)


@pytest.mark.parametrize(
    ("history", "wanted"),
    [
        ({"order": "oldest_first", "by": "step"}, [1, 10, 1, 10, 2, 20]),
        ({"order": "newest_first", "by": "step"}, [2, 20, 1, 10, 1, 10]),
        ({"order": "oldest_first", "by": "term", "start": "zeros"}, [0, 1, 2, 0, 10, 20]),
        ({"order": "newest_first", "by": "term", "start": "zeros"}, [2, 1, 0, 20, 10, 0]),
    ],
)
def test_layout_history_is_stacked_as_stated(received, history, wanted):
    layout = {**PLAIN, "history": {"steps": 3, **history}}
    assert received(6, layout, {ANGLE: 1, SPEED: 10}, {SPEED: 20, ANGLE: 2}).tolist() == [wanted]


def test_layout_an_input_that_the_robot_cannot_measure_is_refused(linear):
    policy = OnnxPolicy.load(linear([[1], [1]]), PLAIN)
    with pytest.raises(rg.InputError, match=f'"{SPEED}", which the robot does not measure'):
        policy({ANGLE: np.zeros(1)}, None)


def test_normalisation_is_applied_as_stated(received):
    inputs = [
        {"signal": [SPEED, ANGLE], "offset": [1, 0.25], "scale": [10, 2], "clip": 5},
        {"sin": ANGLE, "offset": 0.5},
        {"cos": ANGLE, "scale": 2},
        {"constant": [7, 8]},
    ]
    given = received(6, {"inputs": inputs}, {ANGLE: 1, SPEED: 3})
    assert given[0] == pytest.approx([5, 1.5, np.sin(0.5), 2 * np.cos(1), 7, 8])


def test_order_of_a_quaternion_is_as_stated_and_gravity_is_in_the_bodys_frame(received):
    turns = Rotation.from_rotvec(np.random.default_rng(0).normal(size=(5, 3)))
    measured = {f"{TURNED}[{p}]": v for p, v in zip("xyzw", turns.as_quat().T, strict=True)}
    given = received(
        7, {"inputs": [{"gravity": TURNED}, {"signal": TURNED, "order": "xyzw"}]}, measured
    )
    assert given[:, :3] == pytest.approx(turns.inv().apply([0, 0, -1]), abs=1e-6)
    assert given[:, 3:] == pytest.approx(turns.as_quat(), abs=1e-6)


def test_action_meaning_is_as_stated_and_the_last_action_is_the_raw_one(linear):
    layout = {
        "inputs": [{"constant": 1}, {"last_action": True}],
        "outputs": [
            {"signal": "joint.b.target", "scale": 0.25, "offset": 0.5},
            {"signal": "joint.a.target", "scale": -1, "clip": [-3, 0]},
        ],
        "action_clip": 2.5,
    }
    policy, state, rows = OnnxPolicy.load(linear([[1, 2], [1, 0], [0, 1]]), layout), None, []
    for _ in range(3):
        given, state = policy({ANGLE: np.zeros(1)}, state)
        rows.append([given["joint.b.target"].item(), given["joint.a.target"].item()])
    assert rows == [[0.75, -2], [1, -2.5], [1.125, -2.5]]


@pytest.mark.parametrize(("batch", "inner"), [("n", "n"), (1, 1), ("n", 1)])
def test_each_world_has_its_own_recurrent_state(tmp_path, batch, inner):
    nodes = [
        helper.make_node("Add", ["h", "obs"], ["next_h"]),
        helper.make_node("Reshape", ["next_h", "shape"], ["act"]),
    ]
    inputs, outputs = {"h": [1, inner, 1], "obs": [batch, 1]}, {"next_h": None, "act": None}
    path = saved(tmp_path / "sum.onnx", nodes, inputs, outputs, {"shape": np.array([-1, 1])})
    layout = {"inputs": [ANGLE], "outputs": [TORQUE]}
    with pytest.raises(rg.InputError, match=r"takes h, obs.*state ="):
        OnnxPolicy.load(path, layout)
    policy, state = OnnxPolicy.load(path, {**layout, "state": {"h": "next_h"}}), None
    for _ in range(3):
        given, state = policy({ANGLE: np.array([1.0, 2.0, 3.0])}, state)
    assert given[TORQUE].tolist() == [3, 6, 9]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"histroy": 2}, 'mean "history"'),
        ({"history": 2}, "say how it is stacked"),
        ({"history": {"steps": 2, "order": "new", "by": "term"}}, "newest_first"),
        ({"inputs": [ANGLE, {"signal": SPEED, "scael": 2}]}, 'entry 2: .*mean "scale"'),
        ({"inputs": [{"signal": [ANGLE, SPEED], "scale": [1, 2, 3]}]}, "a list of 2"),
        ({"inputs": [TURNED]}, "wxyz"),
        ({"inputs": [{"gravity": ANGLE}]}, "one orientation"),
        ({"inputs": ["body.base.giro"]}, "body.base.giro"),
        ({"inputs": ["joint.*.position"]}, "order open"),
        ({"inputs": []}, "give inputs"),
        ({"outputs": [TORQUE, TORQUE]}, "twice"),
        ({"outputs": [TORQUE, "joint.b.torque"]}, "gives 1 outputs, but the layout lists 2"),
        ({"outputs": [{"signal": TORQUE, "clip": [1, 0]}]}, "clip"),
        ({"state": {"h": "act"}}, 'no input "h"'),
        ({"output": "acts"}, 'mean "act"'),
        ({"rate": 0}, "rate"),
    ],
)
def test_a_wrong_layout_is_explained(linear, change, said):
    with pytest.raises(rg.InputError, match=said):
        OnnxPolicy.load(linear([[1], [1]]), {**PLAIN, **change})


def test_a_file_that_cannot_be_used_is_explained(linear, monkeypatch):
    def refused(said, layout=PLAIN):
        with pytest.raises(rg.InputError, match=f"theirs.onnx: .*{said}"):
            OnnxPolicy.load(path, layout)

    path = linear([[1], [1]], (4096,))
    refused("fixed at 4096")
    refused(r"state its inputs and outputs in \[policy\]", None)
    for content in (b"", b"PK\x03\x04 a checkpoint", path.read_bytes()[:40]):
        path.write_bytes(content)
        refused("not an ONNX model")
    monkeypatch.setattr(onnx_files, "MOST_BYTES", 10)
    refused("larger than the limit")
    path.unlink()
    refused("cannot be read")


def test_external_weights_must_lie_in_the_files_folder(linear, tmp_path):
    path = linear([[1], [2]])
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="w", size_threshold=0)
    given, _ = OnnxPolicy.load(path, PLAIN)({ANGLE: np.ones(1), SPEED: np.ones(1)}, None)
    assert given[TORQUE] == 3
    model, moved = onnx.load(path, load_external_data=False), tmp_path / "inner/theirs.onnx"
    moved.parent.mkdir()
    for location, said in (("w", "missing"), ("../w", "outside"), (str(tmp_path / "w"), "outside")):
        model.graph.initializer[0].external_data[0].value = location
        moved.write_bytes(model.SerializeToString())
        with pytest.raises(rg.InputError, match=said):
            OnnxPolicy.load(moved, PLAIN)


def test_the_manuals_layout_opens(linear):
    page = (Path(__file__).parents[2] / "docs/reference/project-file.md").read_text()
    page = page[page.index("```toml\n[policy]") :]
    layout = tomllib.loads(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[0])["policy"]
    assert OnnxPolicy.load(linear(np.ones((75, 2))), layout).rate == 50
