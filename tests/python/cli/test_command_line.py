"""The `hashweave` command, run as users run it."""

import contextlib
import os
import pty
import re
import select
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

import hashweave as hw
import wire
from commands import COMMAND, WEAK, assert_fails, resume_files, run, snapshot
from hashweave import ibas
from support import INTEGER_SCHEMES, SCHEMES, flipped, key_for, started

pytestmark = pytest.mark.usefixtures("packets")


def test_whole_chain_under_attack(swarm, device):
    common = f"--allow-weak --device {device}"
    Path("file").write_bytes(swarm.content[:150])
    printed = run(f"publish file -o manifest --group modp1024 --blocks 2 --symbols 2 {common}").stdout.decode()
    assert printed == wire.Manifest.parse(Path("manifest").read_bytes()).id.hex() + "\n"
    common += f" -m manifest --id {printed.strip()}"
    run(f"encode file -o hop0 {common}")
    for hop in range(2):
        forged = bytearray(wire.split_packets(Path(f"hop{hop}").read_bytes())[0])
        forged[-33] ^= 1
        Path("forged").write_bytes(forged)
        assert b"3 accepted, 1 polluted" in run(f"recode forged hop{hop} -o hop{hop + 1} {common}").stderr
    assert run(f"verify hop2 {common}").stdout == b"3 packets: 3 accepted\n"
    run(f"decode hop2 -o out {common}")
    assert Path("out").read_bytes() == swarm.content[:150]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_scheme_from_keygen_to_decode(swarm, scheme):
    weak = " --allow-weak" if scheme in INTEGER_SCHEMES else ""
    signer = run(f"keygen -o key --scheme {scheme}{weak and ' --modulus-bits 256'}{weak}").stdout.decode()
    key = hw.Key.load("key")
    assert (signer, key.scheme, os.stat("key").st_mode & 0o777) == (key.signer + "\n", scheme, 0o600)
    run(f"publish file -o manifest --key key --blocks 4 --symbols 5{weak}")
    assert hw.Manifest.load("manifest", allow_weak=True).scheme == scheme
    common = f"-m manifest --signer {key.signer}{weak}"
    run(f"encode file -o hop0 --seed 1 {common}")
    Path("forged").write_bytes(flipped(first := wire.split_packets(Path("hop0").read_bytes())[0], len(first) - 9))
    assert b"10 accepted, 1 polluted" in run(f"recode forged hop0 -o hop1 --seed 2 {common}").stderr
    assert run(f"decode hop1 -o - {common}").stdout == swarm.content


def test_publish_without_a_key_makes_one_and_stores_none():
    before = set(snapshot())
    run("publish file -o out --scheme hn --symbols 1 --symbol-bytes 100 --depth 3 --modulus-bits 272 --allow-weak")
    manifest = hw.Manifest.load("out", allow_weak=True)
    assert (manifest.scheme, manifest.symbol_bytes, manifest.depth, manifest.modulus_bits) == ("hn", 100, 3, 272)
    assert set(snapshot()) == before | {"out"}
    assert_fails("verify packets -m out", "--allow-weak")


def test_defaults_are_kfm_in_ristretto255(swarm):
    run("keygen -o key")
    assert hw.Key.load("key").scheme == "kfm"
    assert run("publish file -o -").stdout == bytes(hw.publish(swarm.content, scheme="kfm", group="ristretto255"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("keygen -o key", "exists"),
        ("keygen -o out --scheme other", "scheme"),
        ("keygen -o out --scheme nsig --modulus-bits 512", "--allow-weak"),
        ("keygen -o out --scheme kang --modulus-bits 3072", "modulus.bits"),
        ("publish file -o key --key key --allow-weak", "also an input"),
        ("publish file -o out --key key", "--allow-weak"),
        ("publish file -o out --key key --allow-weak --scheme kang", "nsig"),
        ("publish file -o out --key key --allow-weak --group modp2048", "group"),
        ("publish file -o out --key manifest", "not a.* key"),
        ("publish file -o out --depth 3", "depth"),
        ("verify packets -m key", "not a.* manifest"),
    ],
)
def test_misused_keys_and_scheme_options(line, cause):
    Path("key").write_bytes(bytes(key_for("nsig")))
    assert_fails(line, cause)


@pytest.mark.parametrize("size", [0, 1000])
def test_every_stage_works_in_a_pipe(swarm, size):
    data = content = swarm.content[:size]
    published = run("publish - -o - --group modp2048 --blocks 4 --symbols 5", input=content)
    Path("manifest").write_bytes(published.stdout)
    assert published.stderr.decode() == hw.Manifest.load("manifest").id + "\n"
    for command in "encode", "recode", "decode":
        result = run(f"{command} - -m manifest -o -", input=data)
        assert result.stderr == b""
        data = result.stdout
    assert data == content


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("encode file", [4, 4, 2]),
        ("encode file --extra 1", [5, 5, 3]),
        ("encode file --extra 50%", [6, 6, 3]),
        ("recode part", [4, 1]),
        ("recode part part --extra 100", [8, 2]),
    ],
)
def test_extra_rounds_up_in_each_generation(swarm, packets, command, counts):
    Path("part").write_bytes(bytes(packets[:5]))
    written = wire.split_packets(run(f"{command} {WEAK} -o -").stdout)
    assert Counter(swarm.codec.parse(packet).generation for packet in written) == dict(enumerate(counts))


def test_shuffled_packets_go_through_pipes_and_the_file_comes_out_in_order(swarm, packets):
    relayed = wire.split_packets(run(f"recode - {WEAK} -o -", input=bytes(packets[::-2] + packets[::2])).stdout)
    with started(COMMAND + f"decode - {WEAK} -o -".split()) as process:
        late = [packet for packet in relayed if swarm.codec.parse(packet).generation == 0]
        process.stdin.write(b"".join(packet for packet in relayed if packet not in late) + bytes(33 << 20))
        assert process.communicate(b"".join(late), 60)[0] == swarm.content  # in a later batch than the rest


def test_a_copy_for_receivers_decodes_but_cannot_encode(swarm):
    run("publish file -o manifest --for-receivers short --scheme kang --blocks 4 --symbols 5")
    assert Path("short").stat().st_size == Path("manifest").stat().st_size - 10 * 32 - 32  # and their checksum
    run("encode file -m manifest -o packets")
    assert run("decode packets -m short -o -").stdout == swarm.content
    assert_fails("encode file -m short -o out", "for receivers")


def test_seed_and_systematic_reach_the_encoder(swarm):
    expected = swarm.encoder(seed=5, systematic=True).packets(0, 8)
    assert run(f"encode file {WEAK} -o - --seed 5 --systematic --extra 100").stdout.startswith(bytes(expected))


def test_verify_gives_status_1_for_a_forgery_or_junk(swarm, packets):
    assert b"10 accepted, 1 polluted" in run(f"verify packets - {WEAK}", 1, input=swarm.forge(packets[0])).stdout
    assert b"4 bytes skipped" in run(f"verify packets - {WEAK}", 1, input=b"junk").stdout


def test_decode_drops_bad_packets_and_gives_status_1_if_too_few_are_left(swarm, packets):
    damaged = bytes(packets[:-1]) + swarm.forge(packets[-1])
    Path("out").write_bytes(b"old")
    assert_fails(f"decode - {WEAK} -o out", "1 more needed.*1 polluted", status=1, resumable=True, input=damaged)
    assert b"1 polluted" in run(f"decode - packets {WEAK} -o out", input=damaged).stderr
    assert (Path("out").read_bytes(), resume_files()) == (swarm.content, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("unknown", "invalid choice"),
        ("encode file -o out", "required"),
        ("publish absent -o out", "absent: No such file"),
        ("publish two\nlines -o out", r"two\\nlines"),
        ("publish . -o out", "directory"),
        ("publish file -o absent/out", "No such file"),
        ("publish file -o out --blocks 0", "blocks must be"),
        ("publish file -o out --group modp1024", "--allow-weak"),
        ("decode packets -m manifest -o out", "--allow-weak"),
        ("decode manifest -m packets -o out", "packet file, not a manifest"),
        (f"decode packets {WEAK} -o out --id {'0' * 64}", "not the pinned"),
        (f"decode packets {WEAK} -o out --signer {'0' * 64}", "not signed"),
        (f"decode - - {WEAK} -o out", "only once"),
        (f"encode packets {WEAK} -o out", "not the file"),
        (f"encode file {WEAK} -o out --extra nan", "not a number"),
        (f"verify - {WEAK} --device abacus", "unknown device"),
        ("bench --operation sort --json out", "unknown operation"),
    ],
)
def test_other_errors_are_one_line_and_status_2(line, cause):
    assert_fails(line, cause)


@pytest.mark.parametrize(
    ("command", "victim", "link"),
    [
        ("publish file", "file", None),
        ("publish file", "file", os.symlink),
        (f"encode file {WEAK}", "file", os.link),
        (f"encode file {WEAK}", "manifest", None),
        (f"recode packets {WEAK}", "packets", os.symlink),
        (f"decode packets {WEAK}", "packets", None),
        (f"decode packets {WEAK}", "manifest", os.link),
    ],
)
def test_output_never_replaces_an_input(command, victim, link):
    if link:
        link(victim, "alias")
    assert_fails(f"{command} -o {'alias' if link else victim}", "also an input")


@pytest.mark.parametrize("output", ["absent/../file", "file/../file"])
def test_output_never_replaces_an_input_by_a_path_that_does_not_resolve(output):
    assert_fails(f"publish file -o {output}", "(No such file|Not a directory|also an input)")


def test_output_goes_through_a_dangling_link(swarm):
    os.symlink("target", "link")
    run(f"decode packets {WEAK} -o link")
    assert (os.readlink("link"), Path("target").read_bytes()) == ("target", swarm.content)


def test_recode_with_no_valid_packet_keeps_the_output(swarm, packets):
    Path("out").write_bytes(b"old")
    for data in b"", swarm.forge(packets[0]):
        assert_fails(f"recode - {WEAK} -o out", "no valid packet", input=data)


def test_a_source_that_has_changed_is_reported_and_not_encoded(swarm):
    Path("file").write_bytes(swarm.content[:-1] + bytes([swarm.content[-1] ^ 1]))
    assert_fails(f"encode file {WEAK} -o out", "generation 2 has changed")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_signal_ends_a_wait_on_an_idle_pipe_and_leaves_no_file(number):
    before = snapshot()
    with started(COMMAND + f"decode - {WEAK} -o out".split()) as process:
        process.stdin.write(bytes(4 << 20))  # more than a pipe holds, so the command is now reading
        process.stdin.flush()
        assert snapshot() != before
        time.sleep(0.3)  # lets it drain the pipe, which stays open
        process.send_signal(number)
        assert (process.wait(60), snapshot()) == (128 + number, before)


def test_decode_delivers_while_its_input_is_open(swarm, packets):
    with started(COMMAND + f"decode - {WEAK} -o -".split()) as process:
        process.stdin.write(bytes(packets))
        process.stdin.flush()
        received = b""
        while len(received) < len(swarm.content) and select.select([process.stdout], [], [], 60)[0]:
            received += (piece := process.stdout.read1())
            assert piece
        assert received == swarm.content
        process.stdin.close()
        assert process.wait(60) == 0


@pytest.mark.parametrize("descriptor", [1, 2], ids=["stdout", "stderr"])
def test_closed_stream_does_not_change_the_status(swarm, descriptor):
    options = {"preexec_fn": lambda: os.close(descriptor)}
    run(f"verify packets {WEAK}", 0, **options)
    run(f"verify - {WEAK}", 1, input=b"junk", **options)
    run(f"verify absent {WEAK}", 2, **options)
    run(f"decode - packets {WEAK} -o out", 0, input=b"junk", **options)
    assert Path("out").read_bytes() == swarm.content


def test_progress_bar_only_on_a_terminal():
    line = f"encode file {WEAK} -o out"
    assert run(line).stderr == b""
    screen, terminal = pty.openpty()
    run(line, stderr=terminal)
    assert b"is a terminal" in run(f"encode file {WEAK} -o -", 2, stdout=terminal).stderr
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal ends
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert re.match(rb"\rencode +\[[#-]+\] +\d+%", shown)
    assert shown.endswith(b"\r\x1b[K")


def test_info_lists_the_devices(device):
    lines = run(f"info --device {device}").stdout.decode().splitlines()
    assert lines[0] == f"hashweave {hw.__version__}"
    assert [line.split()[0] for line in lines[1 : 1 + len(hw.devices())]] == hw.devices()
    assert [line.split()[0] for line in lines if line.endswith("(default)")] == [device]
    if hw.devices()[0] == "cpu":
        assert re.fullmatch("CUDA is unavailable: .+", lines[-1])


def test_demo_catches_every_forgery():
    shown = run("demo file").stdout.decode()
    assert shown.count("caught 1 of 1 forged packet") == 3
    assert "byte for byte" in shown


@pytest.mark.usefixtures("packets")
@pytest.mark.parametrize("name", ["publisher", "master", "user"])
def test_an_output_never_replaces_a_secret_key(name):
    hw.Key.generate().save("publisher")
    ibas.MasterKey.generate("master").extract(b"alice", "user")
    before = Path(name).read_bytes()
    assert b"is a secret key" in run(f"publish file -o {name}", status=2).stderr
    assert Path(name).read_bytes() == before


def test_info_describes_a_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    key = hw.Key.generate("kang")
    manifest = hw.publish(bytes(1500), key=key, blocks=4, symbols=5)
    manifest.save("manifest")
    assert run("info manifest").stdout.decode().splitlines() == [
        f"id           {manifest.id}",
        "size         1.5 kB (1,500 bytes)",
        "generations  3 of 4 blocks",
        "block        5 symbols of 31 bytes",
        "scheme       kang",
        "group        ristretto255",
        f"signer       {key.signer}",
    ]
    assert b"signer       none\n" in run("info -", input=bytes(hw.publish(b""))).stdout
    key.save("key")
    assert_fails("info key", "this is a secret key, not a manifest")
