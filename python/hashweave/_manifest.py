from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from hashweave import _arguments, _native
from hashweave._errors import InputError
from hashweave._hash import Group

_KEY_BYTES = 32


def _key(name: str, value: str | bytes) -> list[int]:
    try:
        key = bytes.fromhex(value) if isinstance(value, str) else bytes(_arguments.contiguous(name, value))
    except ValueError:
        key = b""
    if len(key) != _KEY_BYTES:
        raise InputError(f"{name} must be {_KEY_BYTES} bytes, or {2 * _KEY_BYTES} hexadecimal digits")
    return list(key)


class Manifest:
    """Names a file and holds what is needed to verify its packets. `publish` and `load` make them."""

    def __init__(self, manifest: _native.Manifest) -> None:
        if not isinstance(manifest, _native.Manifest):
            raise InputError("a Manifest comes from hashweave.publish() or Manifest.load()")
        self._manifest = manifest

    @classmethod
    def load(
        cls,
        source: _arguments.Readable,
        *,
        id: str | bytes | None = None,
        signer: str | bytes | None = None,
        allow_weak: bool = False,
    ) -> Manifest:
        """Reads a path or a buffer. Pin the `id` or the `signer` of a manifest from a route you do not trust."""
        pinned_id = None if id is None else _key("the id", id)
        pinned_signer = None if signer is None else _key("the signer", signer)
        return cls(_native.Manifest.load(_arguments.source(source), pinned_id, pinned_signer, bool(allow_weak)))

    def save(self, path: _arguments.Path) -> None:
        self._manifest.save(_arguments.path(path))

    def __bytes__(self) -> bytes:
        return self._manifest.to_bytes()

    def sign(self, secret_key: str | bytes) -> Manifest:
        """A copy with an Ed25519 signature, under the same id. The key is its 32-byte seed."""
        return Manifest(self._manifest.sign(_key("the secret key", secret_key)))

    def validate(self, *, device: str | None = None) -> None:
        """Checks now that every listed hash is in the group. Otherwise that waits for a generation's first packet."""
        self._manifest.validate(_arguments.device(device))

    @property
    def id(self) -> str:
        """The SHA-256 of the manifest, in hexadecimal."""
        return bytes(self._manifest.id).hex()

    @property
    def signer(self) -> str | None:
        """Whose valid signature it carries. That proves nothing unless the key is already trusted."""
        key = self._manifest.signer
        return None if key is None else bytes(key).hex()

    @property
    def scheme(self) -> str:
        return self._manifest.scheme

    @property
    def group(self) -> Group:
        return Group._wrap(self._manifest.group)

    @property
    def size(self) -> int:
        """The file's length in bytes."""
        return self._manifest.size

    @property
    def generations(self) -> int:
        return self._manifest.generations

    @property
    def blocks(self) -> int:
        return self._manifest.blocks

    @property
    def symbols(self) -> int:
        return self._manifest.symbols

    @property
    def symbol_bytes(self) -> int:
        """The bytes of the file in one symbol."""
        return self._manifest.symbol_bytes

    def blocks_in(self, generation: int) -> int:
        """The last generation takes only the blocks that it needs."""
        return self._manifest.blocks_in(_arguments.natural("generation", generation))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Manifest) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Manifest.load, allow_weak=True), (bytes(self),)  # its group was accepted already

    def __repr__(self) -> str:
        return (
            f"<Manifest {self.id[:12]}: {self.size} bytes, {self.generations} x {self.blocks} blocks "
            f"of {self.symbols} symbols, {self.scheme} in {self.group.name}>"
        )


def publish(
    source: _arguments.Readable,
    *,
    group: str | Group = _native.DEFAULT_GROUP,
    scheme: str = "kfm",
    blocks: int = 128,
    symbols: int = 512,
    allow_weak: bool = False,
    device: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Manifest:
    """Hashes every block of a path or a buffer. `progress` is told the bytes hashed so far."""
    chosen = group if isinstance(group, Group) else Group(group, allow_weak=allow_weak)
    return Manifest(
        _native.publish(
            _arguments.source(source),
            chosen._group,
            _arguments.text("the scheme", scheme),
            _arguments.natural("blocks", blocks),
            _arguments.natural("symbols", symbols),
            _arguments.device(chosen._device if device is None else device),
            progress,
        )
    )
