"""A full disk, a closed pipe or a signal leaves no partial file under the output's name."""

import os
import signal
import time
from pathlib import Path

import pytest

from commands import COMMAND, WEAK, assert_fails, resume_files, run, snapshot
from support import file_size_limit, started

pytestmark = pytest.mark.usefixtures("packets")

WRITERS = {
    "publish": "publish file --blocks 2 --symbols 2",
    "encode": f"encode file {WEAK}",
    "recode": f"recode packets {WEAK}",
    "decode": f"decode packets {WEAK}",
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_keeps_the_old_output(name):
    Path("out").write_bytes(b"old")
    with file_size_limit(1000):
        assert_fails(f"{WRITERS[name]} -o out", "too large", resumable=name == "decode")


def test_decode_goes_on_once_there_is_room(swarm, packets):
    with file_size_limit(1000):
        run(f"decode packets {WEAK} -o out", 2)
    run(f"decode - {WEAK} -o out", input=bytes(packets[4:]))
    assert (Path("out").read_bytes(), resume_files()) == (swarm.content, {})


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_device_is_named(name):
    assert_fails(f"{WRITERS[name]} -o /dev/full", "/dev/full: No space left")


@pytest.mark.parametrize("line", [*(f"{line} -o -" for line in WRITERS.values()), f"verify packets {WEAK}"])
def test_a_closed_pipe_is_one_line_and_status_2(line):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert run(line, 2, stdout=pipe).stderr.decode() in (
            "hashweave: standard output: Broken pipe\n",
            "hashweave: Broken pipe\n",
        )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_an_interrupted_decode_resumes_without_its_finished_generations(swarm, packets, number):
    with started(COMMAND + f"decode - {WEAK} -o out".split()) as process:
        process.stdin.write(bytes(packets[:7]))  # one write, which a pipe delivers whole
        process.stdin.flush()
        wait_until(lambda: any(path.stat().st_size for path in Path().glob(".*.partial")))
        process.send_signal(number)
        assert process.wait(60) == (130 if number == signal.SIGINT else -number)
    assert not Path("out").exists()
    # Only a process that may tidy up can save the packets that it holds in memory.
    run(f"decode - {WEAK} -o out", input=bytes(packets[7 if number == signal.SIGINT else 4 :]))
    assert (Path("out").read_bytes(), resume_files()) == (swarm.content, {})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
@pytest.mark.parametrize(
    ("line", "source"), [("publish -", "file"), (f"encode - {WEAK}", "file"), (f"recode - {WEAK}", "packets")]
)
def test_an_interrupted_sender_keeps_the_old_output(line, source, number):
    Path("out").write_bytes(b"old")
    before = snapshot()
    with started(COMMAND + f"{line} -o out".split()) as process:
        process.stdin.write(before[source][:-1])
        process.stdin.flush()
        wait_until(lambda: any(path.stat().st_size or "publish" in line for path in Path().glob(".*.partial")))
        process.send_signal(number)
        process.wait(60)
    assert Path("out").read_bytes() == b"old"
    assert number == signal.SIGKILL or snapshot() == before
