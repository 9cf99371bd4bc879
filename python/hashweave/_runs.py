"""Work on a run of generations at a time, which one machine and a cluster do alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from hashweave import _arguments, _packets
from hashweave._coding import Decoder, Encoder
from hashweave._manifest import Manifest

MAX_EXTRA_PERCENT = 10_000


def with_extra(count: int, percent: Fraction) -> int:
    return count + math.ceil(count * percent / 100)


def generation_bytes(manifest: Manifest) -> int:
    return manifest.blocks * manifest.symbols * manifest.symbol_bytes


def generation_runs(manifest: Manifest, packets_each: int) -> Iterator[range]:
    """Runs of generations that have equally many blocks, and whose packets make one batch."""
    step = max(1, _packets.BATCH_BYTES // (packets_each * manifest.symbols * manifest.symbol_bytes))
    whole = manifest.size // generation_bytes(manifest)
    for first in range(0, whole, step):
        yield range(first, min(first + step, whole))
    if whole < manifest.generations:
        yield range(whole, manifest.generations)


def packets_lacking(decoder: Decoder, run: range) -> dict[int, int]:
    """How many more each unfinished generation needs."""
    return {g: gap for g in run if (gap := decoder.manifest.blocks_in(g) - decoder.rank(g))}


@dataclass(frozen=True)
class Encoding:
    extra: Fraction
    systematic: bool
    seed: int | None

    def runs(self, manifest: Manifest, source: _arguments.Readable, device: str | None) -> list[range]:
        """Refuses a wrong seed, device, size or copy of the manifest, even if there are no runs."""
        Encoder(manifest, source, seed=self.seed, device=device)
        return list(generation_runs(manifest, with_extra(manifest.blocks, self.extra)))

    def batches(
        self, manifest: Manifest, source: _arguments.Readable, device: str | None, run: range
    ) -> Iterator[memoryview]:
        """Each run takes the seed afresh, so its bytes depend on no other run.

        A pipe's generations go out one by one, since the next may be long in coming. The bytes are the same.
        """
        opened = _arguments.source(source)
        encoder = Encoder(manifest, opened, systematic=self.systematic, seed=self.seed, device=device)
        for part in run if opened.size is None else [run]:
            yield memoryview(encoder.packets(part, with_extra(manifest.blocks_in(run[0]), self.extra))._packets)
