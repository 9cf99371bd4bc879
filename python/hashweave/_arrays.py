"""Prime fields and their arrays. NumPy is imported only where it is used, since the commands start faster without."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hashweave import _arguments, _native
from hashweave._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

ShapeLike = int | Iterable[int]


def _shape(shape: ShapeLike) -> list[int]:
    return [_arguments.natural("a dimension", length) for length in (shape if isinstance(shape, Iterable) else [shape])]


def _integers(values: Any) -> tuple[list[int], tuple[int, ...]]:
    import numpy as np

    nested = np.array(values, dtype=object)
    integers = []
    for value in nested.flat:
        try:
            integers.append(operator.index(value))
        except TypeError:
            if isinstance(value, list | tuple | np.ndarray):
                raise InputError("the rows have different lengths") from None
            raise InputError(f"field elements must be integers, not {type(value).__name__}") from None
    return integers, nested.shape


class GF:
    """The prime field of this order, which makes arrays on its device.

    >>> F = GF(7)
    >>> (F([[1, 2], [3, 4]]) @ F([[5], [6]])).tolist()
    [[3], [4]]
    """

    def __init__(self, order: int, *, device: str | None = None) -> None:
        self._field = _native.GF(_arguments.natural("the order", order, bits=None), _arguments.device(device))

    @classmethod
    def _wrap(cls, field: _native.GF) -> GF:
        wrapped = cls.__new__(cls)
        wrapped._field = field
        return wrapped

    @property
    def order(self) -> int:
        return self._field.order

    @property
    def device(self) -> str:
        return self._field.device.name

    def _on(self, device: str | None) -> _native.GF:
        return self._field if device is None else self._field.on(_arguments.device(device))

    def _array(self, integers: list[int], shape: tuple[int, ...], device: str | None) -> Array:
        width = self._field.element_bytes
        return self.from_bytes(b"".join([value.to_bytes(width, "little") for value in integers]), shape, device=device)

    def __call__(self, values: Any, *, device: str | None = None) -> Array:
        """An array from integers, nested lists of them, or a NumPy array. Each must be from 0 to order - 1."""
        integers, shape = _integers(values)
        order = self.order
        for position, value in enumerate(integers):
            if not 0 <= value < order:
                raise InputError(f"value number {position} is outside 0..order-1 in {self!r}; reduce() reduces it")
        return self._array(integers, shape, device)

    def reduce(self, values: Any, *, device: str | None = None) -> Array:
        """An array from any integers, taken modulo the order."""
        integers, shape = _integers(values)
        order = self.order
        return self._array([value % order for value in integers], shape, device)

    def from_bytes(self, buffer: _arguments.Buffer, shape: ShapeLike, *, device: str | None = None) -> Array:
        """An array from little-endian elements, all of one width, which follows from the buffer's size."""
        return Array(self._on(device).from_bytes(_arguments.contiguous("the buffer", buffer), _shape(shape)))

    def random(
        self, shape: ShapeLike, *, seed: int | None = None, bits: int | None = None, device: str | None = None
    ) -> Array:
        """Uniform elements, below 2**bits if given. A seed gives the same ones on every device. Not for secrets."""
        seed = _arguments.optional_natural("seed", seed, bits=64)
        return Array(self._on(device).random(_shape(shape), seed, _arguments.optional_natural("bits", bits, bits=31)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GF) and self.order == other.order

    def __hash__(self) -> int:
        return hash(self.order)

    def __repr__(self) -> str:
        order = self.order
        return (
            f"GF({order if order.bit_length() <= 80 else f'<{order.bit_length()}-bit prime>'}, device={self.device!r})"
        )


class Array:
    """An immutable array of field elements on one device. A field makes them."""

    def __init__(self, array: _native.Array) -> None:
        self._array = array

    @property
    def field(self) -> GF:
        return GF._wrap(self._array.field)

    @property
    def device(self) -> str:
        return self._array.field.device.name

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def to(self, device: str) -> Array:
        return Array(self._array.to(_arguments.device(device)))

    def tobytes(self) -> bytes:
        """Little-endian elements, each in the fewest bytes that hold the order."""
        return self._array.to_bytes()

    def tolist(self) -> Any:
        """Nested lists of ints; one int if there are no dimensions."""
        import numpy as np

        data, width = self.tobytes(), self._array.field.element_bytes
        integers = [int.from_bytes(data[start : start + width], "little") for start in range(0, len(data), width)]
        return np.array(integers, dtype=object).reshape(self.shape).tolist()

    def _positions(self) -> NDArray[Any]:
        import numpy as np

        return np.arange(self.size, dtype=np.uint64).reshape(self.shape)

    def _take(self, positions: NDArray[Any]) -> Array:
        return Array(self._array.take(positions.flatten(), positions.shape))

    def __getitem__(self, index: Any) -> Array:
        return self._take(self._positions()[index])

    @property
    def T(self) -> Array:
        return self._take(self._positions().T)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no dimensions has no length")
        return self.shape[0]

    def __matmul__(self, other: Array) -> Array:
        if not isinstance(other, Array):
            return NotImplemented
        return Array(_native.matmul(self._array, other._array))

    def __eq__(self, other: object) -> bool:
        """Whether the field, the shape and all values are the same."""
        return isinstance(other, Array) and self._array.equals(other._array)

    def __repr__(self) -> str:
        return f"<array of shape {self.shape} in {self.field!r}>"
