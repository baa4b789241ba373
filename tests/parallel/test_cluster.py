"""Ray, on two nodes on this machine's loopback. The tests that break the cluster come last."""

import logging
import shutil
import signal
import sys
import tempfile
import threading
import time
from dataclasses import replace
from unittest import mock

import numpy as np
import psutil
import pytest

import realgap as rg
from realgap import files
from realgap.parallel.connecting import loopback_only
from realgap.parallel.janitor import Janitor
from realgap.parallel.pieces import CLUSTER, side_by_side, thread_count
from realgap.progress import logger, progress

ray = pytest.importorskip("ray")
# Ray leaves files open and child processes unawaited.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)

OWN = """
import functools, os, pathlib
from dataclasses import dataclass
import numpy as np
import realgap as rg
from realgap.tasks import Balance
from weights import WEIGHTS

DRIVER = os.getpid()

@functools.cache
def turn():
    return np.array([[0.8, 0.6], [-0.6, 0.8]])

@dataclass(frozen=True, kw_only=True)
class Own(Balance):
    fuse: str = ""

    @functools.cached_property
    def weights(self):
        return WEIGHTS @ turn()

    def reward(self, state, commands):
        if self.fuse and os.getpid() != DRIVER and state["world.time"][0] > 0.3:
            if (fuse := pathlib.Path(self.fuse)).exists():
                fuse.unlink()
                os.kill(os.getpid(), 9)
        both = np.stack([state["joint.hinge.velocity"], commands["joint.hinge.torque"]], 1)
        # It depends on who shares the batch, so it would show any other cut.
        return super().reward(state, commands) * (1 + np.tanh(both @ self.weights).std())
"""


@pytest.fixture(scope="module")
def nodes():
    from ray.cluster_utils import Cluster

    on_term = signal.getsignal(signal.SIGTERM)
    with pytest.MonkeyPatch.context() as patch, Janitor() as janitor:
        patch.setenv("RAY_TMPDIR", janitor.folder)
        patch.setenv("RAY_AUTH_TOKEN", "for-these-tests")  # or Ray would store one in the home
        small = {"num_cpus": 1, "object_store_memory": 80 * 2**20}
        quick = {"health_check_period_ms": 200, "worker_niceness": 0}
        with loopback_only():
            cluster = Cluster(True, head_node_args={**small, "_system_config": quick})
            cluster.add_node(**small)
        janitor.note()
        signal.signal(signal.SIGTERM, on_term)
        yield cluster
        ray.shutdown()
        cluster.shutdown()


@pytest.fixture(scope="module")
def joined(nodes):
    """One connection serves all, since each new one gets new workers."""
    with rg.on_ray(nodes.address):
        cluster = CLUSTER.get()
        outside = CLUSTER.set(None)
        yield cluster
        CLUSTER.reset(outside)


@pytest.fixture
def both(joined, monkeypatch):
    """Gives a job's result on the cluster and here, and checks that it had several pieces there."""
    monkeypatch.setattr("realgap.tasks.cutting.MOST", 24)

    def run(job):
        counts, shares = [], joined.shares
        monkeypatch.setattr(joined, "shares", lambda n: counts.append(n) or shares(n))
        here, before = job(), CLUSTER.set(joined)
        try:
            return files.plain(job()), files.plain(here)
        finally:
            CLUSTER.reset(before)
            assert max(counts) > 1

    return run


@pytest.fixture
def own(folder, edit):
    """A project with the user's own task, whose files no node can read: they are gone."""
    (folder / "own.py").write_text(OWN)
    (folder / "weights.py").write_text("import numpy as np\nWEIGHTS = np.array([0.3, 0.1])")
    edit('name = "balance"', 'name = "own:Own"')
    project = rg.load(folder)
    task, twin = replace(project.task, seconds=0.6), rg.Twin.ideal(project.robot)
    shutil.rmtree(folder)
    varied = {"actuator.*.delay": {"uniform": [0, 0.02]}, "sensor.*.noise": {"uniform": [0, 0.01]}}
    yield task, twin.randomized(varied)
    del sys.modules["own"], sys.modules["weights"]


def steady(measured):
    angle, speed = (measured[f"joint.hinge.{part}"] for part in ("position", "velocity"))
    return {"joint.hinge.torque": 4 * (np.pi - angle) - 0.5 * speed}


def test_pieces_run_on_every_node_and_come_back_in_order(joined, tmp_path):
    def meet(number):
        node = ray.get_runtime_context().get_node_id()
        (tmp_path / node).touch()
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.02)
        return number, node, thread_count(), ray.get_runtime_context().get_assigned_resources()

    with rg.on_ray("auto"):
        numbers, places, threads, reserved = zip(*side_by_side(meet, range(6)), strict=True)
    assert numbers == tuple(range(6)) and len(set(places)) == 2
    assert threads == tuple(own["CPU"] for own in reserved)
    assert ray.is_initialized()  # it was not this block's to end


@pytest.mark.parametrize(
    ("cpus", "pieces", "shares"),
    [([16] * 100, 1, (1, 16)), ([16] * 100, 400, (400, 4)), ([8, 32], 5000, (40, 1))],
)
def test_few_pieces_get_many_threads(joined, monkeypatch, cpus, pieces, shares):
    monkeypatch.setattr(type(joined), "cpus", cpus)
    monkeypatch.setattr(joined, "_free", 1.0)
    assert joined.shares(pieces) == shares


def test_a_fit_and_its_explanation_are_the_local_ones(both, pole, simulate, monkeypatch):
    suspects = [rg.effects.ForceOffset("hinge"), rg.effects.SquareDamping("hinge")]
    monkeypatch.setattr("realgap.identification.explaining.choosing.suspects", lambda _: suspects)
    real = replace(pole, effects=[rg.effects.SquareDamping("hinge", square_damping=0.01)])
    logs = simulate(real, {"sensor.hinge.position.noise": 0.0005}, count=1, seconds=4)

    def fitted():
        twin = rg.fit(pole, logs, explain=True)
        return twin.parameters, twin.spread.draw(50), twin.explanation

    there, here = both(fitted)
    assert there == here and here[2]["kept"][0]["name"] == "square_damping"


def test_training_is_the_local_one_though_a_worker_is_killed(both, own, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    task, method = replace(own[0], fuse=str(fuse)), rg.CrossEntropy(candidates=16, rounds=3)
    there, here = both(lambda: rg.train(task, own[1], method))
    assert there == here and not fuse.exists()


def test_a_stress_test_is_the_local_one(both, own):
    task = replace(own[0], events=(rg.Event("push", "joint.hinge", size=9, chance=0.3),))
    there, here = both(lambda: rg.stress(steady, task, own[1], trials=60, rarest=1, margins=()))
    assert there == here and here["search"]["failures"] and here["loop"]


def test_a_set_of_pictures_is_the_local_one_and_is_written_here(both, tmp_path, monkeypatch):
    from realgap.sensors import Calibration
    from realgap.vision import TableTop, synthesise
    from realgap.vision.synthesis.scene import Category, Shot, generator

    table = TableTop(calibration=Calibration.ideal(64, 48, 57.0))
    written, write = [], files.write
    monkeypatch.setattr(files, "write", lambda *a: written.append(a[0]) or write(*a))

    class Snow:
        """It spares every worker the start of a renderer."""

        calibration, categories, spread = table.calibration, (Category("flake"),), table.spread
        farthest, settings, files = table.farthest, table.settings, table.files

        def shot(self, values, luck, camera):
            colour = generator(luck, "").integers(256, size=(camera.height, camera.width, 3))
            depth, pose = np.ones(colour.shape[:2]), (np.zeros(3), np.eye(3))
            return Shot(colour.astype(np.uint8), depth, -depth.astype(int), (), camera, *pose)

    def made():
        folder = synthesise(Snow(), tempfile.mkdtemp(dir=tmp_path), pictures=3).folder
        return {str(p.relative_to(folder)): p.read_bytes().hex() for p in folder.rglob("*.*")}

    there, here = both(made)
    assert there == here and len(here) > 9
    assert set(tmp_path.rglob("*.png")) <= set(written)


def test_errors_warnings_and_prints_of_a_worker_are_shown_as_if_local(
    joined, cli, folder, edit, caplog, capsys
):
    def talk(word):
        print(word)
        print(word.upper(), file=sys.stderr)
        logger.warning(word)
        np.log(np.zeros(1))
        with mock.patch("realgap.progress._LINE_EVERY", -1), progress("Stale", 1, "step") as done:
            done()

    with rg.on_ray("auto"), caplog.at_level(logging.WARNING):
        with pytest.warns(RuntimeWarning, match="divide by zero") as caught:
            list(side_by_side(talk, ["one", "two"]))
        assert [own.filename for own in caught if own.category is RuntimeWarning] == [__file__]
        out, err = capsys.readouterr()
        assert caplog.messages == ["one", "two"]
        assert out.endswith("one\ntwo\n") and err.endswith("ONE\nTWO\n")
    with pytest.raises(rg.InputError, match=r"cannot be sent.*generator"), rg.on_ray("auto"):
        list(side_by_side(next, [(n for n in "ab")]))
    (folder / "faulty.py").write_text(
        "def crashes(measured):\n    return 1 // 0\ndef errs(measured):\n    return {'tau': 0}"
    )
    for policy, told in ("crashes", "faulty.py, line 2, in crashes"), ("errs", 'gives "tau"'):
        command = "stress", folder, "--ideal", "--json", "--policy", f"faulty:{policy}"
        here, there = cli(*command), cli(*command, "--ray", "auto")
        assert there[:2] == here[:2] == (2, "") and there[2].endswith(here[2]) and told in here[2]


def test_an_error_sends_no_more_pieces_and_cancels_none(joined, tmp_path, monkeypatch):
    monkeypatch.setattr(ray, "cancel", lambda *_, **__: pytest.fail("Ray may abort on a cancel"))

    def work(number):
        (tmp_path / str(number)).touch()
        return 1 // number

    with rg.on_ray("auto"):
        with pytest.raises(ZeroDivisionError):
            list(side_by_side(work, range(1000)))
        assert list(side_by_side(abs, range(-20, 0))) == list(range(20, 0, -1))
    assert {int(path.name) for path in tmp_path.iterdir()} <= set(range(8))


def test_a_node_with_other_software_is_refused_by_name(joined, monkeypatch):
    monkeypatch.setattr("realgap.parallel.cluster.software", lambda: {"mujoco": "1.0"})
    said = r"the node 127.0.0.1 cannot .* it has mujoco \d.* this machine has 1.0"
    with pytest.raises(rg.InputError, match=said), rg.on_ray("auto"):
        list(side_by_side(abs, [1]))


def test_ppo_from_a_teacher_is_the_local_one_though_a_node_is_killed(both, own, nodes, monkeypatch):
    monkeypatch.setattr("realgap.training.pupil._UPDATES", 1)
    method = rg.PPO(steps=4000, batch=1000, layers=(8,), lessons=12_000, epochs=1)

    def kill(policy):  # after an update, with every episode in mid-course
        ours = set(psutil.Process().children(True))  # any of which may end at any moment
        names = (own.info["name"] or "" for own in psutil.process_iter(["name"]) if own in ours)
        if nodes.worker_nodes and any("ray::Host" in name for name in names):
            nodes.remove_node(next(iter(nodes.worker_nodes)), allow_graceful=False)

    def trained():
        return rg.train(*own, method, start=rg.imitate(*own, steady, method), on_round=kill)

    there, here = both(trained)
    assert there == here and not nodes.worker_nodes


def test_a_lost_head_is_said_to_be_lost(joined, nodes, monkeypatch):
    monkeypatch.setattr("realgap.parallel.cluster._HEAD_PATIENCE", 0.0)
    (head,) = nodes.head_node.all_processes["gcs_server"]
    said = r"head of the Ray cluster, at .* no longer answers"
    with pytest.raises(rg.InputError, match=said), rg.on_ray("auto"):
        threading.Timer(0.3, head.process.kill).start()
        list(side_by_side(time.sleep, [5]))
