"""What a manifest holds, and which ones a receiver refuses."""

import hashlib
from dataclasses import replace

import pytest

import hashweave as hw
import wire
from support import (
    Swarm,
    assert_refused,
    cases,
    content_of,
    custom_generators,
    flipped,
    hash_of,
    in_both_groups,
    load,
    small_group,
    with_element,
)

KEY, OTHER_KEY = bytes(range(32)), bytes(32)


def test_publish_lists_each_block_hash_and_generation_digest(device):
    group, content = small_group(), content_of(1000)
    swarm = Swarm(content, group, device=device)
    manifest, record, generators = swarm.manifest, swarm.record, custom_generators(group, 5)
    assert wire.unpack(record.public_values, 40) == [
        hash_of(block, generators, group.modulus) for generation in record.split(content) for block in generation
    ]
    assert record.digests == [hashlib.sha256(piece).digest() for piece in wire.pieces(content, 640)]
    assert (manifest.id, manifest.scheme, manifest.group) == (record.id.hex(), "kfm", group)
    assert (manifest.size, manifest.blocks, manifest.symbols, manifest.symbol_bytes) == (1000, 4, 5, 32)
    assert [manifest.blocks_in(generation) for generation in range(manifest.generations)] == [4, 3]


def test_paths_and_buffers_give_one_manifest(swarm, tmp_path):
    (tmp_path / "file").write_bytes(swarm.content)
    seen = []
    manifest = hw.publish(tmp_path / "file", group=small_group(), blocks=4, symbols=5, progress=seen.append)
    manifest.save(tmp_path / "manifest")
    assert (tmp_path / "manifest").read_bytes() == bytes(swarm.manifest)
    assert hw.Manifest.load(tmp_path / "manifest", id=manifest.id, allow_weak=True) == manifest
    assert seen[-1] == len(swarm.content)


def test_signing_keeps_the_id_and_uses_ed25519(swarm):
    # The key pair of test 1 in RFC 8032, section 7.1.
    signed = swarm.manifest.sign("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
    public = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
    assert load(signed, signer=public, id=swarm.manifest.id).signer == public
    assert swarm.manifest.signer is None


def test_c7_manifest_signed_by_another_key_or_by_none(each):
    trusted = each.manifest.sign(KEY).signer
    assert load(each.manifest.sign(KEY), signer=trusted) == each.manifest
    for manifest in each.manifest.sign(OTHER_KEY), each.record:
        with pytest.raises(hw.ManifestError, match="pinned"):
            load(manifest, signer=trusted)


def test_c7_changed_manifest_fails_its_pin_and_its_signature(case, each):
    signed = wire.Manifest.parse(bytes(each.manifest))
    other = Swarm.of(case, content_of(each.record.size + 1, seed=1)).record
    parts = [part for part in ("size", "digests", "nonce", "public_values") if getattr(other, part)]
    for change in ({part: getattr(other, part)} for part in parts):
        with pytest.raises(hw.ManifestError, match="pinned"):
            load(replace(each.record, **change), id=each.manifest.id)
        with pytest.raises(hw.ManifestError, match="signature"):
            load(replace(signed, **change))


def test_any_cut_flipped_bit_or_stray_byte_is_refused(each):
    data = bytes(each.manifest.for_receivers())
    for at in range(len(data)):
        for damaged in data[:at], flipped(data, at):
            with pytest.raises(hw.ManifestError):
                load(damaged)
    with pytest.raises(hw.ManifestError, match="stray"):
        load(data + b"\0")


@pytest.mark.parametrize("scheme", ["kfm", "kfm-trapdoor"])
@pytest.mark.parametrize("change", [lambda h, p: 0, lambda h, p: p, lambda h, p: h + p], ids=["0", "p", "h+p"])
def test_k1_hash_out_of_range(scheme, change):
    record = Swarm(content_of(1000), small_group(257, 316), scheme=scheme).record  # leaves room for h + p
    with pytest.raises(hw.ManifestError, match="block 1 of generation 1"):
        load(with_element(record, "public_values", 5, change, 40))


@cases(["kfm/modp", "kfm-trapdoor/modp"])
def test_k1_negated_hash_blames_the_manifest_and_not_the_sender(each, device):
    record = with_element(each.record, "public_values", 5, lambda h, p: p - h, 40)
    with pytest.raises(hw.ManifestError, match="block 1 of generation 1"):
        load(record).validate(device=device)
    even = replace(each.honest([2, 2, 2, 2], generation=1), file_id=record.id)
    with pytest.raises(hw.ManifestError, match="not in the group"):
        hw.verify(load(record), [each.codec.build(even)], device=device)


def test_k2_manifest_with_a_bad_group(swarm):
    composite = small_group().modulus * (2 * swarm.order + 1)
    assert_refused(replace(swarm.record, modulus=wire.shortest(composite)), "not prime")
    assert_refused(replace(swarm.record, order=wire.shortest(2 * swarm.order)), "not prime")
    assert_refused(replace(swarm.record, order=wire.shortest(hw.Group("modp2048").order)), "divides")


@cases(in_both_groups("kfm-trapdoor"))
def test_k3_seeded_manifest_with_its_own_generators(each):
    assert_refused(replace(each.record, scheme=b"kfm", generator_mode=0, nonce=b""), "own generators")
    assert_refused(replace(each.record, scheme=b"kfm"))
    assert_refused(replace(each.record, generator_mode=0))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("version", 3, "version 3"),
        ("version", 0, "version 0"),
        ("scheme", b"other", "scheme"),
        ("scheme", b"\x1b[0m", "no valid name"),
        ("group", b"modp2048", "by its numbers"),
        ("generator_mode", 1, "generators"),
        ("blocks", 0, "blocks must"),
        ("symbols", 2**32 - 1, "symbols must"),
        ("symbol_bytes", 31, "symbol size"),
        ("size", 2**64 - 1, "generations"),
        ("digests", [], "generation count"),
        ("public_values", b"", "length of hashes.*not 0"),
        ("nonce", b"x", "of nonce"),
        ("block_signatures", b"x", "of block signatures"),
    ],
)
def test_inconsistent_manifest_with_a_matching_id(swarm, name, value, cause):
    with pytest.raises(hw.ManifestError, match=cause):
        load(replace(swarm.record, **{name: value}))


@pytest.mark.parametrize("part", ["nonce", "public_key", "public_values", "block_signatures"])
def test_part_of_the_wrong_length(each, part):
    data = getattr(each.record, part)
    for wrong in {data[:-1], data + b"\0", data + data, data[: len(data) // 2]} - {data, b""}:
        assert_refused(replace(each.record, **{part: wrong}))


def test_wrong_digest_stops_the_decoder_and_leaves_no_file(swarm, tmp_path):
    record = replace(swarm.record, digests=[*swarm.record.digests[:2], bytes(32)])
    packets = [replace(swarm.codec.parse(packet), file_id=record.id) for packet in swarm.encoder().packets()]
    decoder = hw.Decoder(load(record), output=tmp_path / "out")
    with pytest.raises(hw.ManifestError, match="generation 2"):
        decoder.add(map(swarm.codec.build, packets))
    assert not decoder.complete
    assert not (tmp_path / "out").exists()
