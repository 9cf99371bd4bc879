"""Programs for test_cuda_faults.py, which runs each on a CUDA simulator of its own: python cuda_scenarios.py NAME."""

import ctypes
import gc
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import hashweave as hw
from commands import run
from support import Swarm, carry_heavy, content_of, product, small_group

NEVER = 10_000  # more calls than any scenario makes
CALL_KINDS = "MemPoolCreate MemPoolSet StreamCreate MallocHost MallocFromPool Memcpy Launch Free"


def free_memory(ordinal=None):
    """The runtime's status, and the bytes."""
    runtime, free, total = ctypes.CDLL(None), ctypes.c_size_t(), ctypes.c_size_t()
    assert ordinal is None or runtime.cudaSetDevice(ordinal) == 0
    return runtime.cudaMemGetInfo(ctypes.byref(free), ctypes.byref(total)), free.value


def in_fork(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *arguments).result()


def tiny_swarm():
    return Swarm(content_of(60), small_group(136, 160), blocks=2, symbols=2, device="cpu")


def send_retrying(swarm, errors):
    def retried(step, check=lambda: True):
        try:
            return step()
        except hw.DeviceError as error:
            errors.append(str(error))
        assert check()
        return step()

    shape = {"group": swarm.manifest.group, "blocks": 2, "symbols": 2}
    manifest = retried(lambda: hw.publish(swarm.content, **shape, device="cuda"))
    assert bytes(manifest) == bytes(swarm.manifest)
    encoder, decoder = hw.Encoder(manifest, swarm.content, device="cuda"), hw.Decoder(manifest, device="cuda")
    first, second = retried(encoder.packets)
    assert all(map(swarm.is_honest, (first, second)))
    assert retried(lambda: decoder.add([first])) == [hw.Verdict.ACCEPTED]
    [verdict] = retried(lambda: decoder.add([second]), lambda: decoder.rank(0) >= 1)
    assert verdict in (hw.Verdict.ACCEPTED, hw.Verdict.REDUNDANT)
    assert decoder.complete
    assert decoder.read() == swarm.content


def calls_made(work):
    """The simulator fails only call number NEVER, so the calls that remain until then tell how many were made."""
    os.environ["GPUSIM_FAIL"] = f":{NEVER}"
    work()
    gc.collect()
    return NEVER - next(remaining for remaining in range(1, NEVER) if free_memory()[0]), free_memory()[1]


def open_the_card():
    hw.GF(7, device="cuda")


def send():
    send_retrying(tiny_swarm(), [])


def outcome_of(rule):
    os.environ["GPUSIM_FAIL"] = rule
    errors = []
    send_retrying(tiny_swarm(), errors)
    gc.collect()
    try:
        hw.GF(7, device="cuda").ones(1).tolist()  # a failure to free is reported by the next operation
    except hw.DeviceError as error:
        errors.append(str(error))
    return errors, free_memory()[1]


def failures():
    """Fails the first call of each kind, and then one in every so many. Each child reads its own GPUSIM_FAIL."""
    (calls, undisturbed), (opening, _) = in_fork(calls_made, send), in_fork(calls_made, open_the_card)
    for n in range(2, opening):  # these are tried again at once
        assert in_fork(outcome_of, f":{n}") == ([], undisturbed), n
    assert calls > 100
    stride = int(os.environ.get("HASHWEAVE_TEST_FAILURE_STRIDE", 19))
    for rule in [f"{kind}:1" for kind in CALL_KINDS.split()] + [f":{n}" for n in range(calls, opening, -stride)]:
        errors, free = in_fork(outcome_of, rule)
        assert len(errors) == 1, (rule, errors)
        assert errors[0].startswith("CUDA failed while "), (rule, errors)
        assert free == undisturbed or "cleaning up" in errors[0], rule  # what CUDA refuses to free stays


def failed_start():
    os.environ["GPUSIM_FAIL"] = "GetDeviceCount:1"
    with pytest.raises(hw.DeviceUnavailableError, match="the CUDA runtime says"):
        hw.Decoder(tiny_swarm().manifest, device="cuda")


def small_card():
    _, whole = free_memory()
    swarm = Swarm(content_of(whole + 99), small_group(136, 160), blocks=2, symbols=256)
    packets = swarm.encoder(seed=1, device="cuda").packets()
    assert packets == swarm.encoder(seed=1, device="reference").packets()
    assert swarm.decode(packets, "cuda") == swarm.content
    field = hw.GF(7, device="cuda")
    with pytest.raises(hw.DeviceError, match="out of memory"):
        field.ones(whole)
    assert (field.ones(2) * 3).tolist() == [3, 3]


class GpuBytes:
    def __init__(self, size):
        self.size, self.address = size, ctypes.c_void_p()
        assert ctypes.CDLL(None).cudaMalloc(ctypes.byref(self.address), ctypes.c_size_t(size)) == 0

    @property
    def __cuda_array_interface__(self):
        return {"shape": (self.size,), "typestr": "|u1", "data": (self.address.value, False), "version": 3}

    def __bytes__(self):
        copy, device_to_host = ctypes.create_string_buffer(self.size), 2
        assert ctypes.CDLL(None).cudaMemcpy(copy, self.address, ctypes.c_size_t(self.size), device_to_host) == 0
        return copy.raw


def pinned_bytes(size):
    address = ctypes.c_void_p()
    assert ctypes.CDLL(None).cudaMallocHost(ctypes.byref(address), ctypes.c_size_t(size)) == 0
    return memoryview((ctypes.c_uint8 * size).from_address(address.value))


def callers_memory():
    swarm = Swarm(content_of(5 * 34 + 7), small_group(136, 160), blocks=2, symbols=2, device="cpu")
    file, wire = GpuBytes(len(swarm.content)), GpuBytes(1000)
    hw.Decoder(swarm.manifest, output=file).add(swarm.encoder().packets())
    assert bytes(file) == swarm.content
    wire.size = hw.Encoder(swarm.manifest, file, seed=1).packets(out=wire).nbytes
    assert hw.Packets.view(wire) == swarm.encoder(seed=1).packets()
    encoder = swarm.encoder(systematic=True)
    with pytest.raises(hw.InputError, match="do not fit"):
        encoder.packets(out=file)
    assert encoder.packets() == swarm.encoder(systematic=True).packets()
    wire.address = ctypes.c_void_p(ctypes.addressof(wire.address))
    with pytest.raises(hw.InputError, match="not in the memory of cuda:0"):
        hw.Packets.view(wire)

    # The card reads and writes pinned memory itself from a megabyte on.
    content = content_of(2 * 17_000 * 31)
    manifest, room = (
        hw.publish(content, blocks=2, symbols=17_000, scheme="kfm-trapdoor", device="cpu"),
        pinned_bytes(1 << 21),
    )
    size = hw.Encoder(manifest, content, seed=1).packets(out=room).nbytes
    assert room[:size].tobytes() == bytes(hw.Encoder(manifest, content, seed=1, device="cpu").packets())
    decoder = hw.Decoder(manifest)
    assert all(decoder.add(hw.Packets.view(room[:size])))
    assert decoder.read() == content


def two_cards():
    assert hw.devices()[:2] == ["cuda:0", "cuda:1"]
    before = [free_memory(ordinal)[1] for ordinal in range(2)]
    swarm = Swarm(content_of(9 * 34 + 7), small_group(136, 160), blocks=2, symbols=2)
    hasher = hw.HomomorphicHash(swarm.manifest.group, 2, expected_blocks=64, device="cuda:all")
    blocks = [block for generation in range(5) for block in swarm.blocks(generation)]
    hashes = hasher(hw.GF(swarm.order, device="cuda:all")(blocks)).tolist()
    assert hashes == list(map(swarm.scheme.hash, blocks))
    assert all(free_memory(ordinal)[1] < before[ordinal] for ordinal in range(2))  # each holds a table

    shape = {"group": swarm.manifest.group, "blocks": 2, "symbols": 2}
    assert bytes(hw.publish(swarm.content, **shape, device="cuda:all")) == bytes(swarm.manifest)
    packets = swarm.encoder(seed=1, device="cuda:all").packets()
    assert packets == swarm.encoder(seed=1, device="reference").packets()
    relay = hw.Recoder(swarm.manifest, device="cuda:all")
    verdicts = relay.add([swarm.forge(packets[5]), *packets])
    assert Counter(verdicts[1:]) == {hw.Verdict.ACCEPTED: 10}
    assert verdicts[0] == hw.Verdict.POLLUTED
    for device in "cuda:all", "cuda:1":
        assert swarm.decode(relay.packets(), device) == swarm.content

    stack, right = carry_heavy(swarm.order, (3, 2, 2)), carry_heavy(swarm.order, (2, 2), seed=1)
    field = hw.GF(swarm.order, device="cuda:all")
    assert (field(stack) @ field(right)).tolist() == [product(left, right, swarm.order) for left in stack]
    assert field(1).__dlpack_device__() == field(1, device="cpu").__dlpack_device__()


def one_of_two_cards_fails():
    os.environ["GPUSIM_FAIL"] = "Launch:2"
    swarm = Swarm(content_of(8 * 34), small_group(136, 160), blocks=2, symbols=2)
    decoder, packets = hw.Decoder(swarm.manifest, device="cuda:all"), swarm.encoder().packets()
    with pytest.raises(hw.DeviceError, match="launching a kernel"):
        decoder.add(packets)
    decoder.add(packets)
    assert decoder.read() == swarm.content


def use_after_fork():
    swarm = tiny_swarm()
    for device in "cuda", "cuda:all":
        with pytest.raises(hw.DeviceError, match="start processes with spawn"):
            swarm.encoder(device=device).packets()
    return swarm.decode(swarm.encoder(device="cpu").packets(), "cpu")


def fork():
    held = hw.GF(7, device="cuda")([1, 2])
    assert in_fork(use_after_fork) == tiny_swarm().content
    assert (held + held).tolist() == [2, 4]


def has_context():
    return [bool(ctypes.CDLL(None).gpusim_has_context(ordinal)) for ordinal in range(int(os.environ["GPUSIM_DEVICES"]))]


def assert_default_works(device):
    os.environ["HASHWEAVE_DEVICE"] = ""
    swarm = tiny_swarm()
    assert hw.GF(7).device == hw.devices()[0] == device
    assert hw.publish(swarm.content, group=swarm.manifest.group, blocks=2, symbols=2) == swarm.manifest
    assert swarm.decode(swarm.encoder().packets()) == swarm.content


def assert_left_out(reason):
    with pytest.raises(hw.DeviceUnavailableError, match=reason):
        hw.GF(7, device="cuda:0")
    said = run("info").stdout.decode().splitlines()
    assert "unavailable: cuda:0: " in said[-1]
    assert reason in said[-1]
    assert not any(line.startswith("cuda:0") for line in said)


def no_pools():
    _, before = free_memory()
    held = hw.GF(7, device="cuda").ones(1_000_000)
    assert free_memory()[1] <= before - 4_000_000
    del held
    assert free_memory()[1] == before
    assert_default_works("cuda:0")


def only_card_is_busy():
    assert hw.devices() == ["cpu", "reference"]
    assert_default_works("cpu")
    assert_left_out("another process holds the card")


def first_card_is_busy():
    assert_default_works("cuda:1")
    assert has_context() == [False, True, False]
    assert_left_out("another process holds the card")
    assert (hw.GF(7, device="cuda:all")([1, 2, 3]) * 2).tolist() == [2, 4, 6]


def old_driver():
    assert hw.devices() == ["cpu", "reference"]
    old_driver_with_two_cards()


def old_driver_with_two_cards():
    assert_default_works("cpu")
    assert_left_out("the driver is too old")


def second_card_alone():
    assert hw.devices()[:2] == ["cuda:0", "cuda:1"]
    swarm = tiny_swarm()
    assert swarm.decode(swarm.encoder(device="cuda:1").packets(), "cuda:1") == swarm.content
    arrays = [hw.GF(7, device="cuda:1")([1, 2]) * 2]
    arrays[0].__dlpack__()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(arrays.clear).result()
    assert has_context() == [False, True]

    runtime, current = ctypes.CDLL(None), ctypes.c_int(-1)
    for chosen in 0, 1:
        runtime.cudaSetDevice(chosen)
        assert hw.GF(7, device=f"cuda:{1 - chosen}").ones(1).tolist() == [1]
        assert (runtime.cudaGetDevice(ctypes.byref(current)), current.value) == (0, chosen)


def assert_refused(kernels, work):
    for _ in range(2):
        with pytest.raises(hw.DeviceError, match=f"wrong answer when its kernels for {kernels} were checked"):
            work()


def broken_tensor_cores():
    field = hw.GF(2**255 - 19, device="cuda")
    right = field.random((32, 8), seed=1)
    assert_refused("encoding", lambda: field.random((16, 32), seed=2, bits=32) @ right)
    assert_refused("full-width products", lambda: field.random((16, 32), seed=2) @ right)
    assert_refused("block inversion", lambda: hw.linalg.inv(field.random((48, 48), seed=2)))
    assert (field([2, 3]) * 5).tolist() == [10, 15]


def broken_carries():
    for modulus in 2**127 - 1, 2**521 - 1, 2**1279 - 1, 2**2281 - 1, 2**3217 - 1:
        square = hw.GF(modulus, device="cuda")([[1, 2], [3, 4]])
        assert_refused("element arithmetic", lambda: square * square)  # noqa: B023
        assert_refused("matrix products", lambda: square @ square)  # noqa: B023
        assert_refused("powers and hashes", lambda: square**5)  # noqa: B023
    assert_refused("powers and hashes", lambda: hw.publish(b"some bytes", device="cuda"))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("passed")
