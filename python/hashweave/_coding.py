from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Iterable, Iterator

from hashweave import _arguments, _native
from hashweave._errors import InputError
from hashweave._manifest import Manifest
from hashweave._packets import BATCH_BYTES, Packets

PacketsLike = Iterable[_arguments.Buffer] | _arguments.Buffer


class Verdict(enum.Enum):
    """What became of a packet. Only ACCEPTED is true, so `all(verdicts)` means what it seems to."""

    ACCEPTED = 0
    """Verified; a recoder or decoder also found it new, and kept it."""
    REDUNDANT = 1
    """Adds nothing to what is held, so dropped unchecked."""
    POLLUTED = 2
    """Well formed, but not a combination of the file's blocks."""
    MALFORMED = 3
    """Cannot be parsed, holds a value out of range, or has only zero coefficients."""
    FOREIGN = 4
    """Names another file."""

    def __bool__(self) -> bool:
        return self is Verdict.ACCEPTED


_VERDICTS = list(Verdict)


def _batches(packets: PacketsLike) -> Iterator[object]:
    if isinstance(packets, Packets):
        yield packets._packets
        return
    if isinstance(packets, bytes | bytearray | memoryview):
        packets = [packets]
    if isinstance(packets, str) or not isinstance(packets, Iterable):
        raise InputError(
            f"packets must be an iterable of bytes, not {type(packets).__name__}; PacketReader reads a file"
        )
    batch, size = [], 0
    for packet in packets:
        # A copy unless it is bytes already: a generator may fill one buffer again and again.
        batch.append(packet if isinstance(packet, bytes) else bytes(_arguments.contiguous("a packet", packet)))
        size += len(batch[-1])
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _judge(judge: Callable[[object], bytes], packets: PacketsLike) -> list[Verdict]:
    return [_VERDICTS[code] for batch in _batches(packets) for code in judge(batch)]


def _packets(
    sender: _native.Encoder | _native.Recoder, manifest: Manifest, generation: int | range | None, count: int | None
) -> Packets:
    count = _arguments.optional_natural("count", count)
    wanted = range(manifest.generations) if generation is None else generation
    if not isinstance(wanted, range):
        only = _arguments.natural("generation", wanted)
        wanted = range(only, only + 1)
    if not wanted:
        return Packets()
    if wanted.step != 1:
        return Packets(packet for one in wanted for packet in _packets(sender, manifest, one, count))
    return Packets(
        sender.packets(
            _arguments.natural("generation", wanted.start), _arguments.natural("generation", wanted[-1]) + 1, count
        )
    )


def _native_manifest(manifest: Manifest) -> _native.Manifest:
    return _arguments.instance("the manifest", manifest, Manifest)._manifest


def verify(manifest: Manifest, packets: PacketsLike, *, device: str | None = None) -> list[Verdict]:
    """Checks every packet, with no state: ACCEPTED means valid, and none is REDUNDANT."""
    return _judge(functools.partial(_native.verify, _native_manifest(manifest), _arguments.device(device)), packets)


class Encoder:
    """Makes packets from the published file, given as a path or a buffer.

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
        self._encoder = _native.Encoder(
            _native_manifest(manifest),
            _arguments.source(source),
            _arguments.device(device),
            _arguments.optional_natural("seed", seed, bits=64),
            bool(systematic),
        )

    def packets(self, generation: int | range | None = None, count: int | None = None) -> Packets:
        """`count` new packets for each generation; by default, for all generations, as many as each has blocks."""
        return _packets(self._encoder, self.manifest, generation, count)


class _Receiver:
    def __init__(self, manifest: Manifest, receiver: _native.Receiver) -> None:
        self.manifest = manifest
        self._receiver = receiver

    def add(self, packets: PacketsLike) -> list[Verdict]:
        """Verifies packets and keeps the new ones. Gives one verdict each.

        A bad packet never raises. A manifest that turns out to be wrong raises ManifestError.
        """
        return _judge(self._receiver.add, packets)

    def rank(self, generation: int) -> int:
        """The independent packets accepted for a generation."""
        return self._receiver.rank(_arguments.natural("generation", generation))

    def take_filled(self) -> list[int]:
        """The generations whose rank has become full since the last call."""
        return self._receiver.take_filled()


class Recoder(_Receiver):
    """A relay: mixes verified packets into new ones without decoding them. `seed` is as for an Encoder."""

    def __init__(self, manifest: Manifest, *, seed: int | None = None, device: str | None = None) -> None:
        seed = _arguments.optional_natural("seed", seed, bits=64)
        self._recoder = _native.Recoder(_native_manifest(manifest), _arguments.device(device), seed)
        super().__init__(manifest, self._recoder)

    def packets(self, generation: int | range | None = None, count: int | None = None) -> Packets:
        """`count` new packets for each generation with anything held; by default, as many as its rank."""
        return _packets(self._recoder, self.manifest, generation, count)

    def release(self, generation: int) -> None:
        """Frees a generation for good: it gives no more packets, and those that arrive for it are REDUNDANT."""
        self._recoder.release(_arguments.natural("generation", generation))


class Decoder(_Receiver):
    """Rebuilds the file: in memory, or at the path `output`, where it appears only once it is complete."""

    def __init__(
        self, manifest: Manifest, *, output: _arguments.Path | _native.Output | None = None, device: str | None = None
    ) -> None:
        if not isinstance(output, _native.Output | None):
            output = _native.Output.file(_arguments.path(output))
        self._decoder = _native.Decoder(_native_manifest(manifest), output, _arguments.device(device))
        super().__init__(manifest, self._decoder)

    @property
    def complete(self) -> bool:
        """Whether every generation has been decoded, has matched its digest and has been stored."""
        return self._decoder.complete()

    def read(self) -> bytes:
        """The file, once it is complete, unless it went to an output."""
        return self._decoder.read()
