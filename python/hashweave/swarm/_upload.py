"""Whose request to answer next."""

import asyncio
import time
from collections.abc import Callable, Collection, Coroutine

import numpy as np

from hashweave.swarm import _protocol
from hashweave.swarm._link import Link, Request
from hashweave.swarm._protocol import Kind, ProtocolError
from hashweave.swarm._store import Store
from hashweave.swarm._throttle import Throttle

# First copies go first, then the request that has waited longest, with the wait weighted. So none waits for ever.
_CREDIT_WEIGHT = 2.0
_GUESS_WEIGHT = 0.1
_LEADER_WEIGHT = 20.0
"""A first copy is best given to the peer of the highest rank, whose rank then shows the others that it is new."""

Spawn = Callable[[Coroutine[None, None, None]], asyncio.Task[None]]


class Uploader:
    def __init__(self, store: Store, links: Collection[Link], throttle: Throttle, spawn: Spawn) -> None:
        self._store, self._links, self._throttle, self._spawn = store, links, throttle, spawn
        self._most = max(1, int(min(store.frame_bytes, throttle.burst_bytes)) // store.packet_bytes)
        self._sent = np.zeros(len(store.ranks), np.int64)
        self._work = asyncio.Event()

    def note_requests(self, link: Link, body: bytes) -> None:
        blocks = self._store.blocks
        for generation, count, guess in _protocol.records(Kind.REQUEST, body):
            if generation >= len(blocks) or not 0 < count <= blocks[generation]:
                raise ProtocolError(f"asked for {count} packets of generation {generation}")
            if generation in link.wanted or len(link.wanted) >= _protocol.MAX_REQUESTS:
                raise ProtocolError("has too many requests open")
            link.wanted[generation] = Request(count, guess, time.monotonic())
        self.decline_stale(link)
        self._work.set()

    def decline_stale(self, link: Link) -> None:
        """A peer's ranks cancel the requests that others have answered meanwhile."""
        store = self._store
        stale = [
            g
            for g, request in link.wanted.items()
            if not store.ranks[g] or link.ranks[g] >= (store.blocks if request.guess else store.ranks)[g]
        ]
        if stale:
            link.send(_protocol.frames(Kind.DECLINE, [(g, link.wanted.pop(g).count) for g in stale]))

    def _choose(self) -> tuple[Link, int] | None:
        now = time.monotonic()
        ready = (link for link in self._links if link.problem is None and not link.draining)
        choices = [(link, generation) for link in ready for generation in link.wanted]
        if not choices:
            return None
        generations = np.unique([generation for _, generation in choices])
        highest = np.max([link.ranks[generations] for link in self._links], axis=0)
        lead = dict(zip(generations.tolist(), highest.tolist(), strict=True))

        def urgency(choice: tuple[Link, int]) -> tuple[bool, float]:
            link, generation = choice
            request = link.wanted[generation]
            waited = (now - max(request.made_at, link.served_at)) * (_CREDIT_WEIGHT if link.credit else 1)
            if request.guess:
                return False, waited * _GUESS_WEIGHT
            # While fewer packets have left than are held, the next may be new to the whole swarm. These amount to one
            # copy of the file, which bounds both the others' wait and what a false rank can gain.
            if self._sent[generation] < self._store.ranks[generation]:
                return True, waited * (_LEADER_WEIGHT if link.ranks[generation] == lead[generation] else 1)
            return False, waited

        return max(choices, key=urgency)

    async def run(self) -> None:
        while True:
            self._work.clear()
            if choice := self._choose():
                await self._serve(*choice)
            else:
                await self._work.wait()

    async def _serve(self, link: Link, generation: int) -> None:
        request = link.wanted[generation]
        count = min(request.count, self._most, int(self._store.ranks[generation]))
        request.count -= count
        if not request.count:
            del link.wanted[generation]
        packets = await self._store.mix(generation, count)
        link.served_at = time.monotonic()
        if len(packets) < count:  # a finished generation, in a signature scheme, without valid block signatures
            link.send(_protocol.frames(Kind.DECLINE, [(generation, count - len(packets))]))
        if not packets:
            return
        size = link.send_packets(packets)
        self._sent[generation] += len(packets)
        link.note_shared(generation, len(packets))
        link.credit, link.useful_at = max(0, link.credit - len(packets)), link.served_at
        if link.draining:
            self._spawn(self._resume(link))
        await self._throttle.pay(size)

    async def _resume(self, link: Link) -> None:
        await link.drain()
        self._work.set()
