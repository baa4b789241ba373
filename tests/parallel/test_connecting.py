"""`--ray local`, and addresses that are wrong. Nothing here leaves loopback."""

import importlib.util
import ipaddress
import os
import select
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from realgap import InputError
from realgap.parallel.connecting import loopback_only

pytest.importorskip("ray")

COMMAND = """
import signal, sys
from realgap.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
sys.exit(main())
"""
STUCK = """
import pathlib, time

def waits(measured):
    pathlib.Path({flag!r}).touch()
    time.sleep(600)
"""


def until(condition, seconds=200):
    began = time.monotonic()
    while not condition():
        assert time.monotonic() - began < seconds
        time.sleep(0.1)


def lives(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.fixture
def no_web(monkeypatch):
    """Any web request would come to this proxy instead of leaving the machine, and none may."""
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for scheme in "http", "https":
            monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        yield
        assert not select.select([proxy], [], [], 0)[0]


def test_a_local_cluster_keeps_to_loopback_and_ctrl_c_leaves_nothing(folder, tmp_path, no_web):
    (folder / "stuck.py").write_text(STUCK.format(flag=str(flag := tmp_path / "flag")))
    arguments = "stress", folder, "--ideal", "--policy", "stuck:waits", "--json", "--ray", "local"
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, *arguments],
        env=os.environ | {"REALGAP_THREADS": "1", "RAY_AUTH_TOKEN": "for-this-test"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as command:
        try:
            until(lambda: flag.exists() or command.poll() is not None)
            driver = psutil.Process(command.pid)
            started = driver.children(recursive=True)
            lines = [" ".join(process.cmdline()) for process in started]
            sockets = [s for process in (driver, *started) for s in process.net_connections()]
        finally:
            command.send_signal(signal.SIGINT)
        out, err = command.communicate()
    assert (command.returncode, out) == (130, "")
    assert err.splitlines()[-2:] == [
        "On Ray: 1 CPU in 1 node",
        "Interrupted. Earlier results are unchanged.",
    ]
    hosts = {end.ip.removeprefix("::ffff:") for s in sockets for end in (s.laddr, s.raddr) if end}
    assert sum(s.status == psutil.CONN_LISTEN for s in sockets) >= 4
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts)
    # The API server is what would ask the clouds' metadata services and report the usage.
    assert any("ray::serve" in line for line in lines)
    assert not any("dashboard.py" in line or "monitor.py" in line for line in lines)
    (home,) = (Path(line.split()[-1]) for line in lines if "janitor.py" in line)
    until(lambda: not any(map(lives, started)) and not home.exists(), 30)


@pytest.mark.parametrize("address", ["", "head", "ray://127.0.0.1:10001", "127.0.0.1:70000"])
def test_what_is_no_address_is_refused(cli, recorded, address):
    status, out, err = cli("fit", recorded, "--json", "--ray", address)
    assert (status, out) == (2, "") and "is no address. Give local, auto, or the HOST:PORT" in err


def test_an_address_with_no_cluster_behind_it_is_refused(cli, recorded, monkeypatch):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{other.getsockname()[1]}"
        assert "nothing answers there" in cli("fit", recorded, "--ray", address)[2]
        monkeypatch.setenv("RAY_ADDRESS", address)
        assert f"{address}: nothing answers there" in cli("fit", recorded, "--ray", "auto")[2]
        other.listen()
        status, _, err = cli("fit", recorded, "--ray", address)
    assert status == 2 and f"`ray start --address={address} --num-cpus=0`" in err


def test_it_is_refused_with_a_device_or_without_the_extra(cli, recorded, monkeypatch):
    status, _, err = cli("train", recorded, "--ray", "local", "--device", "warp-cpu")
    assert status == 2 and "either --ray or --device" in err
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    status, _, err = cli("fit", recorded, "--ray", "local")
    assert status == 2 and "--ray needs ray" in err and "[ray]" in err


def test_a_ray_that_cannot_be_kept_on_loopback_is_refused(monkeypatch):
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(InputError, match=r"this release of Ray .*ray=="), loopback_only():
        pass
