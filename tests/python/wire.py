"""Manifests, packets and keys in plain Python. It shares no code with the library, and will build bad ones too."""

import hashlib
import io
import struct
from dataclasses import dataclass

from derive_group import frame

MANIFEST_MAGIC = b"\x89HWM\r\n\x1a\n"
PACKET_MAGIC = b"\x89HWP"
KEY_MAGIC = b"\x89HWK\r\n\x1a\n"
INDEX, SEED, VECTOR = range(3)
_HEADER = struct.Struct("<4sBBH32sII")
HEADER_BYTES = _HEADER.size + 4
_LAYOUT = struct.Struct("<BIIHQI")


def philox(key, count):
    """The first words of Philox4x32-10, with the counter running from 0."""
    words = []
    for counter in range(-(-count // 4)):
        a, b, c, d = counter, 0, 0, 0
        key_high, key_low = divmod(key, 2**32)
        for _ in range(10):
            high_a, low_a = divmod(0xD2511F53 * a, 2**32)
            high_c, low_c = divmod(0xCD9E8D57 * c, 2**32)
            a, b, c, d = high_c ^ b ^ key_low, low_c, high_a ^ d ^ key_high, low_a
            key_low, key_high = (key_low + 0x9E3779B9) % 2**32, (key_high + 0xBB67AE85) % 2**32
        words += a, b, c, d
    return words[:count]


def width_of(value):
    return (value.bit_length() + 7) // 8


def shortest(value):
    return value.to_bytes(width_of(value), "little")


def number(data):
    return int.from_bytes(data, "little")


def pieces(sequence, size):
    return [sequence[start : start + size] for start in range(0, len(sequence), size)]


def pack(numbers, width):
    return b"".join(value.to_bytes(width, "little") for value in numbers)


def unpack(data, width):
    return [number(piece) for piece in pieces(data, width)]


def _field(length_bytes, content):
    return len(content).to_bytes(length_bytes, "little") + content


def _readers(data):
    """One function takes so many bytes, and the other a field whose length takes so many."""
    read = io.BytesIO(data).read
    return read, lambda length_bytes: read(number(read(length_bytes)))


@dataclass(frozen=True)
class Manifest:
    scheme: bytes
    group: bytes
    modulus: bytes
    order: bytes
    generator_mode: int
    blocks: int
    symbols: int
    symbol_bytes: int
    size: int
    nonce: bytes
    public_key: bytes
    digests: list[bytes]
    public_values: bytes
    block_signatures: bytes
    signature: bytes  # the signer's key and then the signature, or nothing
    checksum: bytes = b""  # of the block signatures, which makes the file one of version 2
    version: int = 1

    @classmethod
    def parse(cls, data):
        read, field = _readers(data)
        read(len(MANIFEST_MAGIC))
        version = number(read(2))
        names = field(1), field(1), field(2), field(2)
        *layout, generations = _LAYOUT.unpack(read(_LAYOUT.size))
        values = field(1), field(8), pieces(read(32 * generations), 32), field(8)
        read(32)
        block_signatures, checksum = field(8), read(32 if version == 2 else 0)
        record = cls(*names, *layout, *values, block_signatures, read(96 * read(1)[0]), checksum)
        assert bytes(record) == data
        return record

    def _identified_part(self, version):
        parts = [
            MANIFEST_MAGIC + version.to_bytes(2, "little"),
            _field(1, self.scheme) + _field(1, self.group) + _field(2, self.modulus) + _field(2, self.order),
            _LAYOUT.pack(
                self.generator_mode, self.blocks, self.symbols, self.symbol_bytes, self.size, len(self.digests)
            ),
            _field(1, self.nonce) + _field(8, self.public_key),
            *self.digests,
            _field(8, self.public_values),
        ]
        return b"".join(parts)

    @property
    def id(self):
        return hashlib.sha256(self._identified_part(1)).digest()

    def __bytes__(self):
        trailer = _field(8, self.block_signatures) + self.checksum + bytes([bool(self.signature)]) + self.signature
        return self._identified_part(2 if self.checksum else self.version) + self.id + trailer

    @property
    def total_blocks(self):
        return -(-self.size // (self.symbols * self.symbol_bytes))

    def blocks_in(self, generation):
        return min(self.blocks, self.total_blocks - generation * self.blocks)

    @property
    def coefficient_bound(self):
        """Over the integers, as is the next. Both are inclusive."""
        return (256 * self.blocks) ** self.public_key[0]

    @property
    def symbol_bound(self):
        return self.coefficient_bound * 256**self.symbol_bytes

    def split(self, content):
        """The file's symbols, by generation and block."""
        padded = content + bytes(-len(content) % (self.symbols * self.symbol_bytes))
        return pieces(pieces(unpack(padded, self.symbol_bytes), self.symbols), self.blocks)


@dataclass(frozen=True)
class Key:
    scheme: bytes
    seed: bytes
    p: int = 0
    q: int = 0
    version: int = 1

    @classmethod
    def parse(cls, data):
        read, field = _readers(data)
        read(len(KEY_MAGIC) + 2)
        key = cls(field(1), read(32), number(field(2)), number(field(2)))
        assert bytes(key) == data
        return key

    def __bytes__(self):
        body = KEY_MAGIC + self.version.to_bytes(2, "little") + _field(1, self.scheme) + self.seed
        body += _field(2, shortest(self.p)) + _field(2, shortest(self.q))
        return body + hashlib.sha256(body).digest()

    def secret(self, use, length):
        return hashlib.shake_256(frame(b"hashweave/v1/key", self.seed, self.scheme, use)).digest(length)

    def scalars(self, group, count):
        """The secrets of the symbols."""
        width = 8 * -(-group.order.bit_length() // 64) + 16
        stream = self.secret(frame(shortest(group.modulus), shortest(group.order)), count * width)
        return [value % group.order for value in unpack(stream, width)]


@dataclass
class Packet:
    file_id: bytes
    generation: int
    coefficients: list[int]
    payload: list[int]
    signature: bytes = b""


def frame_packet(file_id, generation, form, width, body, *, version=1):
    header = _HEADER.pack(PACKET_MAGIC, version, form, width, file_id, generation, len(body))
    return header + hashlib.sha256(header).digest()[:4] + body


def form_of(data):
    """The form of a packet's coefficients, and the width of each."""
    return _HEADER.unpack_from(data)[2:4]


def split_packets(data):
    """The packets of an undamaged packet file."""
    packets = []
    while data:
        end = HEADER_BYTES + _HEADER.unpack_from(data)[-1]
        packets.append(data[:end])
        data = data[end:]
    return packets


class Codec:
    """The packets of one manifest. Over the integers the order is None."""

    def __init__(self, manifest, order, signature_bytes=0):
        self._manifest = manifest
        self._signature_bytes = signature_bytes
        self.element_bytes = order and width_of(order)

    def parse(self, data):
        _, _, form, width, file_id, generation, _ = _HEADER.unpack_from(data)
        assert data == frame_packet(file_id, generation, form, width, data[HEADER_BYTES:])
        read, _ = _readers(data[HEADER_BYTES:])
        blocks = self._manifest.blocks_in(generation)
        if form == INDEX:
            index = number(read(4))
            coefficients = [int(block == index) for block in range(blocks)]
        elif form == SEED:
            coefficients = [word if self.element_bytes else word % 256 for word in philox(number(read(8)), blocks)]
        else:
            coefficients = unpack(read(blocks * width), width)
        signature = read(self._signature_bytes)
        symbol_width = self.element_bytes or number(read(2))
        return Packet(file_id, generation, coefficients, unpack(read(), symbol_width), signature)

    def build(self, packet):
        """In the vector form."""
        width = max(1, width_of(max(packet.coefficients)))
        body = pack(packet.coefficients, width) + packet.signature + self.payload(packet.payload)
        return frame_packet(packet.file_id, packet.generation, VECTOR, width, body)

    def payload(self, symbols):
        if self.element_bytes:
            return pack(symbols, self.element_bytes)
        width = max(1, width_of(max(symbols, default=0)))
        return pack([width], 2) + pack(symbols, width)
