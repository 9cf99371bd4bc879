"""Forged and malformed packets. Their verdicts are the same for `verify`, a recoder and a decoder."""

from dataclasses import replace

import pytest

import hashweave as hw
import wire
from hashweave.schemes import _bfkw
from support import ORDER_OF_SQUARES, SIGNED_CASES, Swarm, cases, content_of, flipped, in_both_groups

ACCEPTED, REDUNDANT, POLLUTED, MALFORMED, FOREIGN = hw.Verdict


def polluted_at(positions, count):
    return [POLLUTED if i in positions else ACCEPTED for i in range(count)]


def test_packet_built_without_the_library_is_accepted(each, device):
    large = [2**250, each.order - 1] if each.order else [2**64, each.record.coefficient_bound // 2]
    assert hw.verify(each.manifest, [each.codec.build(each.honest([0, 1, *large]))], device=device) == [ACCEPTED]


@pytest.mark.parametrize("part", ["payload", "coefficients"])
@pytest.mark.parametrize("position", [0, -1])
def test_c1_order_added_to_a_value(each, part, position):
    packet = each.honest([0, 2, 3, 4])
    each.assert_verdict(packet, ACCEPTED)
    getattr(packet, part)[position] += each.order or ORDER_OF_SQUARES * each.record.symbol_bound
    assert each.scheme.holds(packet)
    each.assert_verdict(packet, MALFORMED)


@cases(in_both_groups("kang"))
def test_c1_order_added_to_a_scalar_signature(each):
    packet = each.honest([1, 2, 3, 4])
    packet.signature = wire.pack([wire.number(packet.signature) + each.order], len(packet.signature))
    assert each.scheme.holds(packet)
    each.assert_verdict(packet, MALFORMED)


def test_c2_all_zero_packet(each):
    packet = each.honest([0, 0, 0, 0])
    assert each.scheme.holds(packet)
    each.assert_verdict(packet, MALFORMED)
    each.assert_verdict(replace(packet, payload=each.blocks(0)[0]), MALFORMED)


def test_c3_packet_relabelled(case, each):
    other = Swarm.of(case, content_of(640, seed=1)).honest([1, 2, 3, 4])
    each.assert_verdict(other, FOREIGN)
    each.assert_verdict(replace(other, file_id=each.record.id), POLLUTED)
    each.assert_verdict(replace(each.honest([1, 2, 3, 4]), generation=1), POLLUTED)
    each.assert_verdict(replace(each.honest([1, 2, 3, 4]), generation=3), MALFORMED)


@pytest.mark.parametrize("second", [2, 5], ids=["one-generation", "two-generations"])
def test_c4_errors_that_cancel_are_both_named(each, second):
    packets = list(each.encoder(seed=1).packets(range(2)))
    packets[1], packets[second] = each.forge(packets[1], +1), each.forge(packets[second], -1)
    assert hw.verify(each.manifest, packets) == hw.Decoder(each.manifest).add(packets) == polluted_at([1, second], 8)


@cases(SIGNED_CASES)
def test_c4_swapped_signatures_are_both_named(each):
    packets = [each.codec.parse(packet) for packet in each.encoder(seed=1).packets(0)]
    packets[1].signature, packets[2].signature = packets[2].signature, packets[1].signature
    assert hw.verify(each.manifest, map(each.codec.build, packets)) == polluted_at([1, 2], 4)


@pytest.mark.parametrize("kind", [hw.Recoder, hw.Decoder])
@pytest.mark.parametrize("batch", [1, 2], ids=["apart", "together"])
def test_c5_forgery_does_not_take_the_place_of_an_honest_packet(each, kind, batch):
    [honest] = each.encoder(seed=1).packets(0, 1)
    receiver = kind(each.manifest)
    verdicts = [v for packets in wire.pieces([each.forge(honest), honest], batch) for v in receiver.add(packets)]
    assert (verdicts, receiver.rank(0)) == ([POLLUTED, ACCEPTED], 1)


def test_c8_payload_one_symbol_short_or_long(each):
    packet = each.honest([1, 2, 3, 4])
    each.assert_verdict(replace(packet, payload=packet.payload[:-1]), MALFORMED)
    each.assert_verdict(replace(packet, payload=[*packet.payload, 0]), MALFORMED)


def test_c8_signature_missing_or_stray(each):
    packet = each.honest([1, 2, 3, 4])
    each.assert_verdict(replace(packet, signature=b"" if packet.signature else bytes(32)), MALFORMED)


def test_c9_seed_repeats_the_packets_but_no_later_randomness(each):
    def run():
        return each.encoder(seed=7).packets(), each.encoder().packets(), hw.Group().field.random(2).tolist()

    assert [a == b for a, b in zip(run(), run(), strict=True)] == [True, False, False]


@cases(["bfkw"])
def test_c9_batch_weights_are_fresh_and_long(each, monkeypatch):
    """Every scheme gets them from the same code. One in Python lets them be seen, as a claim's coefficients."""
    weights, judge = [], _bfkw._Verifier.judge

    def watch(verifier, claims):
        weights.extend(claims[0].coefficients[0])
        return judge(verifier, claims)

    blocks = each.encoder(systematic=True).packets(0)
    monkeypatch.setattr(_bfkw._Verifier, "judge", watch)
    for _ in range(2):
        assert all(hw.Recoder(each.manifest, seed=7).add(blocks))
    assert len(set(weights)) == 8
    assert min(weights) > 2**80


@pytest.mark.parametrize("part", ["payload", "coefficients"])
def test_s4_change_at_each_position_is_detected(each, part):
    for position in range(len(getattr(each.honest([1, 2, 3, 4]), part))):
        packet = each.honest([1, 2, 3, 4])
        getattr(packet, part)[position] += 1
        assert not each.scheme.holds(packet)
        each.assert_verdict(packet, POLLUTED)


def assert_batch_names(forged, swarm, device=None):
    """The batch has four packets of each of three generations, in turn."""
    encoder = swarm.encoder(seed=2)
    honest = [packet for _ in range(4) for packet in encoder.packets(count=1)]
    packets = [swarm.forge(packet, symbol=i) if i in forged else packet for i, packet in enumerate(honest)]
    assert hw.verify(swarm.manifest, packets, device=device) == polluted_at(forged, 12)


@pytest.mark.parametrize(
    "forged",
    [[], [0], [11], range(0, 12, 2), range(1, 12, 3), range(12)],
    ids=["none", "first", "last", "half", "one-generation", "all"],
)
def test_batch_names_exactly_the_forged_packets(each, forged):
    assert_batch_names(forged, each)


def test_batch_names_the_forged_packets_on_each_device(each, device):
    assert_batch_names([5, 6], each, device)


@cases(["kfm/modp", "nsig"])
def test_dependent_packets_are_redundant_only_to_a_receiver(each, device):
    packets = [each.codec.build(each.honest(row)) for row in ([1, 2, 0, 0], [0, 0, 3, 4], [2, 4, 3, 4])]
    assert hw.verify(each.manifest, packets, device=device) == [ACCEPTED] * 3
    assert hw.Recoder(each.manifest, device=device).add(packets) == [ACCEPTED, ACCEPTED, REDUNDANT]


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
@cases(["kfm/modp", "kang/ristretto255", "nsig"])
def test_header_must_fit_the_short_last_generation(each, form, width, coefficients, version, verdict):
    first = each.honest([1, 0], generation=2)
    body = coefficients + first.signature + each.codec.payload(first.payload)
    packet = wire.frame_packet(each.record.id, 2, form, width, body, version=version)
    assert hw.verify(each.manifest, [packet]) == [verdict]


def test_no_cut_or_flipped_bit_is_accepted(each):
    [packet] = each.encoder(seed=3).packets(0, 1)
    cuts = [packet[:at] for at in range(len(packet))] + [packet + b"\0"]
    flips = [flipped(packet, at) for at in range(len(packet))]
    assert set(hw.verify(each.manifest, cuts + flips[: wire.HEADER_BYTES])) == {MALFORMED}
    assert POLLUTED in set(hw.verify(each.manifest, flips[wire.HEADER_BYTES :])) <= {MALFORMED, POLLUTED}


def test_only_accepted_is_true():
    assert [verdict for verdict in hw.Verdict if verdict] == [ACCEPTED]
