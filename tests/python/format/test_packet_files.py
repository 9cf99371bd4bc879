"""Packet files lose only the packets that damage hits."""

import numpy as np
import pytest

import hashweave as hw
import wire
from support import Swarm, content_of, small_group


def scan(swarm, source):
    """The packets found, the count of foreign ones, and the bytes skipped."""
    reader = hw.PacketReader(swarm.manifest, source)
    return [packet for batch in reader for packet in batch], reader.foreign_packets, reader.skipped_bytes


@pytest.fixture(scope="module")
def three(swarm):
    return list(swarm.encoder(seed=1).packets(count=1))


def test_concatenated_files_with_junk_and_foreign_packets(swarm, three, tmp_path):
    foreign = bytes(Swarm(content_of(200, seed=1), small_group()).encoder().packets())
    junk = b"\x89\x89HW" + wire.PACKET_MAGIC * 20
    (tmp_path / "packets").write_bytes(junk + b"".join(three) + foreign + b"".join(three) + junk[:3])
    assert scan(swarm, tmp_path / "packets") == (three * 2, 2, len(junk) + len(foreign) + 3)
    assert scan(swarm, b"") == ([], 0, 0)


def test_cut_anywhere_loses_one_packet(swarm, three):
    first, hit, last = three
    for at in range(1, len(hit)):
        assert scan(swarm, first + hit[:at]) == ([first], 0, at)
        assert scan(swarm, first + hit[:at] + last) == ([first, last], 0, at)
        assert scan(swarm, first + hit[at:] + last) == ([first, last], 0, len(hit) - at)


def test_damage_anywhere_loses_one_packet(swarm, three):
    first, hit, last = three
    for at in range(len(hit)):
        found, _, _ = scan(swarm, first + hit[:at] + bytes([hit[at] ^ 0x40]) + hit[at + 1 :] + last)
        verdicts = hw.verify(swarm.manifest, found)
        assert [packet for packet, good in zip(found, verdicts, strict=True) if good] == [first, last]


@pytest.mark.parametrize("piece", [1, 3, 51, 52, 53, 300])
def test_result_does_not_depend_on_where_reads_end(swarm, three, monkeypatch, piece):
    monkeypatch.setattr("hashweave._packets.BATCH_BYTES", piece)
    first, hit, last = three
    assert scan(swarm, first + hit[:-2] + last + hit[:60]) == ([first, last], 0, len(hit) - 2 + 60)


def test_file_that_is_itself_a_packet_file(swarm):
    outer = Swarm(bytes(swarm.encoder(seed=1).packets()), small_group(), symbols=20)
    encoder = outer.encoder(systematic=True)
    packets = list(encoder.packets())
    assert packets[0].count(wire.PACKET_MAGIC) > 1
    assert scan(outer, b"".join(packets)) == (packets, 0, 0)
    found, _, skipped = scan(outer, b"".join(packets)[1:])
    assert (found, skipped) == (packets[1:], len(packets[0]) - 1)
    assert outer.decode(found + encoder.packets(0, 1)) == outer.content


def test_whole_foreign_header_in_a_payload_hides_nothing():
    header = wire.frame_packet(bytes(32), 0, wire.INDEX, 0, bytes(5000))[: wire.HEADER_BYTES]
    outer = Swarm(header.ljust(64, b"\0") * 3, small_group(513, 576), symbols=1)  # a symbol holds 64 bytes
    packets = list(outer.encoder(systematic=True).packets())
    assert header in packets[0]
    assert scan(outer, b"".join(packets)) == (packets, 0, 0)
    assert scan(outer, b"".join(packets)[1:]) == (packets[1:], 1, len(packets[0]) - 1)


def test_batch_is_a_sequence_whose_bytes_are_a_packet_file(three):
    batch = hw.Packets(three)
    assert (len(batch), batch[-1], list(batch[::-2])) == (3, three[2], three[::-2])
    assert wire.split_packets(bytes(three[:1] + batch + batch[:1])) == [three[0], *three, three[0]]


def test_a_numpy_array_of_bytes_is_one_packet(swarm, packets):
    assert hw.verify(swarm.manifest, np.frombuffer(packets[0], np.uint8)) == [hw.Verdict.ACCEPTED]
    with pytest.raises(hw.InputError, match="whole packet file"):
        hw.verify(swarm.manifest, np.frombuffer(bytes(packets), np.uint8))
