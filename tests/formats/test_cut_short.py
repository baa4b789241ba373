"""A kill, Ctrl-C or a full disk, at each step on the disk, leaves the old files or the new."""

import errno
import itertools
import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import realgap as rg
from realgap import drafts, files
from realgap.project import trials, versions

STEPS = ("mkdir", "fsync", "rename", "replace", "unlink", "rmdir")


@contextmanager
def before_each_step(act):
    busy = False

    def wrapped(real):
        def step(*arguments, **settings):
            nonlocal busy
            if not busy:
                busy = True
                try:
                    act(real.__name__)
                finally:
                    busy = False
            return real(*arguments, **settings)

        return step

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)  # only for speed
        for name in STEPS:
            patch.setattr(os, name, wrapped(getattr(os, name)))
        yield


def another_twin():
    twin = rg.Twin.load("project/out")
    best = {**twin.spread.best, "joint.hinge.damping": 0.5}
    return replace(twin, spread=replace(twin.spread, best=best))


def twin(cli):
    new = another_twin()
    return "twins/effects", lambda: new.save("twins/effects"), rg.Twin.load


def site(cli):
    return "site", lambda: rg.sites.Site(floor=2.0).save("site"), rg.sites.Site.load


def patterns(cli):
    new = replace(rg.people.Patterns.load("people"), too_few=("edited",))
    return "people", lambda: new.save("people"), rg.people.Patterns.load


def located(cli):
    old = rg.vision.Locator.load("locator")
    new = replace(old, network=replace(old.network, mean=old.network.mean + 1))
    return "locator", lambda: new.save("locator"), rg.vision.Locator.load


def twin_version(cli):
    project, new = rg.load("project"), another_twin()
    return (
        "project/history/twins",
        lambda: versions.keep(project, new, "updated"),
        lambda folder: versions.versions(replace(project, history=folder.parent)),
    )


def attempts(cli):
    project, tables = rg.load("project"), [Path("a.csv"), Path("b.csv")]
    for day, table in enumerate(tables, 1):
        table.write_text(f"date,outcome\n2026-02-0{day},success\n")
    return "project/history/trials", lambda: trials.record(project, tables), trials.Ledger


def command(line, folder, read):
    def family(cli):
        def write():
            assert cli(*line.split())[0] == 0

        return folder, write, read

    return pytest.param(family, id=line.split()[0])


QUICK = [twin, site, patterns, located, twin_version, attempts]
COMMANDS = [
    command("record project --seed 1", "project", rg.load),
    command("export project", "project/out", rg.Twin.load),
    command("demo pendulum --copy twins", "twins", files.settle),
]


def visible(found):
    return {name: content for name, content in found.items() if ".realgap-" not in name}


@pytest.mark.parametrize("family", QUICK + COMMANDS)
def test_a_kill_leaves_the_old_files_or_the_new(family, samples, contents, cli, tmp_path):
    name, write, read = family(cli)
    folder, left = Path(name), []
    old = contents(folder)

    def note(_):
        now = contents(folder), sorted(path for path in folder.rglob("*") if path.is_dir())
        if now not in left:  # all that a kill at this moment would leave
            left.append(now)

    with before_each_step(note):
        write()
    new, outcomes = contents(folder), []
    assert new == visible(new) != old
    for number, (found, folders) in enumerate(left):
        assert all(content in (old.get(n), new.get(n)) for n, content in visible(found).items())
        for part in (folder, *folders):
            (tmp_path / str(number) / part).mkdir(parents=True, exist_ok=True)
        copy = tmp_path / str(number) / folder
        for part, content in found.items():
            (copy / part).write_bytes(content)
        read(copy)
        outcomes.append([old, new].index(visible(contents(copy))))
    assert outcomes == sorted(outcomes) and outcomes.count(1) > 1


@pytest.mark.parametrize("family", QUICK)
def test_a_full_disk_leaves_the_old_files_and_no_litter(family, samples, contents, cli):
    name, write, _ = family(cli)
    old, names = contents(samples), set(samples.rglob("*"))
    for room in range(100):
        real, left = drafts._fill, iter(range(room))

        def fill(draft, content, real=real, left=left):
            if next(left, None) is None:
                draft.write_bytes(content[:1])
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            real(draft, content)

        try:
            with pytest.MonkeyPatch.context() as patch, before_each_step(lambda _: None):
                patch.setattr(drafts, "_fill", fill)
                write()
            break
        except rg.InputError as error:
            assert name in str(error) and "cannot be written: No space left" in str(error)
        assert contents(samples) == old and set(samples.rglob("*")) == names
    assert room > 1 and contents(samples) != old


@pytest.mark.parametrize("family", [site, patterns, twin_version])
def test_ctrl_c_leaves_all_or_nothing_and_is_told_truly(family, samples, contents, cli, tmp_path):
    name, write, _ = family(cli)
    old, steps = contents(folder := Path(name)), []
    shutil.copytree(folder, tmp_path / "old")
    with before_each_step(steps.append):
        write()
    new = contents(folder)
    for moment in range(len(steps)):
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "old", folder)
        drafts.changed.clear()
        count = itertools.count()

        def interrupt(_, count=count, moment=moment):
            if next(count) == moment:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt), before_each_step(interrupt):
            write()
        drafts.discard_all()
        found = contents(folder)
        differing = {str(folder / name) for name in found if found[name] != old.get(name)}
        assert differing == set(drafts.changed)
        assert found == old or found.keys() == new.keys()  # whose times of day differ
