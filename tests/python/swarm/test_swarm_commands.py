"""`hashweave seed` and `hashweave get`, run as users run them, on 127.0.0.1."""

import contextlib
import os
import pty
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from commands import COMMAND, WEAK, assert_fails, run
from support import started

SEED = f"seed file {WEAK} --listen 127.0.0.1:0"
GET = f"get {WEAK} -o copy"


@pytest.fixture(autouse=True)
def _folder(swarm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").write_bytes(swarm.content)
    swarm.manifest.save("manifest")


@pytest.fixture
def closed_port():
    """Ours, so that nobody else can be listening on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextlib.contextmanager
def seeding(options=""):
    with started(COMMAND + f"{SEED} {options}".split()) as process:
        yield process, re.fullmatch(rb"listening on (127\.0\.0\.1:[1-9]\d*)\n", process.stdout.readline())[1].decode()


def test_a_file_goes_from_seed_to_get(swarm, closed_port):
    with seeding() as (seeder, address):
        result = run(f"{GET} --peer {closed_port} {address}")
        assert (result.stdout, result.stderr, Path("copy").read_bytes()) == (b"", b"", swarm.content)
        assert run(f"{GET} --peer {address} --listen 127.0.0.1:0").stdout.startswith(b"listening on 127.0.0.1:")
        assert_fails(f"seed file {WEAK} --listen {address}", f"cannot listen on {address}: Address already in use")
        seeder.send_signal(signal.SIGINT)
        assert (seeder.wait(), seeder.stderr.read()) == (130, b"hashweave: interrupted\n")
    assert sorted(os.listdir()) == ["copy", "file", "manifest"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_download_resumes(swarm, stop):
    """With 8 packets of 10 it has a whole generation, which even SIGKILL cannot take."""
    screen, terminal = pty.openpty()
    with seeding("--upload-limit 1.2k") as (_, address), open(screen, "rb", 0), open(terminal, "wb", 0):
        command = COMMAND + f"{GET} --peer {address}".split()
        heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with subprocess.Popen(command, stderr=terminal, preexec_fn=heed) as getter:
            shown = b""
            while not re.search(rb"get  \[#+-+\] +[89]0%", shown):
                shown += os.read(screen, 4096)
            getter.send_signal(stop)
            assert getter.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert not Path("copy").exists()
    with seeding() as (_, address):
        assert re.fullmatch(rb"hashweave: resuming with .* of 1.45 kB\n", run(f"{GET} --peer {address}").stderr)
    assert Path("copy").read_bytes() == swarm.content
    assert sorted(os.listdir()) == ["copy", "file", "manifest"]


def test_get_gives_up_on_an_unreachable_peer(closed_port):
    cause = rf"no peer could be used for 0.3 seconds: {closed_port} failed \(Connection refused\)"
    assert_fails(f"{GET} --peer {closed_port} --timeout 0.3", cause, status=1)


def test_get_names_a_peer_with_another_manifest():
    Path("other").write_bytes(b"other")
    run("publish other -o other.hwm --symbols 1")
    with seeding() as (_, address):
        assert_fails(f"get -m other.hwm -o copy --peer {address} --timeout 1", "has another manifest", status=1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"seed file {WEAK}", "required: --listen"),
        (f"seed - {WEAK} --listen 127.0.0.1:0", "not a regular file"),
        (f"seed manifest {WEAK} --listen 127.0.0.1:0", "not the file that the manifest describes"),
        (f"{SEED} --upload-limit fast", "not a rate"),
        (GET, "required: --peer"),
        (f"{GET} --peer 127.0.0.1", "not HOST:PORT"),
        (f"{GET} --peer 127.0.0.1:0", "port 0"),
        (f"{GET} --peer 127.0.0.1:0 --timeout soon", "not a number of seconds"),
        (f"get {WEAK} -o - --peer 127.0.0.1:0", "not a regular file"),
        (f"get {WEAK} -o manifest --peer 127.0.0.1:0", "also an input"),
    ],
)
def test_bad_arguments_are_named(line, cause):
    assert_fails(line, cause)
