"""In a forked child every call works or raises, and none harms the parent."""

import contextlib
import os
import pickle
import signal
import threading
import time
import warnings
from pathlib import Path

import pytest

import hashweave as hw
from hashweave import ibas
from support import content_of, small_group


@contextlib.contextmanager
def child(work):
    """Gives a function that returns the child's result or its exception. A child that hangs is killed."""
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking beside other threads
        pid = os.fork()
    if pid == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            try:
                outcome = work()
            except Exception as error:
                outcome = error
            os.write(writer, pickle.dumps(outcome))
        finally:
            os._exit(0)
    os.close(writer)
    try:
        with open(reader, "rb") as pipe:
            yield lambda: pickle.load(pipe)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def in_child(work):
    with child(work) as outcome:
        return outcome()


def assert_refused_in_child(work, cause="belongs to the parent process"):
    outcome = in_child(work)
    assert isinstance(outcome, hw.InputError)
    assert cause in str(outcome)


@contextlib.contextmanager
def repeating(work):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_child_cannot_spoil_a_spill_file(swarm, packets):
    relay = hw.Recoder(swarm.manifest, memory_bytes=0)
    relay.add(packets[:8])
    assert in_child(lambda: relay.release(0)) is None
    assert_refused_in_child(lambda: relay.packets(0))
    assert_refused_in_child(lambda: [relay.release(0), relay.add(packets[8:])])
    relay.add(packets[8:])
    assert swarm.decode(relay.packets()) == swarm.content


def test_child_goes_on_with_what_is_in_memory(swarm, packets):
    decoder = hw.Decoder(swarm.manifest)
    decoder.add(packets[:5])
    assert in_child(lambda: decoder.add(packets[5:]) and decoder.read()) == swarm.content


@pytest.mark.parametrize("held", [0, 5])
def test_child_leaves_an_output_to_its_parent(swarm, packets, held):
    with hw.Decoder(swarm.manifest, output="out", resume=True) as decoder:
        decoder.add(packets[:held])
        files = sorted(os.listdir())
        assert_refused_in_child(lambda: decoder.add(packets))
        assert in_child(decoder.close) is None
        assert sorted(os.listdir()) == files
        decoder.add(packets[held:7])
    with hw.Decoder(swarm.manifest, output="out", resume=True) as resumed:
        resumed.add(packets[7:])
    assert Path("out").read_bytes() == swarm.content


def test_a_living_child_does_not_keep_an_output_locked(swarm, packets):
    first = hw.Decoder(swarm.manifest, output="out", resume=True)
    first.add(packets[:5])
    with child(signal.pause):
        first.close()
        with hw.Decoder(swarm.manifest, output="out", resume=True) as second:
            second.add(packets[5:])
    assert Path("out").read_bytes() == swarm.content


def test_child_cannot_take_bytes_from_its_parents_pipe(swarm, packets):
    read_end, write_end = os.pipe()
    os.write(write_end, bytes(packets))
    reader = hw.PacketReader(swarm.manifest, f"/dev/fd/{read_end}")
    os.close(write_end)
    os.close(read_end)
    assert_refused_in_child(lambda: list(reader))
    assert list(reader) == [packets]


@pytest.mark.parametrize("group", ["ristretto255", small_group()], ids=["curve", "modp"])
def test_child_publishes_whatever_another_thread_was_publishing(group):
    """The thread keeps changing its shape, so it is nearly always deriving generators or building a table."""
    content = content_of(20_000)
    shapes = iter(range(600, 10_000))
    expected = hw.publish(content, group=group, symbols=16).id
    with repeating(lambda: hw.publish(content, group=group, symbols=next(shapes))):
        for _ in range(20):
            assert in_child(lambda: hw.publish(content, group=group, symbols=16).id) == expected


def test_child_verifies_with_a_manifest_that_another_thread_was_using(each):
    packets = each.encoder().packets()
    manifests = [each.manifest]

    def verify_afresh():
        manifests[0] = hw.Manifest.load(bytes(each.manifest), allow_weak=True)
        hw.verify(manifests[0], packets)

    with repeating(verify_afresh):
        for _ in range(5):
            assert in_child(lambda: all(hw.verify(manifests[0], packets))) is True


def test_child_draws_random_numbers_while_another_thread_seeks_primes():
    with repeating(lambda: hw.Key.generate("hn", modulus_bits=512, allow_weak=True)):
        signers = {in_child(lambda: hw.Key.generate().signer) for _ in range(20)}
    assert [len(signer) for signer in signers] == [64] * 20


def test_an_object_that_was_in_use_raises_in_the_child(swarm):
    """The thread waits inside the encoder for the pipe's bytes."""
    read_end, write_end = os.pipe()
    encoder, made = hw.Encoder(swarm.manifest, f"/dev/fd/{read_end}"), []
    thread = threading.Thread(target=lambda: made.extend(encoder.packets(0)))
    thread.start()
    try:
        while "in use when the process forked" not in str(outcome := in_child(lambda: encoder.packets(0))):
            assert "belongs to the parent process" in str(outcome)
    finally:
        os.write(write_end, swarm.content)
        thread.join()
        os.close(write_end)
        os.close(read_end)
    assert [swarm.is_honest(packet) for packet in made] == [True] * 4


def test_a_child_forked_while_a_key_signs_can_sign(tmp_path):
    key = ibas.MasterKey.generate(tmp_path / "master").extract(b"alice", tmp_path / "alice")
    inside = threading.Event()

    def hold_the_record():
        with key._record._open(write=True):
            inside.set()
            time.sleep(0.2)

    thread = threading.Thread(target=hold_the_record)
    thread.start()
    inside.wait()
    assert isinstance(in_child(lambda: key.sign(b"child")), bytes)
    thread.join()
    assert key.sign(b"parent")
