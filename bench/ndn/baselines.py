"""The moderated service on ordinary signatures, made by OpenSSL.

The moderator's packet has the same fields as ours, and the publisher's KeyLocator and signature besides. Keys are
known beforehand, so no time includes fetching or checking a certificate.
"""

import datetime
import functools
import secrets
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from ndn.app_support.security_v2 import derive_cert
from ndn.encoding import Component, Name, SignatureType
from ndn.encoding.ndn_format_0_3 import DataPacketValue

from hashweave.ndn import identity
from ndn import encoding

ALICE, GOVERNMENT, TOPIC = "/wonderland/Alice", "/moderators/Government", "safetyConfirmation"
_META_INFO = encoding.MetaInfo(content_type=None, freshness_period=1000)


class Algorithm(NamedTuple):
    signature_type: int
    max_bytes: int
    generate: Callable[[], Any]
    options: tuple[Any, ...] = ()


def _rsa(bits: int) -> Algorithm:
    generate = functools.partial(rsa.generate_private_key, 65537, bits)
    return Algorithm(SignatureType.SHA256_WITH_RSA, bits // 8, generate, (padding.PKCS1v15(), hashes.SHA256()))


ALGORITHMS = {
    "RSA-2048": _rsa(2048),
    "RSA-3072": _rsa(3072),
    "ECDSA P-256": Algorithm(
        SignatureType.SHA256_WITH_ECDSA,
        72,
        lambda: ec.generate_private_key(ec.SECP256R1()),
        (ec.ECDSA(hashes.SHA256()),),
    ),
    "Ed25519": Algorithm(SignatureType.ED25519, 64, ed25519.Ed25519PrivateKey.generate),
}


class _Content(encoding.TlvModel):  # type: ignore[misc]
    sender = encoding.BytesField(129)
    published_ms = encoding.UintField(131, fixed_len=8)
    body = encoding.BytesField(133)
    moderator = encoding.BytesField(135)
    accepted_ms = encoding.UintField(137, fixed_len=8)
    publisher_info = encoding.ModelField(139, encoding.SignatureInfo)
    publisher_signature = encoding.BytesField(141)


class _Party(encoding.Signer):  # type: ignore[misc]
    """Signs through OpenSSL, since python-ndn's own signers use the slower PyCryptodome."""

    def __init__(self, name: str, algorithm: Algorithm) -> None:
        self._algorithm, self._key = algorithm, algorithm.generate()
        self._public_key = self._key.public_key()
        self._key_name = [*Name.from_str(f"{name}/KEY"), Component.from_bytes(secrets.token_bytes(8))]

    def write_signature_info(self, signature_info: encoding.SignatureInfo) -> None:
        signature_info.signature_type = self._algorithm.signature_type
        signature_info.key_locator = encoding.KeyLocator()
        signature_info.key_locator.name = self._key_name

    def get_signature_value_size(self) -> int:
        return self._algorithm.max_bytes

    def write_signature_value(self, wire: memoryview, contents: list[memoryview]) -> int:
        signature = self._key.sign(b"".join(contents), *self._algorithm.options)
        wire[: len(signature)] = signature
        return len(signature)

    def require(self, signature: memoryview, portion: list[memoryview]) -> None:
        self._public_key.verify(bytes(signature), b"".join(portion), *self._algorithm.options)

    def certificate(self, issuer: encoding.Signer) -> bytes:
        der = self._public_key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        return bytes(derive_cert(self._key_name, "root", der, issuer, datetime.datetime.now(datetime.UTC), 86400)[1])


class TwoSignatures:
    def __init__(self, algorithm: Algorithm) -> None:
        self._publisher, self._moderator = _Party(ALICE, algorithm), _Party(GOVERNMENT, algorithm)
        root = _Party("/root", algorithm)
        self.certificate_bytes = sum(len(party.certificate(root)) for party in (self._publisher, self._moderator))

    def publish(self, body: bytes) -> bytes:
        content = _Content()
        content.sender, content.published_ms, content.body = identity(ALICE), time.time_ns() // 10**6, body
        return bytes(encoding.make_data(f"{ALICE}/{TOPIC}/1", _META_INFO, content.encode(), self._publisher))

    def moderate(self, packet: bytes) -> bytes:
        name, meta_info, value, pointers = encoding.parse_data(packet)
        self._publisher.require(pointers.signature_value_buf, pointers.signature_covered_part)
        content = _Content.parse(value)
        content.moderator, content.accepted_ms = identity(GOVERNMENT), time.time_ns() // 10**6
        content.publisher_info, content.publisher_signature = pointers.signature_info, pointers.signature_value_buf
        answer = [*Name.from_str(GOVERNMENT), name[2], *name[:2], name[3], "1"]
        return bytes(encoding.make_data(answer, meta_info, content.encode(), self._moderator))

    def read(self, packet: bytes) -> bytes:
        name, meta_info, value, pointers = encoding.parse_data(packet)
        self._moderator.require(pointers.signature_value_buf, pointers.signature_covered_part)
        content, fields, original = _Content.parse(value), _Content(), DataPacketValue()
        fields.sender, fields.published_ms, fields.body = content.sender, content.published_ms, content.body
        original.name, original.meta_info = [*name[3:5], name[2], name[5]], meta_info
        original.content, original.signature_info = fields.encode(), content.publisher_info
        self._publisher.require(content.publisher_signature, [original.encode()])
        return bytes(content.body)
