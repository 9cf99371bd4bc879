"""Forged and malformed packets. Their verdicts are the same for `verify`, a recoder and a decoder."""

from dataclasses import replace

import pytest

import hashweave as hw
import wire
from support import Swarm, content_of, small_group

ACCEPTED, REDUNDANT, POLLUTED, MALFORMED, FOREIGN = hw.Verdict


@pytest.fixture
def assert_verdict(swarm, device):
    def check(packet, verdict):
        data = swarm.codec.build(packet) if isinstance(packet, wire.Packet) else packet
        assert hw.verify(swarm.manifest, [data], device=device) == [verdict]
        for receiver in hw.Recoder(swarm.manifest, device=device), hw.Decoder(swarm.manifest, device=device):
            assert receiver.add([data]) == [verdict]
            assert sum(map(receiver.rank, range(swarm.manifest.generations))) == (verdict is ACCEPTED)

    return check


def test_packet_built_without_the_library_is_accepted(swarm, assert_verdict):
    assert_verdict(swarm.honest([0, 1, 2**256, swarm.order - 1]), ACCEPTED)


@pytest.mark.parametrize("part", ["payload", "coefficients"])
@pytest.mark.parametrize("position", [0, -1])
def test_c1_order_added_to_a_value(swarm, assert_verdict, part, position):
    packet = swarm.honest([0, 2, 3, 4])
    getattr(packet, part)[position] += swarm.order
    assert_verdict(packet, MALFORMED)


def test_c2_all_zero_packet(swarm, assert_verdict):
    assert_verdict(swarm.honest([0, 0, 0, 0]), MALFORMED)


def test_c3_packet_relabelled(swarm, assert_verdict):
    other = Swarm(content_of(640, seed=1), small_group()).honest([1, 2, 3, 4])
    assert_verdict(other, FOREIGN)
    assert_verdict(replace(other, file_id=swarm.record.id), POLLUTED)
    assert_verdict(replace(swarm.honest([1, 2, 3, 4]), generation=1), POLLUTED)
    assert_verdict(replace(swarm.honest([1, 2, 3, 4]), generation=3), MALFORMED)


@pytest.mark.parametrize("second", [2, 5], ids=["one-generation", "two-generations"])
def test_c4_errors_that_cancel_are_both_named(swarm, device, second):
    packets = list(swarm.encoder(seed=1).packets(range(2)))
    packets[1], packets[second] = swarm.forge(packets[1], +1), swarm.forge(packets[second], -1)
    expected = [POLLUTED if i in (1, second) else ACCEPTED for i in range(8)]
    assert hw.verify(swarm.manifest, packets, device=device) == expected
    assert hw.Decoder(swarm.manifest, device=device).add(packets) == expected


@pytest.mark.parametrize("kind", [hw.Recoder, hw.Decoder])
@pytest.mark.parametrize("batch", [1, 2], ids=["apart", "together"])
def test_c5_forgery_does_not_take_the_place_of_an_honest_packet(swarm, device, kind, batch):
    [honest] = swarm.encoder().packets(0, 1)
    receiver = kind(swarm.manifest, device=device)
    verdicts = [v for packets in wire.pieces([swarm.forge(honest), honest], batch) for v in receiver.add(packets)]
    assert (verdicts, receiver.rank(0)) == ([POLLUTED, ACCEPTED], 1)


def test_c8_payload_one_symbol_short_or_long(swarm, assert_verdict):
    packet = swarm.honest([1, 2, 3, 4])
    assert_verdict(replace(packet, payload=packet.payload[:-1]), MALFORMED)
    assert_verdict(replace(packet, payload=[*packet.payload, 0]), MALFORMED)


def test_c9_seed_repeats_the_packets_but_no_later_randomness(swarm):
    def run():
        return swarm.encoder(seed=7).packets(), swarm.encoder().packets(), small_group().field.random(2).tolist()

    assert [a == b for a, b in zip(run(), run(), strict=True)] == [True, False, False]


@pytest.mark.parametrize(
    "forged", [[0], [11], [5, 6], range(0, 12, 2), range(12)], ids=["first", "last", "middle", "half", "all"]
)
def test_batch_names_exactly_the_forged_packets(swarm, device, forged):
    honest = swarm.encoder(seed=2).packets(count=4)
    packets = [swarm.forge(packet, symbol=i % 5) if i in forged else packet for i, packet in enumerate(honest)]
    assert hw.verify(swarm.manifest, packets, device=device) == [
        POLLUTED if i in forged else ACCEPTED for i in range(12)
    ]


def test_dependent_packets_are_redundant_only_to_a_receiver(swarm, device):
    packets = [swarm.codec.build(swarm.honest(row)) for row in ([1, 2, 0, 0], [0, 0, 3, 4], [2, 4, 3, 4])]
    assert hw.verify(swarm.manifest, packets, device=device) == [ACCEPTED] * 3
    assert hw.Recoder(swarm.manifest, device=device).add(packets) == [ACCEPTED, ACCEPTED, REDUNDANT]


@pytest.mark.parametrize(
    ("form", "width", "coefficients", "version", "verdict"),
    [
        (wire.INDEX, 0, bytes(4), 1, ACCEPTED),
        (wire.INDEX, 0, bytes(4), 2, MALFORMED),
        (wire.INDEX, 0, wire.pack([2], 4), 1, MALFORMED),
        (wire.INDEX, 1, bytes(4), 1, MALFORMED),
        (wire.SEED, 0, bytes(4), 1, MALFORMED),
        (wire.VECTOR, 0, b"", 1, MALFORMED),
        (wire.VECTOR, 34, wire.pack([1, 0], 34), 1, MALFORMED),
        (wire.VECTOR, 1, bytes([1, 0, 0, 0]), 1, MALFORMED),
        (3, 0, bytes(4), 1, MALFORMED),
    ],
    ids=["control", "version", "index", "index-width", "seed", "width-0", "too-wide", "too-many", "form"],
)
def test_header_must_fit_the_short_last_generation(swarm, form, width, coefficients, version, verdict):
    body = coefficients + wire.pack(swarm.blocks(2)[0], swarm.codec.element_bytes)
    packet = wire.frame_packet(swarm.record.id, 2, form, width, body, version=version)
    assert hw.verify(swarm.manifest, [packet]) == [verdict]


def test_no_cut_or_flipped_bit_is_accepted(swarm):
    [packet] = swarm.encoder(seed=3).packets(0, 1)
    cuts = [packet[:at] for at in range(len(packet))] + [packet + b"\0"]
    flips = [packet[:at] + bytes([packet[at] ^ 1 << at % 8]) + packet[at + 1 :] for at in range(len(packet))]
    assert set(hw.verify(swarm.manifest, cuts + flips[: wire.HEADER_BYTES])) == {MALFORMED}
    assert set(hw.verify(swarm.manifest, flips[wire.HEADER_BYTES :])) == {MALFORMED, POLLUTED}


def test_only_accepted_is_true():
    assert [verdict for verdict in hw.Verdict if verdict] == [ACCEPTED]
