"""`nsig` and `hn`: the bounds of coding over the integers, and the arithmetic modulo N."""

from dataclasses import replace

import gmpy2
import pytest

import hashweave as hw
import wire
from support import (
    INTEGER_CASES,
    INTEGER_SCHEMES,
    ORDER_OF_SQUARES,
    TEST_P,
    TEST_Q,
    Swarm,
    assert_refused,
    cases,
    content_of,
    load,
    options_for,
    with_element,
)

ACCEPTED, REDUNDANT, POLLUTED, MALFORMED, FOREIGN = hw.Verdict
MODULUS = TEST_P * TEST_Q
ROOT_OF_ONE = (2 * TEST_P * pow(TEST_P, -1, TEST_Q) - 1) % MODULUS  # neither 1 nor -1


@pytest.fixture(params=INTEGER_CASES)
def case(request):
    return request.param


def with_signature(packet, value):
    return replace(packet, signature=wire.pack([value], 64))


def assert_honest_and_in_bounds(swarm, packets):
    for packet in map(swarm.codec.parse, packets):
        assert packet == swarm.honest(packet.coefficients, packet.generation)
        assert 0 < max(packet.coefficients) <= swarm.record.coefficient_bound
        assert max(packet.payload) <= swarm.record.symbol_bound


@pytest.mark.parametrize("depth", [1, 8, 64])
def test_n1_largest_honest_packet_is_accepted(case, depth):
    swarm = Swarm.of(case, b"\xff" * 640, depth=depth)
    swarm.assert_verdict(swarm.honest([255**depth * 4 ** (depth - 1)] * 4), ACCEPTED)


def test_n2_bounds_are_inclusive_and_exact(each):
    bound, packet = each.record.coefficient_bound, each.honest([1, 2, 3, 4])
    each.assert_verdict(each.honest([0, 0, 0, bound]), ACCEPTED)
    each.assert_verdict(each.honest([bound, 0], generation=2), ACCEPTED)
    each.assert_verdict(each.honest([0, 0, 0, bound + 1]), MALFORMED)
    for excess, verdict in (0, POLLUTED), (1, MALFORMED):
        packet.payload[-1] = each.record.symbol_bound + excess
        each.assert_verdict(packet, verdict)


@cases(["nsig"])
def test_n2_exponent_added_to_a_symbol(each):
    packet = each.honest([1, 2, 3, 4])
    packet.payload[2] += each.scheme.exponent
    packet.signature = each.scheme.combine([1, 1], [packet.signature, wire.pack([each.scheme.symbol_bases[2]], 64)])
    assert each.scheme.holds(packet)
    each.assert_verdict(packet, MALFORMED)


def test_n2_negative_coefficient(each):
    """The format has no sign, so the nearest thing is a two's complement."""
    packet = each.honest([-1, 900, 900, 900])
    assert each.scheme.holds(packet)
    for width, verdict in (2, POLLUTED), (wire.width_of(each.record.coefficient_bound), MALFORMED):
        each.assert_verdict(replace(packet, coefficients=[256**width - 1, 900, 900, 900]), verdict)


def test_symbol_width_is_at_least_1_and_at_most_that_of_the_bound(each):
    packet, limit = each.honest([1, 0, 0, 0]), wire.width_of(each.record.symbol_bound)
    for width, verdict in (0, MALFORMED), (limit, ACCEPTED), (limit + 1, MALFORMED):
        body = bytes(4) + packet.signature + wire.pack([width], 2) + wire.pack(packet.payload * bool(width), width)
        each.assert_verdict(wire.frame_packet(packet.file_id, 0, wire.INDEX, 0, body), verdict)


def test_senders_use_the_narrowest_widths(each):
    relay = hw.Recoder(each.manifest, seed=2)
    relay.add(each.encoder(seed=1).packets())
    for packet in relay.packets():
        assert each.codec.build(each.codec.parse(packet)) == packet


@cases(["nsig"])
def test_n3_exponent_must_be_a_prime_above_the_bound(each):
    record, exponent = each.record, each.scheme.exponent
    limit = record.blocks * record.symbol_bound
    assert exponent > limit
    assert gmpy2.is_prime(exponent)
    composite = gmpy2.next_prime(gmpy2.isqrt(limit)) ** 2
    for wrong in 0, 65537, gmpy2.next_prime(record.symbol_bound), gmpy2.prev_prime(limit), composite, exponent + 1:
        assert_refused(replace(record, public_key=record.public_key[:1] + wire.shortest(int(wrong))))
    assert_refused(replace(record, public_key=bytes([9]) + record.public_key[1:]))


@cases(["nsig"])
@pytest.mark.parametrize(
    "change",
    [lambda s: 0, lambda s: MODULUS, lambda s: MODULUS - s, lambda s: s + MODULUS, lambda s: (MODULUS + 1) // 2],
    ids=["0", "N", "N-s", "s+N", "over-half"],
)
def test_n4_signature_out_of_range(each, change):
    packet = each.honest([1, 2, 3, 4])
    each.assert_verdict(with_signature(packet, change(wire.number(packet.signature))), MALFORMED)


@cases(["nsig"])
@pytest.mark.parametrize("value", [1, (MODULUS - 1) // 2, TEST_P], ids=["1", "largest", "no-unit"])
def test_n4_wrong_signature_in_range(each, value):
    packet = with_signature(each.honest([1, 2, 3, 4]), value)
    [alone] = hw.verify(each.manifest, [each.codec.build(packet)])
    assert alone is POLLUTED or (alone is MALFORMED and value == TEST_P)
    each.assert_verdict(packet, alone)


@cases(["nsig"])
def test_n4_factor_of_order_2_never_changes_a_verdict(each):
    """An equation without squares would refuse the packet alone, and pass half of the batches."""
    packet = each.honest([1, 2, 3, 4])
    packet.signature = each.scheme.combine([1, 1], [packet.signature, wire.pack([ROOT_OF_ONE], 64)])
    for _ in range(10):
        each.assert_verdict(packet, ACCEPTED)


@cases(["hn", "hn/one-symbol"])
def test_negated_hash_never_changes_a_verdict(each):
    record = with_element(each.record, "public_values", 0, lambda h, n: n - h, 64)
    packets = [each.codec.build(replace(each.honest([c, 2, 3, 4]), file_id=record.id)) for c in range(1, 11)]
    manifest = load(record)
    assert all(all(hw.verify(manifest, packets[:count])) for count in range(1, 11))


@cases(["hn", "hn/one-symbol"])
@pytest.mark.parametrize("value", [0, MODULUS, MODULUS + 4, TEST_Q], ids=["0", "N", "N+4", "no-unit"])
def test_k1_hash_that_is_no_unit(each, value):
    assert_refused(with_element(each.record, "public_values", 9, lambda *_: value, 64))


def test_n5_relay_given_packets_at_the_bound_stays_within_it(each):
    bound = each.record.coefficient_bound
    rows = [bound, 0, 0, 0], [0, bound // 256, bound // 256, 1], [0, 0, 1, 2], [0, 0, 3, 4]
    received = [each.codec.build(each.honest(row)) for row in rows]
    relay = hw.Recoder(each.manifest, seed=1)
    assert all(relay.add(received))
    packets = relay.packets(0)
    assert_honest_and_in_bounds(each, packets + relay.packets(0, 20))
    assert received[0] in packets
    assert not set(packets) & set(received[2:])
    assert each.decode(packets + each.encoder(seed=1).packets(range(1, 3))) == each.content


@pytest.mark.parametrize("depth", [1, 2])
def test_n5_more_relays_than_the_depth_still_deliver(case, depth):
    swarm = Swarm.of(case, b"\xff" * 700 + content_of(300), depth=depth)
    packets = swarm.encoder(seed=0).packets()
    for seed in range(1, 6):
        relay = hw.Recoder(swarm.manifest, seed=seed)
        assert all(relay.add(packets))
        packets = relay.packets()
        assert_honest_and_in_bounds(swarm, packets)
    assert swarm.decode(packets) == swarm.content


def test_relays_mix_at_every_step_up_to_the_depth(each):
    packets = each.encoder(seed=0).packets()
    for seed in range(1, 8):
        relay = hw.Recoder(each.manifest, seed=seed)
        assert all(relay.add(packets))
        received, packets = [each.codec.parse(packet) for packet in packets], relay.packets()
        assert not any(each.codec.parse(packet) in received for packet in packets)
    assert each.decode(packets) == each.content


def test_decoding_is_exact_where_the_inverse_has_fractions(each):
    rows = [2, 1, 0, 0], [1, 2, 0, 0], [0, 0, 2**61 - 1, 0], [1, 1, 1, 2**64]
    packets = [each.codec.build(each.honest(row)) for row in rows]
    assert each.decode(packets + each.encoder(seed=1).packets(range(1, 3))) == each.content


@pytest.mark.parametrize("symbols", [1, 2])
@pytest.mark.parametrize("systematic", [True, False], ids=["systematic", "mixed"])
def test_n8_payload_shifted_by_the_order_fails_the_digest(symbols, systematic, tmp_path):
    swarm = Swarm.of("hn", symbols=symbols, symbol_bytes=80)
    packets = list(swarm.encoder(systematic=systematic, seed=1).packets())
    packets[0] = swarm.forge(packets[0], 2 * ORDER_OF_SQUARES)
    swarm.assert_only_the_digest_catches(packets, tmp_path / "out")


@pytest.mark.parametrize(
    ("scheme", "symbols", "symbol_bytes"),
    [("nsig", 4, 320), ("hn", 1, 1280), ("hn", 1, 16384), ("nsig", 7, 1), ("hn", 1, 1), ("hn", 3, 13)],
)
def test_symbols_of_other_sizes(scheme, symbols, symbol_bytes):
    content = content_of(symbols * symbol_bytes * 3 - 1)
    swarm = Swarm.of(scheme, content, blocks=2, symbols=symbols, symbol_bytes=symbol_bytes)
    packets = swarm.encoder(seed=1).packets()
    assert swarm.scheme.holds(swarm.codec.parse(packets[0]))
    assert hw.verify(swarm.manifest, [swarm.forge(packets[0], 256 ** (symbol_bytes - 1))]) == [POLLUTED]
    assert swarm.decode(packets) == content


@pytest.mark.parametrize("scheme", INTEGER_SCHEMES)
@pytest.mark.parametrize(
    ("option", "values"), [("depth", [0, 65]), ("symbol_bytes", [0, 16385]), ("modulus_bits", [0, 240, 264, 4112])]
)
def test_option_out_of_range(scheme, option, values):
    for value in values:
        with pytest.raises(hw.InputError, match=f"{option}|bytes in a symbol"):
            hw.publish(b"x", scheme=scheme, symbols=1, allow_weak=True, **{"modulus_bits": 256, option: value})


def test_limits_that_depend_on_the_scheme_or_the_key():
    with pytest.raises(hw.InputError, match="from 1 to 512, not 513"):
        hw.publish(b"x", symbol_bytes=513, **options_for("nsig"))
    with pytest.raises(hw.InputError, match="modulus_bits"):
        hw.publish(b"x", modulus_bits=256, **options_for("nsig"))


@pytest.mark.parametrize("depth", [0, 65, 255])
def test_manifest_with_a_depth_out_of_range(each, depth):
    assert_refused(replace(each.record, public_key=bytes([depth]) + each.record.public_key[1:]), "depth")


@pytest.mark.parametrize("modulus", [0, 1, MODULUS + 1, MODULUS**9], ids=["0", "1", "even", "huge"])
def test_manifest_with_an_unfit_modulus(case, modulus):
    assert_refused(replace(Swarm.of(case, b"").record, modulus=wire.shortest(modulus)))


@pytest.mark.parametrize("scheme", INTEGER_SCHEMES)
def test_weak_modulus_needs_consent_on_both_sides(scheme):
    for options in {"scheme": scheme, "modulus_bits": 2032}, {"key": options_for(scheme)["key"]}:
        with pytest.raises(hw.WeakGroupError, match="allow_weak"):
            hw.publish(b"x", **options)
    with pytest.raises(hw.WeakGroupError, match="allow_weak"):
        hw.Key.generate(scheme, modulus_bits=2032)
    manifest = Swarm.of(scheme).manifest
    with pytest.raises(hw.WeakGroupError, match="allow_weak"):
        hw.Manifest.load(bytes(manifest), id=manifest.id)
