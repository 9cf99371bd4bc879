"""The bytes that peers exchange. docs/swarm.md specifies them."""

from __future__ import annotations

import contextlib
import enum
import ipaddress
import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import hashweave as hw
from hashweave.swarm._addresses import Address, ip_of

MAGIC = b"\x89HWS\x01\x00"
"""With the version."""
NODE_BYTES = 16
MAX_REQUESTS = 64
"""Unanswered, in each direction of a connection."""
_PACKET_FRAME_BYTES = 1 << 20

GREETING = struct.Struct(f"<{len(MAGIC)}s32s{NODE_BYTES}sH")
FRAME_HEADER = struct.Struct("<BI")


class ProtocolError(Exception):
    """Ends a connection. The text goes after the peer's address."""


class Kind(enum.IntEnum):
    RANKS = 0
    REQUEST = 1
    DECLINE = 2
    PEERS = 3
    PACKETS = 4


_RECORDS = {
    Kind.RANKS: (struct.Struct("<IH"), 1024),
    Kind.REQUEST: (struct.Struct("<IH?"), MAX_REQUESTS),
    Kind.DECLINE: (struct.Struct("<IH"), MAX_REQUESTS),
    Kind.PEERS: (struct.Struct("<16sH"), 64),
}
"""For each kind of frame but PACKETS, its record and how many one frame may hold."""


class Greeting(NamedTuple):
    manifest_id: bytes
    node: bytes
    port: int
    """Where the peer listens, or 0."""

    def __bytes__(self) -> bytes:
        return GREETING.pack(MAGIC, *self)

    @classmethod
    def parse(cls, data: bytes) -> Greeting:
        magic, *fields = GREETING.unpack(data)
        if magic != MAGIC:
            raise ProtocolError("does not speak this version of the swarm's protocol")
        return cls(*fields)


def packet_frame_limit(manifest: hw.Manifest) -> int:
    return max(_PACKET_FRAME_BYTES, manifest.max_packet_bytes)


def parse_header(header: bytes, packet_limit: int) -> tuple[Kind, int]:
    """A frame's kind and length, which is safe to allocate."""
    code, length = FRAME_HEADER.unpack(header)
    if code > max(Kind):
        raise ProtocolError(f"sent a frame of unknown kind {code}")
    kind = Kind(code)
    step, most = (1, packet_limit) if kind is Kind.PACKETS else (_RECORDS[kind][0].size, _RECORDS[kind][1])
    if length > step * most or length % step:
        raise ProtocolError(f"sent a {kind.name} frame of {length} bytes")
    return kind, length


def frame(kind: Kind, body: bytes) -> bytes:
    return FRAME_HEADER.pack(kind, len(body)) + body


def frames(kind: Kind, entries: Iterable[tuple[Any, ...]]) -> bytes:
    """As many frames as the records need, and an empty one for none."""
    record, most = _RECORDS[kind]
    body, step = b"".join(record.pack(*entry) for entry in entries), record.size * most
    return b"".join(frame(kind, body[at : at + step]) for at in range(0, len(body) or 1, step))


def records(kind: Kind, body: bytes) -> Iterator[tuple[Any, ...]]:
    return _RECORDS[kind][0].iter_unpack(body)


def peers_frames(addresses: Iterable[Address]) -> bytes:
    return frames(
        Kind.PEERS, ((ip_of(host).packed.rjust(6, b"\xff").rjust(16, b"\0"), port) for host, port in addresses)
    )


def parse_peers(body: bytes) -> list[Address]:
    return [Address(str(ip_of(str(ipaddress.IPv6Address(ip)))), port) for ip, port in records(Kind.PEERS, body)]


def split_packets(body: bytes) -> tuple[int, list[bytes]]:
    """The generation and the packets of a PACKETS frame. Whether they are well formed is the decoder's to say."""
    with contextlib.suppress(hw.InputError, ValueError):
        packets = hw.Packets.view(body)
        [generation] = set(packets._packets.claimed_generations())
        return generation, list(packets)
    raise ProtocolError("sent a frame that is not whole packets of one generation")
