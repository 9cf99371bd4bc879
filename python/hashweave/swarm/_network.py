"""Listening, dialling, greeting and gossip: whom a peer is connected to."""

import asyncio
import os
import random
import socket
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterable

from hashweave.swarm import _protocol
from hashweave.swarm._addresses import MAX_LEARNED_FROM_ONE, Address, AddressBook, Contact, may_pass, origin
from hashweave.swarm._link import Link, Traffic
from hashweave.swarm._protocol import Greeting, ProtocolError
from hashweave.swarm._store import Store
from hashweave.swarm._throttle import Throttle
from hashweave.swarm._upload import Spawn

GREETING_SECONDS = 5.0
KEEPALIVE_SECONDS = 5.0
SILENCE_SECONDS = 20.0
MAX_INCOMING = 128
MAX_INCOMING_FROM_ONE = 8
MAX_DIALLED = 32
"""Of the learned addresses; the named ones are always dialled."""
BANNED = "is banned for a bad packet"
_READ_BUFFER_BYTES = 1 << 19

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def _describe(error: Exception) -> str:
    if isinstance(error, asyncio.TimeoutError):
        return "did not answer in time"
    if isinstance(error, EOFError):
        return "closed the connection"
    if isinstance(error, OSError):
        return f"failed ({_cause(error)})"
    return str(error)


def _cause(error: OSError) -> str:
    """asyncio puts its own words in `strerror`. Failed look-ups have negative numbers."""
    return os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or str(error)


class Network:
    def __init__(
        self,
        store: Store,
        throttle: Throttle,
        traffic: Traffic,
        *,
        named: Iterable[Address],
        gossip: bool,
        loopback_gossip: bool,
        spawn: Spawn,
        converse: Callable[[Link], Awaitable[None]],
    ) -> None:
        self._store, self._throttle, self._traffic = store, throttle, traffic
        self._gossip, self._spawn, self._converse = gossip, spawn, converse
        self._greeting = Greeting(bytes.fromhex(store.manifest.id), os.urandom(_protocol.NODE_BYTES), 0)
        self._by_peer: dict[tuple[str, bytes], Link] = {}  # with the host, since anyone can copy a node id
        self._incoming: Counter[Hashable] = Counter()
        self._server: asyncio.Server | None = None
        self._gossip_at = time.monotonic() + KEEPALIVE_SECONDS
        self.links = self._by_peer.values()
        self.book = AddressBook(named, loopback=loopback_gossip)

    async def listen(self, address: Address) -> Address:
        try:
            # One socket: a name with two addresses would get two different ports for port 0.
            found = await asyncio.get_running_loop().getaddrinfo(*address, type=socket.SOCK_STREAM)
            self._server = await asyncio.start_server(
                self._admit, str(found[0][4][0]), address.port, limit=_READ_BUFFER_BYTES
            )
        except OSError as error:
            raise OSError(error.errno, f"cannot listen on {address}: {_cause(error)}") from None
        bound = Address(*self._server.sockets[0].getsockname()[:2])
        self._greeting = self._greeting._replace(port=bound.port)
        return bound

    def stop_listening(self) -> None:
        if self._server:
            self._server.close()

    def _admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        remote = writer.get_extra_info("peername")
        source = remote and origin(remote[0], os.urandom(_protocol.NODE_BYTES))
        if self._incoming.total() >= MAX_INCOMING:
            self._evict(link for link in self.links if link.contact is None)
        elif source and self._incoming[source] < MAX_INCOMING_FROM_ONE and not self.book.is_banned(source):
            self._incoming[source] += 1

            def release(_: object) -> None:
                self._incoming -= Counter([source])
                writer.transport.abort()

            self._spawn(self._run((reader, writer), None)).add_done_callback(release)
            return
        writer.transport.abort()

    async def _dial(self, contact: Contact) -> None:
        try:
            opening = asyncio.open_connection(*contact.address, limit=_READ_BUFFER_BYTES)
            streams = await asyncio.wait_for(opening, GREETING_SECONDS)
        except (OSError, asyncio.TimeoutError) as error:
            contact.problem = _describe(error)
        else:
            await self._run(streams, contact)
        contact.busy, contact.tried_at = False, time.monotonic()

    async def _run(self, streams: Streams, contact: Contact | None) -> None:
        link = None
        try:
            link = await self._greet(streams, contact)
            self._register(link)
            self._tell(link)
            await self._converse(link)
        except (OSError, EOFError, asyncio.TimeoutError, ProtocolError) as error:
            if link:
                link.close(_describe(error))
            if contact:
                contact.problem = (link and link.problem) or _describe(error)
        finally:
            streams[1].transport.abort()
            if link and self._by_peer.get(key := (link.remote.host, link.node)) is link:
                del self._by_peer[key]
            if link and contact and link.accepted:
                contact.failures = 0

    async def _greet(self, streams: Streams, contact: Contact | None) -> Link:
        """The dialler speaks first, so a listener tells its manifest's id only to those who know it."""
        reader, writer = streams
        if contact:
            writer.write(bytes(self._greeting))
        try:
            data = await asyncio.wait_for(reader.readexactly(_protocol.GREETING.size), GREETING_SECONDS)
        except (EOFError, ConnectionError):
            raise ProtocolError("hung up at the greeting: it is full, or has another manifest") from None
        greeting = Greeting.parse(data)
        if greeting.manifest_id != self._greeting.manifest_id:
            raise ProtocolError("has another manifest")
        if writer.transport.is_closing() or not writer.get_extra_info("peername"):
            raise EOFError
        link = Link(streams, greeting, contact, self._store, self._throttle, self._traffic)
        if contact:
            contact.node, contact.origin = link.node, link.origin
        if self.is_banned(link):
            raise ProtocolError(BANNED)
        if not contact:
            writer.write(bytes(self._greeting))
        if link.node == self._greeting.node:
            raise ProtocolError("is this peer itself")
        return link

    def _register(self, link: Link) -> None:
        key = link.remote.host, link.node
        if other := self._by_peer.get(key):
            # Two peers that dial each other at once both keep the connection that the lower node id made.
            if bool(other.contact) != bool(link.contact) and bool(other.contact) == (self._greeting.node < link.node):
                raise ProtocolError("is connected already")
            other.close("is connected already")
        self._by_peer[key] = link

    def is_banned(self, link: Link) -> bool:
        return self.book.is_banned(link.origin, link.address)

    def ban(self, link: Link) -> None:
        self._traffic.banned += not self.is_banned(link)
        self.book.ban(link.origin, link.address if link.contact else None)  # the port in a greeting may be another's
        for other in [link, *filter(self.is_banned, self.links)]:
            other.close(BANNED)

    def _evict(self, links: Iterable[Link]) -> None:
        """Makes room by closing the link that has been of no use for longest, if that is long."""
        idlest = min(links, key=lambda link: link.useful_at, default=None)
        if idlest and time.monotonic() > idlest.useful_at + SILENCE_SECONDS:
            idlest.close("was of no use")

    def _tell(self, link: Link) -> None:
        """Sends the addresses that it has not had from us; with none, the empty frame shows that we are alive."""
        known = {other.address for other in self.links if other.address and other is not link and not other.problem}
        link.told &= known
        untold = known - link.told if self._gossip else set()
        news = [address for address in untold if may_pass(address, link.remote.host, loopback=self.book.loopback)]
        news = random.sample(news, min(len(news), MAX_LEARNED_FROM_ONE))
        link.told.update(news)
        link.send(_protocol.peers_frames(news))

    def note_peers(self, link: Link, body: bytes) -> None:
        if self._gossip:
            link.rumours = (link.rumours + _protocol.parse_peers(body))[-MAX_LEARNED_FROM_ONE:]

    def tick(self, now: float) -> None:
        for link in self.links:
            if not link.paused and now > link.heard_at + SILENCE_SECONDS:
                link.close("fell silent")
            # A stranger's word counts once it has given a new, valid packet.
            if link.rumours and (link.named or link.accepted) and not link.problem:
                dialled = link.contact is not None
                self.book.learn(link.rumours, teller=link.remote, dialled=dialled, own_host=link.own_host, now=now)
                link.rumours = []
        if now >= self._gossip_at:
            self._gossip_at = now + KEEPALIVE_SECONDS
            for link in self.links:
                self._tell(link)
        if not self._store.complete:
            self._dial_due(now)

    def _dial_due(self, now: float) -> None:
        room = MAX_DIALLED - sum(contact.busy and not contact.named for contact in self.book.contacts.values())
        connected = {mark for link in self.links for mark in (link.address, (link.origin, link.node))}
        for contact in self.book.due(now, connected):
            if not contact.named and (room := room - 1) < 0:
                self._evict(link for link in self.links if link.contact and not link.named)
                break
            contact.busy = True
            contact.failures += 1  # until it gives a new packet
            self._spawn(self._dial(contact))
