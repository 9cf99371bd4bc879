"""Files cross three relays on links that lose, repeat, reorder, damage and forge. Python integers are the judge."""

import functools
import hashlib
import random
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

import hashweave as hw
import wire
from support import GROUP_SCHEMES, Swarm, content_of, flipped, product, small_group

BLOCKS = 4
GENERATIONS = 60
RANK_PRIME = 2**127 - 1  # for ranks over the integers

# The packets that each case must deliver at least: 100,000 in all.
QUOTAS = {"kfm": 92_000, "kang": 2000, "zhao": 2000, "kfm/ristretto255": 2000, "hn": 2000}


class Oracle:
    def __init__(self, swarm):
        self._swarm, self._id, self._blocks = swarm, swarm.record.id, swarm.record.split(swarm.content)
        self._signatures = functools.cache(swarm.scheme.block_signatures)
        self.honest = functools.cache(self._honest)

    def _honest(self, data):
        """The packet if it is a combination of the file's blocks, or else None."""
        if (
            hashlib.sha256(data[: wire.HEADER_BYTES - 4]).digest()[:4]
            != data[wire.HEADER_BYTES - 4 : wire.HEADER_BYTES]
        ):
            return None
        swarm = self._swarm
        packet = swarm.codec.parse(data)
        [payload] = product([packet.coefficients], self._blocks[packet.generation], swarm.order)
        signature = swarm.scheme.combine(packet.coefficients, self._signatures(packet.generation))
        in_range = any(packet.coefficients) and max(packet.coefficients) < (swarm.order or RANK_PRIME)
        expected = replace(packet, file_id=self._id, payload=payload, signature=signature)
        return packet if in_range and packet == expected else None


class Span:
    """The vectors that some packets span."""

    def __init__(self, prime):
        self._prime, self.rows = prime, {}

    def add(self, vector):
        """Whether it was new."""
        if len(self.rows) == len(vector):
            return False
        for pivot, row in self.rows.items():
            vector = [(a * row[pivot] - vector[pivot] * b) % self._prime for a, b in zip(vector, row, strict=True)]
        if any(vector):
            self.rows[next(i for i, entry in enumerate(vector) if entry)] = vector
        return any(vector)


def hostile_link(swarm, rng, packets):
    delivered = []
    for packet in packets:
        fate = rng.random()
        if fate < 0.015:
            delivered.append(flipped(packet, rng.randrange(len(packet))))
        elif fate < 0.03:
            delivered.append(swarm.forge(packet, error=rng.randrange(1, 256), symbol=rng.randrange(2)))
        if rng.random() > 0.2:
            delivered += [packet] * rng.choice([1, 1, 1, 1, 2, 3])
    rng.shuffle(delivered)
    return delivered


class Node:
    def __init__(self, receiver, oracle, prime):
        self.receiver, self._oracle = receiver, oracle
        self._spans = defaultdict(lambda: Span(prime))

    def receive(self, delivered):
        verdicts = self.receiver.add(delivered)
        packets = list(map(self._oracle.honest, delivered))
        for packet, verdict in zip(packets, verdicts, strict=True):
            if verdict:
                assert packet
                assert self._spans[packet.generation].add(packet.coefficients)
        for packet, verdict in zip(packets, verdicts, strict=True):
            if packet and not verdict:
                assert verdict == hw.Verdict.REDUNDANT
                assert not self._spans[packet.generation].add(packet.coefficients)
        return verdicts


def send_one_file(case, rng, output):
    options = {"group": small_group(136, 160)} if case in GROUP_SCHEMES else {}
    content = content_of(GENERATIONS * BLOCKS * 34 - rng.randrange(999), rng.random())
    swarm = Swarm.of(case, content, blocks=BLOCKS, symbols=2, **options)
    manifest, oracle, verdicts = swarm.manifest, Oracle(swarm), Counter()
    encoder = swarm.encoder(seed=rng.getrandbits(64), systematic=rng.random() < 0.5)
    relays = [hw.Recoder(manifest, seed=rng.getrandbits(64), memory_bytes=budget) for budget in (None, 0, 20_000)]
    decoder, spilling = hw.Decoder(manifest), hw.Decoder(manifest, output=output, memory_bytes=20_000)
    nodes = [Node(receiver, oracle, swarm.order or RANK_PRIME) for receiver in (*relays, decoder)]
    for _ in range(20):
        for sender, node in zip((encoder, *relays), nodes, strict=True):
            sent = sender.packets(count=3)
            assert all(map(oracle.honest, sent))
            verdicts.update(node.receive(delivered := hostile_link(swarm, rng, sent)))
        assert list(map(bool, hw.verify(manifest, delivered))) == [bool(oracle.honest(data)) for data in delivered]
        spilling.offer(delivered)
        if decoder.complete:
            break
    spilling.flush()
    assert decoder.read() == output.read_bytes() == swarm.content
    return verdicts


@pytest.mark.parametrize("case", QUOTAS)
def test_no_bad_packet_is_accepted_no_good_one_blamed_and_every_file_exact(case, tmp_path):
    rng, verdicts = random.Random(case), Counter()
    while verdicts.total() < QUOTAS[case]:
        verdicts += send_one_file(case, rng, tmp_path / str(verdicts.total()))
    assert verdicts[hw.Verdict.ACCEPTED] > QUOTAS[case] / 5
    assert min(verdicts[hw.Verdict.POLLUTED], verdicts[hw.Verdict.MALFORMED]) > QUOTAS[case] / 1000
