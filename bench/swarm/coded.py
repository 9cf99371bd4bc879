"""A scenario on hashweave. The peers share one process, and talk over TCP."""

import asyncio
import contextlib
import math
import time

from scenario import HOST, POLL_SECONDS, Outcome, Scenario

import hashweave as hw
from hashweave.swarm import Address, Peer

SYMBOL_BYTES = 31


class Polluter(hw.Encoder):
    def packets(
        self, generation: int | range | None = None, count: int | None = None, *, out: object = None
    ) -> hw.Packets:
        # The lowest bit of the last symbol, which leaves the packet well formed.
        return hw.Packets(p[:-32] + bytes([p[-32] ^ 1]) + p[-31:] for p in super().packets(generation, count, out=out))


async def _run(scenario: Scenario, generation_blocks: int) -> Outcome:
    content = scenario.content()
    symbols = math.ceil(scenario.size / scenario.blocks / SYMBOL_BYTES)
    manifest = hw.publish(content, blocks=generation_blocks, symbols=symbols)
    outcome = Outcome([], 0)
    known: list[Address] = []

    async def start(stack: contextlib.AsyncExitStack, coder: hw.Encoder | hw.Decoder) -> Peer:
        """As from a tracker, a peer gets the addresses of those before it."""
        peers = known if isinstance(coder, hw.Decoder) else []
        peer = Peer(coder, peers=peers, listen=(HOST, 0), upload_limit=scenario.rate, timeout=None)
        await stack.enter_async_context(peer)
        assert peer.address
        known.append(peer.address)
        return peer

    async def seed(stack: contextlib.AsyncExitStack, seeder: Peer) -> None:
        async with stack:
            while not scenario.seeder_leaves(seeder.traffic.sent_bytes):
                await asyncio.sleep(POLL_SECONDS)

    async def download(stack: contextlib.AsyncExitStack, peer: Peer, decoder: hw.Decoder) -> None:
        async with stack:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(peer.wait_complete(), scenario.deadline)
                if decoder.read() != content:
                    raise RuntimeError("hashweave delivered a wrong file")
                outcome.finish_seconds.append(time.monotonic() - begin)
        outcome.received_bytes += peer.traffic.received_bytes

    async with contextlib.AsyncExitStack() as staying:
        own = contextlib.AsyncExitStack()
        seeding = asyncio.create_task(seed(own, await start(own, hw.Encoder(manifest, content))))
        for _ in range(scenario.polluters):
            await start(staying, Polluter(manifest, content))
        begin, downloads = time.monotonic(), []
        for _ in range(scenario.honest):
            own, decoder = contextlib.AsyncExitStack(), hw.Decoder(hw.Manifest.load(bytes(manifest)))
            downloads.append(download(own, await start(own, decoder), decoder))
        await asyncio.gather(*downloads)
        seeding.cancel()
        await asyncio.wait([seeding])
    return outcome


def run(scenario: Scenario, generation_blocks: int) -> Outcome:
    hw.set_num_threads(1)  # each peer has threads of its own already
    return asyncio.run(_run(scenario, generation_blocks))
