"""Which packets raise a rank, against elimination on Python integers."""

import itertools
import random

import pytest

import hashweave as hw
from support import Swarm, content_of, run_python, small_group

BLOCKS = 37  # more than one band of an echelon form, and enough for a presumption


class Span:
    def __init__(self, order):
        self.order, self.rows = order, {}

    def add(self, row):
        for pivot, known in self.rows.items():
            row = [(a - row[pivot] * b) % self.order for a, b in zip(row, known, strict=True)]
        pivot = next((column for column, value in enumerate(row) if value), None)
        if pivot is not None:
            inverse = pow(row[pivot], -1, self.order)
            self.rows[pivot] = [value * inverse % self.order for value in row]
        return pivot is not None


def awkward_rows(rng, order):
    """Uncoded blocks, sparse and dense rows, and repeats and sums of earlier ones, in random proportions."""
    rows, weights = [], [rng.random() ** 3 for _ in range(4)]
    for kind in [*rng.choices(range(4), weights, k=BLOCKS + 20), *[2] * BLOCKS]:
        row = [0] * BLOCKS
        if kind == 3 and rows:
            row = [(a + b) % order for a, b in zip(*rng.choices(rows, k=2), strict=True)]
        for block in rng.sample(range(BLOCKS), [1, 3, BLOCKS, not any(row)][kind]):
            row[block] = rng.randrange(2, rng.choice([9, order])) if kind else 1
        rows.append(row)
    return rows


@pytest.fixture(scope="module")
def wide():
    return Swarm(content_of(BLOCKS * 16 - 3), small_group(136, 160), blocks=BLOCKS, symbols=1)


@pytest.mark.parametrize("kind", [hw.Recoder, hw.Decoder])
def test_verdicts_do_not_depend_on_how_packets_are_batched(wide, kind, device):
    for seed in range(40 if device == "cpu" else 3):
        rng, span = random.Random(seed), Span(wide.order)
        rows = awkward_rows(rng, wide.order)
        packets = [wide.codec.build(wide.honest(row)) for row in rows]
        expected = [hw.Verdict.ACCEPTED if span.add(row) else hw.Verdict.REDUNDANT for row in rows]
        receiver = kind(wide.manifest, device=device, memory_bytes=rng.choice([0, None]))
        cuts = [0, *sorted(rng.sample(range(len(rows)), rng.choice([0, 2, 5, 30 if device == "cpu" else 3]))), None]
        found = [receiver.add(packets[start:end]) for start, end in itertools.pairwise(cuts)]
        assert [verdict for part in found for verdict in part] == expected, seed
        assert wide.decode(receiver.packets(count=BLOCKS + 1)) == wide.content


@pytest.mark.parametrize("kind", [hw.Recoder, hw.Decoder])
def test_offered_packets_among_forgeries_reach_the_same_rank(wide, kind):
    for seed in range(40):
        rng, span = random.Random(seed), Span(wide.order)
        rows = awkward_rows(rng, wide.order)[: rng.randrange(20, 90)]
        packets = [wide.codec.build(wide.honest(row)) for row in rows]
        for _ in range(rng.randrange(4)):
            packets.insert(rng.randrange(len(packets)), wide.forge(rng.choice(packets)))
        receiver, step = kind(wide.manifest, memory_bytes=rng.choice([0, 4000, None])), rng.choice([1, 7, 25, 99])
        tallies = [receiver.offer(packets[start : start + step]) for start in range(0, len(packets), step)]
        tally = sum(tallies, receiver.flush())
        assert tally.total() == len(packets)
        assert tally[hw.Verdict.ACCEPTED] == receiver.rank(0) == sum(map(span.add, rows)), seed
        assert all(map(wide.is_honest, receiver.packets()))


def test_thousands_of_uncoded_blocks_take_no_square_of_memory():
    """One matrix of 4,096 x 4,096 would take 537 MB."""
    code = """
import os, hashweave as hw
content = os.urandom(4096 * 31)
manifest = hw.publish(content, blocks=4096, symbols=1)
encoder, decoder = hw.Encoder(manifest, content, systematic=True), hw.Decoder(manifest)
assert all(decoder.add(encoder.packets()[20:] + encoder.packets(count=20))) and decoder.read() == content
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
    assert int(run_python(code)) < 250_000
