"""Addresses: which may be dialled, when, and who is banned."""

from __future__ import annotations

import ipaddress
import math
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hashweave._errors import InputError

MAX_LEARNED = 1024
MAX_LEARNED_FROM_ONE = 64
MAX_BANS = 1 << 17
LEARNED_TRIES = 3
FORGET_SECONDS = 600.0
FIRST_RETRY_SECONDS = 0.25
LAST_RETRY_SECONDS = 8.0
_FIRST_UNPRIVILEGED_PORT = 1024

_LOCAL_NETWORKS = [
    ipaddress.ip_network(network)
    for network in ("127.0.0.0/8", "::1", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")
]
_PUBLIC_IPV6 = ipaddress.ip_network("2000::/3")


class Address(NamedTuple):
    """A host and a TCP port.

    >>> Address.parse("[::1]:7000")
    Address(host='::1', port=7000)
    """

    host: str
    port: int

    @classmethod
    def parse(cls, address: str | tuple[str, int]) -> Address:
        text = str(cls(*address)) if isinstance(address, tuple) and len(address) == 2 else str(address)
        host, _, port = text.rpartition(":")
        bracketed = host.startswith("[") and host.endswith("]")
        host = host[1:-1] if bracketed else host
        if not (_is_host(host) and (bracketed or ":" not in host) and port.isdecimal() and len(port) <= 5):
            raise InputError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:7000 or [::1]:7000")
        if int(port) >> 16:
            raise InputError(f"the port of {text} is above 65535")
        return cls(host, int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in str(self.host) else f"{self.host}:{self.port}"


def _is_host(host: str) -> bool:
    try:
        return host.isprintable() and bool(host.encode("idna"))
    except UnicodeError:
        return False


def ip_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """An IPv4 address that is written as IPv6 comes back as IPv4, so that it gets past no rule."""
    ip = ipaddress.ip_address(host)
    return (ip.version == 6 and ip.ipv4_mapped) or ip


def _realm(host: str) -> object:
    """The local network of an address, or "public". None for link-local, multicast and every other special use."""
    ip = ip_of(host)
    for network in _LOCAL_NETWORKS:
        if ip in network:
            return network
    if ip.version == 6 and (ip not in _PUBLIC_IPV6 or ip.sixtofour or ip.teredo):  # these can wrap any IPv4 address
        return None
    return "public" if ip.is_global and not ip.is_multicast else None


def may_pass(address: Address, host: str, *, loopback: bool = False) -> bool:
    """Whether an address may be taken from the peer at `host`, or told to it.

    A stranger behind a tunnel seems to be on loopback, so addresses there pass only if `loopback` allows them.
    """
    realm = _realm(address.host) if loopback or not ip_of(address.host).is_loopback else None
    return address.port >= _FIRST_UNPRIVILEGED_PORT and realm is not None and realm == _realm(host)


def origin(host: str, on_loopback: Hashable) -> Hashable:
    """What a peer cannot change at will, and so what bans and quotas go by. A loopback address tells nobody apart."""
    ip = ip_of(host)
    if ip.is_loopback:
        return on_loopback
    return ip if ip.version == 4 else ipaddress.ip_network((int(ip), 64), strict=False)


@dataclass
class Contact:
    address: Address
    teller: Hashable | None = None
    """Whose quota it counts against; None if the user named it."""
    origin: Hashable | None = None
    node: bytes | None = None
    failures: int = 0
    busy: bool = False
    tried_at: float = -math.inf
    problem: str = "has not answered"

    @property
    def named(self) -> bool:
        return self.teller is None

    @property
    def given_up(self) -> bool:
        return not self.named and self.failures >= LEARNED_TRIES

    @property
    def retry_at(self) -> float:
        return self.tried_at + min(math.ldexp(FIRST_RETRY_SECONDS, min(self.failures, 16)), LAST_RETRY_SECONDS)


class AddressBook:
    def __init__(self, named: Iterable[Address], *, loopback: bool = False) -> None:
        self.loopback = loopback
        self.contacts = {address: Contact(address) for address in named}
        self._capacity = len(self.contacts) + MAX_LEARNED
        self._bans: dict[Hashable, None] = {}

    def learn(self, addresses: Iterable[Address], *, teller: Address, dialled: bool, own_host: str, now: float) -> None:
        """Takes what the rules allow of the addresses that `teller` sent to our `own_host`."""
        # Dead addresses stay for a while and count against their teller, so that it cannot scan through us.
        for contact in list(self.contacts.values()):
            if contact.given_up and now > contact.tried_at + FORGET_SECONDS:
                del self.contacts[contact.address]
        # Node ids change at will. On loopback, each address that we dial has a quota, and all callers share one.
        source = origin(teller.host, teller if dialled else "callers")
        told = sum(contact.teller == source for contact in self.contacts.values())
        room = min(MAX_LEARNED_FROM_ONE - told, self._capacity - len(self.contacts))
        for address in addresses:
            behind_our_firewall = address.host == own_host != teller.host
            allowed = may_pass(address, teller.host, loopback=self.loopback) and not behind_our_firewall
            if room > 0 and allowed and address not in self.contacts:
                self.contacts[address] = Contact(address, source)
                room -= 1

    def due(self, now: float, connected: Collection[Hashable]) -> list[Contact]:
        """Those to dial now, the named first. `connected` holds addresses, and pairs of an origin and a node id."""
        return [
            contact
            for contact in self.contacts.values()
            if not (contact.busy or contact.given_up or now < contact.retry_at)
            and not (contact.address in connected or (contact.origin, contact.node) in connected)
            and not self.is_banned(contact.address, contact.origin)
            and (contact.named or not self.is_banned(origin(contact.address.host, b"")))
        ]

    def ban(self, *marks: Hashable | None) -> None:
        self._bans.update(dict.fromkeys(mark for mark in marks if mark is not None))
        while len(self._bans) > MAX_BANS:
            del self._bans[next(iter(self._bans))]

    def is_banned(self, *marks: Hashable | None) -> bool:
        return any(mark in self._bans for mark in marks)
