"""Files of format version 1 still open. Never make them again: they stand for those that users hold.

Each packet file has all three coefficient forms. The keys are public, and for tests only.
"""

import hashlib
import pickle
import shutil
from collections import Counter
from pathlib import Path

import pytest

import hashweave as hw
import hashweave.distributed
import wire
from hashweave import ibas
from support import SCHEMES, assert_same, hash_of

DATA = Path(__file__).parents[1] / "data"
CONTENT = hashlib.shake_256(b"hashweave").digest(900)


def assert_decodes(name, device=None, **trust):
    manifest = hw.Manifest.load(DATA / f"{name}.hwm", allow_weak=True, **trust)
    decoder = hw.Decoder(manifest, device=device)
    [packets] = hw.PacketReader(manifest, DATA / f"{name}.hwp")
    assert {wire.form_of(packet)[0] for packet in packets} == {wire.INDEX, wire.SEED, wire.VECTOR}
    assert all(decoder.add(packets))
    assert decoder.read() == CONTENT
    return manifest


def test_kfm_in_a_modular_group(device):
    manifest = assert_decodes("v1", device)
    assert manifest.signer == manifest.sign(bytes(range(32))).signer


@pytest.mark.parametrize("scheme", SCHEMES)
def test_manifest_packets_and_key_of_each_scheme(scheme):
    key = hw.Key.load(DATA / f"v1-{scheme}.hwk")
    manifest = assert_decodes(f"v1-{scheme}", signer=key.signer)
    assert manifest.scheme == key.scheme == scheme
    assert all(hw.verify(manifest, hw.Encoder(manifest, CONTENT).packets()))
    again = hw.publish(CONTENT, key=key, blocks=manifest.blocks, symbols=manifest.symbols, allow_weak=True)
    old, new = (wire.Manifest.parse(bytes(one)) for one in (manifest, again))
    assert (new.modulus, new.public_key) == (old.modulus, old.public_key)


def unpickled(name):
    return pickle.loads((DATA / f"{name}.pickle").read_bytes())


def test_pickled_rings_arrays_and_tables():
    things = unpickled("v1")
    field, ring = hw.GF(2**127 - 1), hw.Zmod(2**64)
    assert [(type(things[name]), things[name]) for name in ("field", "ring")] == [(hw.GF, field), (hw.Zmod, ring)]
    assert [(a.ring, a.device, a.shape, a.tolist()) for a in things["arrays"]] == [
        (field, "cpu", (2, 2), [[1, 3], [2**126, 4]]),
        (ring, "cpu", (), 2**64 - 1),
        (ring, "cpu", (0, 3), []),
        (hw.GF(7), "reference", (2,), [5, 6]),
    ]
    assert_same(things["table"].product([3, 2]), 72)


def test_pickled_groups_hashes_and_points():
    things = unpickled("v1")
    small = hw.Manifest.load(DATA / "v1.hwm", allow_weak=True).group
    assert things["groups"] == [small, hw.Group("modp3072"), hw.Group("ristretto255")]
    modular, on_curve = things["hashes"]
    assert_same(modular([5, 7]), hash_of([5, 7], hw.HomomorphicHash(small, 2).generators, small.modulus))
    generators = hw.HomomorphicHash(hw.Group("ristretto255"), 2).generators
    assert on_curve([[1, 0], [0, 1]]).tolist() == things["points"].tolist() == list(generators)


def test_pickled_verdicts_errors_and_reports():
    things = unpickled("v1")
    assert " ".join(verdict.name for verdict in things["verdicts"]) == "ACCEPTED REDUNDANT POLLUTED MALFORMED FOREIGN"
    assert len(things["errors"]) == 10
    for error in things["errors"]:
        name = type(error).__name__
        assert (type(error), str(error)) == (getattr(hw, name, None) or getattr(ibas, name), "why")
    report, error = unpickled("v1-cluster")
    assert report == hw.distributed.Report(Counter({hw.Verdict.ACCEPTED: 3}), 5, "cut", {1: 2})
    assert type(error) is hw.distributed.ClusterError


@pytest.mark.parametrize("scheme", ["kfm", "kang", "nsig"])
def test_pickled_transfer_goes_on(scheme):
    """The relay has released generation 0 and holds the others. The decoder has all of 0, and one packet of 1."""
    things = unpickled("v1")[scheme]
    assert bytes(things["manifest"]) == (DATA / f"v1-{scheme}.hwm").read_bytes()
    assert bytes(things["packets"]) == (DATA / f"v1-{scheme}.hwp").read_bytes()
    assert list(things["reader"]) == [things["packets"]]
    relay, decoder = things["recoder"], things["decoder"]
    assert [decoder.rank(generation) for generation in range(3)] == [3, 1, 0]
    assert set(relay.add(things["encoder"].packets(0))) == {hw.Verdict.REDUNDANT}
    assert set(relay.packets().generations()) == {1, 2}
    decoder.add(relay.packets(1) + things["encoder"].packets(2))
    assert decoder.read() == CONTENT


def test_ibas_keys_remember_what_they_did(tmp_path):
    """Bob has signed b"one" under Alice's w, and issued one message."""
    for stored in DATA.glob("v1-*.ibas*"):
        shutil.copy(stored, tmp_path)
    things = unpickled("v1-ibas")
    master, bob = ibas.MasterKey(tmp_path / "v1-master.ibas"), ibas.UserKey(tmp_path / "v1-bob.ibas")
    assert master.public_key == bob.public_key == things["public_key"]
    with pytest.raises(ibas.ReuseError):
        master.extract(b"alice", tmp_path / "alice")

    request = ibas.Request(bob, things["incoming"], [(b"alice", b"hello")])
    assert request.sign(b"one") == things["share"]
    with pytest.raises(ibas.ReuseError):
        request.sign(b"two")
    assert bob.recall(b"news") == things["entry"] == (2, b"number 2", things["entry"].signature)
    assert bob.issue(b"news", lambda sequence: b"later").sequence == 3
    carol = master.extract(b"carol", tmp_path / "carol")
    both = ibas.aggregate(
        [things["incoming"], ibas.Request(carol, things["incoming"], [(b"alice", b"hello")]).sign(b"hi")]
    )
    master.public_key.require(both, [(b"alice", b"hello"), (b"carol", b"hi")])
