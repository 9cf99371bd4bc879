"""An output destroys nothing that it was not meant to replace."""

import contextlib
import os
import sqlite3
import stat
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import hashweave as hw
from commands import WEAK, assert_fails, resume_files, run, snapshot
from hashweave import ibas

SECRETS = {
    "publisher": "a secret key",
    "master": "a secret key",
    "user": "a secret key",
    "master.record": "the record of an ibas key",
    "user.record": "the record of an ibas key",
    "user.record-journal": "the record of an ibas key",
    "link": "the record of an ibas key",
    "second-name": "the record of an ibas key",
}
ACCESS_LIST = "system.posix_acl_access"


@pytest.fixture(params=SECRETS)
def secret(request, packets):
    hw.Key.generate().save("publisher")
    ibas.MasterKey.generate("master").extract(b"alice", "user")
    os.symlink("user.record", "link")
    os.link("user.record", "second-name")
    return request.param


def test_no_call_replaces_a_secret(swarm, secret):
    before = snapshot()
    for write in (
        swarm.manifest.save,
        *(
            lambda path, resume=resume: hw.Decoder(swarm.manifest, output=path, resume=resume)
            for resume in (False, True)
        ),
    ):
        with pytest.raises(hw.InputError, match=f"{secret} is {SECRETS[secret]}"):
            write(secret)
    assert snapshot() == before
    assert_fails(f"decode packets -o {secret} {WEAK}", SECRETS[secret])


def test_a_key_that_appears_meanwhile_is_kept(swarm, packets):
    decoder, key = hw.Decoder(swarm.manifest, output="out"), hw.Key.generate()
    key.save("out")
    with pytest.raises(hw.InputError, match="secret key"):
        decoder.add(packets)
    assert hw.Key.load("out").signer == key.signer
    os.rename("out", "key")
    decoder.flush()
    assert Path("out").read_bytes() == swarm.content


def test_a_key_is_not_appended_to(swarm, packets):
    hw.Key.generate().save("key")
    with open("key", "ab") as key, pytest.raises(hw.InputError, match="secret key"):
        swarm.manifest.save(f"/dev/fd/{key.fileno()}")
    hw.Key.load("key")


def test_another_database_is_an_ordinary_file(swarm, packets):
    Path("notes.record").write_bytes(b"SQLite format 3\0" + bytes(4080))
    swarm.manifest.save("notes.record")
    assert Path("notes.record").read_bytes() == bytes(swarm.manifest)


@pytest.mark.parametrize("name", ["/dev/fd/{fd}", "/proc/self/fd/{fd}", "/proc/{pid}/fd/{fd}", "link"])
def test_a_log_that_is_named_by_its_descriptor_grows(packets, name):
    Path("log").write_bytes(b"earlier")
    with open("log", "ab") as log:
        os.symlink(f"/dev/fd/{log.fileno()}", "link")
        output = name.format(fd=log.fileno(), pid=os.getpid())
        run(f"encode file {WEAK} --seed 1 -o {output}", pass_fds=[log.fileno()])
    assert Path("log").read_bytes() == b"earlier" + run(f"encode file {WEAK} --seed 1 -o -").stdout


@pytest.mark.parametrize("command", ["decode", "recode"])
def test_a_file_with_no_name_gets_the_output(swarm, packets, command):
    before = snapshot()
    with tempfile.TemporaryFile(dir=".") as unnamed:
        run(f"{command} packets {WEAK} -o /dev/fd/{unnamed.fileno()}", pass_fds=[unnamed.fileno()])
        unnamed.seek(0)
        written = unnamed.read()
    assert (
        written if command == "decode" else swarm.decode(*hw.PacketReader(swarm.manifest, written))
    ) == swarm.content
    assert snapshot() == before


def test_a_longer_file_that_is_named_by_its_descriptor_keeps_no_tail(swarm, packets):
    Path("out").write_bytes(bytes(2 * len(swarm.content)))
    with open("out", "r+b") as out:
        run(f"decode packets {WEAK} -o /dev/fd/{out.fileno()}", pass_fds=[out.fileno()])
    assert Path("out").read_bytes() == swarm.content


def test_refusing_a_record_keeps_its_lock(swarm, packets):
    ibas.MasterKey.generate("master")
    take_lock = "import sqlite3; sqlite3.connect('master.record', timeout=0).execute('BEGIN IMMEDIATE')"
    with contextlib.closing(sqlite3.connect("master.record")) as database:
        database.execute("BEGIN IMMEDIATE")
        with pytest.raises(hw.InputError, match="record"):
            swarm.manifest.save("master.record")
        assert b"locked" in subprocess.run([sys.executable, "-c", take_lock], capture_output=True).stderr


def test_a_descriptor_for_reading_is_refused(packets):
    Path("other").write_bytes(b"precious")
    with open("other", "rb") as other:
        line = f"decode packets {WEAK} -o /dev/fd/{other.fileno()}"
        assert_fails(line, "not open for writing", pass_fds=[other.fileno()])


def permissions(path):
    status = os.stat(path)
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o755], ids=oct)
def test_a_replaced_file_keeps_its_mode_owner_and_group(swarm, packets, mode):
    Path("out").touch()
    os.chown("out", *((1234, 5678) if os.geteuid() == 0 else (-1, max(os.getgroups(), default=-1))))
    os.chmod("out", mode)
    before = permissions("out")
    run(f"decode packets -o out {WEAK}", umask=0o077)
    assert (permissions("out"), Path("out").read_bytes()) == (before, swarm.content)


def test_a_resumed_decode_takes_the_mode_that_the_file_has_now(swarm, packets):
    Path("some").write_bytes(bytes(packets[:5]))
    run(f"decode some -o out {WEAK}", status=1, umask=0o022)
    Path("out").touch(0o600)
    run(f"decode some -o out {WEAK}", status=1, umask=0o022)
    assert {permissions(path)[0] for path in resume_files().values()} == {0o600}
    os.chmod("out", 0o640)
    run(f"decode packets -o out {WEAK}", umask=0o022)
    assert (permissions("out")[0], Path("out").read_bytes()) == (0o640, swarm.content)


def test_a_replaced_file_keeps_its_access_list(swarm, packets):
    """The list lets user 1234 read, and the file's own group not. Its mode alone would say the opposite."""
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    Path("out").touch()
    try:
        os.setxattr("out", ACCESS_LIST, access_list)
    except OSError:
        pytest.skip("this file system has no access lists")
    swarm.manifest.save("out")
    assert os.getxattr("out", ACCESS_LIST) == access_list


def test_a_loop_of_links_is_an_error(swarm, packets):
    os.symlink("loop", "loop")
    with pytest.raises(OSError, match="levels of symbolic links"):
        swarm.manifest.save("loop")
