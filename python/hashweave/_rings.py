from __future__ import annotations

import functools
from typing import Any, TypeVar

from hashweave import _arguments, _dlpack, _integers, _native
from hashweave._array import Array
from hashweave._display import short_number

Ring = TypeVar("Ring", bound="Zmod")


class Zmod:
    """The integers modulo any number from 2 to under 2**4096. It makes arrays on its device.

    >>> R = Zmod(100)
    >>> (R([7, 51]) ** 2 + 1).tolist()
    [50, 2]
    """

    def __init__(self, modulus: int, *, device: str | None = None) -> None:
        self._ring = _native.Zmod(_arguments.big_natural("the modulus", modulus), _arguments.device(device))

    @classmethod
    def _wrap(cls: type[Ring], ring: _native.Zmod) -> Ring:
        wrapped = cls.__new__(cls)
        wrapped._ring = ring
        return wrapped

    @property
    def modulus(self) -> int:
        return self._ring.modulus

    @property
    def device(self) -> str:
        return self._ring.device.name

    def on(self: Ring, device: str | None) -> Ring:
        """The same ring, making its arrays on another device."""
        return self if device is None else self._wrap(self._ring.on(_arguments.device(device)))

    def _convert(self, values: Any, *, reduce: bool) -> Array:
        if isinstance(values, Array) and values.ring == self:
            return Array(values._array.to(self._ring.device).copy(), self)
        return Array(_integers.to_array(self._ring, values, reduce=reduce), self)

    def __call__(self, values: Any, *, device: str | None = None) -> Array:
        """An array from integers of any kind, nested lists of them, or an array. Each must be below the modulus."""
        return self.on(device)._convert(values, reduce=False)

    def reduce(self, values: Any, *, device: str | None = None) -> Array:
        """The same from any integers, taken modulo the modulus."""
        return self.on(device)._convert(values, reduce=True)

    def from_bytes(self, buffer: _arguments.Buffer, shape: _arguments.ShapeLike, *, device: str | None = None) -> Array:
        """An array from little-endian elements, all of one width, which follows from the buffer's size."""
        ring = self.on(device)
        return Array(ring._ring.from_bytes(_arguments.contiguous("the buffer", buffer), _arguments.shape(shape)), ring)

    def from_dlpack(self, tensor: Any) -> Array:
        """An array that shares a tensor's memory, on the tensor's device. Its last dimension holds 32-bit limbs."""
        capsule, device = _dlpack.take(tensor, self.device)
        ring = self.on(device)
        return Array(_native.from_dlpack(ring._ring, capsule), ring)

    def zeros(self, shape: _arguments.ShapeLike, *, device: str | None = None) -> Array:
        return self(0, device=device).broadcast_to(shape).copy()

    def ones(self, shape: _arguments.ShapeLike, *, device: str | None = None) -> Array:
        return self(1, device=device).broadcast_to(shape).copy()

    def identity(self, size: int, *, device: str | None = None) -> Array:
        ring = self.on(device)
        return Array(ring._ring.identity(_arguments.natural("the size", size)), ring)

    def random(
        self,
        shape: _arguments.ShapeLike,
        *,
        seed: int | None = None,
        bits: int | None = None,
        device: str | None = None,
    ) -> Array:
        """Uniform elements, below 2**bits if given. A seed gives the same ones on every device. Not for secrets."""
        ring = self.on(device)
        seed = _arguments.optional_natural("seed", seed, bits=64)
        return Array(
            ring._ring.random(_arguments.shape(shape), seed, _arguments.optional_natural("bits", bits, bits=31)), ring
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Zmod) and self.modulus == other.modulus

    def __hash__(self) -> int:
        return hash(self.modulus)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), device=self.device), (self.modulus,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({short_number(self.modulus)}, device={self.device!r})"


class GF(Zmod):
    """A Zmod whose modulus is checked to be prime.

    >>> F = GF(7)
    >>> (F([[1, 2], [3, 4]]) @ F([[5], [6]])).tolist()
    [[3], [4]]
    """

    def __init__(self, order: int, *, device: str | None = None) -> None:
        self._ring = _native.Zmod.field(_arguments.big_natural("the order", order), _arguments.device(device))

    @property
    def order(self) -> int:
        return self.modulus
