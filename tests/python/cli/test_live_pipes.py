"""A command on pipes passes each generation on as soon as it has it, while its input stays open."""

import itertools
import os

import pytest

import hashweave as hw
from commands import COMMAND, WEAK, run
from support import Swarm, cases, started


def exchange(line, given, wanted_bytes):
    with started(COMMAND + line.split()) as process:
        process.stdin.write(given)
        process.stdin.flush()
        return process.stdout.read(wanted_bytes)


def test_encode_sends_the_first_generation_before_the_second_comes(swarm, packets):
    whole = run(f"encode file {WEAK} --seed 1 -o -").stdout
    assert exchange(f"encode - {WEAK} --seed 1 -o -", swarm.content[:640], 4 * len(packets[0])) == bytes(packets[:4])
    assert run(f"encode - {WEAK} --seed 1 -o -", input=swarm.content).stdout == whole


def test_recode_and_decode_pass_a_full_generation_on(swarm, packets):
    assert exchange(f"decode - {WEAK} -o -", bytes(packets[:4]), 640) == swarm.content[:640]
    expected = run(f"recode - {WEAK} --seed 1 -o -", input=bytes(packets[:4])).stdout
    assert exchange(f"recode - {WEAK} --seed 1 -o -", bytes(packets[:4]), len(expected)) == expected


@cases(["hn"])
@pytest.mark.parametrize("cut", [False, True], ids=["whole", "cut"])
def test_a_packet_that_ends_like_a_header_is_not_held_back(case, cut):
    swarm = Swarm.of(case)
    encoder = swarm.encoder(seed=1)
    packet = next(p for _ in itertools.count() for p in encoder.packets(0, 100) if p.endswith(b"\x89"))
    [following] = encoder.packets(0, 1)
    read_end, write_end = os.pipe()
    reader = hw.PacketReader(swarm.manifest, f"/dev/fd/{read_end}")
    os.close(read_end)
    with open(write_end, "wb", 0) as pipe:
        batches = iter(reader)
        pipe.write(packet)
        assert list(next(batches)) == [packet]
        pipe.write(following[cut:])  # if it was cut, its last byte was the first of the next
    assert [packet for batch in batches for packet in batch] == [following]
    assert reader.skipped_bytes == (len(packet) - 1 if cut else 0)
