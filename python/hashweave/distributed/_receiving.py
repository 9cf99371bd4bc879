"""Verifying and decoding.

A generation's packets may lie anywhere, so decoding takes two passes. The first notes where each piece's packets are.
In the second, a task takes a run of generations, and offers their packets in the batches that one machine would.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

import hashweave as hw
from distributed import Client
from hashweave import _arguments
from hashweave._progress import Progress
from hashweave._runs import generation_bytes, packets_lacking
from hashweave.distributed._job import Job
from hashweave.distributed._output import Draft, SharedOutput, Stored
from hashweave.distributed._ranges import cut, run_bytes
from hashweave.distributed._scanning import Findings, Piece, diagnose
from hashweave.distributed._storage import SharedInput
from hashweave.distributed._worker import Context

Paths = _arguments.Path | Iterable[_arguments.Path]

_STRETCH = np.dtype([("run", "u4"), ("piece", "u4"), ("offset", "u8"), ("length", "u4"), ("count", "u4")])
"""Packets of one length, end to end, for one run of generations. A file in order needs one or two for a piece."""


@dataclass(frozen=True)
class Report:
    """What became of the packet files' content. `skipped_bytes` and `diagnosis` are as on a PacketReader."""

    verdicts: Counter[hw.Verdict]
    skipped_bytes: int
    diagnosis: str
    lacking: dict[int, int]
    """After `decode`, how many more packets each unfinished generation needs. If there are any, no file was written."""


def _sources(packets: Paths) -> list[SharedInput]:
    if isinstance(packets, str | bytes) or not isinstance(packets, Iterable):
        packets = [packets]
    return [SharedInput.of(path) for path in packets]


def _pieces(sources: Iterable[SharedInput]) -> list[Piece]:
    return [piece for source in sources for piece in Piece.all_of(source)]


def _for_receivers(manifest: hw.Manifest) -> hw.Manifest:
    return _arguments.instance("the manifest", manifest, hw.Manifest).for_receivers()


def _report(
    manifest: hw.Manifest,
    pieces: Sequence[Piece],
    findings: Sequence[Findings],
    verdicts: Counter[hw.Verdict],
    lacking: dict[int, int],
) -> Report:
    foreign = Counter({hw.Verdict.FOREIGN: sum(found.foreign_packets for found in findings)})
    skipped = sum(found.skipped_bytes for found in findings)
    return Report(verdicts + foreign, skipped, diagnose(manifest, pieces, findings), lacking)


def _verify(context: Context, piece: Piece) -> tuple[Findings, Counter[hw.Verdict]]:
    packets, findings, _ = piece.scan(context.manifest)
    return findings, Counter(hw.verify(context.manifest, packets, device=context.device))


def verify(
    client: Client,
    manifest: hw.Manifest,
    packets: Paths,
    *,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Report:
    """Checks every packet in one packet file or several."""
    sources = _sources(packets)
    pieces = _pieces(sources)
    with Job(client, _for_receivers(manifest), device, threads) as job:
        results = job.gather(_verify, pieces, lambda piece: len(piece.span), progress)
    for source in sources:
        source.require_unchanged()
    verdicts = sum((tally for _, tally in results), Counter[hw.Verdict]())
    return _report(manifest, pieces, [findings for findings, _ in results], verdicts, {})


def _locate(run_length: int, context: Context, piece: Piece) -> tuple[Findings, NDArray[np.void]]:
    _, findings, places = piece.scan(context.manifest)
    stretches: list[tuple[int, int, int, int, int]] = []
    follower = None
    for offset, length, generation in places:
        run = generation // run_length
        if (run, offset, length) == follower:
            stretches[-1] = (*stretches[-1][:-1], stretches[-1][-1] + 1)
        else:
            stretches.append((run, 0, offset, length, 1))
        follower = run, offset + length, length
    return findings, np.array(stretches, _STRETCH)


@dataclass(frozen=True)
class _Run:
    generations: range
    stretches: NDArray[np.void]
    sources: dict[int, SharedInput]
    """By piece."""


@dataclass(frozen=True)
class _Outcome:
    tallies: dict[int, Counter[hw.Verdict]]
    """By the piece in which the verdicts were reached."""
    late: Counter[hw.Verdict]
    """On packets that were still waiting for others at the end."""
    lacking: dict[int, int]
    stored: Stored | None


def _decode(output: SharedOutput, context: Context, run: _Run) -> _Outcome:
    manifest = context.manifest
    with hw.Decoder(manifest, device=context.device) as decoder:
        tallies = {}
        for piece, stretches in itertools.groupby(run.stretches.tolist(), lambda stretch: stretch[1]):
            spans = ((offset + i * length, length) for _, _, offset, length, count in stretches for i in range(count))
            tallies[piece] = decoder.offer(hw.Packets(run.sources[piece].read(spans)))
        late = decoder.flush()
        lacking = packets_lacking(decoder, run.generations)
        if lacking:
            return _Outcome(tallies, late, lacking, None)
        content = b"".join(map(decoder.read, run.generations))
    return _Outcome(tallies, late, {}, output.store(run.generations.start * generation_bytes(manifest), content))


def _runs(generations: Sequence[range], pieces: Sequence[Piece], located: Sequence[NDArray[np.void]]) -> list[_Run]:
    for number, stretches in enumerate(located):
        stretches["piece"] = number
    everything = np.concatenate([np.empty(0, _STRETCH), *located])
    everything = everything[np.argsort(everything["run"], kind="stable")]
    shares = np.split(everything, np.searchsorted(everything["run"], np.arange(1, len(generations))))
    return [
        _Run(run, share, {number: pieces[number].source for number in np.unique(share["piece"]).tolist()})
        for run, share in zip(generations, shares, strict=False)
    ]


def decode(
    client: Client,
    manifest: hw.Manifest,
    packets: Paths,
    output: _arguments.Path,
    *,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Report:
    """Rebuilds the file from one packet file or several, dropping bad packets. With too few, it writes nothing."""
    sources, manifest = _sources(packets), _for_receivers(manifest)
    pieces, unit = _pieces(sources), generation_bytes(manifest)
    generations = [range(span.start // unit, -(-span.stop // unit)) for span in cut(manifest.size, unit)]
    with Draft(output, sources) as draft, Job(client, manifest, device, threads) as job:
        located = job.gather(partial(_locate, max(map(len, generations), default=1)), pieces)
        runs = _runs(generations, pieces, [stretches for _, stretches in located])
        outcomes = job.gather(
            partial(_decode, draft.shared), runs, lambda run: run_bytes(manifest, run.generations), progress
        )
        lacking = {generation: gap for outcome in outcomes for generation, gap in outcome.lacking.items()}
        if not lacking:
            draft.commit([outcome.stored for outcome in outcomes if outcome.stored])

    # One machine stops reading after the piece that completes the file, so later ones are not counted.
    tallies = [pair for outcome in outcomes for pair in outcome.tallies.items()]
    first_end = next((number for number, piece in enumerate(pieces) if not piece.span), 0)
    last_useful = max((number for number, tally in tallies if tally[hw.Verdict.ACCEPTED]), default=first_end)
    read = len(pieces) if lacking else last_useful + 1
    counted = [tally for number, tally in tallies if number < read] + [outcome.late for outcome in outcomes]
    return _report(manifest, pieces, [found for found, _ in located[:read]], sum(counted, Counter()), lacking)
