from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

from hashweave import _arguments, _memory, _native
from hashweave._display import html_summary, size_text
from hashweave._manifest import Manifest

BATCH_BYTES = 32 << 20
"""How much goes to the library in one call: enough to fill a GPU, and to spread the cost of a check thin."""


class Packets(Sequence[bytes]):
    """A batch of packets, each in wire form. `bytes(batch)` is the content of a packet file."""

    def __init__(self, packets: Iterable[_arguments.Buffer] | _native.Packets = ()) -> None:
        if not isinstance(packets, _native.Packets):
            packets = _native.Packets(_arguments.contiguous("a packet", packet) for packet in packets)
        self._packets: _native.Packets = packets

    @classmethod
    def view(cls, buffer: Any) -> Packets:
        """Whole packets that lie end to end in a buffer, which must not change while they are in use.

        Nothing is copied, so a GPU reads pinned memory directly. Packets in a GPU array are copied to the host.
        """
        if _memory.is_on_gpu(buffer):
            return cls(_native.Packets.read(_memory.gpu_source(buffer)))
        return cls(_native.Packets.view(_arguments.contiguous("the buffer", buffer)))

    @property
    def nbytes(self) -> int:
        """The size of them all."""
        return memoryview(self._packets).nbytes

    def __len__(self) -> int:
        return len(self._packets)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> Packets: ...
    def __getitem__(self, index: int | slice) -> bytes | Packets:
        chosen = range(len(self))[index]
        return self._packets[chosen] if isinstance(chosen, int) else Packets(self._packets[i] for i in chosen)

    def generations(self) -> list[int]:
        """The one that each packet names."""
        return self._packets.generations()

    def __add__(self, other: Iterable[_arguments.Buffer]) -> Packets:
        return Packets(itertools.chain(self, other))

    def __radd__(self, other: Iterable[_arguments.Buffer]) -> Packets:
        return Packets(itertools.chain(other, self))

    def __bytes__(self) -> bytes:
        return bytes(self._packets)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Packets) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return Packets, (list(self),)

    def __repr__(self) -> str:
        return f"<{len(self)} packets, {self.nbytes} bytes>"

    def _repr_html_(self) -> str:
        size = self.nbytes
        facts = {
            "count": f"{len(self):,}",
            "size": size_text(size),
            "mean size": size_text(size / len(self)) if self else None,
        }
        return html_summary("Packets", facts)


class PacketReader:
    """Yields, in batches, the manifest's packets in a packet file or a buffer. They have not been verified.

    Damage loses only the packets that it hit.
    """

    def __init__(self, manifest: Manifest, source: _arguments.Readable) -> None:
        native = _arguments.instance("the manifest", manifest, Manifest)._manifest
        self._reader = _native.PacketReader(native, _arguments.source(source))
        self._made_from = manifest, _arguments.anchored(source)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads from the start."""
        return PacketReader, (self._made_from[0], _arguments.picklable(self._made_from[1]))

    def __iter__(self) -> Iterator[Packets]:
        ended = False
        while not ended:
            packets, ended = self._reader.read(BATCH_BYTES)
            if len(packets):
                yield Packets(packets)

    @property
    def bytes_read(self) -> int:
        return self._reader.bytes_read

    @property
    def diagnosis(self) -> str:
        """At the end, why bytes were skipped, if that is known: a file of another kind or version, or one altered."""
        return self._reader.diagnosis

    @property
    def foreign_packets(self) -> int:
        """Packets of other files, which are passed over."""
        return self._reader.foreign_packets

    @property
    def skipped_bytes(self) -> int:
        """Bytes in no packet that was yielded: junk, cut packets and foreign ones."""
        return self._reader.skipped_bytes
