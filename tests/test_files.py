"""The one way to write: whole files, groups of them, and what killed commands leave behind."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import realgap
from realgap import drafts, files
from realgap.errors import InputError

WRITERS = {  # calls that change the disk, in the standard library and in our dependencies
    *("write_text", "write_bytes", "mkdir", "makedirs", "unlink", "rmdir", "rmtree"),
    *("rename", "copyfile", "copy2", "copytree", "symlink_to", "truncate", "mkstemp"),
    *("imwrite", "VideoWriter", "tofile", "save_file", "save_model", "to_file", "mj_saveModel"),
    *("mj_saveLastXML", "to_csv", "to_parquet", "TemporaryDirectory", "NamedTemporaryFile"),
}
INTO_MEMORY = {"savez", "savez_compressed", "savetxt", "savefig", "write_table", "write_csv"}
EXEMPT = {
    "files.py",
    "drafts.py",
    "deployment/runner.py",  # adds to its log line by line, on the robot
    "logs/readers/ros2.py",  # unpacks a bag into a temporary folder
    *("parallel/connecting.py", "parallel/janitor.py"),  # Ray's temporary folder
    "examples/see/experiment.py",  # has only the public names, so it renames its own drafts
}


def writes_in(source):
    tree = ast.parse(source)
    for function in (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)):
        text = ast.unparse(function)
        buffered = any(name in text for name in ("BytesIO(", "StringIO(", "BufferOutputStream("))
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            name = getattr(call.func, "attr", getattr(call.func, "id", ""))
            given = [*call.args, *(word.value for word in call.keywords if word.arg == "mode")]
            modes = {node.value for node in given if isinstance(node, ast.Constant)}
            opens = name == "open" and modes & {m + b for m in ("w", "a", "x") for b in ("", "b")}
            moves = ast.unparse(call.func) in ("os.replace", "os.remove", "shutil.move", "np.save")
            if name in WRITERS or moves or (name in INTO_MEMORY and not buffered):
                yield ast.unparse(call)
            if opens and "devnull" not in ast.unparse(call):
                yield ast.unparse(call)


def test_nothing_writes_except_through_files():
    assert len(list(writes_in("def f(p): p.open('w'); np.savez(p); cv2.imwrite(p, 0)"))) == 3
    package = Path(realgap.__file__).parent
    words = (*(f"{name}(" for name in WRITERS | INTO_MEMORY), "open(", "os.re", "shutil", ".save(")
    sources = {p.relative_to(package).as_posix(): p.read_text() for p in package.rglob("*.py")}
    found = {
        name: list(writes_in(source))
        for name, source in sources.items()
        if name not in EXEMPT and any(word in source for word in words)
    }
    assert not {name: calls for name, calls in found.items() if calls}


def test_a_group_shows_only_at_its_end(tmp_path):
    old, gone, beside = tmp_path / "out/a", tmp_path / "out/units/b", tmp_path / "c"
    for path in (old, gone):
        files.write(path, "old")
    with files.together(tmp_path / "out"):
        with files.together(gone.parent):
            files.remove(gone)
        files.write(old, "new")
        files.write(beside, "new")
        assert [path.read_text() for path in (old, gone, beside)] == ["old", "old", "new"]
    assert (old.read_text(), os.listdir(tmp_path / "out")) == ("new", ["a"])  # noqa: PTH208


def test_a_folder_or_device_in_the_way_stops_the_whole_group(tmp_path):
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    for name in ("folder", "pipe"):
        with pytest.raises(InputError, match="a folder or a device"), files.together(tmp_path):
            files.write(files.numbered(tmp_path) / "a", "new")
            files.write(tmp_path / name, "new")
    assert {path.name for path in tmp_path.iterdir()} == {"folder", "pipe"}


def test_writers_at_once_lose_nothing(tmp_path):
    def add(text):
        with files.together(tmp_path):
            files.write(files.numbered(tmp_path) / "a", text)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, "abcdefgh"))
    assert sorted(path.read_text() for path in tmp_path.glob("*/a")) == list("abcdefgh")


def test_a_later_write_is_not_undone_by_what_a_kill_left(tmp_path):
    (ready := tmp_path / drafts.READY).mkdir()
    for name in "ab":
        (ready / f"{name}.new").write_text("killed")
    files.write(tmp_path / "a", "later")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a": "later", "b": "killed"}


def test_what_a_kill_left_never_moves_through_a_link(tmp_path):
    (left := tmp_path / "site" / drafts.READY / "link").mkdir(parents=True)
    (left / "a.new").write_text("new")
    (tmp_path / "site/link").symlink_to(tmp_path)
    files.settle(tmp_path / "site")
    assert [path.name for path in tmp_path.iterdir()] == ["site"]


def test_only_the_drafts_of_ended_commands_are_cleared(tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    here = drafts._machine()
    owners = f"{here}-{ended.pid}", "elsewhere-1", f"{here}-{os.getpid()}", "elsewhere-2"
    paths = [tmp_path / f".realgap-{owner}-0.part" for owner in owners]
    for path in paths:
        (path / "assets").mkdir(parents=True)
    os.utime(paths[1], (0, 0))
    files.write(tmp_path / "a", "new")
    assert [path.exists() for path in paths] == [False, False, True, True]
