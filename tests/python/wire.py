"""The manifest and packet formats in plain Python. It shares no code with the library, and will build bad ones too."""

import hashlib
import io
import struct
from dataclasses import dataclass

MANIFEST_MAGIC = b"\x89HWM\r\n\x1a\n"
PACKET_MAGIC = b"\x89HWP"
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


def width_of(number):
    return (number.bit_length() + 7) // 8


def shortest(number):
    return number.to_bytes(width_of(number), "little")


def pieces(sequence, size):
    return [sequence[start : start + size] for start in range(0, len(sequence), size)]


def pack(numbers, width):
    return b"".join(number.to_bytes(width, "little") for number in numbers)


def unpack(data, width):
    return [int.from_bytes(piece, "little") for piece in pieces(data, width)]


def _field(length_bytes, content):
    return len(content).to_bytes(length_bytes, "little") + content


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
    generators: bytes
    digests: list[bytes]
    hashes: bytes
    encoder_values: bytes
    signature: bytes  # the signer's key and then the signature, or nothing
    version: int = 1

    @classmethod
    def parse(cls, data):
        read = io.BytesIO(data).read

        def field(length_bytes):
            return read(int.from_bytes(read(length_bytes), "little"))

        read(len(MANIFEST_MAGIC) + 2)
        names = field(1), field(1), field(2), field(2)
        *layout, generations = _LAYOUT.unpack(read(_LAYOUT.size))
        values = field(1), field(8), pieces(read(32 * generations), 32), field(8)
        read(32)
        record = cls(*names, *layout, *values, field(8), read(96 * read(1)[0]))
        assert bytes(record) == data
        return record

    def _identified_part(self):
        parts = [
            MANIFEST_MAGIC + self.version.to_bytes(2, "little"),
            _field(1, self.scheme) + _field(1, self.group) + _field(2, self.modulus) + _field(2, self.order),
            _LAYOUT.pack(
                self.generator_mode, self.blocks, self.symbols, self.symbol_bytes, self.size, len(self.digests)
            ),
            _field(1, self.nonce) + _field(8, self.generators),
            *self.digests,
            _field(8, self.hashes),
        ]
        return b"".join(parts)

    @property
    def id(self):
        return hashlib.sha256(self._identified_part()).digest()

    def __bytes__(self):
        trailer = _field(8, self.encoder_values) + bytes([bool(self.signature)]) + self.signature
        return self._identified_part() + self.id + trailer

    def blocks_in(self, generation):
        total = -(-self.size // (self.symbols * self.symbol_bytes))
        return min(self.blocks, total - generation * self.blocks)

    def split(self, content):
        """The file's symbols, by generation and block."""
        padded = content + bytes(-len(content) % (self.symbols * self.symbol_bytes))
        return pieces(pieces(unpack(padded, self.symbol_bytes), self.symbols), self.blocks)


@dataclass
class Packet:
    file_id: bytes
    generation: int
    coefficients: list[int]
    payload: list[int]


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
    """The packets of one manifest."""

    def __init__(self, manifest, order):
        self._manifest = manifest
        self.element_bytes = width_of(order)

    def parse(self, data):
        _, _, form, width, file_id, generation, _ = _HEADER.unpack_from(data)
        body = data[HEADER_BYTES:]
        assert data == frame_packet(file_id, generation, form, width, body)
        blocks = self._manifest.blocks_in(generation)
        length = {INDEX: 4, SEED: 8, VECTOR: blocks * width}[form]
        number = int.from_bytes(body[:length], "little")
        if form == INDEX:
            coefficients = [int(block == number) for block in range(blocks)]
        else:
            coefficients = philox(number, blocks) if form == SEED else unpack(body[:length], width)
        return Packet(file_id, generation, coefficients, unpack(body[length:], self.element_bytes))

    def build(self, packet):
        """In the vector form."""
        width = max(1, width_of(max(packet.coefficients)))
        body = pack(packet.coefficients, width) + pack(packet.payload, self.element_bytes)
        return frame_packet(packet.file_id, packet.generation, VECTOR, width, body)
