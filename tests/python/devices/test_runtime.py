"""Importing, the choice of device, and threads."""

import importlib.resources
import operator
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import hashweave as hw
from support import Swarm, carry_heavy, content_of, product, run_python, small_group


def test_environment_picks_the_default_device(monkeypatch):
    assert hw.devices()[-2:] == ["cpu", "reference"]
    monkeypatch.setenv("HASHWEAVE_DEVICE", "reference")
    assert hw.GF(7).device == "reference"
    monkeypatch.setenv("HASHWEAVE_DEVICE", "abacus")
    with pytest.raises(hw.DeviceUnavailableError, match="HASHWEAVE_DEVICE"):
        hw.GF(7)
    monkeypatch.delenv("HASHWEAVE_DEVICE")
    assert hw.GF(7).device == hw.devices()[0]


@pytest.mark.parametrize("other", ["modulus", "device"])
@pytest.mark.parametrize(
    "combine",
    [
        *(operator.add, operator.sub, operator.mul, operator.truediv, operator.matmul, operator.eq, operator.iadd),
        hw.linalg.solve,
        pytest.param(lambda a, b: hw.stack([a, b]), id="stack"),
        pytest.param(lambda a, b: operator.setitem(a, ..., b), id="assign"),
        pytest.param(lambda a, b: operator.setitem(a, [0], b), id="put"),
    ],
)
def test_mixing_moduli_is_told_from_mixing_devices(device, combine, other):
    elsewhere = "cpu" if device == "reference" else "reference"
    ring, cause = {
        "modulus": (hw.GF(11, device=device), "different moduli: (7 and 11|11 and 7)"),
        "device": (
            hw.GF(7, device=elsewhere),
            f"different devices: ({device} and {elsewhere}|{elsewhere} and {device})",
        ),
    }[other]
    with pytest.raises(hw.InputError, match=cause):
        combine(hw.GF(7, device=device)([[1]]), ring([[1]]))


def test_import_loads_neither_numpy_nor_the_cuda_driver():
    code = "import sys, hashweave; print('numpy' in sys.modules, 'libcuda.so' in open('/proc/self/maps').read())"
    assert run_python(code) == b"False False\n"


def test_type_information_ships():
    assert {"py.typed", "_native.pyi"} <= {file.name for file in importlib.resources.files(hw).iterdir()}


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


def test_threads_may_share_arrays_and_a_table(device):
    modulus = 2**127 - 1
    ring, values = hw.GF(modulus, device=device), carry_heavy(modulus, (6, 6))
    shared, rows, table = ring(values), ring.zeros((8, 6)), hw.FixedBase(ring(3))

    def work(number):
        rows[number] = shared[0] * number
        return (shared @ shared).tolist(), table([5 ** (4 * number)] * 3).tolist()

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [(product(values, values, modulus), [pow(3, 5 ** (4 * n), modulus)] * 3) for n in range(8)]
    assert rows.tolist() == [[value * n % modulus for value in values[0]] for n in range(8)]


def test_threads_may_share_a_packet_reader(swarm, monkeypatch):
    monkeypatch.setattr("hashweave._packets.BATCH_BYTES", 1000)
    packets = swarm.encoder(seed=1).packets(count=500)
    reader = hw.PacketReader(swarm.manifest, bytes(packets))
    with ThreadPoolExecutor(4) as pool:
        shares = pool.map(lambda _: [packet for batch in reader for packet in batch], range(4))
    assert sorted(packet for share in shares for packet in share) == sorted(packets)
    assert (reader.bytes_read, reader.skipped_bytes) == (len(bytes(packets)), 0)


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


@pytest.mark.parametrize(
    "name",
    ["product", "inverse", "power", "table", "divmod", "hash", "publish", "encode", "verify", "add", "recode", "none"],
)
def test_gil_is_released(name):
    group = small_group()
    swarm = Swarm(content_of(16 * 16 * 32), group, blocks=16, symbols=16)
    matrix, hasher, encoder = group.field.random((16, 16), seed=1), hw.HomomorphicHash(group, 16), swarm.encoder()
    packets, relay = encoder.packets(count=15), hw.Recoder(swarm.manifest)
    relay.add(packets)
    table, exponents = hw.FixedBase(matrix[0]), matrix.T
    calls = {
        "product": lambda: matrix @ matrix,
        "inverse": lambda: hw.linalg.inv(matrix),
        "power": lambda: matrix**65537,
        "table": lambda: table(exponents),
        "divmod": lambda: hw.mp.divmod([3**9000] * 20, 5**3000),
        "hash": lambda: hasher(matrix),
        "publish": lambda: hw.publish(swarm.content, group=group, symbols=16),
        "encode": encoder.packets,
        "verify": lambda: hw.verify(swarm.manifest, packets),
        "add": lambda: relay.add(packets),
        "recode": relay.packets,
        "none": lambda: sum(range(1000)),  # shows that the probe can tell
    }
    assert lets_another_thread_run(calls[name]) == (name != "none")


def test_idle_threads_take_no_signal():
    code = """
import os, signal, hashweave as hw
hw.set_num_threads(3)
hw.publish(bytes(1 << 20), device="cpu")
assert len(os.listdir("/proc/self/task")) > 1
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.kill(os.getpid(), signal.SIGTERM)
print(signal.sigwait([signal.SIGTERM]) == signal.SIGTERM)
"""
    assert run_python(code, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) == b"True\n"
