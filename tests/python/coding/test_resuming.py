"""A decoder takes up what an earlier one left, and believes none of it."""

import hashlib
import os
import random
import struct
from dataclasses import replace
from pathlib import Path

import pytest

import hashweave as hw
import wire
from commands import WEAK, assert_fails, resume_files, run
from derive_group import frame
from support import Swarm, content_of, flipped, load, small_group

pytestmark = pytest.mark.usefixtures("packets")


def resumed(swarm, output="out", **options):
    return hw.Decoder(swarm.manifest, output=output, resume=True, **options)


def ranks(decoder):
    return [decoder.rank(generation) for generation in range(decoder.manifest.generations)]


def leave(swarm, packets, **options):
    with resumed(swarm, **options) as decoder:
        decoder.add(packets)
    assert not Path("out").exists()
    return resume_files()


def assert_finishes(swarm, expected_ranks=None):
    """With only as many packets as it lacks. Returns the ranks that it started from."""
    with resumed(swarm) as decoder:
        found, encoder = ranks(decoder), swarm.encoder(seed=9)
        assert found == (expected_ranks or found)
        for generation, rank in enumerate(found):
            assert all(map(swarm.is_honest, decoder.packets(generation, 2)))
            assert all(decoder.add(encoder.packets(generation, swarm.manifest.blocks_in(generation) - rank)))
    assert (Path("out").read_bytes(), resume_files()) == (swarm.content, {})
    Path("out").unlink()
    return found


@pytest.mark.parametrize("budget", [0, None])
def test_finished_generations_and_packets_are_kept_in_every_scheme(each, budget):
    packets, blocks = each.encoder(seed=1).packets(), each.manifest.blocks
    leave(each, packets[2 : 2 * blocks], memory_bytes=budget)
    assert_finishes(each, [blocks - 2, blocks] + [0] * (each.manifest.generations - 2))


def test_the_command_goes_on_with_only_the_packets_that_were_missing(swarm, packets):
    cause = r"3 more needed, in 2 generations.*resumes from .*\.hashweave-[0-9a-f]{24}\.\*"
    assert_fails(f"decode - {WEAK} -o out", cause, 1, resumable=True, input=bytes(packets[:7]))
    assert b"1 more needed" in run(f"decode - {WEAK} -o out", 1, input=bytes(packets[7:9])).stderr
    run(f"decode - {WEAK} -o out", input=packets[9])
    assert (Path("out").read_bytes(), resume_files()) == (swarm.content, {})


def test_resume_files_are_as_the_format_says(each):
    packets, blocks = each.encoder(seed=1).packets(), each.record.blocks
    left = leave(each, packets[: blocks + 1])
    tag = hashlib.sha256(frame(b"hashweave/v1/resume", each.record.id, b"out")).hexdigest()[:24]
    assert {path.name for path in left.values()} == {f".hashweave-{tag}.partial", f".hashweave-{tag}.packets"}
    assert left[".partial"].read_bytes() == each.content[: blocks * each.record.symbols * each.record.symbol_bytes]

    def padded(numbers, bound):
        return wire.pack(numbers, -(-bound.bit_length() // 32) * 4)

    packet = each.codec.parse(packets[blocks])
    row = padded(packet.coefficients, each.order or each.record.coefficient_bound)
    row += padded(packet.payload, each.order or each.record.symbol_bound)
    row += packet.signature + bytes(-len(packet.signature) % 4)
    assert left[".packets"].read_bytes() == struct.pack("<QQ", 1, len(row) // 4) + row


def test_a_decode_that_got_nothing_leaves_nothing(swarm, packets):
    assert_fails(f"decode - {WEAK} -o out", "10 more needed", 1, input=swarm.forge(packets[0]))


def test_waiting_packets_are_saved_and_then_verified(swarm, packets):
    with resumed(swarm) as decoder:
        assert not decoder.offer([packets[0], swarm.forge(packets[1]), packets[2]])
    assert_finishes(swarm, [2, 0, 0])


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda data: flipped(data, 0), [0, 4, 1]),
        (lambda data: flipped(data, 1279), [4, 0, 1]),
        (lambda data: data[:-1], [4, 0, 1]),
        (lambda data: data[640:] + data[:640], [0, 0, 1]),
        (lambda data: data + bytes(9000), [4, 4, 1]),
    ],
    ids=["first byte", "last byte", "cut", "swapped", "too long"],
)
def test_finished_generations_are_hashed_again(swarm, packets, spoil, expected):
    partial = leave(swarm, packets[:9])[".partial"]
    partial.write_bytes(spoil(partial.read_bytes()))
    assert_finishes(swarm, expected)


def test_a_changed_byte_anywhere_in_the_saved_packets_is_caught(swarm, packets):
    saved = leave(swarm, packets[:3])[".packets"]
    content = saved.read_bytes()
    for at in range(0, len(content), 7):
        saved.write_bytes(flipped(content, at))
        with resumed(swarm) as decoder:
            assert ranks(decoder) == [2, 0, 0] or at < 16  # the slot's header
            assert all(map(swarm.is_honest, decoder.packets()))
    assert_finishes(swarm, [2, 0, 0])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: random.Random(1).randbytes(len(data)),
        lambda data: data[:16] + b"\xff" * len(data),
        lambda data: data[:16],
        lambda data: data[:9],
        lambda data: struct.pack("<Q", 2) + data[8:],
        lambda data: struct.pack("<Q", 3) + data[8:],
        lambda data: data[:8] + struct.pack("<Q", 2**63) + data[16:],
        lambda data: data[:8] + struct.pack("<Q", 1) + data[16:],
    ],
    ids=["random", "out of range", "no rows", "cut", "short generation", "no generation", "huge count", "tiny count"],
)
def test_saved_packets_that_make_no_sense_count_for_nothing(each, spoil):
    saved = leave(each, each.encoder(seed=1).packets(0, 3))[".packets"]
    saved.write_bytes(spoil(saved.read_bytes()))
    assert not any(assert_finishes(each))


def test_state_is_kept_apart_by_manifest_and_output(swarm, packets):
    other = Swarm(content_of(len(swarm.content), seed=1), small_group())
    leave(swarm, packets[:7])
    with resumed(other) as decoder, resumed(swarm, "elsewhere") as second:
        assert ranks(decoder) == ranks(second) == [0, 0, 0]
    assert_finishes(swarm, [4, 3, 0])


def test_another_files_state_under_this_ones_name_counts_for_nothing(swarm, packets):
    other = Swarm(content_of(len(swarm.content), seed=1), small_group())
    foreign = {suffix: path.rename(suffix) for suffix, path in leave(other, other.encoder().packets()[:7]).items()}
    for suffix, path in leave(swarm, packets[:7]).items():
        foreign[suffix].replace(path)
    assert_finishes(swarm, [0, 0, 0])


@pytest.mark.parametrize("suffix", [".partial", ".packets"])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_in_place_of_a_resume_file_is_refused_and_left(swarm, packets, suffix, link):
    path = leave(swarm, packets[:7])[suffix]
    path.unlink()
    link("file", path)
    with pytest.raises((hw.InputError, OSError), match=r"symbolic links|not a plain file"):
        resumed(swarm)
    assert Path("file").read_bytes() == swarm.content
    assert os.path.lexists(path)


def test_two_decoders_never_share_an_output(swarm, packets):
    with resumed(swarm) as decoder:
        decoder.add(packets[:7])
        assert_fails(f"decode packets {WEAK} -o out", "another decoder is writing")
    assert_finishes(swarm, [4, 3, 0])


@pytest.mark.parametrize("output", ["out", "-"])
def test_a_generation_with_the_wrong_digest_is_never_written(swarm, packets, output):
    record = replace(swarm.record, digests=[swarm.record.digests[0], bytes(32), swarm.record.digests[2]])
    load(record).save("manifest")
    data = b"".join(swarm.codec.build(replace(swarm.codec.parse(packet), file_id=record.id)) for packet in packets)
    result = run(f"decode - {WEAK} -o {output}", 2, input=data)
    assert b"contradicts itself" in result.stderr
    assert result.stdout == (swarm.content[:640] if output == "-" else b"")
    assert sorted(os.listdir()) == ["file", "manifest", "packets"]
