"""No key signs twice under one w."""

import contextlib
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import hashweave as hw
from hashweave import ibas
from hashweave.ibas import _record
from support import run_python
from test_ibas_specification import Oracle, dated_w

ALICE = [(b"alice", b"hello")]
PREAMBLE = """
import os, sys
from hashweave import ibas
request = ibas.Request(ibas.UserKey(sys.argv[1]), bytes.fromhex(sys.argv[2]), [(b"alice", b"hello")])
"""
RACER = f"""{PREAMBLE}
print(flush=True)
sys.stdin.read()
try:
    print(request.sign(sys.argv[3].encode()).hex())
except ibas.ReuseError:
    print("refused")
"""


class Bob(Oracle):
    def __init__(self, folder):
        super().__init__(folder)
        self.path, self.record = folder / "bob", folder / "bob.record"
        self.key = self.master.extract(b"bob", self.path)
        self.incoming = self.sign(ALICE)

    def request(self, signature=None, signed=ALICE):
        return ibas.Request(self.key, signature or self.incoming, signed)

    def racer(self, message):
        return [RACER, str(self.path), self.incoming.hex(), message]


@pytest.fixture
def bob(tmp_path):
    return Bob(tmp_path)


def test_g1_second_message_is_refused_and_the_first_is_repeated(bob):
    share = bob.request().sign(b"one")
    assert bob.request().sign(b"one") == share
    for second in lambda r: r.sign(b"two"), lambda r: r.endorse(lambda _: b"one"), lambda r: r.endorsed():
        with pytest.raises(ibas.ReuseError, match="something else under this w"):
            second(bob.request())


def test_g1_first_signer_cannot_have_two_messages_endorsed(bob):
    assert bob.request().endorsed() is None
    entry = bob.request().endorse(lambda sequence: b"number %d" % sequence)
    assert bob.public_key.verify(entry.signature, [*ALICE, (b"bob", b"number 1")])
    again = bob.request(bob.rerandomised(bob.incoming, b"alice"))
    assert again.endorse(lambda _: b"later") == again.endorsed() == entry
    other = [(b"alice", b"another")]
    with pytest.raises(ibas.ReuseError):
        bob.request(bob.sign(other, bob.incoming[:24]), other).endorse(lambda _: b"number 1")


def test_g1_after_a_restart(bob):
    share = run_python(*bob.racer("one"), input=b"").split()
    assert run_python(*bob.racer("two"), input=b"").split() == [b"refused"]
    assert [bob.request().sign(b"one").hex().encode()] == share


@pytest.mark.parametrize("shared", [True, False], ids=["one key object", "one each"])
def test_g1_from_threads(bob, shared):
    threads = 4
    barrier = threading.Barrier(threads)

    def attempt(signature, index):
        request = ibas.Request(bob.key if shared else ibas.UserKey(bob.path), signature, ALICE)
        barrier.wait()
        with contextlib.suppress(ibas.ReuseError):
            return request.sign(b"%d" % index)

    with ThreadPoolExecutor(threads) as pool:
        for _ in range(10):
            assert sum(map(bool, pool.map(attempt, [bob.sign(ALICE)] * threads, range(threads)))) == 1


def test_g1_from_processes(bob):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with contextlib.ExitStack() as stack:
        racers = [stack.enter_context(subprocess.Popen([sys.executable, "-c", *bob.racer(m)], **pipes)) for m in "abc"]
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            racer.stdin.close()
        assert sorted(len(racer.stdout.read().strip()) for racer in racers) == [len("refused")] * 2 + [2 * 168]


def test_g1_a_key_has_one_record_by_any_path(bob, tmp_path):
    bob.request().sign(b"one")
    (tmp_path / "symbolic").symlink_to(bob.path)
    with pytest.raises(ibas.ReuseError):
        ibas.Request(ibas.UserKey(tmp_path / "symbolic"), bob.incoming, ALICE).sign(b"two")
    (tmp_path / "hard").hardlink_to(bob.path)
    shutil.copy(bob.path, tmp_path / "copy")
    for name in "hard", "copy":
        with pytest.raises(ibas.RecordError, match="missing"):
            ibas.UserKey(tmp_path / name)


def test_g1_an_identity_gets_one_key(bob, tmp_path):
    for master in bob.master, ibas.MasterKey(tmp_path / "master"):
        with pytest.raises(ibas.ReuseError, match="already has a key"):
            master.extract(b"bob", tmp_path / "second")
    assert not list(tmp_path.glob("second*"))


def test_g1_own_w_is_never_used_again(bob, monkeypatch):
    w = dated_w()
    monkeypatch.setattr(_record, "fresh_w", lambda: w)
    signature = bob.key.sign(b"one")
    with pytest.raises(ibas.ReuseError):
        bob.key.sign(b"two")
    with pytest.raises(hw.InputError, match="already among the signers"):
        bob.request(signature, [(b"bob", b"one")])


def test_w_is_the_time_and_random_bytes(bob):
    before = time.time_ns() // 10**6
    signatures = [bob.key.sign(b"same") for _ in range(3)]
    assert all(before <= int.from_bytes(s[:8], "big") <= time.time_ns() // 10**6 for s in signatures)
    assert len({s[8:24] for s in signatures}) == len({s[72:] for s in signatures}) == 3


def test_nobody_can_use_up_another_signers_w(bob):
    mallory = [(b"mallory", b"hello")]
    with pytest.raises(ibas.SignatureError):
        bob.request(bob.sign(mallory, bob.incoming[:24]))
    bob.request(bob.sign(mallory, bob.incoming[:24]), mallory).sign(b"one")
    signature = ibas.aggregate([bob.incoming, bob.request().sign(b"two")])
    assert bob.public_key.verify(signature, [*ALICE, (b"bob", b"two")])


def test_a_crash_or_an_error_before_the_commit_leaves_no_trace(bob):
    run_python(f"{PREAMBLE}request.endorse(lambda _: os._exit(0))", str(bob.path), bob.incoming.hex())
    with pytest.raises(ZeroDivisionError):
        bob.request().endorse(lambda _: 1 / 0)
    assert bob.request().endorse(lambda _: b"one").sequence == 1


def test_g1_a_child_forked_in_mid_signing_cannot_overwrite_the_record(bob):
    code = f"""{PREAMBLE}
parents_end, held_open = os.pipe()
def compose(_):
    if os.fork():
        return b"parent"
    os.close(held_open)
    os.read(parents_end, 1)
    return b"child"
try:
    print(request.endorse(compose).message.decode())
except ibas.RecordError as error:
    print(error)
"""
    parent, child = run_python(code, str(bob.path), bob.incoming.hex()).splitlines()
    assert bob.request().endorsed().message == parent == b"parent"
    assert child.startswith(b"cannot use")


def test_no_signature_comes_out_if_the_commit_fails(bob, monkeypatch):
    monkeypatch.setattr(_record, "_LOCK_SECONDS", 0)
    with contextlib.closing(sqlite3.connect(bob.record, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM signed").fetchall()  # lets a writer start, but not commit
        composed = []
        with pytest.raises(ibas.RecordError, match="locked"):
            bob.request().endorse(lambda sequence: composed.append(sequence) or b"one")
    assert (composed, bob.request().endorsed()) == ([1], None)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda bob: bob.record.unlink(), "missing"),
        (lambda bob: bob.record.write_bytes(b""), "no such table"),
        (lambda bob: bob.record.write_bytes(b"junk" * 500), "not a database"),
        (lambda bob: (bob.folder / "carol.record").replace(bob.record), "not this key's record"),
    ],
)
def test_a_key_does_not_sign_without_its_record(bob, damage, cause):
    bob.master.extract(b"carol", bob.folder / "carol")
    damage(bob)
    for call in lambda: bob.key.sign(b""), lambda: bob.request().sign(b""), lambda: ibas.UserKey(bob.path):
        with pytest.raises(ibas.RecordError, match=cause):
            call()


def test_g1_pruning_raises_a_floor_that_never_falls(bob):
    old, kept = bob.sign(ALICE, dated_w(999)), bob.sign(ALICE, dated_w(1000))
    bob.request(old).sign(b"one")
    share = bob.request(kept).sign(b"one")
    assert (bob.key.prune(1000), bob.key.prune(0)) == (1, 0)
    bob.key = ibas.UserKey(bob.path)
    with pytest.raises(ibas.ReuseError, match="pruned"):
        bob.request(old).sign(b"two")
    assert bob.request(kept).sign(b"one") == share
    bob.request(bob.sign(ALICE, dated_w(1000))).sign(b"two")
    with pytest.raises(hw.InputError, match="future"):
        bob.key.prune(2**62)


@pytest.mark.parametrize("ahead_ms", [3_700_000, 2**63])
def test_w_from_the_future_is_refused(bob, ahead_ms):
    with pytest.raises(hw.InputError, match="ahead of the clock"):
        bob.request(bob.sign(ALICE, dated_w(_record.now_ms() + ahead_ms))).sign(b"one")


def test_a_label_can_be_issued_once(bob):
    first = bob.key.issue(b"a", lambda _: b"one", once=True)
    assert ibas.UserKey(bob.path).issue(b"a", lambda _: b"two", once=True) == first
    assert bob.key.issue(b"b", lambda _: b"two", once=True)[:2] == (2, b"two")


def test_issued_messages_are_recalled_and_numbers_outlive_pruning(bob, monkeypatch):
    one, two, three = (bob.key.issue(label, lambda sequence: b"%d" % sequence) for label in (b"a", b"a", b"b"))
    key = ibas.UserKey(bob.path)
    assert [key.recall(b"a", 1), key.recall(b"a"), key.recall(b"b"), key.recall(b"a", 3)] == [one, two, three, None]
    assert bob.public_key.verify(two.signature, [(b"bob", b"2")])
    later = _record.now_ms() + 1
    monkeypatch.setattr(_record, "now_ms", lambda: later)
    assert (key.prune(later), key.recall(b"a"), key.issue(b"a", lambda _: b"").sequence) == (3, None, 4)
