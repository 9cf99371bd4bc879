from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from hashweave import _arguments, _native
from hashweave._array import Array
from hashweave._errors import InputError
from hashweave._group import Group
from hashweave._points import ENCODING_BYTES, Points, as_encodings
from hashweave._rings import GF


def _generator(group: Group, generator: int | bytes) -> int:
    if not group._group.is_curve:
        return _arguments.big_natural("a generator", generator)
    encoding = bytes(_arguments.contiguous("a generator of ristretto255", generator))
    if len(encoding) != ENCODING_BYTES:
        raise InputError(f"a generator of ristretto255 has {ENCODING_BYTES} bytes, not {len(encoding)}")
    return int.from_bytes(encoding, "little")


def prepare(
    group: str | Group | None = None, symbols: int = 512, *, device: str | None = None, allow_weak: bool = False
) -> None:
    """Builds the tables that the scheme kfm needs for blocks of up to `symbols`, so that no later call has to.

    They serve publishing and verifying in that group, and stay in memory until the process ends.

    >>> prepare("ristretto255", 20, device="cpu")
    """
    if not isinstance(group, Group):
        group = Group() if group is None else Group(group, allow_weak=allow_weak)
    chosen = _arguments.device(group._device if device is None else device)
    _native.prepare(group._group, _arguments.natural("symbols", symbols), chosen)


class HomomorphicHash:
    """H(block) = the product of generators[k] ** block[k]. Elements are integers or, in ristretto255, 32 bytes.

    Give `symbols` to use the group's own generators. With `generators`, whoever knows a relation among them can make
    collisions. The table of powers is sized for `expected_blocks`, and grows by itself as more are hashed, up to
    `table_bytes`. Without a `device`, each call runs on the one that holds its blocks.

    >>> H = HomomorphicHash(Group.modp(23, 11, allow_weak=True), generators=[4, 9])
    >>> H([[1, 2], [0, 0]]).tolist()
    [2, 1]
    """

    def __init__(
        self,
        group: Group,
        symbols: int | None = None,
        *,
        generators: Iterable[int | bytes] | None = None,
        expected_blocks: int = 0,
        table_bytes: int | None = None,
        device: str | None = None,
    ) -> None:
        self.group = _arguments.instance("the group", group, Group)
        self._options: dict[str, Any] = {
            "expected_blocks": expected_blocks,
            "table_bytes": table_bytes,
            "device": device,
        }
        options = _native.HashOptions(
            None if device is None else _arguments.device(device),
            _arguments.natural("expected_blocks", expected_blocks),
            _arguments.optional_natural("table_bytes", table_bytes),
        )
        if generators is None:
            count = 512 if symbols is None else _arguments.natural("symbols", symbols)
            self._hash = _native.HomomorphicHash.seeded(group._group, count, options)
            return
        given = [_generator(group, generator) for generator in generators]
        if symbols not in (None, len(given)):
            raise InputError(f"there are {len(given)} generators for {symbols} symbols")
        self._hash = _native.HomomorphicHash.given(group._group, given, options)

    @property
    def generators(self) -> list[Any]:
        return list(map(as_encodings, self._hash.generators)) if self.group._group.is_curve else self._hash.generators

    def __call__(self, blocks: object) -> Array | Points:
        """Hashes along the last dimension of an array in the group's field, or of anything that the field accepts."""
        hashes = self._hash((blocks if isinstance(blocks, Array) else self.group.field(blocks))._array)
        numbers = Array(hashes, GF._wrap(hashes.ring))
        return Points(numbers) if self.group._group.is_curve else numbers

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(HomomorphicHash, generators=self.generators, **self._options), (self.group,)
