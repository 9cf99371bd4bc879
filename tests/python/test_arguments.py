"""Bad input raises a subclass of ValueError that names the cause."""

import pytest

import hashweave as hw
from support import small_group

F = hw.GF(7, device="cpu")

BAD_CALLS = {
    "must be prime": lambda _: hw.GF(561),
    "at least 2": lambda _: hw.GF(1),
    "must not be negative": lambda _: hw.GF(-7),
    "must be an integer": lambda _: hw.GF(7.0),
    "may have up to": lambda _: hw.GF(2**9689 - 1),
    "index 1 is out of range": lambda _: F([0, 7]),
    "number 0 must not be negative": lambda _: F([-1]),
    "not float": lambda _: F([1.0]),
    "different lengths": lambda _: F([[1], [1, 2]]),
    "do not divide evenly": lambda _: F.from_bytes(b"abc", 2),
    "out of range for the modulus 7": lambda _: F.from_bytes(b"\1\7", 2),
    "index 0 is out of range": lambda _: F.from_bytes(bytes(8) + b"\1", 1),
    "seed must be below": lambda _: F.random(1, seed=2**64),
    "at least 1": lambda _: F.random(1, bits=0),
    "a dimension": lambda _: F.random((2, -1)),
    "cannot multiply": lambda _: F([[1, 2]]) @ F([[1, 2]]),
    "do not broadcast": lambda _: F.random((2, 1, 1)) @ F.random((3, 1, 1)),
    "different moduli": lambda _: F([[1]]) @ hw.GF(5)([[1]]),
    "different devices": lambda _: F([[1]]) @ F([[1]], device="reference"),
    "square": lambda _: hw.linalg.inv(F([[1, 2]])),
    "expected a matrix": lambda _: hw.linalg.rank(F([1])),
    "type Array": lambda _: hw.linalg.inv([[1]]),
    "4096 bits, not 4097": lambda _: hw.Zmod(2**4096),
    "cannot reshape": lambda _: F.zeros(6).reshape(4, -1),
    "no axis 2": lambda _: F.zeros((1, 1)).swapaxes(0, 2),
    "not an order of the axes": lambda _: F.zeros((1, 1)).transpose(0, 0),
    "cannot broadcast": lambda _: F.zeros(2).broadcast_to(3),
    "cannot join": lambda _: hw.concatenate([F.zeros((1, 2)), F.zeros((1, 3))]),
    "cannot stack": lambda _: hw.stack([F.zeros(2), F.zeros(3)]),
    "cannot stack shapes": lambda _: hw.stack([F.zeros(1), F(0)]),
    "at least one": lambda _: hw.stack([]),
    "is too large": lambda _: F.zeros((2**40, 2**40)),
    "32 dimensions": lambda _: F.zeros([1] * 33),
    "not one number": lambda _: bool(F([1, 2])),
    "from_bytes": lambda _: F(b"12"),
    "cannot solve": lambda _: hw.linalg.solve(F.identity(2), F.zeros(3)),
    "only a square": lambda _: hw.linalg.det(F([[1, 2]])),
    "unknown device": lambda _: hw.GF(7, device="abacus"),
    "not available": lambda _: hw.GF(7, device="cuda:999"),
    "unknown group": lambda _: hw.Group("modp512"),
    "takes from 1": lambda _: hw.HomomorphicHash(small_group(), 0),
    "1 generators for 2": lambda _: hw.HomomorphicHash(small_group(), 2, generators=[4]),
    "has 2 symbols": lambda _: hw.HomomorphicHash(small_group(), 2)([1, 2, 3]),
    "group's order": lambda _: hw.HomomorphicHash(small_group(), 1)(F([1])),
    "blocks must be": lambda _: hw.publish(b"x", blocks=0),
    "symbols must be": lambda _: hw.publish(b"x", symbols=2**40),
    "scheme": lambda _: hw.publish(b"x", scheme="other"),
    "over 128 bits": lambda _: hw.publish(b"x", group=small_group(128)),
    "another buffer": lambda _: hw.publish(7),
    "null character": lambda _: hw.publish("a\0b"),
    "hexadecimal": lambda swarm: hw.Manifest.load(bytes(swarm.manifest), id="abc"),
    "a packet file": lambda swarm: hw.Manifest.load(bytes(swarm.encoder().packets())),
    "binary mode": lambda swarm: hw.Manifest.load(bytes(swarm.manifest).replace(b"\r\n", b"\n")),
    "type Manifest": lambda _: hw.Decoder("file.hwm"),
    "no generation 3": lambda swarm: swarm.encoder().packets(3),
    "no generations": lambda swarm: hw.Recoder(swarm.manifest).packets(range(4)),
    "no generation 9": lambda swarm: hw.Decoder(swarm.manifest).rank(9),
    "at most": lambda swarm: swarm.encoder().packets(0, 2**62),
    "PacketReader reads": lambda swarm: hw.verify(swarm.manifest, "file.hwp"),
    "a packet must be": lambda swarm: hw.verify(swarm.manifest, [7]),
    "has 0 of the 4": lambda swarm: hw.Decoder(swarm.manifest).read(),
    "thread": lambda _: hw.set_num_threads(0),
}


@pytest.mark.parametrize("cause", BAD_CALLS)
def test_bad_call(swarm, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        BAD_CALLS[cause](swarm)
    assert isinstance(caught.value, hw.InputError)


def test_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        hw.publish(tmp_path / "absent")
