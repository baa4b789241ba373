"""Signals and a full disk, in a real process."""

import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it takes Linux's /dev/full")

# A stand-in for `check`, so that the process starts quickly and is stopped at a known place.
SCRIPT = """
import hashlib, importlib, resource, signal, sys, time, types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from realgap import files
from realgap.cli import main, stopping
from realgap.cli.outcome import Outcome

def wait(work=lambda: time.sleep(60)):
    print("waiting", flush=True)
    work()

def engine():
    hashlib.pbkdf2_hmac("sha256", b"", b"", 10**9)

def check(options):
{}
    return Outcome(None, "done")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.modules["realgap.cli.commands"] = types.SimpleNamespace(check=check)
sys.exit(main())
"""
NOTHING = "Interrupted. Earlier results are unchanged.\n"


def started(folder, *lines, **streams):
    script = SCRIPT.format("\n".join(f"    {line}" for line in lines))
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen(
        [sys.executable, "-B", "-c", script, "check"], cwd=folder, text=True, **streams
    )


def stopped(folder, number, *lines):
    with started(folder, *lines) as process:
        try:
            assert process.stderr.readline() == "waiting\n"
            time.sleep(0.05)
            process.send_signal(number)
            said = process.communicate(timeout=10)
        finally:
            process.kill()
    return process.returncode, *said


@pytest.mark.parametrize(
    "lines",
    [
        ["wait(engine)"],
        ["with ThreadPoolExecutor() as pool: pool.submit(time.sleep, 60), wait()"],
        ["try: wait()", "except KeyboardInterrupt: raise ImportError('no module')"],
        ["try: wait()", "except BaseException: time.sleep(60)"],
        ["wait(lambda: importlib.import_module('slow'))"],
    ],
    ids=["engine", "pool", "disguised", "swallowed", "import"],
)
def test_ctrl_c_ends_any_work_with_one_line(lines, tmp_path):
    (tmp_path / "slow.py").write_text("import time\ntime.sleep(60)")
    assert stopped(tmp_path, signal.SIGINT, *lines) == (130, "", NOTHING)


def test_sigterm_says_what_was_written_and_leaves_no_draft(tmp_path):
    group = "with files.together(Path()): files.write(Path('b'), 'new'), wait(engine)"
    said = "Interrupted. It had finished writing a. Other results are unchanged.\n"
    found = stopped(tmp_path, signal.SIGTERM, "files.write(Path('a'), 'new')", group)
    assert found == (143, "", said)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_signal_waits_for_the_files_that_are_being_moved(tmp_path):
    lines = (
        "move = Path.replace",
        "Path.replace = lambda *paths: (move(*paths), signal.raise_signal(signal.SIGINT))",
        "files.write(Path('a'), 'new')",
    )
    with started(tmp_path, *lines) as process:
        assert "finished writing a." in process.communicate()[1]


def test_work_without_an_end_is_finished_after_a_signal(tmp_path):
    lines = "with stopping.until_stopped(): wait()", "time.sleep(1.2 * stopping._GRACE)"
    assert stopped(tmp_path, signal.SIGTERM, *lines) == (0, "done\n", "")


def test_a_full_disk_is_named(tmp_path):
    (tmp_path / "a").write_text("old")
    lines = "resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))", "files.write(Path('a'), 99 * 'x')"
    with started(tmp_path, *lines) as process:
        assert process.communicate() == ("", "error: a: cannot be written: File too large.\n")
    assert process.returncode == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}
    with open("/dev/full", "w") as full, started(tmp_path, stdout=full) as process:  # noqa: PTH123
        said = process.communicate()[1]
    assert said == "error: standard output: cannot be written: No space left on device.\n"
    assert process.returncode == 2
