"""Signatures and key files."""

import copy
import pickle
import stat

import pytest
from py_arkworks_bls12381 import G1Point, G2Point, Scalar

import hashweave as hw
from hashweave import ibas
from support import run_python
from test_ibas_specification import MASTER_MAGIC, ORDER, USER_MAGIC, Oracle, dated_w, joined, key_file, split

SIGNED = [(b"alice", b"hello"), (b"bob", b"approved"), (b"carol", b"")]
G1_IDENTITY, G2_IDENTITY = b"\xc0" + bytes(47), b"\xc0" + bytes(95)
ORDER_THREE = G1Point.from_compressed_bytes_unchecked(b"\x80" + bytes(47))
OUTSIDE_G2 = b"\x80" + bytes(94) + b"\x02"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return Oracle(tmp_path_factory.mktemp("ibas"))


def test_only_the_first_signer_has_a_place(world):
    signature, (alice, bob, carol) = world.sign(SIGNED), SIGNED
    assert world.public_key.verify(memoryview(signature), iter([alice, carol, bob]))
    for wrong in (
        [bob, alice, carol],
        [alice, bob],
        [*SIGNED, (b"dave", b"")],
        [alice, (b"bob", b""), (b"carol", bob[1])],
    ):
        assert not world.public_key.verify(signature, wrong)


def test_g3_no_signers(world):
    signature = world.sign([], first=b"alice")
    assert world.equation_holds(signature, [], first=b"alice")
    with pytest.raises(ibas.SignatureError, match="at least one signer"):
        world.public_key.require(signature, [])
    assert not world.public_key.verify(signature, [])


def test_g3_duplicate_signers(world):
    doubled = ibas.aggregate([world.sign(SIGNED[:1])] * 2)
    assert world.equation_holds(doubled, SIGNED[:1] * 2)
    with pytest.raises(ibas.SignatureError, match="listed twice"):
        world.public_key.require(doubled, SIGNED[:1] * 2)
    two_messages = [(b"alice", b"1"), (b"alice", b"2")]
    assert not world.public_key.verify(world.sign(two_messages), two_messages)


def test_g3_identity_points_and_wrong_subgroups(world):
    signature = world.sign(SIGNED)
    w, s, t = split(signature)
    unblinded = world.sign(SIGNED, k=0)
    assert unblinded.endswith(G2_IDENTITY)
    assert world.equation_holds(unblinded, SIGNED)
    outside = G2Point.from_compressed_bytes_unchecked(OUTSIDE_G2)
    assert outside * Scalar(ORDER - 1) + outside != G2Point.identity()
    bad_s = [w + point + signature[72:] for point in (G1_IDENTITY, b"\xe0" + bytes(47), b"\xc0" + bytes(46) + b"\1")]
    for bad in unblinded, *bad_s, joined(w, s + ORDER_THREE, t), signature[:72] + OUTSIDE_G2:
        with pytest.raises(ibas.SignatureError, match="outside its group, or is the identity"):
            world.public_key.require(bad, SIGNED)
        with pytest.raises(ibas.SignatureError):
            ibas.aggregate([signature, bad])


@pytest.mark.parametrize("encoding", [G2_IDENTITY, b"\xe0" + bytes(95), OUTSIDE_G2, b"", bytes(96)], ids=range(5))
def test_g3_bad_public_key(encoding):
    with pytest.raises(hw.InputError, match="point of G2 other than the identity"):
        ibas.PublicKey(encoding)


def test_g3_identity_is_refused_whichever_arkworks_is_installed():
    code = f"""
from hashweave import _bls, ibas
print(_bls.encode(_bls.combination([], [])))
try:
    ibas.PublicKey({G2_IDENTITY})
except ValueError:
    print("refused")
"""
    assert run_python(code).decode().split() == [repr(G1_IDENTITY), "refused"]


def test_g3_wrong_master_key(world, tmp_path):
    other = Oracle(tmp_path)
    assert other.public_key != world.public_key
    assert not other.public_key.verify(world.sign(SIGNED), SIGNED)


def test_g5_every_byte_of_a_signature_matters(world):
    signature = world.sign(SIGNED[:2])
    for index in range(len(signature)):
        changed = bytearray(signature)
        changed[index] ^= 0x20  # in a point's first byte this is the sign, which keeps it in the group
        assert not world.public_key.verify(changed, SIGNED[:2])
    assert not any(world.public_key.verify(wrong, SIGNED[:2]) for wrong in (b"", signature[:-1], signature + b"\0"))


def test_g8_public_points_are_not_a_private_key(world, tmp_path):
    path = tmp_path / "key"
    world.master.extract(b"g8", path)
    p0, p1 = world.identity_points(b"g8")
    k0, k1 = p0 * world.secret, p1 * world.secret

    def load(halves, identity=b"g8"):
        path.write_bytes(
            key_file(USER_MAGIC, b"".join([world.q, *(h.to_compressed_bytes() for h in halves), identity]))
        )
        return ibas.UserKey(path)

    assert load([k0, k1]).identity == b"g8"
    for arguments in ([p0, p1],), ([k0, p1],), ([p0, k1],), ([k1, k0],), ([k0, k1], b"other"):
        with pytest.raises(hw.InputError, match="not hold the private key"):
            load(*arguments)
    for halves in [k0 + ORDER_THREE, k1], [k0, G1Point.identity()]:
        with pytest.raises(hw.InputError, match="outside G1"):
            load(halves)


def test_aggregation_needs_one_w(world):
    with pytest.raises(ibas.SignatureError, match="under one w"):
        ibas.aggregate([world.sign(SIGNED[:1]), world.sign(SIGNED[1:], dated_w(), b"alice")])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda key: ibas.aggregate([]), "no signatures"),
        (lambda key: ibas.aggregate(None), "must be a list"),
        (lambda key: ibas.aggregate(bytes(168)), "must be bytes"),
        (lambda key: key.verify("text", SIGNED), "a signature must be bytes"),
        (lambda key: key.verify(bytes(168), SIGNED[0]), "pairs"),
        (lambda key: key.verify(bytes(168), [("alice", b"")]), "an identity must be bytes"),
        (lambda key: key.verify(bytes(168), [(b"", b"")]), "1 to 65535 bytes"),
        (lambda key: ibas.Request(key, bytes(168), SIGNED), "of type UserKey"),
        (lambda key: ibas.UserKey(b"bytes"), "a path must be"),
    ],
)
def test_bad_arguments(world, call, cause):
    with pytest.raises(hw.InputError, match=cause):
        call(world.public_key)


def test_keys_are_private_and_come_back(tmp_path):
    world = Oracle(tmp_path)
    ibas.MasterKey(tmp_path / "master").extract(b"x" * 65535, str(tmp_path / "odd ?#% name"))
    key = ibas.UserKey(tmp_path / "odd ?#% name")
    assert world.public_key.verify(key.sign(b"m"), [(key.identity, b"m")])
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600] * 4
    assert {pickle.loads(pickle.dumps(key.public_key))} == {world.public_key}


def test_secrets_are_not_shown_or_copied(world, tmp_path):
    key, public = world.master.extract(b"shown", tmp_path / "key"), f"<ibas.PublicKey {world.q[:6].hex()}>"
    assert repr(world.master) == f"<ibas.MasterKey of {public}>"
    assert repr(key) == f"<ibas.UserKey for b'shown' under {public}>"
    for secret in world.master, key:
        for duplicate in pickle.dumps, copy.copy, copy.deepcopy:
            with pytest.raises(TypeError, match="is secret"):
                duplicate(secret)


@pytest.mark.parametrize("existing", ["key", "key.record"])
def test_no_file_is_replaced_and_a_failure_costs_nothing(world, tmp_path, existing):
    (tmp_path / existing).write_bytes(b"precious")
    for create in ibas.MasterKey.generate, lambda path: world.master.extract(existing.encode(), path):
        with pytest.raises(FileExistsError):
            create(tmp_path / "key")
        assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {existing: b"precious"}
    assert world.master.extract(existing.encode(), tmp_path / "another").identity == existing.encode()


def test_bad_key_files(world, tmp_path):
    good, path = (world.folder / "master").read_bytes(), tmp_path / "key"
    for content, cause in [
        (b"", "not an ibas master key"),
        (key_file(USER_MAGIC, bytes(200)), "not an ibas master key"),
        (good[:-1], "checksum"),
        (good[:20] + bytes([good[20] ^ 1]) + good[21:], "checksum"),
        (key_file(MASTER_MAGIC, Scalar(1).to_le_bytes(), version=2), "version"),
        *((key_file(MASTER_MAGIC, body), "no scalar") for body in (bytes(32), ORDER.to_bytes(32, "little"), b"\1")),
    ]:
        path.write_bytes(content)
        with pytest.raises(hw.InputError, match=cause):
            ibas.MasterKey(path)


@pytest.mark.parametrize(("missing", "extra"), [("pyblst", "ibas"), ("pyblst", "ndn"), ("ndn", "ndn")])
def test_missing_package_is_named(missing, extra):
    code = f"""
import sys, hashweave
assert not {{"pyblst", "ndn", "hashweave.ibas"}} & sys.modules.keys()
sys.modules["{missing}"] = None
try:
    import hashweave.{extra}
except ImportError as error:
    print(error)
"""
    assert f"pip install 'hashweave[{extra}]'" in run_python(code).decode()
