from __future__ import annotations

import enum
import functools
import io
import mmap
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, TypeVar

from hashweave import _arguments, _memory, _native, _progress
from hashweave._display import html_gauges, html_summary
from hashweave._errors import InputError
from hashweave._manifest import Manifest
from hashweave._packets import BATCH_BYTES, Packets

PacketsLike = Iterable[_arguments.Buffer] | _arguments.Buffer
_Result = TypeVar("_Result")


class Verdict(enum.Enum):
    """What became of a packet. Only ACCEPTED is true, so `all(verdicts)` means what it seems to."""

    ACCEPTED = 0
    """Verified; a recoder or decoder also found it new, and kept it."""
    REDUNDANT = 1
    """Adds nothing to what is held, and may be valid or not."""
    POLLUTED = 2
    """Well formed, but not a combination of the file's blocks."""
    MALFORMED = 3
    """Cannot be parsed, holds a value out of range, or has only zero coefficients."""
    FOREIGN = 4
    """Names another file."""

    def __bool__(self) -> bool:
        return self is Verdict.ACCEPTED


_VERDICTS = list(Verdict)


def _each_packet(packets: Any) -> Iterable[Any]:
    """A lone buffer of bytes counts as one packet."""
    if isinstance(packets, list | tuple | Packets):
        return packets
    if isinstance(packets, str | io.IOBase) or not isinstance(packets, Iterable | mmap.mmap):
        raise InputError(
            f"packets must be an iterable of bytes, not {type(packets).__name__}; PacketReader reads a file"
        )
    is_row_of_bytes = getattr(packets, "ndim", None) == 1 and getattr(packets, "itemsize", None) == 1
    if not isinstance(packets, _arguments.Buffer | mmap.mmap) and not is_row_of_bytes:
        return packets
    if _native.holds_several_packets(_arguments.contiguous("a packet", packets)):
        raise InputError("these bytes are a whole packet file, not one packet: read it with PacketReader")
    return [packets]


def _batches(packets: PacketsLike, *, always_cut: bool = False) -> Iterator[Sized]:
    """If the iterable raises, the packets that it has given are still yielded first."""
    if isinstance(packets, Packets) and not always_cut:
        yield packets._packets
        return
    batch, size = [], 0
    try:
        for packet in _each_packet(packets):
            # A copy unless it is bytes already: a generator may fill one buffer again and again.
            batch.append(packet if isinstance(packet, bytes) else bytes(_arguments.contiguous("a packet", packet)))
            size += len(batch[-1]) + 128  # what a packet costs to hold and to judge, however short
            if size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except GeneratorExit:
        raise
    except BaseException:
        if batch:
            yield batch
        raise
    yield batch


def _each_batch(call: Callable[[object], _Result], packets: PacketsLike, progress: _progress.Progress) -> list[_Result]:
    if progress is None:  # a context manager would show in the time of a single packet
        return [call(batch) for batch in _batches(packets)]
    total = len(packets) if isinstance(packets, Sized) and not isinstance(packets, _arguments.Buffer) else None
    results, done = [], 0
    with _progress.reporter(progress, "verify", total, " packets") as report:
        for batch in _batches(packets, always_cut=report is not None):
            results.append(call(batch))
            done += len(batch)
            if report and batch:
                report(done)
    return results


def _judge(judge: Callable[[object], bytes], packets: PacketsLike, progress: _progress.Progress) -> list[Verdict]:
    return [_VERDICTS[code] for codes in _each_batch(judge, packets, progress) for code in codes]


class _Sender:
    manifest: Manifest

    def _start_sending(self, seed: int | None) -> int | None:
        self._seed = _arguments.optional_natural("seed", seed, bits=64)
        self._calls = 0
        return self._seed

    def _seed_of_copy(self) -> int | None:
        """Repeatable, but never a repeat of what has been sent."""
        return None if self._seed is None else (self._seed + self._calls * 0x9E3779B97F4A7C15) % 2**64

    def _generations(self, generation: int | range | None) -> range:
        if isinstance(generation, range | None):
            return range(self.manifest.generations) if generation is None else generation
        only = _arguments.natural("generation", generation)
        return range(only, only + 1)

    def _packets(
        self, sender: _native.Encoder | _native.Receiver, generation: int | range | None, count: int | None, out: Any
    ) -> Packets:
        if out is not None and _memory.is_on_gpu(out):
            output = _memory.gpu_output(out)
            made = self._packets(sender, generation, count, _memory.host_room_like(out))
            output.append(made._packets)
            return made
        count = _arguments.optional_natural("count", count)
        wanted = self._generations(generation)
        packets = None if out is None else _native.Packets.into(_arguments.writable("out", out))
        for run in filter(None, [wanted] if wanted.step == 1 else map(self._generations, wanted)):
            first, last = (_arguments.natural("generation", end) for end in (run[0], run[-1]))
            self._calls += 1
            packets = sender.packets(first, last + 1, count, packets)
        return Packets(() if packets is None else packets)


def _native_manifest(manifest: Manifest) -> _native.Manifest:
    return _arguments.instance("the manifest", manifest, Manifest)._manifest


def verify(
    manifest: Manifest, packets: PacketsLike, *, device: str | None = None, progress: _progress.Progress = None
) -> list[Verdict]:
    """Checks every packet, with no state: ACCEPTED means valid, and none is REDUNDANT.

    `progress` is True for a bar, or is told the packets done.
    """
    judge = functools.partial(_native.verify, _native_manifest(manifest), _arguments.device(device))
    return _judge(judge, packets, progress)


class Encoder(_Sender):
    """Makes packets from the published file, given as a path, a buffer or a GPU array.

    A `systematic` encoder sends each generation's blocks as they are, once, and random combinations after that.
    A `seed` makes the coefficients repeatable; they come from the OS otherwise.
    """

    def __init__(
        self,
        manifest: Manifest,
        source: _arguments.Readable,
        *,
        systematic: bool = False,
        seed: int | None = None,
        device: str | None = None,
    ) -> None:
        self.manifest = manifest
        self._device, self._systematic = _arguments.device(device), bool(systematic)
        self._encoder = _native.Encoder(
            _native_manifest(manifest),
            _arguments.source(source),
            self._device,
            self._start_sending(seed),
            self._systematic,
        )
        self._source = _arguments.anchored(source)

    def __reduce__(self) -> tuple[Any, ...]:
        options: dict[str, Any] = {
            "systematic": self._systematic,
            "seed": self._seed_of_copy(),
            "device": self._device.name,
        }
        return functools.partial(Encoder, **options), (self.manifest, _arguments.picklable(self._source))

    def packets(self, generation: int | range | None = None, count: int | None = None, *, out: Any = None) -> Packets:
        """`count` new packets for each generation; by default, for all generations, as many as each has blocks.

        With `out`, they are written end to end into that buffer or GPU array, and `nbytes` says how far they reach.
        """
        return self._packets(self._encoder, generation, count, out)

    def validate(self, generation: int | range | None = None) -> None:
        """Checks now that the source and the blocks' signatures fit the manifest, by default in all generations.

        Otherwise each generation is checked when its first packet is made.
        """
        for one in self._generations(generation):
            self._encoder.validate(_arguments.natural("generation", one), one + 1)


def _spilling(memory_bytes: int | None, directory: _arguments.Path | None) -> _native.SpillOptions:
    folder = b"" if directory is None else _arguments.path(directory)
    return _native.SpillOptions(_arguments.optional_natural("memory_bytes", memory_bytes), folder)


def tally(counts: list[int]) -> Counter[Verdict]:
    return +Counter(dict(zip(_VERDICTS, counts, strict=True)))


class _Receiver(_Sender):
    """Packets beyond `memory_bytes` (128 MiB) go to a file in `spill_directory`: by default beside a decoder's output,
    or else in the system's temporary one."""

    _options: dict[str, Any]

    def __init__(self, manifest: Manifest, receiver: _native.Receiver) -> None:
        self.manifest = manifest
        self._receiver = receiver

    def add(self, packets: PacketsLike, *, progress: _progress.Progress = None) -> list[Verdict]:
        """Verifies packets and keeps the new ones. Gives one verdict each. `progress` is as for `verify`.

        A bad packet never raises. A manifest that turns out to be wrong raises ManifestError. If the iterable raises,
        the packets that it had given are added first.
        """
        return _judge(self._receiver.add, packets, progress)

    def offer(self, packets: PacketsLike, *, progress: _progress.Progress = None) -> Counter[Verdict]:
        """As `add`, but a packet may wait unchecked until its generation has enough, or until `flush`.

        That is many times faster if they are shuffled. Counts the verdicts reached in this call.
        """
        return sum(map(tally, _each_batch(self._receiver.offer, packets, progress)), Counter())

    def flush(self) -> Counter[Verdict]:
        """Judges the packets that `offer` left waiting. `add` does so too."""
        return tally(self._receiver.flush())

    def packets(self, generation: int | range | None = None, count: int | None = None, *, out: Any = None) -> Packets:
        """`count` new packets for each generation with anything held; by default, as many as its rank.

        `out` is as for an Encoder.
        """
        return self._packets(self._receiver, generation, count, out)

    def _snapshot(self) -> Packets:
        self.flush()
        return Packets(self._receiver.snapshot())

    def rank(self, generation: int) -> int:
        """The independent packets accepted for a generation."""
        return self._receiver.rank(_arguments.natural("generation", generation))

    def take_filled(self) -> list[int]:
        """The generations whose rank has become full since the last call."""
        return self._receiver.take_filled()

    def _ranks_and_blocks(self) -> tuple[list[int], list[int]]:
        generations = range(self.manifest.generations)
        return list(map(self.rank, generations)), list(map(self.manifest.blocks_in, generations))

    def __repr__(self) -> str:
        ranks, blocks = self._ranks_and_blocks()
        return f"<{type(self).__name__} of {self.manifest.id[:12]}: rank {sum(ranks)} of {sum(blocks)}>"

    def _repr_html_(self) -> str:
        ranks, blocks = self._ranks_and_blocks()
        facts = {
            "manifest": self.manifest.id,
            "device": self._options["device"],
            "rank": f"{sum(ranks):,} of {sum(blocks):,}",
            "full generations": f"{sum(map(int.__eq__, ranks, blocks)):,} of {len(ranks):,}",
        }
        return html_summary(type(self).__name__, facts) + html_gauges(ranks, blocks)


class Recoder(_Receiver):
    """A relay: mixes verified packets into new ones without decoding them. `seed` is as for an Encoder."""

    def __init__(
        self,
        manifest: Manifest,
        *,
        seed: int | None = None,
        device: str | None = None,
        memory_bytes: int | None = None,
        spill_directory: _arguments.Path | None = None,
    ) -> None:
        chosen = _arguments.device(device)
        self._options = {"device": chosen.name, "memory_bytes": memory_bytes}
        self._recoder = _native.Recoder(
            _native_manifest(manifest), chosen, self._start_sending(seed), _spilling(memory_bytes, spill_directory)
        )
        self._released: set[int] = set()
        super().__init__(manifest, self._recoder)

    def __reduce__(self) -> tuple[Any, ...]:
        make = functools.partial(Recoder, seed=self._seed_of_copy(), **self._options)
        return make, (self.manifest,), (self._snapshot(), self._released)

    def __setstate__(self, state: tuple[Packets, set[int]]) -> None:
        self.add(state[0])
        for generation in state[1]:
            self.release(generation)

    def release(self, generation: int) -> None:
        """Frees a generation for good: it gives no more packets, and those that arrive for it are REDUNDANT."""
        self._recoder.release(_arguments.natural("generation", generation))
        self._released.add(generation)


class Decoder(_Receiver):
    """Rebuilds the file: in memory, or at the path `output`, where it appears only once it is complete.

    `output` may also be a writable buffer or a GPU array, which gets each generation once it has matched its digest.

    With `resume`, progress stays in hidden files beside the output until then, and a later decoder of the same
    manifest and output starts from it, after checking it all again.
    """

    def __init__(
        self,
        manifest: Manifest,
        *,
        output: _arguments.Path | _arguments.Buffer | _native.Output | None = None,
        resume: bool = False,
        device: str | None = None,
        memory_bytes: int | None = None,
        spill_directory: _arguments.Path | None = None,
    ) -> None:
        native, chosen = _native_manifest(manifest), _arguments.device(device)
        spilling = _spilling(memory_bytes, spill_directory)
        if isinstance(output, str | os.PathLike):
            path = _arguments.path(output)
            output = _native.Output.resumable_file(path, native.id) if resume else _native.Output.file(path)
        elif resume:
            raise InputError("a decoder can only resume with an output that is a path")
        elif _memory.is_on_gpu(output):
            output = _memory.gpu_output(output)
        elif not isinstance(output, _native.Output | None):
            output = _native.Output.memory(_arguments.writable("an output that is not a path", output))
        self._has_output = output is not None
        self._options = {"device": chosen.name, "memory_bytes": memory_bytes}
        self._start_sending(None)
        self._decoder = _native.Decoder(native, output, chosen, spilling)
        super().__init__(manifest, self._decoder)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._has_output:
            raise InputError("a decoder that writes to an output cannot be copied")
        return functools.partial(Decoder, **self._options), (self.manifest,), self._snapshot()

    def __setstate__(self, held: Packets) -> None:
        self.add(held)

    def __enter__(self) -> Decoder:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Saves the unfinished generations' packets if it can resume, and lets go of its memory and its files."""
        self._decoder.close()

    @property
    def complete(self) -> bool:
        """Whether every generation has been decoded, has matched its digest and has been stored."""
        return self._decoder.complete()

    def read(self, generation: int | None = None) -> bytes:
        """The file, once it is complete, unless it went to an output; or one finished generation."""
        return self._decoder.read(_arguments.optional_natural("generation", generation))
