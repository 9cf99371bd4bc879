"""Times two erasure codes from PyPI beside hashweave, on generations of the default size and on one thread.

usage: pip install raptorq reed-solomon-leopard; python bench/erasure_codes.py
Each makes 128 coded blocks from 128 blocks of a file, and rebuilds the file from coded blocks alone.
"""

import os
import statistics
import timeit
from collections.abc import Callable

import raptorq
import reed_solomon_leopard as leopard

import hashweave as hw

BLOCKS = 128
BLOCK_BYTES = 512 * 31
# With exactly as many packets as blocks, RaptorQ fails about once in 200 times.
RAPTORQ_SPARES = 2

Work = tuple[Callable[[], object], Callable[[], bytes]]


def with_leopard(content: bytes) -> Work:
    blocks = [content[start : start + BLOCK_BYTES] for start in range(0, len(content), BLOCK_BYTES)]
    coded = dict(enumerate(leopard.encode(blocks, BLOCKS)))

    def decode() -> bytes:
        restored = leopard.decode(BLOCKS, BLOCKS, {}, coded)
        return b"".join(restored[i] for i in range(BLOCKS))

    return lambda: leopard.encode(blocks, BLOCKS), decode


def with_raptorq(content: bytes) -> Work:
    def encode() -> list[bytes]:
        packets = raptorq.Encoder.with_defaults(content, BLOCK_BYTES).get_encoded_packets(BLOCKS + RAPTORQ_SPARES)
        return list(packets[BLOCKS:])

    coded = encode()

    def decode() -> bytes:
        decoder = raptorq.Decoder.with_defaults(len(content), BLOCK_BYTES)
        return bytes(next(filter(None, map(decoder.decode, coded))))

    return encode, decode


def with_hashweave(content: bytes) -> Work:
    manifest = hw.publish(content, device="cpu")

    def encode() -> hw.Packets:
        return hw.Encoder(manifest, content, device="cpu").packets()

    coded = encode()

    def decode() -> bytes:
        decoder = hw.Decoder(manifest, device="cpu")
        decoder.add(coded)
        return decoder.read()

    return encode, decode


def main() -> None:
    hw.set_num_threads(1)
    content = os.urandom(BLOCKS * BLOCK_BYTES)
    print(f"{'MB/s':<22}{'encode':>8}{'decode':>8}")
    for name, make in ("reed-solomon-leopard", with_leopard), ("raptorq", with_raptorq), ("hashweave", with_hashweave):
        encode, decode = make(content)
        if decode() != content:
            raise RuntimeError(f"{name} gave a wrong result")
        seconds = (statistics.median(timeit.repeat(work, number=1, repeat=31)) for work in (encode, decode))
        print(f"{name:<22}" + "".join(f"{len(content) / each / 1e6:>8.0f}" for each in seconds))


if __name__ == "__main__":
    main()
