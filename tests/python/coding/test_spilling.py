"""Receivers whose packets do not fit their memory budget."""

import contextlib
import os
import random
from collections import Counter
from pathlib import Path

import pytest

import hashweave as hw
import wire
from support import Swarm, content_of, file_size_limit, small_group


@pytest.fixture(scope="module")
def wide():
    """Thirty whole generations and a short one."""
    return Swarm(content_of(30 * 640 + 170), small_group())


def shuffled(swarm, seed):
    """Enough packets, among as many forged ones and repeats."""
    rng, packets = random.Random(seed), list(swarm.encoder(seed=seed).packets())
    packets += [*map(swarm.forge, rng.sample(packets, len(packets) // 2)), *rng.sample(packets, len(packets) // 2)]
    rng.shuffle(packets)
    return packets


def spill_files(folder):
    """Those that this process holds open there. They have no name."""
    links = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(descriptor))
    return [link for link in links if link.startswith(f"{folder}/") and link.endswith(" (deleted)")]


@pytest.mark.parametrize("budget", [0, 5000])
def test_a_budget_changes_no_verdict_and_no_packet(wide, tmp_path, budget):
    roomy = hw.Recoder(wide.manifest, seed=1, spill_directory=tmp_path)
    tight = hw.Recoder(wide.manifest, seed=1, spill_directory=tmp_path, memory_bytes=budget)
    batches = wire.pieces(shuffled(wide, 1), 17)
    expected = [(roomy.add(batch), roomy.packets()) for batch in batches]
    assert not spill_files(tmp_path)
    assert [(tight.add(batch), tight.packets()) for batch in batches] == expected
    assert spill_files(tmp_path)
    assert not list(tmp_path.iterdir())
    assert wide.decode(tight.packets()) == wide.content


@pytest.mark.parametrize("batch", [1, 3])
def test_shuffled_packets_decode_from_disk_in_every_scheme(each, tmp_path, batch):
    packets, tally = shuffled(each, batch), Counter()
    with hw.Decoder(each.manifest, output=tmp_path / "out", memory_bytes=0) as decoder:
        for some in wire.pieces(packets, batch):
            tally += decoder.offer(some)
        tally += decoder.flush()
        assert spill_files(tmp_path)
    assert (tally.total(), tally[hw.Verdict.ACCEPTED]) == (len(packets), each.record.total_blocks)
    assert (tmp_path / "out").read_bytes() == each.content
    assert (os.listdir(tmp_path), spill_files(tmp_path)) == (["out"], [])


def test_a_waiting_packet_is_neither_counted_nor_sent(swarm):
    relay, (good, other) = hw.Recoder(swarm.manifest), swarm.encoder(seed=1).packets(0, 2)
    assert relay.add([good]) == [hw.Verdict.ACCEPTED]
    assert not relay.offer([swarm.forge(other), other])
    assert relay.rank(0) == 1
    assert all(map(swarm.is_honest, relay.packets(0, 5)))
    assert relay.flush() == {hw.Verdict.POLLUTED: 1, hw.Verdict.ACCEPTED: 1}
    assert (relay.rank(0), relay.flush()) == (2, {})


def test_releasing_a_generation_drops_its_waiting_packets(swarm):
    relay = hw.Recoder(swarm.manifest, memory_bytes=0)
    relay.offer(swarm.encoder(seed=1).packets(count=1))
    relay.release(1)
    assert relay.flush() == {hw.Verdict.ACCEPTED: 2}
    assert relay.packets().generations() == [0, 2]


@pytest.mark.parametrize("method", ["add", "offer"])
@pytest.mark.parametrize("limit", [0, 10, 700, 9000])
def test_a_full_disk_loses_nothing_that_was_accepted(wide, tmp_path, method, limit):
    decoder = hw.Decoder(wide.manifest, output=tmp_path / "out", memory_bytes=0)
    first, *rest = wire.pieces(shuffled(wide, 2), 80)
    with file_size_limit(limit), pytest.raises(OSError, match="too large"):
        getattr(decoder, method)(first)
    assert not (tmp_path / "out").exists()
    for batch in first, *rest:
        getattr(decoder, method)(batch)
    decoder.flush()
    assert (tmp_path / "out").read_bytes() == wide.content


def test_a_missing_spill_directory_is_named(swarm, tmp_path):
    relay = hw.Recoder(swarm.manifest, memory_bytes=0, spill_directory=tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        relay.add(swarm.encoder().packets())
