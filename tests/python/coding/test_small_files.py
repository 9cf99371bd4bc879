"""A small file costs little: in bytes on the wire, and in work for whoever is given its manifest."""

import os
import random
from dataclasses import replace
from pathlib import Path

import pytest

import hashweave as hw
import wire
from commands import run
from support import Swarm, cases, content_of, load, small_group

BLOCK_BYTES = 512 * 31
EDGES = [1, 31, 32, 100, 1500, *(n * BLOCK_BYTES + d for n in (1, 2, 18, 19, 20) for d in (-800, -1, 0, 1))]


@pytest.mark.parametrize("size", EDGES + random.Random(1).sample(range(1, 400_000), 10))
def test_padding_and_headers_stay_under_a_tenth_plus_150_bytes(size):
    content = content_of(size)
    manifest = hw.publish(content)
    packets = hw.Encoder(manifest, content).packets()
    assert len(bytes(packets)) < 1.1 * size + 150
    assert manifest.symbols <= 512
    assert manifest.blocks_in(0) == -(-size // BLOCK_BYTES)
    decoder = hw.Decoder(hw.Manifest.load(bytes(manifest)))
    decoder.add(packets)
    assert decoder.read() == content


@pytest.mark.parametrize("symbols", [49, 64, 65, 300, 511])
def test_short_blocks_on_a_longer_shared_table_hash_as_specified(symbols, device):
    group = small_group(136, 160)
    longer = hw.publish(bytes(512 * 16), group=group, device=device)
    swarm = Swarm(content_of(3 * symbols * 16), group, symbols=symbols, device=device)
    assert longer.symbols == 512
    assert wire.unpack(swarm.record.public_values, 20) == list(map(swarm.scheme.hash, swarm.blocks(0)))


def test_a_chosen_shape_is_kept():
    assert hw.publish(b"short", symbols=512).symbols == 512


@pytest.mark.parametrize("size", [100, 19 * BLOCK_BYTES + 1, 20 * BLOCK_BYTES, 20 * BLOCK_BYTES + 1])
def test_a_pipe_gets_the_shape_that_its_file_does(size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("publish - -o manifest", input=content_of(size))
    assert Path("manifest").read_bytes() == bytes(hw.publish(content_of(size)))


@pytest.mark.parametrize("rest", [0, 100, BLOCK_BYTES - 1000, 2 * BLOCK_BYTES - 1])
def test_pieces_with_default_symbols_join(rest):
    content = content_of(2 * BLOCK_BYTES + rest)
    pieces = [hw.publish(piece, blocks=2) for piece in (content[: 2 * BLOCK_BYTES], content[2 * BLOCK_BYTES :])]
    assert hw.Manifest.join(pieces) == hw.publish(content, blocks=2, symbols=512)


def test_a_last_piece_with_shorter_blocks_says_what_to_do():
    pieces = [hw.publish(content_of(size), blocks=2) for size in (2 * BLOCK_BYTES, BLOCK_BYTES + 1)]
    with pytest.raises(hw.InputError, match="publish every piece with symbols=512"):
        hw.Manifest.join(pieces)


def test_one_byte_in_the_longest_block_needs_one_generator():
    """Deriving all 131,072 in this group would outlast the test's time limit."""
    short = wire.Manifest.parse(bytes(hw.publish(b"!", group="modp3072")))
    manifest = load(replace(short, symbols=1 << 17))
    manifest.validate()
    decoder = hw.Decoder(manifest)
    assert decoder.add(hw.Encoder(manifest, b"!").packets()) == [hw.Verdict.ACCEPTED]
    assert decoder.read() == b"!"


def test_a_manifest_alone_makes_nobody_derive_generators():
    short = wire.Manifest.parse(bytes(hw.publish(b"!", group="modp3072")))
    manifest = load(replace(short, symbols=1 << 17, size=32 << 17))
    manifest.validate()
    assert hw.Decoder(manifest).add([os.urandom(100)]) == [hw.Verdict.MALFORMED]


@cases(["kfm/modp", "kfm/ristretto255", "kfm-trapdoor/modp", "kang/modp", "zhao/modp", "nsig", "hn", "bfkw"])
def test_a_forgery_in_the_padding_is_caught(case):
    swarm = Swarm.of(case, content_of(40))
    [packet] = swarm.encoder(seed=1).packets()
    assert swarm.is_honest(packet)
    for symbol in range(5):
        swarm.assert_verdict(swarm.forge(packet, symbol=symbol), hw.Verdict.POLLUTED)
    assert swarm.decode([packet]) == swarm.content
