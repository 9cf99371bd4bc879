"""The pairing-based signature: its equation, its strict parsing, and life without its optional packages."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from py_arkworks_bls12381 import G1Point, G2Point, Scalar

import hashweave as hw
import wire
from hashweave import _bls
from hashweave.schemes._bfkw import Bfkw
from specification import BLS_ORDER
from support import Swarm, assert_refused, content_of, key_for, run_python, standard_swarm

ACCEPTED, REDUNDANT, POLLUTED, MALFORMED, FOREIGN = hw.Verdict

FIELD_PRIME = 0x1A0111EA397FE69A4B1BA7B6434BACD764774B84F38512BF6730D2A0F6B0F6241EABFFFEB153FFFFB9FEFFFFFFFFAAAB
COMPRESSED, INFINITY, NEGATIVE = 0x80, 0x40, 0x20


def encoding(flags, x, length=48):
    return (flags << 8 * (length - 1) | x).to_bytes(length, "big")


def with_unreduced_x():
    """A true member of G1 whose x has the prime added, and still leaves the flags alone."""
    multiples = ((G1Point() * Scalar(k)).to_compressed_bytes() for k in range(1, 100))
    xs = (int.from_bytes(multiple, "big") % 2**381 + FIELD_PRIME for multiple in multiples)
    return encoding(COMPRESSED, next(x for x in xs if x < 2**381))


ORDER_THREE = encoding(COMPRESSED, 0)
IDENTITY = encoding(COMPRESSED | INFINITY, 0)
NOT_SIGNATURES = {
    "order-three": ORDER_THREE,
    "outside-the-subgroup": encoding(COMPRESSED, 4),
    "off-the-curve": encoding(COMPRESSED, 1),
    "unreduced": with_unreduced_x(),
    "identity-with-an-x": encoding(COMPRESSED | INFINITY, 1),
    "negative-identity": encoding(COMPRESSED | INFINITY | NEGATIVE, 0),
    "uncompressed-identity": encoding(INFINITY, 0),
    "zeros": bytes(48),
}
NOT_KEYS = {
    "identity": encoding(COMPRESSED | INFINITY, 0, 96),
    "identity-with-an-x": encoding(COMPRESSED | INFINITY, 1, 96),
    "negative-identity": encoding(COMPRESSED | INFINITY | NEGATIVE, 0, 96),
    "outside-the-subgroup": encoding(COMPRESSED, 2, 96),
    "off-the-curve": encoding(COMPRESSED, 1, 96),
    "in-g1": G1Point().to_compressed_bytes(),
    "short": G2Point().to_compressed_bytes()[:-1],
    "long": G2Point().to_compressed_bytes() + b"\0",
    "empty": b"",
}


@pytest.fixture
def signed():
    return standard_swarm("bfkw")


def secret_scalar():
    return wire.number(key_for("bfkw").secret(b"python", 64)) % (BLS_ORDER - 1) + 1


def test_manifest_holds_the_public_key_alone(signed):
    assert signed.record.public_key == (G2Point() * Scalar(secret_scalar())).to_compressed_bytes()
    assert (signed.record.public_values, signed.order) == (b"", BLS_ORDER)
    manifest = signed.manifest
    assert (manifest.public_key_bytes, manifest.signature_bytes, manifest.symbol_bytes) == (96, 48, 31)


def test_packets_satisfy_the_equation(signed):
    """The model hashes and pairs with arkworks, where the library uses blst."""
    relay = hw.Recoder(signed.manifest)
    sent = signed.encoder(systematic=True).packets() + signed.encoder().packets()
    relay.add(signed.encoder().packets(count=5))
    for data in sent + relay.packets():
        packet = signed.codec.parse(data)
        assert signed.is_honest(data)
        assert signed.scheme.holds(packet)
    assert not signed.scheme.holds(signed.codec.parse(signed.forge(sent[0])))
    assert signed.decode(relay.packets(count=5)) == signed.content


def test_packet_built_without_the_library_is_accepted(signed, device):
    signed.assert_verdict(signed.honest([0, 1, 2**254, BLS_ORDER - 1], generation=1), ACCEPTED, device)


@pytest.mark.parametrize("signature", NOT_SIGNATURES.values(), ids=NOT_SIGNATURES)
def test_b1_signature_must_be_the_one_encoding_of_a_member(signed, signature):
    signed.assert_verdict(replace(signed.honest([1, 2, 3, 4]), signature=signature), MALFORMED)


def test_b1_torsion_that_the_pairing_cannot_see(signed):
    packet = signed.honest([1, 2, 3, 4])
    torsion = G1Point.from_compressed_bytes_unchecked(ORDER_THREE)
    assert torsion + torsion + torsion == G1Point.identity() != torsion
    twisted = G1Point.from_compressed_bytes(packet.signature) + torsion
    signed.assert_verdict(replace(packet, signature=twisted.to_compressed_bytes()), MALFORMED)


def test_members_that_are_not_the_signature(signed):
    packet = signed.honest([1, 2, 3, 4])
    negated = bytes([packet.signature[0] ^ NEGATIVE]) + packet.signature[1:]
    for signature in IDENTITY, negated, signed.honest([1, 2, 3, 5]).signature:
        signed.assert_verdict(replace(packet, signature=signature), POLLUTED)


@pytest.mark.parametrize("key", NOT_KEYS.values(), ids=NOT_KEYS)
def test_b2_unfit_public_key(signed, key):
    assert_refused(replace(signed.record, public_key=key), "public key")


def test_stray_public_values(signed):
    assert_refused(replace(signed.record, public_values=b"\0"), "public values")


def test_b3_signature_serves_one_generation_of_one_manifest():
    """The contents are equal, so that only the signature can tell them apart."""
    content = content_of(4 * 5 * 31) * 2
    first, second = Swarm.of("bfkw", content), Swarm.of("bfkw", content)
    assert first.record.public_key == second.record.public_key
    packet = first.honest([1, 2, 3, 4])
    first.assert_verdict(packet, ACCEPTED)
    first.assert_verdict(replace(packet, generation=1), POLLUTED)
    second.assert_verdict(replace(packet, file_id=second.record.id), POLLUTED)


@pytest.mark.parametrize("part", ["payload", "coefficients"])
def test_b4_order_added_to_a_value(signed, part):
    packet = signed.honest([1, 2, 3, 4])
    getattr(packet, part)[-1] += BLS_ORDER
    assert signed.scheme.holds(packet)
    signed.assert_verdict(packet, MALFORMED)


def test_b5_publisher_signs_once():
    publisher = Bfkw().publisher(bytes(64), 2, 3)
    publisher.add_blocks([[1, 2, 3]])
    assert len(publisher.sign(bytes(32))) == 1
    with pytest.raises(hw.InputError, match="once"):
        publisher.add_blocks([[4, 5, 6]])
    with pytest.raises(hw.InputError, match="once"):
        publisher.sign(bytes(32))


def test_b5_difference_of_two_files_under_one_key_is_unsigned(signed):
    other = Swarm.of("bfkw", content_of(len(signed.content), seed=1))
    parts = signed.honest([1, 2, 3, 4]), signed.honest([1, 0, 0, 0]), other.honest([1, 0, 0, 0])
    payload = [(a + b - c) % BLS_ORDER for a, b, c in zip(*(part.payload for part in parts), strict=True)]
    signature = signed.scheme.combine([1, 1, -1], [part.signature for part in parts])
    signed.assert_verdict(replace(parts[0], payload=payload, signature=signature), POLLUTED)


def test_secret_stays_out_of_reprs():
    publisher = Bfkw().publisher(key_for("bfkw").secret(b"python", 64), 2, 3)
    shown = f"{publisher!r} {vars(publisher)!r}"
    assert str(secret_scalar()) not in shown
    assert f"{secret_scalar():x}" not in shown


def test_verifier_does_not_lean_on_screening(signed):
    record, packet = signed.record, signed.honest([1, 2, 3, 4])
    verifier = Bfkw().verifier(hw.schemes.Published(record.id, 4, 5, record.total_blocks, record.public_key, b""))
    claim = hw.schemes.Claim(packet.payload, {0: packet.coefficients}, packet.signature)
    assert verifier.judge([claim, claim._replace(signature=ORDER_THREE)]) == [True, False]
    with pytest.raises(hw.InputError, match="not a point"):
        verifier.combine([[1, 1]], [packet.signature, ORDER_THREE])


@pytest.mark.parametrize("scalars", [[1], [1, 2, 3], [1, BLS_ORDER]], ids=["too-few", "too-many", "unreduced"])
def test_combination_neither_truncates_nor_reduces(scalars):
    with pytest.raises(ValueError, match=r"zip|invalid"):
        _bls.combination([G1Point(), G1Point()], scalars)


def test_threads_share_a_manifest(signed):
    packets = list(signed.encoder().packets())
    packets[5] = signed.forge(packets[5])
    expected = [POLLUTED if i == 5 else ACCEPTED for i in range(len(packets))]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: hw.verify(signed.manifest, packets), range(3))) == [expected] * 3


@pytest.mark.parametrize("missing", ["pyblst", "py_arkworks_bls12381"])
def test_missing_package_is_named_and_other_schemes_work(signed, missing):
    code = f"""
import sys
sys.modules["{missing}"] = None
import hashweave as hw
hw.publish(b"content", blocks=2, symbols=2)
for call in lambda: hw.publish(b"content", scheme="bfkw"), lambda: hw.Manifest.load(sys.stdin.buffer.read()).validate():
    try:
        call()
    except hw.InputError as error:
        print(error)
"""
    assert run_python(code, input=bytes(signed.manifest)).count(b"pip install 'hashweave[bfkw]'") == 2


def test_importing_hashweave_loads_neither_package():
    code = "import sys, hashweave; print({'pyblst', 'py_arkworks_bls12381'} & sys.modules.keys())"
    assert run_python(code).strip() == b"set()"
