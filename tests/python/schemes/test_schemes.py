"""What each scheme publishes and sends, against its equation, and the options that it takes."""

import hashlib

import pytest

import hashweave as hw
import wire
from support import (
    GROUP_SCHEMES,
    INTEGER_SCHEMES,
    SCHEMES,
    Swarm,
    cases,
    content_of,
    in_both_groups,
    options_for,
    small_group,
)


def assert_meets_its_equation(swarm):
    """Every block does, and so does every packet of an encoder and of a relay."""
    record, relay = swarm.record, hw.Recoder(swarm.manifest, seed=2)
    size = record.blocks * record.symbols * record.symbol_bytes
    assert record.digests == [hashlib.sha256(piece).digest() for piece in wire.pieces(swarm.content, size)]
    packets = swarm.encoder(seed=1).packets()
    assert all(relay.add(packets))
    for packet in swarm.encoder(systematic=True).packets() + packets + relay.packets():
        assert swarm.is_honest(packet)
        assert swarm.scheme.holds(swarm.codec.parse(packet))
        assert not swarm.scheme.holds(swarm.codec.parse(swarm.forge(packet)))


def test_manifest_and_packets_meet_the_equation(each):
    assert_meets_its_equation(each)


@pytest.mark.parametrize("scheme", GROUP_SCHEMES)
@pytest.mark.parametrize(
    "group", ["modp1024", small_group(160, 203), small_group(513, 576)], ids=["named", "160", "513"]
)
def test_other_groups(scheme, group):
    swarm = Swarm(content_of(250), group, scheme=scheme, blocks=3, symbols=2, allow_weak=True)
    assert_meets_its_equation(swarm)
    assert swarm.decode(swarm.encoder(seed=1).packets()) == swarm.content


@cases(["hn", "hn/one-symbol"])
def test_hashes_modulo_n_are_exact_and_not_only_up_to_sign(each):
    for generation in range(3):
        assert each.scheme.block_bases(generation) == list(map(each.scheme.hash, each.blocks(generation)))


def test_manifest_describes_its_scheme(case, each):
    manifest, record, scheme = each.manifest, each.record, case.partition("/")[0]
    assert (manifest.scheme, manifest.signature_bytes) == (scheme, each.scheme.signature_bytes)
    assert (record.generator_mode, len(record.nonce)) == ((0, 0) if scheme == "kfm" else (1, 32))
    assert (manifest.group is None) == (scheme not in GROUP_SCHEMES)
    assert (manifest.depth, manifest.modulus_bits) == ((8, 512) if scheme in INTEGER_SCHEMES else (None, None))
    assert manifest.public_key_bytes == len(record.public_key) + (64 if scheme in INTEGER_SCHEMES else 0)
    assert scheme in repr(manifest)


def test_every_scheme_is_listed():
    assert set(SCHEMES) <= set(hw.schemes.names())


@cases(in_both_groups("zhao"))
def test_zhao_takes_a_zero_block_among_others(case):
    swarm = Swarm.of(case, bytes(160) + content_of(300))
    assert swarm.scheme.scalars(0)[0] == 0
    assert_meets_its_equation(swarm)


def test_one_forgery_among_many_generations(case):
    swarm = Swarm.of(case, content_of(160 * 130), blocks=2)
    packets = list(swarm.encoder(seed=1).packets(count=3))
    assert swarm.scheme.holds(swarm.codec.parse(packets[-1]))
    packets[-2] = swarm.forge(packets[-2])
    assert [i for i, verdict in enumerate(hw.verify(swarm.manifest, packets)) if not verdict] == [len(packets) - 2]
    assert swarm.decode(packets) == swarm.content


@pytest.mark.parametrize(
    ("scheme", "option", "value"),
    [
        *((scheme, "group", "ristretto255") for scheme in SCHEMES if scheme not in GROUP_SCHEMES),
        *(
            (scheme, *setting)
            for scheme in SCHEMES
            if scheme not in INTEGER_SCHEMES
            for setting in [("symbol_bytes", 16), ("depth", 8), ("modulus_bits", 3072)]
        ),
    ],
)
def test_option_that_does_not_apply(scheme, option, value):
    with pytest.raises(hw.InputError, match=option):
        hw.publish(b"x", **options_for(scheme), **{option: value})


@pytest.mark.parametrize("scheme", GROUP_SCHEMES)
def test_weak_group_needs_consent_on_both_sides(scheme):
    with pytest.raises(hw.WeakGroupError):
        hw.publish(b"x", scheme=scheme, group="modp1024", symbols=1)
    for group in "modp1024", small_group():
        manifest = hw.publish(b"x", scheme=scheme, group=group, symbols=1, allow_weak=True)
        with pytest.raises(hw.WeakGroupError):
            hw.Manifest.load(bytes(manifest), id=manifest.id)
