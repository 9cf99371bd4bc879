"""The choice of device, threads, and the examples in docstrings."""

import doctest
import importlib
import pkgutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import hashweave as hw
from support import Swarm, content_of, small_group


def test_environment_picks_the_default_device(monkeypatch):
    assert hw.devices()[-2:] == ["cpu", "reference"]
    monkeypatch.setenv("HASHWEAVE_DEVICE", "reference")
    assert hw.GF(7).device == "reference"
    monkeypatch.setenv("HASHWEAVE_DEVICE", "abacus")
    with pytest.raises(hw.DeviceUnavailableError, match="HASHWEAVE_DEVICE"):
        hw.GF(7)
    monkeypatch.delenv("HASHWEAVE_DEVICE")
    assert hw.GF(7).device == hw.devices()[0]


@pytest.mark.parametrize("threads", [1, 3])
def test_thread_count_does_not_change_results(threads):
    def run():
        swarm = Swarm(content_of(200_000), small_group(), blocks=32, symbols=64)
        return swarm.encoder(seed=1).packets()

    before, expected = hw.num_threads(), run()
    hw.set_num_threads(threads)
    try:
        assert (hw.num_threads(), run()) == (threads, expected)
    finally:
        hw.set_num_threads(before)


def test_threads_may_share_an_encoder_and_a_decoder(swarm, device):
    encoder, decoder = swarm.encoder(device=device), hw.Decoder(swarm.manifest, device=device)
    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(lambda _: decoder.add(encoder.packets(count=1)), range(4)))
    assert sum(batch.count(hw.Verdict.ACCEPTED) for batch in batches) == 10
    assert decoder.read() == swarm.content


def lets_another_thread_run(call):
    """With forced switches off, a waiting thread gets the GIL only if the call gives it up."""
    gate, ran = threading.Lock(), []
    gate.acquire()
    waiter = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        waiter.start()
        gate.release()
        for _ in range(2000):  # the OS may be slow to wake the waiter
            call()
            if ran:
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        waiter.join()


@pytest.mark.parametrize("name", ["product", "inverse", "hash", "publish", "encode", "verify", "add", "recode", "none"])
def test_gil_is_released(name):
    group = small_group()
    swarm = Swarm(content_of(16 * 16 * 32), group, blocks=16, symbols=16)
    matrix, hasher, encoder = group.field.random((16, 16), seed=1), hw.HomomorphicHash(group, 16), swarm.encoder()
    packets, relay = encoder.packets(count=15), hw.Recoder(swarm.manifest)
    relay.add(packets)
    calls = {
        "product": lambda: matrix @ matrix,
        "inverse": lambda: hw.linalg.inv(matrix),
        "hash": lambda: hasher(matrix),
        "publish": lambda: hw.publish(swarm.content, group=group, symbols=16),
        "encode": encoder.packets,
        "verify": lambda: hw.verify(swarm.manifest, packets),
        "add": lambda: relay.add(packets),
        "recode": relay.packets,
        "none": lambda: sum(range(1000)),  # shows that the probe can tell
    }
    assert lets_another_thread_run(calls[name]) == (name != "none")


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(hw.__path__, "hashweave.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names if name != "hashweave.__main__"]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
