"""A flood costs bounded memory. Each is several times larger than what the receiver may hold at its peak."""

import re
from pathlib import Path

import pytest

import hashweave as hw
import wire
from commands import COMMAND, WEAK
from support import Swarm, content_of, run_python, small_group, started

MIB = 1 << 20
GENERATIONS = 3000

PEAK_GROWTH = """if True:
    import re, sys, pathlib, hashweave as hw
    def peak():
        return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) << 10
    manifest = hw.Manifest.load("manifest", allow_weak=True)
    receiver = getattr(hw, sys.argv[1])(manifest, memory_bytes=1 << 20)
    before = peak()
    exec(sys.argv[2])
    print(peak() - before)"""


@pytest.fixture(scope="module")
def one():
    """One generation, with blocks of the default size."""
    return Swarm(content_of(4 * 512 * 32), small_group(), symbols=512)


@pytest.fixture(autouse=True)
def _folder(one, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    one.manifest.save("manifest")


@pytest.mark.parametrize("command", ["decode - -o out", "recode - -o out", "verify -"])
def test_flood_of_junk_duplicates_and_foreign_packets(one, command):
    packets = one.encoder(seed=1).packets()
    foreign = wire.frame_packet(bytes(32), 0, wire.INDEX, 0, bytes(20_000))
    endless = wire.frame_packet(one.record.id, 0, wire.VECTOR, 1, bytes(MIB))[: wire.HEADER_BYTES]
    flood = packets[0] * 16 + foreign * 16 + endless + wire.PACKET_MAGIC * 16 + content_of(MIB // 2)
    with started(COMMAND + f"{command} {WEAK}".split()) as process:
        for _ in range(400 * MIB // len(flood)):
            process.stdin.write(flood)
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) << 10
        said = b"".join(process.communicate(bytes(packets), 60))
    assert peak < 200 * MIB
    assert process.returncode == (command == "verify -")
    assert re.search(rb"\d+ accepted.* \d+ foreign.* \d+ bytes skipped", said)
    assert b"polluted" not in said


@pytest.mark.parametrize(("kind", "method", "rank"), [("Decoder", "add", 3), ("Recoder", "offer", 0)])
def test_flood_of_packets_for_every_generation_at_once(one, kind, method, rank):
    """150 MB, of which no generation can be finished and let go."""
    manifest = hw.Manifest.join([one.manifest] * GENERATIONS)
    manifest.save("manifest")
    file_id = bytes.fromhex(manifest.id)
    with open("packets", "wb") as file:
        for packet in one.encoder(seed=1).packets(0, 3):
            body = packet[wire.HEADER_BYTES :]
            file.writelines(wire.frame_packet(file_id, g, wire.SEED, 0, body) for g in range(GENERATIONS))
    flood = f"""if True:
        hw._packets.BATCH_BYTES = 4 << 20
        for packets in hw.PacketReader(manifest, "packets"):
            receiver.{method}(packets)
        assert set(map(receiver.rank, range(manifest.generations))) == {{{rank}}}"""
    growth = int(run_python(PEAK_GROWTH, kind, flood))
    Path("packets").unlink()
    assert growth < 50 * MIB


def test_flood_of_empty_packets():
    flood = """if True:
        hw._coding.BATCH_BYTES = 1 << 20
        assert receiver.offer(b"" for _ in range(1_000_000)) == {hw.Verdict.MALFORMED: 1_000_000}"""
    assert int(run_python(PEAK_GROWTH, "Decoder", flood)) < 8 * MIB
