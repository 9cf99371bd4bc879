"""Publishing and encoding: a task takes a run of generations."""

import hashlib
import itertools
import math
import secrets
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

import hashweave as hw
from distributed import Client
from hashweave import _arguments
from hashweave._progress import Progress
from hashweave._runs import MAX_EXTRA_PERCENT, Encoding, generation_bytes
from hashweave.distributed._job import Job, check_client
from hashweave.distributed._output import Draft, SharedOutput, Stored
from hashweave.distributed._ranges import cut, run_bytes
from hashweave.distributed._storage import SharedInput
from hashweave.distributed._worker import Context

_KEYLESS_SCHEME = "kfm"


def _publish(source: SharedInput, symbols: int | None, context: Context, piece: range) -> hw.Manifest:
    shape = context.manifest
    [content] = source.read([(piece.start, len(piece))])
    return hw.publish(content, group=shape.group, blocks=shape.blocks, symbols=symbols, device=context.device)


def publish(
    client: Client,
    source: _arguments.Path,
    *,
    scheme: str | hw.schemes.Scheme | None = None,
    key: hw.Key | _arguments.Path | None = None,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> hw.Manifest:
    """`hashweave.publish` of a file, with the same options and result.

    A key stays in this process: it signs a "kfm" manifest here, and every other scheme does all its work here.
    """
    check_client(client)
    shared = SharedInput.of(source)
    if not isinstance(key, hw.Key | None):
        key = hw.Key.load(key)
    if scheme not in (None, _KEYLESS_SCHEME) or (key is not None and key.scheme != _KEYLESS_SCHEME):
        return hw.publish(source, scheme=scheme, key=key, device=device, progress=progress, **options)

    shape = hw.publish(b"", device="cpu", **options)  # checks the options, and carries them to the workers
    pieces = cut(shared.size, generation_bytes(shape))
    symbols = options.get("symbols") if len(pieces) == 1 else shape.symbols  # a small file may get shorter blocks
    with Job(client, shape, device, threads) as job:
        parts = job.gather(partial(_publish, shared, symbols), pieces, len, progress)
    shared.require_unchanged()
    manifest = hw.Manifest.join(parts) if parts else shape
    return manifest if key is None else manifest.sign(key)


@dataclass(frozen=True)
class _Sending:
    source: SharedInput
    output: SharedOutput
    encoding: Encoding

    def packets(self, context: Context, run: range) -> memoryview:
        return self.encoding.packets(context.manifest, self.source.checked(), context.device, run)


@dataclass(frozen=True)
class _Placed:
    run: range
    offset: int


def _measure(sending: _Sending, context: Context, run: range) -> int:
    return sending.packets(context, run).nbytes


def _encode(sending: _Sending, context: Context, placed: _Placed) -> Stored:
    return sending.output.store(placed.offset, sending.packets(context, placed.run))


def _encode_aside(sending: _Sending, context: Context, run: range) -> tuple[int, bytes]:
    """The length of the run's packets, and their digest."""
    packets = sending.packets(context, run)
    sending.output.set_aside(f"run-{run.start}", packets)
    return packets.nbytes, hashlib.sha256(packets).digest()


def _place(output: SharedOutput, _: Context, placed: _Placed) -> None:
    output.store(placed.offset, output.take_back(f"run-{placed.run.start}"))


def _percent(extra: object) -> Fraction:
    if not isinstance(extra, Real) or not math.isfinite(extra) or not 0 <= float(extra) <= MAX_EXTRA_PERCENT:
        raise hw.InputError(f"extra must be a percentage from 0 to {MAX_EXTRA_PERCENT}, not {extra!r}")
    return Fraction(str(extra))


def encode(
    client: Client,
    manifest: hw.Manifest,
    source: _arguments.Path,
    output: _arguments.Path,
    *,
    extra: float | Fraction = 0,
    systematic: bool = False,
    seed: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> None:
    """Writes a packet file with just enough packets to decode the file, plus `extra` percent in each generation.

    With a `seed`, its bytes are the same on any cluster as from `hashweave encode` on one machine.
    """
    shared = SharedInput.of(source)
    # There is always a seed, so that a task that runs twice writes the same bytes.
    encoding = Encoding(_percent(extra), bool(systematic), secrets.randbits(64) if seed is None else seed)
    runs = encoding.runs(manifest, source)
    size_of = partial(run_bytes, manifest)
    with Draft(output, [shared]) as draft, Job(client, manifest, device, threads) as job:
        sending = _Sending(shared, draft.shared, encoding)
        if manifest.depth is None:
            # In a field, whole generations all take as many bytes as the first.
            [each] = job.gather(partial(_measure, sending), [range(1)]) if len(runs) > 1 else [0]
            places = [_Placed(run, run.start * each) for run in runs]
            stored = job.gather(partial(_encode, sending), places, lambda placed: size_of(placed.run), progress)
        else:
            # Over the integers, a packet's length depends on its content.
            made = job.gather(partial(_encode_aside, sending), runs, size_of, progress)
            offsets = list(itertools.accumulate((length for length, _ in made), initial=0))
            job.gather(partial(_place, draft.shared), list(map(_Placed, runs, offsets)))
            stored = [Stored(range(offsets[i], offsets[i + 1]), digest) for i, (_, digest) in enumerate(made)]
        draft.commit(stored)
