"""Boneh, Freeman, Katz and Waters' signature on BLS12-381.

A packet with coefficients c and payload v has the point X = sum c_i h_i + sum v_j g_j of G1, and the signature a X.
`_bls` is imported where it is used, so that hashweave imports without the optional libraries.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hashweave._errors import InputError, ManifestError
from hashweave.schemes._interface import Claim, Published, Publisher, Scheme, Verifier

if TYPE_CHECKING:
    from hashweave._bls import Point

_ORDER = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001
_CACHED_KEYS = 4  # at most some 25 MB each, at the longest block
_CACHED_BLOCKS = 1 << 16  # some 25 MB in all


def _require_libraries() -> None:
    try:
        importlib.import_module("hashweave._bls")
    except ImportError as error:
        raise InputError("the scheme bfkw needs two more packages: pip install 'hashweave[bfkw]'") from error


@functools.lru_cache(_CACHED_KEYS)
def _known_symbol_points(public_key: bytes) -> dict[int, Point]:
    return {}


def _symbol_terms(public_key: bytes, payload: Sequence[int]) -> tuple[list[Point], list[int]]:
    """The symbols that are not zero, and their g_j. All files under one key share those, and padding needs none."""
    from hashweave import _bls

    known, used = _known_symbol_points(public_key), [symbol for symbol, value in enumerate(payload) if value]
    for symbol in used:
        if symbol not in known:
            known[symbol] = _bls.hash_to_g1(b"hashweave/v1/bfkw/g", _bls.frame(public_key, symbol))
    return [known[symbol] for symbol in used], [payload[symbol] for symbol in used]


@functools.lru_cache(_CACHED_BLOCKS)
def _block_point(public_key: bytes, file_id: bytes, generation: int, block: int) -> Point:
    """h_i, which ties a signature to its file and generation."""
    from hashweave import _bls

    return _bls.hash_to_g1(b"hashweave/v1/bfkw/h", _bls.frame(public_key, _bls.frame(file_id, generation), block))


class _Publisher(Publisher):
    def __init__(self, secret: bytes, blocks: int) -> None:
        from hashweave import _bls

        self._secret_key = _bls.SecretKey(int.from_bytes(secret, "little") % (_ORDER - 1) + 1)
        self._public_key = self._secret_key.public_key()
        self._blocks = blocks
        # The h_i wait for the file's id. Until then, one point is all that must be kept of a block.
        self._payload_points: list[Point] = []
        self._has_signed = False

    def _require_unsigned(self) -> None:
        """Signatures of two contents under one id would differ by a signed error, which anyone could add to packets."""
        if self._has_signed:
            raise InputError("a bfkw publisher signs one file, once")

    def public_key(self) -> bytes:
        return self._public_key

    def add_blocks(self, blocks: list[list[int]]) -> bytes:
        from hashweave import _bls

        self._require_unsigned()
        self._payload_points += [_bls.combination(*_symbol_terms(self._public_key, block)) for block in blocks]
        return b""

    def sign(self, file_id: bytes) -> Sequence[bytes]:
        self._require_unsigned()
        self._has_signed = True
        return [
            self._secret_key.sign(payload + _block_point(self._public_key, file_id, *divmod(index, self._blocks)))
            for index, payload in enumerate(self._payload_points)
        ]


class _Verifier(Verifier):
    def __init__(self, published: Published) -> None:
        from hashweave import _bls

        if published.public_values:
            raise ManifestError("the manifest lists public values, and bfkw has none")
        try:
            self._public_key = _bls.PublicKey(published.public_key)
        except ValueError:
            raise ManifestError("the manifest's public key is not a point of G2 other than the identity") from None
        self._published = published

    def _is_true(self, claim: Claim) -> bool:
        from hashweave import _bls

        key, file_id = self._published.public_key, self._published.file_id
        points, scalars = _symbol_terms(key, claim.payload)
        for generation, coefficients in claim.coefficients.items():
            points += [_block_point(key, file_id, generation, block) for block, c in enumerate(coefficients) if c]
            scalars += filter(None, coefficients)
        return self._public_key.verify(_bls.combination(points, scalars), claim.signature)

    def judge(self, claims: list[Claim]) -> Sequence[bool]:
        return [self._is_true(claim) for claim in claims]

    def screen(self, signatures: list[bytes]) -> Sequence[bool]:
        from hashweave import _bls

        return [_bls.decode(signature) is not None for signature in signatures]

    def combine(self, weights: list[list[int]], signatures: list[bytes]) -> Sequence[bytes]:
        from hashweave import _bls

        points = [point for point in map(_bls.decode, signatures) if point is not None]
        if len(points) < len(signatures):
            raise InputError("a signature is not a point of G1")
        return [_bls.encode(_bls.combination(points, row)) for row in weights]


class Bfkw(Scheme):
    """A public key of 96 bytes and a signature of 48, whatever the size of the file."""

    name = "bfkw"
    order = _ORDER
    signature_bytes = 48

    def publisher(self, secret: bytes, blocks: int, symbols: int) -> Publisher:
        _require_libraries()
        return _Publisher(secret, blocks)

    def verifier(self, published: Published) -> Verifier:
        _require_libraries()
        return _Verifier(published)
