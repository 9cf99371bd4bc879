from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from hashweave import _arguments, _native, _progress, schemes
from hashweave._display import html_summary, plural, size_text
from hashweave._errors import InputError
from hashweave._group import Group
from hashweave._key import Key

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

    @classmethod
    def join(cls, pieces: Iterable[Manifest]) -> Manifest:
        """A file's manifest, from kfm manifests of its consecutive pieces. All but the last are whole generations.

        Publish each with the same `symbols=`, since a small piece gets fewer by default.
        """
        return cls(_native.Manifest.join([_arguments.instance("a piece", one, Manifest)._manifest for one in pieces]))

    def save(self, path: _arguments.Path) -> None:
        self._manifest.save(_arguments.path(path))

    def __bytes__(self) -> bytes:
        return self._manifest.to_bytes()

    def sign(self, secret_key: Key | str | bytes) -> Manifest:
        """A copy with an Ed25519 signature, under the same id. Takes a Key, or the 32-byte seed of an Ed25519 key."""
        secret = secret_key._key if isinstance(secret_key, Key) else _key("the secret key", secret_key)
        return Manifest(self._manifest.sign(secret))

    def for_receivers(self) -> Manifest:
        """A copy without the blocks' signatures, which only an encoder needs, under the same id."""
        return Manifest(self._manifest.for_receivers())

    def validate(self, *, device: str | None = None) -> None:
        """Checks now that every listed element is in the group, and that the blocks' signatures are undamaged.

        Otherwise each is checked before its first use. `Encoder.validate` also checks the signatures against the file.
        """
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
    def group(self) -> Group | None:
        """None in nsig, hn and the schemes written in Python."""
        group = self._manifest.group
        return None if group is None else Group._wrap(group)

    @property
    def modulus_bits(self) -> int | None:
        """In nsig and hn."""
        return self._manifest.modulus_bits

    @property
    def depth(self) -> int | None:
        """In nsig and hn, the coding steps that a packet may go through, the source's included."""
        return self._manifest.depth

    @property
    def public_key_bytes(self) -> int:
        return self._manifest.public_key_bytes

    @property
    def signature_bytes(self) -> int:
        """In each packet."""
        return self._manifest.signature_bytes

    @property
    def max_packet_bytes(self) -> int:
        """No well-formed packet is longer."""
        return self._manifest.max_packet_bytes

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
        where = f" in {self.group.name}" if self.group else f" mod {self.modulus_bits} bits" if self.depth else ""
        return (
            f"<Manifest {self.id[:12]}: {self.size} bytes, {self.generations} x {self.blocks} blocks "
            f"of {self.symbols} symbols, {self.scheme}{where}>"
        )

    def _facts(self) -> dict[str, Any]:
        """For people to read. Those that do not apply are None."""
        return {
            "id": self.id,
            "size": size_text(self.size) + (f" ({self.size:,} bytes)" if self.size >= 1000 else ""),
            "generations": f"{self.generations:,} of {plural(self.blocks, 'block')}",
            "block": f"{plural(self.symbols, 'symbol')} of {plural(self.symbol_bytes, 'byte')}",
            "scheme": self.scheme,
            "group": self.group.name if self.group else None,
            "modulus": self.modulus_bits and f"{self.modulus_bits} bits",
            "depth": self.depth,
            "signer": self.signer,
        }

    def _repr_html_(self) -> str:
        return html_summary("Manifest", self._facts())


def publish(
    source: _arguments.Readable,
    *,
    group: str | Group | None = None,
    scheme: str | schemes.Scheme | None = None,
    key: Key | _arguments.Path | None = None,
    blocks: int = 128,
    symbols: int | None = None,
    symbol_bytes: int | None = None,
    depth: int | None = None,
    modulus_bits: int | None = None,
    allow_weak: bool = False,
    device: str | None = None,
    progress: _progress.Progress = None,
) -> Manifest:
    """Hashes or signs every block of a path or a buffer. `progress` is True for a bar, or is told the bytes done.

    A block has 512 `symbols` by default, or fewer in a file so small that padding would add over 5% to it.

    The scheme is by default the key's, or else "kfm". A `key` also signs the manifest; without one, a fresh key is made
    and forgotten. `group` ("ristretto255") is for kfm, kfm-trapdoor, kang and zhao. `symbol_bytes` (32), `depth` (8)
    and `modulus_bits` (3072) are for nsig and hn.
    """
    if isinstance(scheme, schemes.Scheme):
        schemes.register(scheme)
        scheme = scheme.name
    if not isinstance(group, Group | None):
        group = Group(group, allow_weak=allow_weak)
    if not isinstance(key, Key | None):
        key = Key.load(key)
    opened = _arguments.source(source)
    with _progress.reporter(progress, "publish", opened.size, "B") as report:
        return Manifest(
            _native.publish(
                opened,
                None if group is None else group._group,
                None if scheme is None else _arguments.text("the scheme", scheme),
                _arguments.natural("blocks", blocks),
                _arguments.optional_natural("symbols", symbols),
                _arguments.device(group._device if device is None and group is not None else device),
                report,
                None if key is None else key._key,
                _arguments.optional_natural("symbol_bytes", symbol_bytes),
                _arguments.optional_natural("depth", depth, bits=32),
                _arguments.optional_natural("modulus_bits", modulus_bits, bits=32),
                bool(allow_weak),
            )
        )
