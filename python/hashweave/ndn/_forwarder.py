"""A stand-in for NFD inside one process, for tests and examples."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from ndn.app_support import nfd_mgmt
from ndn.appv2 import DEFAULT_LIFETIME, NDNApp
from ndn.encoding import Name, ndnlp_v2
from ndn.security import DigestSha256Signer
from ndn.transport.face import Face

from ndn import encoding

Send = Callable[[bytes], object]
"""Delivers a packet to one of the forwarder's neighbours, and stands for that neighbour."""

_REGISTER = Name.from_str("/localhost/nfd/rib/register")


class _Pending(NamedTuple):
    name: encoding.FormalName
    can_be_prefix: bool
    expiry: float
    asker: Send


class _Cached(NamedTuple):
    packet: bytes
    stale_at: float


class _Response(encoding.TlvModel):  # type: ignore[misc]
    response = encoding.ModelField(0x65, nfd_mgmt.ControlResponse)


class _Face(Face):  # type: ignore[misc]
    def __init__(self, forward: Callable[[bytes, Send], None]) -> None:
        super().__init__()
        self._forward = forward
        self._inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self.deliver = self._inbox.put_nowait

    async def open(self) -> None:
        self.running = True

    def shutdown(self) -> None:
        self.running = False
        self.deliver(None)

    def send(self, data: bytes) -> None:
        self._forward(bytes(data), self.deliver)

    async def run(self) -> None:
        while (packet := await self._inbox.get()) is not None:
            await self.callback(packet[0], packet)

    def isLocalFace(self) -> bool:
        return True


class MemoryForwarder:
    """Carries encoded packets between apps, by the longest prefix that they have registered with NFD's command.

    Its cache answers as NFD's does, with the lowest name that fits the Interest. It forgets nothing, and trusts its
    apps. `packets` lists all that they have sent, but for those commands.
    """

    def __init__(self) -> None:
        self.packets: list[bytes] = []
        self._routes: list[tuple[encoding.FormalName, Send]] = []
        self._pending: list[_Pending] = []
        self._cache: dict[tuple[bytes, ...], _Cached] = {}

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[NDNApp]:
        """A running app on a face of its own. Its routes go when it does."""
        face = _Face(self.forward)
        app = NDNApp(face=face)
        await face.open()
        loop = asyncio.create_task(app.main_loop())
        try:
            yield app
        finally:
            self._routes = [route for route in self._routes if route[1] is not face.deliver]
            app.shutdown()
            await loop

    def forward(self, packet: bytes, sender: Send) -> None:
        """Takes an Interest or a Data packet from a neighbour."""
        self._pending = [entry for entry in self._pending if entry.expiry > time.monotonic()]
        if packet[0] == encoding.TypeNumber.DATA:
            self.packets.append(packet)
            self._satisfy(packet)
            return
        name, parameters, *_ = encoding.parse_interest(packet)
        if Name.is_prefix(_REGISTER, name):
            self._register(name, sender)
            return
        self.packets.append(packet)
        if cached := self._look_up(name, parameters):
            sender(cached)
            return
        routes = [route for route in self._routes if route[1] is not sender and Name.is_prefix(route[0], name)]
        if not routes:
            sender(bytes(ndnlp_v2.make_network_nack(packet, ndnlp_v2.NackReason.NO_ROUTE)))
            return
        expiry = time.monotonic() + (parameters.lifetime or DEFAULT_LIFETIME) / 1000
        self._pending.append(_Pending(name, parameters.can_be_prefix, expiry, sender))
        _, next_hop = max(routes, key=lambda route: len(route[0]))
        next_hop(packet)

    def _look_up(self, name: encoding.FormalName, interest: encoding.InterestParam) -> bytes | None:
        """Encoded components sort in NDN's canonical order: by type, then length, then value."""
        wanted, now = tuple(map(bytes, name)), time.monotonic()
        fitting = [
            held
            for held, cached in self._cache.items()
            if (held[: len(wanted)] if interest.can_be_prefix else held) == wanted
            and (now < cached.stale_at or not interest.must_be_fresh)
        ]
        return self._cache[min(fitting)].packet if fitting else None

    def _satisfy(self, packet: bytes) -> None:
        name, meta_info, *_ = encoding.parse_data(packet)
        cached = _Cached(packet, time.monotonic() + (meta_info.freshness_period or 0) / 1000)
        waiting, self._pending = self._pending, []
        for entry in waiting:
            if entry.name == name or (entry.can_be_prefix and Name.is_prefix(entry.name, name)):
                self._cache[tuple(map(bytes, name))] = cached
                entry.asker(packet)
            else:
                self._pending.append(entry)

    def _register(self, command: encoding.FormalName, sender: Send) -> None:
        parameters = nfd_mgmt.ControlParameters.parse(encoding.Component.get_value(command[len(_REGISTER)])).cp
        self._routes.append((parameters.name, sender))
        content = _Response()
        content.response = nfd_mgmt.ControlResponse()
        content.response.status_code, content.response.status_text, content.response.body = 200, "OK", parameters
        sender(bytes(encoding.make_data(command, encoding.MetaInfo(), content.encode(), DigestSha256Signer())))
