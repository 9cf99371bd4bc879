"""The schemes with secret exponents: their public keys, what a key's holder can forge, and what nobody else can."""

from dataclasses import replace

import pytest

import hashweave as hw
import wire
from support import (
    CASES,
    Swarm,
    assert_refused,
    cases,
    content_of,
    in_both_groups,
    key_for,
    load,
    product,
    small_group,
    with_element,
)

KEYED = in_both_groups("kfm-trapdoor", "kang", "zhao")
WITH_BLOCK_KEYS = in_both_groups("kang", "zhao")


def secrets_of(swarm):
    return key_for(swarm.manifest.scheme).scalars(swarm.scheme.group, swarm.record.symbols)


def with_key(swarm, part, index, element):
    return with_element(swarm.record, part, index, lambda *_: element, swarm.scheme.group.width)


@cases(KEYED)
def test_public_key_follows_from_the_key_file(each):
    group = each.scheme.group
    assert each.scheme.symbol_bases == [group.product(group.generators(1), [secret]) for secret in secrets_of(each)]


@cases(KEYED)
@pytest.mark.parametrize("systematic", [True, False], ids=["systematic", "mixed"])
def test_k4_collision_passes_the_packet_check_and_fails_the_digest(each, systematic, tmp_path):
    first, second, *_ = secrets_of(each)
    if each.manifest.scheme == "zhao":
        first, second = first * each.scheme.scalars(0)[4], second * each.scheme.scalars(0)[5]
    packets = list(each.encoder(systematic=systematic, seed=1).packets())
    packets[0] = each.forge(each.forge(packets[0], second, symbol=0), -first, symbol=1)
    each.assert_only_the_digest_catches(packets, tmp_path / "out")


@cases(KEYED)
def test_k2_symbol_key_that_is_the_identity_or_repeats_another(each):
    for element in each.scheme.group.identity, each.scheme.symbol_bases[0]:
        assert_refused(with_key(each, "public_key", 4, element))


@cases(WITH_BLOCK_KEYS)
def test_k2_block_key_that_is_the_identity(each):
    assert_refused(with_key(each, "public_values", 9, each.scheme.group.identity))


@cases(WITH_BLOCK_KEYS)
def test_s1_no_two_generations_share_a_block_key(case):
    files = [Swarm.of(case, bytes(range(5)) * 400) for _ in range(2)]
    keys = [key for swarm in files for g in range(swarm.manifest.generations) for key in swarm.scheme.block_bases(g)]
    assert files[0].record.public_key == files[1].record.public_key
    assert len(set(keys + files[0].scheme.symbol_bases)) == 2 * files[0].record.total_blocks + 5


@cases(in_both_groups("zhao"))
def test_s1_no_two_generations_share_an_orthogonal_vector(case):
    files = [Swarm.of(case) for _ in range(2)]
    assert len({x for swarm in files for g in range(3) for x in swarm.scheme.scalars(g)[-5:]}) == 2 * 3 * 5


@cases([case for case in CASES if not case.startswith("kfm/")])
@pytest.mark.parametrize("across", ["generations", "files"])
def test_s2_difference_of_two_signed_blocks_is_no_forgery(case, each, across):
    """Under a reused key it would have zero coefficients and a valid signature, and could be added to any packet."""
    other = Swarm.of(case, content_of(len(each.content), seed=1)) if across == "files" else each
    minuend, subtrahend = each.honest([1, 0, 0, 0]), other.honest([1, 0, 0, 0], int(across == "generations"))
    parts, weights = [each.honest([500, 600, 700, 800]), minuend, subtrahend], [1, 1, -1]
    [payload] = product([weights], [part.payload for part in parts], each.order)
    signature = each.scheme.combine(weights, [part.signature for part in parts])
    assert each.record.public_key == other.record.public_key
    each.assert_verdict(replace(parts[0], payload=payload, signature=signature), hw.Verdict.POLLUTED)


@cases(in_both_groups("zhao"))
@pytest.mark.parametrize("across", ["generations", "files"])
def test_s2_rescaled_packet_is_no_forgery(case, each, across):
    target, generation = (Swarm.of(case, content_of(700, seed=1)), 0) if across == "files" else (each, 1)
    packet, order = each.honest([1, 2, 3, 4]), each.order
    terms = zip(
        packet.coefficients + packet.payload, each.scheme.scalars(0), target.scheme.scalars(generation), strict=True
    )
    rescaled = [w * old * pow(new, -1, order) % order for w, old, new in terms]
    target.assert_verdict(wire.Packet(target.record.id, generation, rescaled[:4], rescaled[4:]), hw.Verdict.POLLUTED)


@cases(in_both_groups("zhao"))
def test_s3_zero_or_unreduced_scalars(each):
    record, width = each.record, each.codec.element_bytes
    start = record.total_blocks * each.scheme.group.width
    keys, scalars = record.public_values[:start], wire.unpack(record.public_values[start:], width)

    def changed(values):
        return replace(record, public_values=keys + wire.pack(values, width))

    load(changed(scalars)).validate()
    assert_refused(changed([0] * len(scalars)))
    for at, x in enumerate(scalars):
        assert_refused(changed([*scalars[:at], x + each.order, *scalars[at + 1 :]]))
        if at >= record.total_blocks:
            assert_refused(changed([*scalars[:at], 0, *scalars[at + 1 :]]))


@cases(KEYED)
@pytest.mark.parametrize(("part", "index"), [("public_key", 4), ("public_values", 5)], ids=["symbol", "block"])
def test_s5_key_outside_the_group_blames_the_manifest_and_not_the_sender(each, part, index):
    group = each.scheme.group
    record = with_element(each.record, part, index, lambda y, _: group.modulus - y, group.width)
    assert_refused(record)
    packet = each.codec.build(replace(each.honest([2, 2, 2, 2], generation=1), file_id=record.id))
    for receive in hw.verify, lambda manifest, packets: hw.Decoder(manifest).add(packets):
        with pytest.raises(hw.ManifestError):
            receive(load(record), [packet])


@pytest.mark.parametrize("scheme", ["kfm-trapdoor", "kang", "zhao"])
@pytest.mark.parametrize("part", ["public_key", "public_values"])
@pytest.mark.parametrize("change", [lambda y, p: 0, lambda y, p: p, lambda y, p: y + p], ids=["0", "p", "y+p"])
def test_s5_key_out_of_range(scheme, part, change):
    record = Swarm(content_of(1000), small_group(257, 316), scheme=scheme).record  # leaves room for y + p
    with pytest.raises(hw.ManifestError):
        load(with_element(record, part, 4, change, 40))
