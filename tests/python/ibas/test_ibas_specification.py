"""A second implementation of docs/ndn.md, on arkworks alone. It keeps no record, so it can play a dishonest signer."""

import hashlib
import random
import time

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from hashweave import ibas
from hashweave.ibas import _scheme

ORDER = int(-Scalar(1)) + 1
MASTER_MAGIC, USER_MAGIC = bytes.fromhex("894857470d0a1a0a"), bytes.fromhex("894857550d0a1a0a")
_RANDOM = random.Random(6)


def framed(*parts):
    return b"".join(len(part).to_bytes(4, "big") + part for part in parts)


def key_file(magic, body, version=1):
    content = magic + version.to_bytes(2, "little") + body
    return content + hashlib.sha256(content).digest()


def dated_w(ms=None):
    return (int(time.time() * 1000) if ms is None else ms).to_bytes(8, "big") + _RANDOM.randbytes(16)


def joined(w, s, t):
    return w + s.to_compressed_bytes() + t.to_compressed_bytes()


def split(signature):
    return (
        signature[:24],
        G1Point.from_compressed_bytes(signature[24:72]),
        G2Point.from_compressed_bytes(signature[72:]),
    )


class Oracle:
    """A real master key in a folder, and the same arithmetic from its file."""

    def __init__(self, folder):
        self.folder, self.master = folder, ibas.MasterKey.generate(folder / "master")
        self.public_key = self.master.public_key
        self.secret = Scalar.from_le_bytes((folder / "master").read_bytes()[10:42])
        self.q = (G2Point() * self.secret).to_compressed_bytes()

    def identity_points(self, identity):
        inputs = [framed(self.q, identity, j.to_bytes(4, "big")) for j in (0, 1)]
        return [G1Point.hash_to_curve(data, b"hashweave/v1/ibas/id") for data in inputs]

    def w_point(self, first, w):
        return G1Point.hash_to_curve(framed(self.q, first, w), b"hashweave/v1/ibas/w")

    def challenge(self, identity, first, w, message):
        data = framed(b"hashweave/v1/ibas/c", self.q, identity, first, w, message)
        return int.from_bytes(hashlib.shake_256(data).digest(48), "big") % ORDER

    def total(self, first, w, signed):
        total = G1Point.identity()
        for identity, message in signed:
            p0, p1 = self.identity_points(identity)
            total = total + p0 + p1 * Scalar(self.challenge(identity, first, w, message))
        return total

    def sign(self, signed, w=None, first=None, k=None):
        w, first = w or dated_w(), first or signed[0][0]
        k = Scalar(_RANDOM.randrange(1, ORDER) if k is None else k)
        return joined(w, self.w_point(first, w) * k + self.total(first, w, signed) * self.secret, G2Point() * k)

    def equation_holds(self, signature, signed, first=None):
        (w, s, t), first = split(signature), first or signed[0][0]
        left = [-s, self.w_point(first, w), self.total(first, w, signed)]
        return GT.multi_pairing(left, [G2Point(), t, G2Point() * self.secret]) == GT.one()

    def rerandomised(self, signature, first):
        w, s, t = split(signature)
        return joined(w, s + self.w_point(first, w), t + G2Point())


@pytest.fixture
def oracle(tmp_path):
    return Oracle(tmp_path)


def test_key_files_have_the_documented_bytes(oracle, tmp_path):
    oracle.master.extract(b"alice", tmp_path / "alice")
    halves = [(point * oracle.secret).to_compressed_bytes() for point in oracle.identity_points(b"alice")]
    assert bytes(oracle.public_key) == oracle.q
    assert (tmp_path / "master").read_bytes() == key_file(MASTER_MAGIC, oracle.secret.to_le_bytes())
    assert (tmp_path / "alice").read_bytes() == key_file(USER_MAGIC, b"".join([oracle.q, *halves, b"alice"]))


@pytest.mark.parametrize("signers", [1, 2, 5])
def test_each_implementation_accepts_the_other(oracle, tmp_path, signers):
    signed = [(b"user %d" % i, b"m" * i) for i in range(signers)]
    keys = [oracle.master.extract(identity, tmp_path / identity.decode()) for identity, _ in signed]
    start = keys[0].sign(signed[0][1])
    shares = [ibas.Request(keys[i], start, signed[:1]).sign(signed[i][1]) for i in range(1, signers)]
    signature = ibas.aggregate([start, *shares])
    assert len(signature) == ibas.SIGNATURE_BYTES == 168
    assert oracle.equation_holds(signature, signed)
    assert oracle.public_key.verify(oracle.sign(signed), signed)


def test_two_messages_under_one_w_would_sign_a_third(oracle):
    """Why the record exists."""
    w = dated_w()
    (_, s1, t1), (_, s2, t2) = (split(oracle.sign([(b"alice", message)], w)) for message in (b"1", b"2"))
    c1, c2, c3 = (Scalar(oracle.challenge(b"alice", b"alice", w, message)) for message in (b"1", b"2", b"3"))
    x = (c3 - c2) / (c1 - c2)
    assert oracle.public_key.verify(joined(w, (s1 - s2) * x + s2, (t1 - t2) * x + t2), [(b"alice", b"3")])


def test_g4_identity_and_message_do_not_run_together(oracle):
    w = dated_w()
    assert _scheme.challenge(oracle.q, b"ab", b"x", w, b"c") != _scheme.challenge(oracle.q, b"a", b"x", w, b"bc")
    signature = oracle.sign([(b"ab", b"c")])
    assert oracle.public_key.verify(signature, [(b"ab", b"c")])
    assert not oracle.public_key.verify(signature, [(b"a", b"bc")])


def test_g4_identity_and_w_hashes_of_one_input_differ(oracle):
    for j, point in enumerate(_scheme.identity_points(oracle.q, b"alice")):
        assert point.compress() != _scheme.w_point(oracle.q, b"alice", j.to_bytes(4, "big")).compress()
