"""A decoder proves packets by solving them, and that lets nothing through that verification would stop."""

import random

import pytest

import hashweave as hw
from support import Swarm, content_of, identity, load, small_group, with_element

ACCEPTED, REDUNDANT, POLLUTED, MALFORMED, _ = hw.Verdict


def combinations(swarm, rows, generation=0):
    return [swarm.codec.build(swarm.honest(row, generation)) for row in rows]


@pytest.fixture(scope="module")
def curve():
    """A symbol there has room above its 31 bytes. The second generation has 3 blocks, and ends in padding."""
    return Swarm(content_of(6 * 155 + 40), "ristretto255")


def change_block(swarm, generation, block, symbol, error):
    """Independent packets that are true combinations, but of blocks with one symbol changed."""
    rng, blocks = random.Random(1), swarm.manifest.blocks_in(generation)
    rows = [[rng.getrandbits(32) for _ in range(blocks)] for _ in range(blocks)]
    packets = combinations(swarm, rows, generation)
    return [swarm.forge(packet, row[block] * error, symbol) for packet, row in zip(packets, rows, strict=True)]


@pytest.mark.parametrize(
    "change",
    [(0, 1, 2, 1), (0, 1, 2, 1 << 248), (1, 2, 4, 1), (1, 2, 1, 1 << 200)],
    ids=["a byte of the file", "above the symbol's bytes", "a symbol of padding", "the padding in a symbol"],
)
def test_packets_that_solve_to_anything_else_are_polluted(curve, change, device):
    forged, decoder = change_block(curve, *change), hw.Decoder(curve.manifest, device=device)
    assert decoder.add(forged) == [POLLUTED] * len(forged)
    assert decoder.rank(change[0]) == 0
    decoder.add(curve.encoder().packets())
    assert decoder.read() == curve.content


@pytest.mark.parametrize("systematic", [False, True])
def test_a_symbol_that_is_not_reduced_is_malformed_although_it_solves(curve, systematic, device):
    first, *rest = curve.encoder(systematic=systematic).packets(0)
    unreduced = first[:-32] + (int.from_bytes(first[-32:], "little") + curve.order).to_bytes(32, "little")
    decoder = hw.Decoder(curve.manifest, device=device)
    assert decoder.add([unreduced, *rest]) == [MALFORMED, ACCEPTED, ACCEPTED, ACCEPTED]
    assert decoder.add([first, unreduced]) == [ACCEPTED, MALFORMED]


def test_dependent_packets_of_a_file_of_zeros_do_not_finish_it(device):
    swarm = Swarm(bytes(4 * 160), small_group())
    rows = [[1, 2, 3, 4], [2, 4, 6, 8], [1, 1, 1, 2], [5, 1, 1, 1]]
    decoder = hw.Decoder(swarm.manifest, device=device)
    assert decoder.add(combinations(swarm, rows)) == [ACCEPTED, REDUNDANT, ACCEPTED, ACCEPTED]
    assert (decoder.rank(0), decoder.complete) == (3, False)


def test_pivots_off_the_diagonal_still_solve(swarm, device):
    rows = [[0, 0, 0, 7], [0, 1, 0, 0], [0, 0, 5, 3], [2, 9, 0, 1]]
    decoder = hw.Decoder(swarm.manifest, device=device)
    assert decoder.add(combinations(swarm, rows)) == [ACCEPTED] * 4
    assert decoder.read(0) == swarm.content[:640]


class Contradiction:
    """A manifest whose hashes of generation 1 disagree with its digest, so that only solving accepts its packets."""

    def __init__(self):
        self.swarm = Swarm(content_of(8 * 160), small_group())
        width = len(self.swarm.record.modulus)
        self.swarm.record = with_element(self.swarm.record, "public_values", 5, lambda x, p: x * x % p, width)
        self.manifest = load(self.swarm.record)
        self.packets = [combinations(self.swarm, identity(4), generation) for generation in range(2)]


def test_a_generation_that_was_only_solved_is_verified_before_it_is_served(device):
    case = Contradiction()
    decoder = hw.Decoder(case.manifest, device=device)
    assert all(decoder.add(case.packets[0] + case.packets[1]))
    assert decoder.read() == case.swarm.content
    assert all(hw.verify(case.manifest, decoder.packets(0)))
    with pytest.raises(hw.ManifestError, match=r"contradicts itself.*generation 1"):
        decoder.packets(1)


def test_after_a_mismatch_packets_are_verified_first(device):
    case = Contradiction()
    decoder = hw.Decoder(case.manifest, device=device)
    assert decoder.add([case.swarm.forge(case.packets[0][0]), *case.packets[0][1:]])[0] == POLLUTED
    assert decoder.add(case.packets[1]) == [ACCEPTED, POLLUTED, ACCEPTED, ACCEPTED]
