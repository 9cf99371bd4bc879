"""A member of a swarm: joins the network, the scheduler, the quarantine and the uploader."""

from __future__ import annotations

import asyncio
import itertools
import math
import numbers
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable

import hashweave as hw
from hashweave.swarm import _protocol
from hashweave.swarm._addresses import Address, Contact
from hashweave.swarm._link import Link, Traffic
from hashweave.swarm._network import BANNED, Network
from hashweave.swarm._protocol import Kind
from hashweave.swarm._quarantine import Delivery, Quarantine
from hashweave.swarm._schedule import Scheduler
from hashweave.swarm._store import Store
from hashweave.swarm._throttle import Throttle
from hashweave.swarm._upload import Uploader

TICK_SECONDS = 0.1
_PEERS_IN_A_MESSAGE = 4

AddressLike = str | tuple[str, int]


class StalledError(TimeoutError):
    """No peer gave a new packet in time."""


def _positive(name: str, value: float | None) -> float | None:
    if value is not None and not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise hw.InputError(f"{name} must be a positive number or None, not {value!r}")
    return value


class Peer:
    """Seeds from an Encoder, or downloads into a Decoder and serves what that holds. It runs inside `async with`.

    `peers` are dialled until the file is complete. Nothing listens unless `listen` is given; port 0 picks a free one.
    `upload_limit` is in bytes a second. A download fails after `timeout` seconds without a new packet. Without
    `gossip`, no address is told or learned, and loopback addresses are only with `loopback_gossip`, which suits a swarm
    on one machine. `progress` is told `held_bytes` whenever that grows.
    """

    def __init__(
        self,
        coder: hw.Encoder | hw.Decoder,
        *,
        peers: Iterable[AddressLike] = (),
        listen: AddressLike | None = None,
        upload_limit: float | None = None,
        timeout: float | None = 60,
        gossip: bool = True,
        loopback_gossip: bool = False,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        if not isinstance(coder, hw.Encoder | hw.Decoder):
            raise hw.InputError(f"a peer needs an Encoder or a Decoder, not {type(coder).__name__}")
        if isinstance(peers, str | Address) or not isinstance(peers, Iterable):
            raise hw.InputError("peers must be a list of addresses")
        named = [Address.parse(peer) for peer in peers]
        if any(address.port == 0 for address in named):
            raise hw.InputError("a peer cannot be dialled at port 0")
        self._listen = None if listen is None else Address.parse(listen)
        if isinstance(coder, hw.Encoder) and (named or listen is None):
            raise hw.InputError("a seeder dials nobody: it takes an address to listen on, and no peers")
        if not named and listen is None:
            raise hw.InputError("a download needs a peer to dial or an address to listen on")
        throttle = Throttle(_positive("upload_limit", upload_limit))
        self._timeout, self._progress = _positive("timeout", timeout), progress

        self.address: Address | None = None
        """Where it listens, once it runs."""
        self.traffic = Traffic()
        self._store = store = Store(coder)
        self._network = Network(
            store,
            throttle,
            self.traffic,
            named=named,
            gossip=gossip,
            loopback_gossip=loopback_gossip,
            spawn=self._spawn,
            converse=self._converse,
        )
        self._links = self._network.links
        self._scheduler = Scheduler(store, self._links, time.monotonic())
        self._uploader = Uploader(store, self._links, throttle, self._spawn)
        self._quarantine = Quarantine()
        self._tasks: set[asyncio.Task[None]] = set()
        self._started = False
        self._error: BaseException | None = None
        self._settled, self._ended = asyncio.Event(), asyncio.Event()

    @property
    def held_bytes(self) -> int:
        """The share of the file that its ranks amount to."""
        store = self._store
        return store.manifest.size * int(store.ranks.sum()) // max(1, int(store.blocks.sum()))

    @property
    def connected(self) -> list[Address]:
        """The peers at the other end of its connections, by their listening address if they have one."""
        return [link.address or link.remote for link in self._links if link.problem is None]

    async def __aenter__(self) -> Peer:
        if self._started:
            raise hw.InputError("a Peer runs only once")
        await self._store.check_source()
        if self._listen:
            self.address = await self._network.listen(self._listen)
        self._started = True
        self._scheduler.progress_at = time.monotonic()
        for work in self._download(), self._uploader.run(), self._keep_time():
            self._spawn(work)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._end(hw.InputError("the peer has been closed"))
        # asyncio.wait_for can swallow a cancellation that comes just as its work ends.
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=TICK_SECONDS)
        await self._store.close()

    async def wait_complete(self) -> None:
        """Returns once the decoder has the whole file. Raises StalledError, or whatever the decoder raised."""
        await self._wait(self._settled)
        if self._error and not self._store.complete:
            raise self._error

    async def serve_forever(self) -> None:
        """Ends only with an error, such as a seeded file that has changed."""
        await self._wait(self._ended)
        assert self._error
        raise self._error

    async def _wait(self, event: asyncio.Event) -> None:
        if not self._started:
            raise hw.InputError("a Peer runs only inside `async with`")
        await event.wait()

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        if self._error:
            task.cancel()
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._end(error)

    def _end(self, error: Exception) -> None:
        self._error = self._error or error
        self._network.stop_listening()
        for task in self._tasks:
            task.cancel()
        self._settled.set()
        self._ended.set()

    async def _keep_time(self) -> None:
        while True:
            now = time.monotonic()
            self._network.tick(now)
            if not self._store.complete:
                self._scheduler.tick(now)
                self._scheduler.plan(self._links, now)
                self._quarantine.wake.set()
            await asyncio.sleep(TICK_SECONDS)

    async def _converse(self, link: Link) -> None:
        held = [(g, rank) for g, rank in enumerate(self._store.ranks.tolist()) if rank]
        link.send(_protocol.frames(Kind.RANKS, held))
        while True:
            kind, body = await link.receive()
            if link.problem:
                raise EOFError
            match kind:
                case Kind.REQUEST:
                    self._uploader.note_requests(link, body)
                case Kind.PEERS:
                    self._network.note_peers(link, body)
                case Kind.PACKETS:
                    await self._receive_packets(link, body)
                case Kind.RANKS:
                    link.note_ranks(body)
                    self._uploader.decline_stale(link)
                    self._scheduler.plan([link], time.monotonic())
                case Kind.DECLINE:
                    for generation, count in _protocol.records(kind, body):
                        self._scheduler.note_decline(link, generation, count)
                    self._scheduler.plan([link], time.monotonic())

    async def _receive_packets(self, link: Link, body: bytes) -> None:
        generation, packets = _protocol.split_packets(body)
        request = self._scheduler.note_arrival(link, generation, len(packets))
        if not self._store.complete:
            claimed, waited = int(link.ranks[generation]), time.monotonic() - request.made_at
            await self._quarantine.put(Delivery(link, generation, packets, request.guess, claimed, waited))

    async def _download(self) -> None:
        while not self._store.complete:
            await self._quarantine.wake.wait()
            if batch := [d for d in self._quarantine.take() if not self._network.is_banned(d.link)]:
                await self._verify(batch)
            if self._timeout and time.monotonic() > self._scheduler.progress_at + self._timeout:
                raise StalledError(self._why_stalled())
        self._settled.set()
        while True:  # late answers must not leave a link waiting for room
            self._quarantine.take()
            await self._quarantine.wake.wait()

    async def _verify(self, batch: list[Delivery]) -> None:
        packets = [packet for delivery in batch for packet in delivery.packets]
        verdicts, risen = await self._store.add(packets, {delivery.generation for delivery in batch})
        self.traffic.verdicts.update(verdicts)
        now, remaining = time.monotonic(), iter(verdicts)
        for delivery in batch:
            self._judge(delivery, Counter(itertools.islice(remaining, len(delivery.packets))), now)
        if risen:
            news = _protocol.frames(Kind.RANKS, risen.items())
            for link in self._links:
                link.send(news)
            if self._progress:
                self._progress(self.held_bytes)
        self._scheduler.plan({delivery.link for delivery in batch}, now)

    def _judge(self, delivery: Delivery, verdicts: Counter[hw.Verdict], now: float) -> None:
        link, generation = delivery.link, delivery.generation
        link.unverified -= Counter({generation: len(delivery.packets)})
        if new := verdicts[hw.Verdict.ACCEPTED]:
            self._scheduler.note_new(link, generation, new, guess=delivery.guess, waited=delivery.waited, now=now)
        if verdicts[hw.Verdict.POLLUTED] or verdicts[hw.Verdict.MALFORMED]:
            self._network.ban(link)
        elif useless := verdicts.total() - new:
            self._scheduler.note_useless(link, generation, useless, claimed=delivery.claimed, now=now)

    def _why_stalled(self) -> str:
        book = self._network.book

        def state(contact: Contact) -> str:
            if book.is_banned(contact.address, contact.origin):
                return BANNED
            return "has nothing new" if any(link.node == contact.node for link in self._links) else contact.problem

        named = [contact for contact in book.contacts.values() if contact.named]
        details = "; ".join(f"{contact.address} {state(contact)}" for contact in named[:_PEERS_IN_A_MESSAGE])
        headline = "no peer gave a new packet" if self.connected else "no peer could be used"
        return f"{headline} for {self._timeout:g} seconds" + (f": {details}" if details else "")
