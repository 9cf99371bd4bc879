"""Work on a run of generations at a time, which one machine and a cluster do alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from hashweave import _arguments, _native, _packets
from hashweave._coding import Decoder, Encoder
from hashweave._manifest import Manifest

MAX_EXTRA_PERCENT = 10_000


def with_extra(count: int, percent: Fraction) -> int:
    return count + math.ceil(count * percent / 100)


def file_options(
    device: str | None = None,
    seed: int | None = None,
    extra: Fraction = Fraction(0),
    progress: Callable[[int], object] | None = None,
) -> _native.FileOptions:
    return _native.FileOptions(
        _arguments.device(device),
        _arguments.optional_natural("seed", seed, bits=64),
        (lambda rank: with_extra(rank, extra)) if extra else None,
        progress,
        _packets.BATCH_BYTES,
    )


def generation_bytes(manifest: Manifest) -> int:
    return manifest.blocks * manifest.symbols * manifest.symbol_bytes


def generation_runs(manifest: Manifest, extra: Fraction = Fraction(0)) -> list[range]:
    """Runs of generations that have equally many blocks, and whose packets make one batch."""
    return [range(*run) for run in _native.encoding_runs(manifest._manifest, file_options("cpu", extra=extra))]


def packets_lacking(decoder: Decoder, run: range) -> dict[int, int]:
    """How many more each unfinished generation needs."""
    return {g: gap for g in run if (gap := decoder.manifest.blocks_in(g) - decoder.rank(g))}


@dataclass(frozen=True)
class Encoding:
    extra: Fraction
    systematic: bool
    seed: int

    def runs(self, manifest: Manifest, source: _arguments.Readable) -> list[range]:
        """Refuses a wrong seed, size or copy of the manifest, even if there are no runs."""
        Encoder(manifest, source, seed=self.seed, device="cpu")
        return generation_runs(manifest, self.extra)

    def packets(self, manifest: Manifest, source: _arguments.Readable, device: str | None, run: range) -> memoryview:
        """The bytes that `hashweave encode` writes for one run."""
        encoder = Encoder(manifest, source, systematic=self.systematic, seed=self.seed, device=device)
        return memoryview(encoder.packets(run, with_extra(manifest.blocks_in(run[0]), self.extra))._packets)
