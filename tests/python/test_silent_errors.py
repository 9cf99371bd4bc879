"""Input that could be taken for something else raises, and what came before the error is kept."""

import ctypes
import io
import mmap
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hashweave as hw
from support import content_of, run_python, small_group

P = 2**64 - 59


@pytest.mark.parametrize(
    "compute",
    [
        lambda rows: np.sum(rows, axis=0),
        lambda rows: np.prod(rows, axis=0),
        lambda rows: np.add.reduce(rows),
        lambda rows: np.dot(rows, [1, 1]),
        lambda rows: np.sum([row[0] for row in rows]),
        lambda rows: np.array(rows).sum(),
        lambda rows: np.asarray(rows[0]) * 2,
    ],
)
def test_numpy_never_computes_without_the_modulus(compute):
    field = hw.GF(P)
    with pytest.raises(TypeError, match="without their modulus"):
        compute([field([P - 1, 2]), field([P - 1, 3])])


@pytest.mark.parametrize("dtype", [object, np.uint64])
def test_plain_integers_can_be_asked_for(dtype):
    row = hw.GF(P)([P - 1, 2])
    assert np.asarray(row, dtype=dtype).tolist() == [P - 1, 2]
    assert np.array([row, row], dtype=dtype).tolist() == [[P - 1, 2]] * 2
    assert np.array_equal(hw.stack([row, row]), [row, row])


@pytest.mark.parametrize(
    "pointers",
    [
        np.array([1, 2], dtype=object),
        np.array([1, 2, 3, 4], dtype=object)[::2],
        np.zeros(1, [("count", "u8"), ("name", object)]),
        (ctypes.c_char_p * 2)(b"a", b"b"),
        (ctypes.c_wchar_p * 2)("a", "b"),
        (ctypes.POINTER(ctypes.c_int) * 2)(),
    ],
    ids=["objects", "strided", "field", "strings", "wide-strings", "pointers"],
)
def test_pointers_are_not_data(swarm, pointers):
    for read in (
        hw.publish,
        lambda buffer: hw.Zmod(2**64).from_bytes(buffer, 2),
        lambda buffer: hw.Encoder(swarm.manifest, buffer),
        lambda buffer: hw.verify(swarm.manifest, [buffer]),
        lambda buffer: hw.Packets([buffer]),
    ):
        with pytest.raises(hw.InputError, match="holds pointers to objects"):
            read(pointers)


@pytest.mark.parametrize("dtype", ["u2", "c16", "S3", [("OPz", "u1"), ("Zone", "f4")]], ids=str)
def test_plain_numbers_are_data(dtype):
    values = np.ones(4, dtype)
    assert hw.publish(values) == hw.publish(values.tobytes())


def overwrite(path):
    with open(path, "r+b") as file:
        file.write(b"other")
    os.utime(path, ns=(0, 1))  # the clock may not have moved since the file was made


@pytest.mark.parametrize(
    "change",
    [
        lambda path: os.truncate(path, 5000),
        lambda path: os.truncate(path, 10),
        lambda path: os.truncate(path, 20_000),
        overwrite,
    ],
    ids=["cut-ahead", "cut-behind", "grown", "overwritten"],
)
def test_a_file_that_changes_while_it_is_published_gives_no_manifest(tmp_path, change):
    path = tmp_path / "file"
    path.write_bytes(content_of(10_000))
    with pytest.raises(hw.InputError, match="has changed while it was being read"):
        hw.publish(path, group=small_group(), blocks=4, symbols=5, progress=lambda done: done and change(path))


@pytest.mark.parametrize("failure", [ConnectionError, KeyboardInterrupt])
@pytest.mark.parametrize("method", ["add", "offer"])
@pytest.mark.parametrize("progress", [None, lambda done: None], ids=["quiet", "reporting"])
def test_packets_given_before_an_iterable_raises_are_kept(swarm, packets, failure, method, progress):
    def arriving():
        yield from packets[:6]
        raise failure

    decoder = hw.Decoder(swarm.manifest)
    with pytest.raises(failure):
        getattr(decoder, method)(arriving(), progress=progress)
    decoder.add(packets[6:])
    assert decoder.read() == swarm.content


def test_packets_before_a_wrong_item_are_kept(swarm, packets):
    decoder = hw.Decoder(swarm.manifest)
    with pytest.raises(hw.InputError, match="a packet must be bytes"):
        decoder.add([*packets, None])
    assert decoder.complete


def test_a_whole_packet_file_is_named(swarm, packets):
    decoder = hw.Decoder(swarm.manifest)
    with open("packets", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        for whole in (
            bytes(packets),
            bytearray(bytes(packets)),
            mapped,
            file,
            io.BytesIO(b""),
            Path("packets"),
            "packets",
        ):
            with pytest.raises(hw.InputError, match="PacketReader"):
                decoder.add(whole)
    assert decoder.add([bytes(packets)]) == decoder.add(packets[0] + b"junk") == [hw.Verdict.MALFORMED]
    assert decoder.add(packets[0]) == [hw.Verdict.ACCEPTED]


def test_too_few_rows_are_named():
    field = hw.GF(7)
    with pytest.raises(hw.SingularMatrixError, match="too few rows to solve: 2 for 3 unknowns"):
        hw.linalg.solve(field([[1, 0, 0], [0, 1, 0]]), field([1, 2]))


SHORT_OF_MEMORY = """
import resource, sys, numpy, hashweave as hw
hw.set_num_threads(1)
field = hw.GF(2**31 - 1, device="reference")
long = field.ones((1, 4_000_000))
work = {"product": lambda: long @ long.reshape(-1, 1), "rank": lambda: hw.linalg.rank(long)}[sys.argv[1]]
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for room in 20, 100, 150:
    resource.setrlimit(resource.RLIMIT_AS, (used + (room << 20), -1))
    try:
        print(int(work().item() if sys.argv[1] == "product" else work()))
    except MemoryError:
        print("short")
"""


@pytest.mark.parametrize(("operation", "result"), [("product", b"4000000"), ("rank", b"1")])
def test_the_reference_survives_running_out_of_memory(operation, result):
    outcomes = run_python(SHORT_OF_MEMORY, operation).split()
    assert outcomes[-1] == result
    assert set(outcomes) <= {b"short", result}


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_arithmetic_is_right_under_an_emulator_that_ignores_the_rounding_mode():
    code = """if True:
        import hashweave as hw
        n = 2**521 - 1
        values = [3**300 + i for i in range(8)]
        assert (hw.Zmod(n, device="cpu")(values) ** 5).tolist() == [pow(value, 5, n) for value in values]
    """
    subprocess.run(["valgrind", "--quiet", "--tool=none", sys.executable, "-c", code], check=True)
