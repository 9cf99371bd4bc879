"""An encoder or a decoder, worked by threads so that the event loop never waits for arithmetic."""

import asyncio
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import hashweave as hw
from hashweave import _native
from hashweave.swarm import _protocol


class Store:
    def __init__(self, coder: hw.Encoder | hw.Decoder) -> None:
        self.manifest = manifest = coder.manifest
        self.packet_bytes = manifest.max_packet_bytes
        self.frame_bytes = _protocol.packet_frame_limit(manifest)
        generations = range(manifest.generations)
        self.blocks = np.array([manifest.blocks_in(g) for g in generations], np.int32)
        # A copy, since asking the decoder would wait for the batch that it is verifying.
        self.ranks = self.blocks.copy()
        if isinstance(coder, hw.Decoder):
            self.ranks[:] = [coder.rank(g) for g in generations]
        self.complete = isinstance(coder, hw.Encoder) or coder.complete
        self._coder = coder
        self._unservable: set[int] = set()
        self._stop = _native.StopFlag()
        self._threads = ThreadPoolExecutor(2, "hashweave-swarm", self._stop.obey)  # one to mix and one to verify

    async def check_source(self) -> None:
        """A seeder reports a wrong file or a wrong block signature at its start, rather than to nobody later."""
        if isinstance(self._coder, hw.Encoder):
            checked = None if self.manifest.signature_bytes else range(min(1, self.manifest.generations))
            try:
                await asyncio.wrap_future(self._threads.submit(self._coder.validate, checked))
            except asyncio.CancelledError:
                await self.close()
                raise

    async def mix(self, generation: int, count: int) -> hw.Packets:
        """A downloader gives none for a finished generation whose block signatures are wrong in its manifest."""
        if generation not in self._unservable:
            try:
                return await asyncio.wrap_future(self._threads.submit(self._coder.packets, generation, count))
            except hw.ManifestError:
                if isinstance(self._coder, hw.Encoder):
                    raise
                self._unservable.add(generation)
        return hw.Packets()

    async def add(self, packets: list[bytes], generations: Collection[int]) -> tuple[list[hw.Verdict], dict[int, int]]:
        """The verdicts, and the ranks that rose."""
        decoder = self._coder
        assert isinstance(decoder, hw.Decoder)

        def work() -> tuple[list[hw.Verdict], dict[int, int], bool]:
            return decoder.add(packets), {g: decoder.rank(g) for g in generations}, decoder.complete

        verdicts, ranks, self.complete = await asyncio.wrap_future(self._threads.submit(work))
        risen = {g: rank for g, rank in ranks.items() if rank > self.ranks[g]}
        self.ranks[list(risen)] = list(risen.values())
        return verdicts, risen

    async def close(self) -> None:
        """Stops the calls under way and waits for them, after which the decoder may be closed."""
        self._stop.set()
        await asyncio.to_thread(self._threads.shutdown)
