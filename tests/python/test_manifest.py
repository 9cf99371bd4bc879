"""What a manifest holds, and which ones a receiver refuses."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pytest

import hashweave as hw
import wire
from support import Swarm, content_of, custom_generators, hash_of, small_group

DATA = Path(__file__).parent / "data"
KEY, OTHER_KEY = bytes(range(32)), bytes(32)


def load(record, **trust):
    return hw.Manifest.load(bytes(record), allow_weak=True, **trust)


def with_hash(record, block, change):
    """Changes one hash, given it and the modulus. The id is made to match."""
    hashes = wire.unpack(record.hashes, len(record.modulus))
    hashes[block] = change(hashes[block], int.from_bytes(record.modulus, "little"))
    return replace(record, hashes=wire.pack(hashes, len(record.modulus)))


def test_publish_lists_each_block_hash_and_generation_digest(device):
    group, content = small_group(), content_of(1000)
    swarm = Swarm(content, group, device=device)
    manifest, record, generators = swarm.manifest, swarm.record, custom_generators(group, 5)
    assert wire.unpack(record.hashes, 40) == [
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


def test_files_from_format_version_1_still_decode(device):
    """Never make these files again: they stand for those that users hold. They have all three coefficient forms."""
    manifest = hw.Manifest.load(DATA / "v1.hwm", allow_weak=True)
    decoder = hw.Decoder(manifest, device=device)
    [packets] = hw.PacketReader(manifest, DATA / "v1.hwp")
    assert {wire.form_of(packet)[0] for packet in packets} == {wire.INDEX, wire.SEED, wire.VECTOR}
    assert all(decoder.add(packets))
    assert decoder.read() == hashlib.shake_256(b"hashweave").digest(900)
    assert manifest.signer == manifest.sign(KEY).signer


def test_receiver_refuses_a_weak_group(swarm):
    for manifest in swarm.manifest, hw.publish(b"x", group="modp1024", symbols=1, allow_weak=True):
        with pytest.raises(hw.WeakGroupError):
            hw.Manifest.load(bytes(manifest), id=manifest.id)


def test_signing_keeps_the_id_and_uses_ed25519(swarm):
    # The key pair of test 1 in RFC 8032, section 7.1.
    signed = swarm.manifest.sign("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
    public = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
    assert load(signed, signer=public, id=swarm.manifest.id).signer == public
    assert swarm.manifest.signer is None


def test_c7_manifest_signed_by_another_key_or_by_none(swarm):
    trusted = swarm.manifest.sign(KEY).signer
    for manifest in swarm.manifest.sign(OTHER_KEY), swarm.manifest:
        with pytest.raises(hw.ManifestError, match="pinned"):
            load(manifest, signer=trusted)


@pytest.mark.parametrize(
    "change",
    [lambda record: with_hash(record, 1, lambda h, p: h * h % p), lambda record: replace(record, size=record.size + 1)],
    ids=["hash", "length"],
)
def test_c7_changed_manifest_fails_its_pin_and_its_signature(swarm, change):
    with pytest.raises(hw.ManifestError, match="pinned"):
        load(change(swarm.record), id=swarm.manifest.id)
    with pytest.raises(hw.ManifestError, match="signature"):
        load(change(wire.Manifest.parse(bytes(swarm.manifest.sign(KEY)))))


def test_any_cut_flipped_bit_or_stray_byte_is_refused(swarm):
    data = bytes(swarm.manifest.sign(KEY))
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]:
            with pytest.raises(hw.ManifestError):
                load(damaged)
    with pytest.raises(hw.ManifestError, match="stray"):
        load(data + b"\0")


@pytest.mark.parametrize("change", [lambda h, p: 0, lambda h, p: p, lambda h, p: h + p], ids=["0", "p", "h+p"])
def test_k1_hash_out_of_range(change):
    record = Swarm(content_of(1000), small_group(257, 316)).record  # leaves room for h + p
    with pytest.raises(hw.ManifestError, match="block 1 of generation 1"):
        load(with_hash(record, 5, change))


def test_k1_negated_hash_blames_the_manifest_and_not_the_sender(swarm, device):
    record = with_hash(swarm.record, 5, lambda h, p: p - h)
    with pytest.raises(hw.ManifestError, match="block 1 of generation 1"):
        load(record).validate(device=device)
    even = replace(swarm.honest([2, 2, 2, 2], generation=1), file_id=record.id)
    with pytest.raises(hw.ManifestError, match="not in the group"):
        hw.verify(load(record), [swarm.codec.build(even)], device=device)


def test_k2_manifest_with_a_composite_modulus(swarm):
    composite = small_group().modulus * (2 * swarm.order + 1)
    with pytest.raises(hw.ManifestError, match="not prime"):
        load(replace(swarm.record, modulus=wire.shortest(composite)))


def test_k3_seeded_manifest_with_its_own_generators(swarm):
    others = wire.pack(custom_generators(small_group(), 10)[5:], 40)
    with pytest.raises(hw.ManifestError, match="own generators"):
        load(replace(swarm.record, generators=others))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("version", 2, "version 2"),
        ("scheme", b"other", "scheme"),
        ("scheme", b"\x1b[0m", "no valid name"),
        ("group", b"modp2048", "by its numbers"),
        ("generator_mode", 1, "generators"),
        ("blocks", 0, "blocks must"),
        ("symbols", 2**32 - 1, "symbols must"),
        ("symbol_bytes", 31, "symbol size"),
        ("size", 2**64 - 1, "generations"),
        ("digests", [], "generation count"),
        ("hashes", b"", "one hash for each block"),
        ("nonce", b"x", "does not use"),
        ("encoder_values", b"x", "does not use"),
    ],
)
def test_inconsistent_manifest_with_a_matching_id(swarm, name, value, cause):
    with pytest.raises(hw.ManifestError, match=cause):
        load(replace(swarm.record, **{name: value}))


def test_wrong_digest_stops_the_decoder_and_leaves_no_file(swarm, tmp_path):
    record = replace(swarm.record, digests=[*swarm.record.digests[:2], bytes(32)])
    packets = [replace(swarm.codec.parse(packet), file_id=record.id) for packet in swarm.encoder().packets()]
    decoder = hw.Decoder(load(record), output=tmp_path / "out")
    with pytest.raises(hw.ManifestError, match="generation 2"):
        decoder.add(map(swarm.codec.build, packets))
    assert not decoder.complete
    assert not (tmp_path / "out").exists()
