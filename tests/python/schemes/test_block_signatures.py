"""The part of a manifest that only encoders need, and that its id does not cover."""

import hashlib
from dataclasses import replace

import pytest

import hashweave as hw
import wire
from support import SIGNED_CASES, Swarm, cases, flipped, load


def test_copy_for_receivers_lacks_only_the_block_signatures(each):
    stripped = each.manifest.for_receivers()
    assert bytes(stripped) == bytes(
        replace(wire.Manifest.parse(bytes(each.manifest)), block_signatures=b"", checksum=b"")
    )
    manifest = load(stripped, id=each.manifest.id, signer=each.manifest.signer)
    relay = hw.Recoder(manifest, seed=2)
    assert all(relay.add(each.encoder(seed=1).packets()))
    decoder = hw.Decoder(manifest)
    assert all(decoder.add(relay.packets()))
    assert decoder.read() == each.content


def test_encoder_needs_them_only_where_packets_are_signed(case, each):
    if case in SIGNED_CASES:
        with pytest.raises(hw.InputError, match="signatures"):
            hw.Encoder(each.manifest.for_receivers(), each.content)
    else:
        assert (
            hw.Encoder(each.manifest.for_receivers(), each.content, seed=1).packets() == each.encoder(seed=1).packets()
        )


def assert_encoder_refuses(swarm, signatures, systematic=False):
    """They replace those of generation 1."""
    listed = [*swarm.scheme.block_signatures(0), *signatures, *swarm.scheme.block_signatures(2)]
    record = replace(swarm.record, block_signatures=b"".join(listed))
    assert record.id == swarm.record.id
    with pytest.raises(hw.ManifestError, match="signature"):
        hw.Encoder(load(record), swarm.content, systematic=systematic).packets(1, 1)
    for checksum in b"", hashlib.sha256(record.block_signatures).digest():
        with pytest.raises(hw.ManifestError, match="signatures of the blocks of generation 1"):
            hw.Encoder(load(replace(record, checksum=checksum)), swarm.content).validate()


@cases(SIGNED_CASES)
@pytest.mark.parametrize("systematic", [True, False], ids=["systematic", "mixed"])
def test_swapped_signatures_stop_the_encoder(each, systematic):
    first, second, third, fourth = each.scheme.block_signatures(1)
    assert_encoder_refuses(each, [first, second, fourth, third], systematic)


@cases(SIGNED_CASES)
@pytest.mark.parametrize("fill", [0, 0xFF])
def test_junk_signature_stops_the_encoder(each, fill):
    *good, last = each.scheme.block_signatures(1)
    assert_encoder_refuses(each, [*good, bytes([fill]) * len(last)])


@cases(SIGNED_CASES)
def test_signatures_from_another_publication_stop_the_encoder(case, each):
    assert_encoder_refuses(each, Swarm.of(case).scheme.block_signatures(1))


@cases(SIGNED_CASES)
def test_refusal_stands_and_spares_the_other_generations(each):
    *good, _ = wire.pieces(each.record.block_signatures, each.scheme.signature_bytes)
    encoder = hw.Encoder(load(replace(each.record, block_signatures=b"".join([*good, good[0]]))), each.content)
    for _ in range(2):
        with pytest.raises(hw.ManifestError, match="generation 2"):
            encoder.packets(2)
        assert all(map(each.is_honest, encoder.packets(0)))


@cases(SIGNED_CASES)
def test_validate_finds_any_flipped_bit_in_them(each):
    record = wire.Manifest.parse(bytes(each.manifest))
    assert record.checksum == hashlib.sha256(record.block_signatures).digest()
    load(record).validate()
    for at in range(0, len(record.block_signatures), 7):
        damaged = replace(record, block_signatures=flipped(record.block_signatures, at))
        manifest = load(damaged, id=each.manifest.id, signer=each.manifest.signer)
        assert bytes(manifest) == bytes(damaged)
        with pytest.raises(hw.ManifestError, match="signatures of the blocks are damaged"):
            manifest.validate()
        manifest.for_receivers().validate()


def test_validating_an_encoder_uses_up_no_block_and_finds_a_changed_file(each):
    encoder = each.encoder(systematic=True)
    encoder.validate()
    assert encoder.packets() == each.encoder(systematic=True).packets()
    changed = hw.Encoder(each.manifest, flipped(each.content, len(each.content) - 1))
    changed.validate(range(2))
    with pytest.raises(hw.InputError, match="generation 2 has changed"):
        changed.validate()
