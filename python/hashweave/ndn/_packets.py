"""The service's Data packets. A *portion* is what is signed: Name, MetaInfo, Content and SignatureInfo.

Each packet has one encoding. A reader encodes again what it has parsed, and refuses the packet unless the bytes are the
same. So a moderator signs only what a subscriber can rebuild, and no unsigned byte gets through.
"""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from ndn.encoding.ndn_format_0_3 import DataPacketValue

from hashweave import _arguments, ibas
from hashweave._errors import InputError
from hashweave.ndn import _names
from ndn import encoding

MAX_BODY_BYTES = 8000  # leaves the moderator room for names of ordinary length
_MAX_PACKET_BYTES = 8800  # NFD closes a face that sends more
_REFUSAL_FRESHNESS_MS = 1000  # short, since a moderator may change its mind


class _Content(encoding.TlvModel):  # type: ignore[misc]
    """The types are odd, so that a reader who does not know one fails."""

    sender = encoding.BytesField(129)
    published_ms = encoding.UintField(131, fixed_len=8)
    body = encoding.BytesField(133)
    moderator = encoding.BytesField(135)
    accepted_ms = encoding.UintField(137, fixed_len=8)


class _Envelope(encoding.TlvModel):  # type: ignore[misc]
    data = encoding.BytesField(encoding.TypeNumber.DATA)
    signature = encoding.BytesField(encoding.TypeNumber.SIGNATURE_VALUE)

    @classmethod
    def element(cls, field: str, value: bytes) -> bytes:
        model = cls()
        setattr(model, field, value)
        return bytes(model.encode())


@dataclasses.dataclass(frozen=True)
class Message:
    """What a publisher signed. Times are Unix times, as the signer's clock gave them."""

    publisher: str
    topic: str
    sequence: int
    published_ms: int
    freshness_ms: int
    body: bytes
    w: bytes

    @property
    def name(self) -> str:
        return f"{self.publisher}/{self.topic}/{self.sequence}"


@dataclasses.dataclass(frozen=True)
class ModeratedMessage(Message):
    """And what a moderator added. Anyone can alter a signature's bytes, so a replay is known by `name` and `w`."""

    moderator: str
    moderator_sequence: int
    accepted_ms: int

    @property
    def name(self) -> str:
        return answer_name(self.moderator, self, self.moderator_sequence)


class Parsed(NamedTuple):
    wire: bytes
    name: list[str]
    meta_info: encoding.MetaInfo
    content: _Content
    signature: bytes

    def require_portion(self, portion: bytes) -> None:
        if seal(portion, self.signature) != self.wire:
            raise InputError(f"{_names.uri(self.name)} is not in the service's format, or its fields disagree")


def answer_name(moderator: str, message: Message, sequence: int) -> str:
    return f"{moderator}/{message.topic}{message.publisher}/{message.sequence}/{sequence}"


def seal(portion: bytes, signature: bytes) -> bytes:
    return _Envelope.element("data", portion + _Envelope.element("signature", signature))


def _portion(name: str, meta_info: encoding.MetaInfo, content: _Content | None, signature_type: int) -> bytes:
    value = DataPacketValue()
    value.name, value.meta_info, value.content = name, meta_info, None if content is None else content.encode()
    value.signature_info = encoding.SignatureInfo()
    value.signature_info.signature_type = signature_type
    portion = bytes(value.encode())
    if (size := len(seal(portion, bytes(ibas.SIGNATURE_BYTES)))) > _MAX_PACKET_BYTES:
        raise InputError(f"the packet would have {size} bytes, and forwarders take {_MAX_PACKET_BYTES}")
    return portion


def _content(message: Message) -> _Content:
    content = _Content()
    content.sender, content.published_ms = _names.encoded(message.publisher), message.published_ms
    content.body = message.body
    return content


def _meta_info(message: Message) -> encoding.MetaInfo:
    return encoding.MetaInfo(content_type=None, freshness_period=message.freshness_ms)


def published_portion(message: Message, signature_type: int) -> bytes:
    """Of a moderated message too: this is how a subscriber rebuilds the publisher's packet."""
    name = f"{message.publisher}/{message.topic}/{message.sequence}"
    return _portion(name, _meta_info(message), _content(message), signature_type)


def moderated_portion(message: ModeratedMessage, signature_type: int) -> bytes:
    content = _content(message)
    content.moderator, content.accepted_ms = _names.encoded(message.moderator), message.accepted_ms
    return _portion(message.name, _meta_info(message), content, signature_type)


def refusal_portion(name: str, signature_type: int) -> bytes:
    return _portion(name, encoding.MetaInfo(encoding.ContentType.NACK, _REFUSAL_FRESHNESS_MS), None, signature_type)


def parse(packet: _arguments.Buffer, components: int, signature_type: int) -> Parsed:
    wire = bytes(_arguments.contiguous("a packet", packet))
    try:
        name, meta_info, content, pointers = encoding.parse_data(wire)
        fields = _Content.parse(content or b"")
    except _names.PARSE_ERRORS:
        raise InputError("the packet is not a Data packet of the service") from None
    claimed = pointers.signature_info and pointers.signature_info.signature_type
    if claimed != signature_type:
        raise ibas.SignatureError(f"the packet has signature type {claimed}, not {signature_type}")
    texts = _names.parts(name)
    if len(texts) != components:
        raise InputError(f"the name {_names.uri(texts)} does not have {components} components")
    return Parsed(wire, texts, meta_info, fields, bytes(pointers.signature_value_buf or b""))


def _message(parsed: Parsed, publisher: list[str], topic: str, sequence: str) -> Message:
    """A missing field is given a value here, and so fails the comparison of the bytes."""
    return Message(
        publisher=_names.uri(publisher),
        topic=topic,
        sequence=_names.sequence(sequence),
        published_ms=parsed.content.published_ms or 0,
        freshness_ms=parsed.meta_info.freshness_period or 0,
        body=bytes(parsed.content.body or b""),
        w=parsed.signature[: ibas.W_BYTES],
    )


def published(parsed: Parsed) -> Message:
    """From /PUBLISHER/TOPIC/SEQUENCE, where an identity takes two components."""
    return _message(parsed, parsed.name[:2], parsed.name[2], parsed.name[3])


def moderated(parsed: Parsed) -> ModeratedMessage:
    """From /MODERATOR/TOPIC/PUBLISHER/SEQUENCE/SEQUENCE."""
    return ModeratedMessage(
        **vars(_message(parsed, parsed.name[3:5], parsed.name[2], parsed.name[5])),
        moderator=_names.uri(parsed.name[:2]),
        moderator_sequence=_names.sequence(parsed.name[6]),
        accepted_ms=parsed.content.accepted_ms or 0,
    )
