"""Key files, and the Ed25519 signatures that keys put on manifests."""

import copy
import os
import pickle
from dataclasses import replace

import gmpy2
import pytest

import hashweave as hw
import sodium
import wire
from derive_group import frame
from support import INTEGER_SCHEMES, SCHEMES, TEST_P, TEST_Q, Swarm, content_of, flipped, key_for, load, options_for

every_scheme = pytest.mark.parametrize("scheme", SCHEMES)


def quick(scheme):
    return {"modulus_bits": 256, "allow_weak": True} if scheme in INTEGER_SCHEMES else {}


def stored(key, path):
    key.save(path)
    return wire.Key.parse(path.read_bytes())


@every_scheme
def test_key_survives_its_file(scheme, tmp_path):
    key = hw.Key.generate(scheme, **quick(scheme))
    record = stored(key, tmp_path / "key")
    loaded = hw.Key.load(tmp_path / "key")
    assert stored(loaded, tmp_path / "copy") == record
    assert (key.scheme, record.scheme.decode(), key.modulus_bits) == (scheme, scheme, quick(scheme).get("modulus_bits"))
    assert key.signer == loaded.signer == sodium.signer_of(record.secret(b"ed25519", 32)).hex()


@pytest.mark.parametrize("bits", [256, 272, 512])
def test_modulus_is_made_of_two_safe_primes_that_are_7_mod_8(bits, tmp_path):
    record = stored(hw.Key.generate("hn", modulus_bits=bits, allow_weak=True), tmp_path / "key")
    assert record.p != record.q
    assert (record.p * record.q).bit_length() == bits
    for prime in record.p, record.q:
        assert (prime % 8, gmpy2.is_prime(prime), gmpy2.is_prime(prime // 2)) == (7, True, True)


@pytest.mark.parametrize("mask", [0, 0o022])
def test_file_is_private_whatever_the_umask(mask, tmp_path):
    before = os.umask(mask)
    try:
        hw.Key.generate().save(tmp_path / "key")
    finally:
        os.umask(before)
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("key", 0o600)]


def test_save_replaces_no_file_and_follows_no_link(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    (tmp_path / "link").symlink_to("absent")
    for name in "file", "link":
        with pytest.raises(FileExistsError):
            hw.Key.generate().save(tmp_path / name)
    assert (tmp_path / "file").read_bytes() == b"old"
    assert {path.name for path in tmp_path.iterdir()} == {"file", "link"}


@every_scheme
def test_secrets_stay_out_of_reprs_manifests_and_pickles(scheme, tmp_path):
    key = hw.Key.generate(scheme, **quick(scheme))
    record = stored(key, tmp_path / "key")
    manifest = hw.publish(b"x", key=key, symbols=2, allow_weak=True)
    shown = f"{key!r} {key} {manifest!r} {bytes(manifest).hex()}".lower()
    for secret in filter(None, [record.seed, record.secret(b"ed25519", 32), *map(wire.shortest, [record.p, record.q])]):
        for form in secret.hex(), secret[::-1].hex(), str(wire.number(secret)), repr(secret)[2:].lower():
            assert form[:12] not in shown
    assert scheme in repr(key)
    for export in pickle.dumps, copy.deepcopy:
        with pytest.raises(TypeError):
            export(key)


@pytest.mark.parametrize("scheme", ["kang", "nsig"])
def test_any_cut_flipped_bit_or_stray_byte_is_refused(scheme):
    data = bytes(key_for(scheme))
    for damaged in [
        data + b"\0",
        *(data[:at] for at in range(len(data))),
        *(flipped(data, at) for at in range(len(data))),
    ]:
        with pytest.raises(hw.InputError):
            hw.Key.load(damaged)


def test_file_of_another_kind_is_named(swarm):
    for wrong, cause in (swarm.manifest, "a manifest"), (swarm.encoder().packets(), "a packet file"):
        with pytest.raises(hw.InputError, match=cause):
            hw.Key.load(bytes(wrong))
    with pytest.raises(hw.ManifestError, match="a secret key"):
        hw.Manifest.load(bytes(key_for("kfm")))


def prime_after(start, fits):
    return next(n for n in range(start + 1, 2 * start) if gmpy2.is_prime(n) and fits(n))


UNFIT_KEYS = {
    "version": lambda key: replace(key, version=2),
    "name": lambda key: replace(key, scheme=b"\x1b[0m"),
    "stray-primes": lambda key: replace(key, scheme=b"kang"),
    "no-primes": lambda key: replace(key, p=0, q=0),
    "equal": lambda key: replace(key, p=TEST_Q),
    "composite": lambda key: replace(key, p=TEST_P + 8),
    "not-safe": lambda key: replace(key, q=prime_after(TEST_Q, lambda n: n % 8 == 7 and not gmpy2.is_prime(n // 2))),
    "3-mod-8": lambda key: replace(key, p=prime_after(TEST_P, lambda n: n % 8 == 3 and gmpy2.is_prime(n // 2))),
    "tiny": lambda key: replace(key, p=7, q=23),
}


@pytest.mark.parametrize("name", UNFIT_KEYS)
def test_unfit_key_with_a_matching_checksum(name):
    with pytest.raises(hw.InputError):
        hw.Key.load(bytes(UNFIT_KEYS[name](key_for("nsig"))))


@every_scheme
def test_key_serves_only_its_own_scheme(scheme):
    for other in set(SCHEMES) - {scheme}:
        with pytest.raises(hw.InputError, match="key"):
            hw.publish(b"x", scheme=other, symbols=1, **options_for(scheme))


@every_scheme
def test_key_signs_the_manifest_for_receivers_who_pin_it(scheme, tmp_path):
    (tmp_path / "key").write_bytes(bytes(key_for(scheme)))
    key, manifest = hw.Key.load(tmp_path / "key"), hw.publish(b"x", key=tmp_path / "key", symbols=1, allow_weak=True)
    record = wire.Manifest.parse(bytes(manifest))
    signer, signature = record.signature[:32], record.signature[32:]
    assert (manifest.scheme, manifest.signer, signer.hex()) == (scheme, key.signer, key.signer)
    assert sodium.is_signed(frame(b"hashweave/v1/manifest", record.id), signer, signature)
    assert load(manifest, signer=key.signer) == manifest
    assert bytes(load(replace(record, signature=b"")).sign(key)) == bytes(manifest)
    with pytest.raises(hw.ManifestError, match="pinned"):
        load(manifest, signer=hw.Key.generate().signer)


@every_scheme
def test_c9_fresh_keys_differ_whatever_was_seeded(scheme, swarm):
    def run():
        swarm.encoder(seed=7).packets()
        published = Swarm(content_of(200), scheme=scheme, **quick(scheme))
        assert published.manifest.signer is None
        assert published.decode(published.encoder(seed=7).packets()) == published.content
        return hw.Key.generate(scheme, **quick(scheme)).signer, published.record.modulus + published.record.public_key

    assert [a == b for a, b in zip(run(), run(), strict=True)] == [False, scheme == "kfm"]


def test_stored_key_publishes_under_a_fresh_id_each_time(case, each):
    """Only `kfm`, which has no secrets, gives one file the same id twice."""
    again = Swarm.of(case).record
    assert (again.modulus, again.public_key) == (each.record.modulus, each.record.public_key)
    assert (again.id == each.record.id) == (each.manifest.scheme == "kfm")
