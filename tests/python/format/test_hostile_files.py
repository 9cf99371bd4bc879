"""Files past the limits, of the wrong kind or mangled get a message that names the cause. Any path works."""

import os
import struct
from dataclasses import replace
from pathlib import Path

import pytest

import hashweave as hw
import wire
from commands import WEAK, assert_fails, run
from support import Swarm, content_of, key_for, load, small_group, standard_swarm

pytestmark = pytest.mark.usefixtures("packets")

COMPOSITE = wire.shortest((2**2203 - 1) * (2**1279 - 1))
MANGLERS = {
    "to CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "to LF": lambda data: data.replace(b"\r\n", b"\n"),
    "7 bits": lambda data: bytes(byte & 0x7F for byte in data),
    "Latin-1 to UTF-8": lambda data: data.decode("latin-1").encode(),
    "replaced in UTF-8": lambda data: data.decode(errors="replace").encode(),
    "byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16": lambda data: data.decode("latin-1").encode("utf-16"),
}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"blocks": 4097}, "blocks must be from 1 to 4096"),
        ({"symbols": 2**17 + 1}, "symbols must be from 1 to 131072"),
        ({"blocks": 4096, "symbols": 2**14 + 1}, "blocks x symbols must be from 1 to 67108864"),
        ({"symbol_bytes": 16385}, "symbol_bytes must be from 1 to 16384"),
        ({"size": 160 * 2**26 + 1}, "up to 67108864 blocks and as many generations"),
        ({"modulus": wire.shortest(2**4096 + 1)}, "4096"),
        ({"modulus": b"\xff" * 65535}, "4096"),
        ({"order": b"\xff" * 65535}, "4096|order"),
    ],
)
def test_a_limit_is_applied_before_any_prime_is_tested(swarm, changes, cause):
    """The modulus is composite, so a test of it would give another message."""
    record = replace(swarm.record, modulus=COMPOSITE)
    with pytest.raises(hw.ManifestError, match=cause):
        load(replace(record, **changes))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"modulus": b"\xff" * 514}, "modulus_bits must"),
        ({"public_key": bytes([65])}, "depth must be from 1 to 64"),
        ({"symbols": 2**17, "symbol_bytes": 16384, "size": 0, "digests": []}, "longest packet must"),
        ({"blocks": 4096, "symbols": 128, "symbol_bytes": 16384, "size": 0, "digests": []}, "in a generation"),
    ],
)
def test_limits_over_the_integers(changes, cause):
    with pytest.raises(hw.ManifestError, match=cause):
        load(replace(standard_swarm("hn").record, **changes))


def test_a_length_that_the_manifest_cannot_hold_allocates_nothing(swarm):
    data = bytes(swarm.record)
    count = data.index(struct.pack("<QI", len(swarm.content), 3)) + 8
    for at, size in (count, 4), (count + 5, 8), (data.index(swarm.record.public_values) - 8, 8):
        with pytest.raises(hw.ManifestError, match="cut short or damaged"):
            hw.Manifest.load(data[:at] + b"\xff" * size + data[at + size :], allow_weak=True)


def test_a_huge_or_endless_file_is_refused_unread():
    os.truncate("manifest", 1 << 36)  # a hole, which takes no room
    assert b"longer than its shape allows" in run(f"verify packets {WEAK}", 2).stderr
    assert b"not a hashweave key" in run("publish file -o out --key /dev/zero", 2).stderr
    with pytest.raises(hw.ManifestError, match="not a hashweave manifest"):
        hw.Manifest.load("/dev/zero")
    os.remove("manifest")


def test_a_packet_too_long_for_its_manifest_is_not_waited_for(swarm, packets):
    long = wire.frame_packet(swarm.record.id, 0, wire.VECTOR, 34, bytes(4 * 34 + 5 * 33))
    assert hw.verify(swarm.manifest, [long]) == [hw.Verdict.MALFORMED]
    reading, writing = os.pipe()
    with open(reading, "rb"), open(writing, "wb", buffering=0) as pipe:
        pipe.write(wire.frame_packet(swarm.record.id, 0, wire.SEED, 0, bytes(1 << 20))[:99] + packets[0] + bytes(99))
        assert list(next(iter(hw.PacketReader(swarm.manifest, f"/dev/fd/{reading}")))) == [packets[0]]


def newer(packet):
    return wire.frame_packet(packet[8:40], 0, wire.SEED, 0, packet[wire.HEADER_BYTES :], version=2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda packets: Path("manifest").read_bytes(), "wrong: this is a manifest, not a packet file"),
        (lambda packets: bytes(key_for("kfm")), "wrong: this is a secret key, not a packet file"),
        (lambda packets: Path("file").read_bytes(), "wrong: this is not a hashweave packet file"),
        (lambda packets: b"".join(map(newer, packets)), "version 2.*upgrade"),
        (
            lambda packets: bytes(Swarm(content_of(200), small_group()).encoder().packets()),
            r"2 foreign \(made for another manifest\)",
        ),
    ],
    ids=["manifest", "key", "other", "newer", "foreign"],
)
def test_decode_says_what_it_got_instead_of_packets(packets, make, cause):
    Path("wrong").write_bytes(make(packets))
    assert_fails(f"decode wrong {WEAK} -o out", f"too few packets.*{cause}", 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda record: b"", "manifest is empty"),
        (lambda record: bytes(record)[:-40], "cut short"),
        (lambda record: bytes(replace(record, version=3)), "version 3.*upgrade"),
        (lambda record: MANGLERS["to CRLF"](bytes(record)), "as if it were text"),
    ],
    ids=["empty", "truncated", "newer", "mangled"],
)
def test_a_command_says_what_is_wrong_with_its_manifest(swarm, make, cause):
    Path("wrong").write_bytes(make(swarm.record))
    assert_fails("decode packets -m wrong --allow-weak -o out", f"wrong: .*{cause}")


def test_a_manifest_cut_anywhere_is_called_so(swarm):
    data = bytes(swarm.manifest)
    for length in range(1, len(data)):
        with pytest.raises(hw.ManifestError, match="cut short"):
            hw.Manifest.load(data[:length], allow_weak=True)


@pytest.mark.parametrize("how", MANGLERS)
def test_a_manifest_or_key_mangled_as_text_is_called_so(swarm, how):
    for read, data in (hw.Manifest.load, swarm.manifest), (hw.Key.load, key_for("kfm")):
        with pytest.raises(hw.InputError, match="as if it were text"):
            read(MANGLERS[how](bytes(data)))


@pytest.mark.parametrize("how", [how for how in MANGLERS if how not in ("to LF", "byte order mark")])
def test_packets_mangled_as_text_are_called_so(swarm, how):
    """Those two changes hit few packets or none, as any small damage does."""
    reader = hw.PacketReader(swarm.manifest, MANGLERS[how](bytes(swarm.encoder(seed=1).packets(count=20))))
    list(reader)
    assert "as if it were text" in reader.diagnosis


@pytest.mark.parametrize("name", ["a b/ 电影 فيلم 🎞 'x' $y *", "caf\udce9/line\nbreak", "long/" + "é" * 125])
def test_any_path_works(swarm, name):
    Path(name).parent.mkdir()
    Path(name).write_bytes(swarm.content)
    manifest, first, second, copy = (f"{name}.{suffix}" for suffix in ("hwm", "1", "2", "copy"))
    run(["publish", name, "-o", manifest, "--symbols", "8"])
    run(["encode", name, "-m", manifest, "-o", first])
    run(["recode", first, "-m", manifest, "-o", second])
    run(["decode", second, "-m", manifest, "-o", copy])
    assert Path(copy).read_bytes() == swarm.content
    assert len(list(Path(name).parent.iterdir())) == 5
    [line] = run(
        ["verify", name, "-m", manifest], 1, env=os.environ | {"PYTHONIOENCODING": "utf-8"}
    ).stdout.splitlines()
    assert line.endswith(b"this is not a hashweave packet file")


def test_a_manifest_holds_no_path(swarm):
    assert bytes(hw.publish("file", group=small_group(), blocks=4, symbols=5)) == bytes(swarm.manifest)
    for part in "scheme", "group":
        with pytest.raises(hw.ManifestError, match="no valid name"):
            load(replace(swarm.record, **{part: b"../file"}))
