from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from hashweave import _arguments, _dlpack, _indexing, _integers, _native
from hashweave._display import abbreviated
from hashweave._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from hashweave._rings import Zmod

_MAX_DIMENSIONS = 32

Binary = Callable[[_native.Array, _native.Array], _native.Array]
Method = Callable[["Array", Any], "Array"]


def _operators(operation: Binary) -> tuple[Method, Method, Method]:
    """The plain, reflected and in-place forms."""

    def plain(self: Array, other: Any) -> Array:
        return Array(operation(self._array, self._operand(other)), self.ring)

    def reflected(self: Array, other: Any) -> Array:
        return Array(operation(self._operand(other), self._array), self.ring)

    def in_place(self: Array, other: Any) -> Array:
        return self._become(plain(self, other))

    return plain, reflected, in_place


def _holds_arrays(values: Any, depth: int = 0) -> bool:
    if not isinstance(values, list | tuple) or depth > _MAX_DIMENSIONS:
        return False
    kinds = set(map(type, values))
    return Array in kinds or (bool(kinds & {list, tuple}) and any(_holds_arrays(item, depth + 1) for item in values))


def _unpacked(arguments: tuple[Any, ...]) -> list[int]:
    """For methods that take f(2, 3) as well as f((2, 3))."""
    return _integers.as_ints(
        list(arguments[0] if len(arguments) == 1 and isinstance(arguments[0], Iterable) else arguments)
    )


class Array:
    """An array of a ring's elements on one device, with NumPy's habits. A Zmod or a GF makes them.

    Slices and transposes are views. Operators broadcast, and take plain integers modulo the modulus.
    """

    __slots__ = ("_array", "ring")
    # What NumPy's functions do with these arrays, by name.
    _numpy_functions: ClassVar[dict[str, Callable[..., Any]]] = {}

    def __init__(self, array: _native.Array, ring: Zmod) -> None:
        self._array = array
        self.ring = ring

    def _like(self, array: _native.Array) -> Array:
        return Array(array, self.ring)

    def _operand(self, other: Any, *, reduce: bool = True) -> _native.Array:
        if isinstance(other, Array):
            return other._array
        if not _holds_arrays(other):
            return _integers.to_array(self._array.ring, other, reduce=reduce)
        # Joining them checks their moduli and devices.
        parts = [self._operand(part, reduce=reduce) for part in other]
        return _native.concatenate([part.reshape([1, *part.shape]) for part in parts], 0)

    def _become(self, result: Array) -> Array:
        if not self.shape:
            return result  # a single element is a value, like an int
        if result.shape != self.shape:
            raise InputError(f"a result of shape {result.shape} does not fit in place of shape {self.shape}")
        self._array.assign(result._array)
        return self

    @property
    def device(self) -> str:
        return self.ring.device

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    @property
    def ndim(self) -> int:
        return len(self._array.shape)

    @property
    def size(self) -> int:
        return math.prod(self._array.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool((self == value).any())

    def __getitem__(self, index: Any) -> Array:
        view = _indexing.view(self._array, index)
        if view is None:
            positions = _indexing.positions(self.shape, index)
            return self._like(self._array.take(positions.reshape(-1), positions.shape))
        # One element is a value, as in NumPy, so that a[0], a[1] = a[1], a[0] swaps them.
        is_element = not view.shape and Ellipsis not in (index if isinstance(index, tuple) else (index,))
        return self._like(view.copy() if is_element else view)

    def __setitem__(self, index: Any, values: Any) -> None:
        source = self._operand(values, reduce=False)
        view = _indexing.view(self._array, index)
        if view is None:
            positions = _indexing.positions(self.shape, index)
            while len(source.shape) > positions.ndim and source.shape[0] == 1:
                source = source.select(0, 0)
            self._array.put(positions.reshape(-1), source.broadcast_to(positions.shape))
        else:
            view.assign(source)

    def reshape(self, *shape: int | Iterable[int]) -> Array:
        """One length may be -1. The result is a view if strides can describe it."""
        lengths = _unpacked(shape)
        if lengths.count(-1) == 1 and (rest := -math.prod(lengths)) > 0:
            if self.size % rest:
                raise InputError(f"cannot reshape {self.shape} to {tuple(lengths)}")
            lengths[lengths.index(-1)] = self.size // rest
        return self._like(self._array.reshape(_arguments.shape(lengths)))

    def ravel(self) -> Array:
        return (self if self._array.contiguous else self.copy()).reshape(self.size)

    def transpose(self, *axes: int | Iterable[int] | None) -> Array:
        order = range(self.ndim)[::-1] if axes in ((), (None,)) else _unpacked(axes)
        return self._like(self._array.transpose([_indexing.axis_number(axis, self.ndim) for axis in order]))

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        first, second = (_indexing.axis_number(axis, self.ndim) for axis in (axis1, axis2))
        return self.transpose([{first: second, second: first}.get(axis, axis) for axis in range(self.ndim)])

    @property
    def T(self) -> Array:
        return self.transpose()

    @property
    def mT(self) -> Array:
        """Each matrix of a stack, transposed."""
        return self.swapaxes(-1, -2)

    def broadcast_to(self, shape: _arguments.ShapeLike) -> Array:
        """A read-only view."""
        return self._like(self._array.broadcast_to(_arguments.shape(shape)))

    def copy(self) -> Array:
        return self._like(self._array.copy())

    def to(self, device: str) -> Array:
        """On that device: a copy, unless it is there already."""
        ring = self.ring.on(device)
        return Array(self._array.to(ring._ring.device), ring)

    __add__, __radd__, __iadd__ = _operators(_native.add)
    __sub__, __rsub__, __isub__ = _operators(_native.subtract)
    __mul__, __rmul__, __imul__ = _operators(_native.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(lambda a, b: _native.multiply(a, _native.inverse(b)))
    __matmul__, __rmatmul__, __imatmul__ = _operators(_native.matmul)

    def __neg__(self) -> Array:
        return self._like(_native.negate(self._array))

    def __pos__(self) -> Array:
        return self.copy()

    def inverse(self) -> Array:
        """Of each element. One that has none raises NotInvertibleError, with its index."""
        return self._like(_native.inverse(self._array))

    def __pow__(self, exponents: Any) -> Array:
        """Exponents are integers of any length and sign, or the values of an array with any modulus."""
        if isinstance(exponents, Array):
            return self._like(_native.power(self._array, exponents._array))
        items, shape = _integers.flatten(exponents)
        numbers = _integers.as_ints(items)
        bases = self
        if min(numbers, default=0) < 0:
            negative = self.ring([int(number < 0) for number in numbers]).reshape(shape)
            # The other elements need no inverse, so they are replaced by 1 while it is taken.
            bases = (self * negative + 1 - negative).inverse() * negative + self * (1 - negative)
            numbers = list(map(abs, numbers))
        return self._like(_native.power_of_ints(bases._array, numbers, shape))

    def __ipow__(self, exponents: Any) -> Array:
        return self._become(self**exponents)

    def __eq__(self, other: object) -> Any:
        """Element by element, as a NumPy array of bools. Plain integers are compared as they are, not reduced."""
        import numpy as np

        if not isinstance(other, Array):
            return np.equal(self.__array__(object), np.array(other, dtype=object))
        difference = self - other
        width = self._array.ring.element_bytes
        return ~np.frombuffer(difference.tobytes(), np.uint8).reshape(*difference.shape, width).any(axis=-1)

    def __ne__(self, other: object) -> Any:
        import numpy as np

        return np.logical_not(self == other)

    def item(self) -> int:
        if self.size != 1:
            raise InputError(f"an array of shape {self.shape} is not one number")
        return self._array.to_ints()[0]

    def __index__(self) -> int:
        if self.shape:
            raise TypeError(f"an array of shape {self.shape} is not an integer")
        return self.item()

    def __bool__(self) -> bool:
        return self.item() != 0

    def tobytes(self) -> bytes:
        """Little-endian elements, each in the fewest bytes that hold the modulus."""
        return self._array.to_bytes()

    __bytes__ = tobytes

    def tolist(self, kind: Callable[[int], Any] = int) -> Any:
        """Nested lists of ints, or of another `kind` such as gmpy2.mpz; one number if there are no dimensions."""
        items: list[Any] = self._array.to_ints()
        if kind is not int:
            items = list(map(kind, items))
        shape = self.shape
        for axis in range(len(shape) - 1, 0, -1):
            items = [items[i * shape[axis] : (i + 1) * shape[axis]] for i in range(math.prod(shape[:axis]))]
        return items if shape else items[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Plain integers, in a dtype that holds them all, such as `object`.

        The dtype must be named. NumPy asks without one when it meets these arrays inside a list, and would then compute
        without the modulus.
        """
        import numpy as np

        if dtype is None:
            raise TypeError(
                "NumPy would compute on these elements without their modulus: join arrays with hashweave.stack(), "
                "or ask for plain integers with np.asarray(a, dtype=object)"
            )
        if copy is False:
            raise InputError("NumPy needs a copy of these elements; np.from_dlpack() shares their limbs")
        numbers = self._array.to_ints()
        if (wanted := np.dtype(dtype)).kind in "iufc":
            exact = np.iinfo(wanted.name).max if wanted.kind in "iu" else 2 ** (np.finfo(wanted.name).nmant + 1)
            if max(numbers, default=0) > exact:
                raise InputError(f"the elements do not fit {wanted}")
        return np.array(numbers, dtype=dtype).reshape(self.shape)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        function = self._numpy_functions.get(ufunc.__name__)
        if function is None or method != "__call__" or options:
            return NotImplemented
        return function(*inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        ours = self._numpy_functions.get(function.__name__)
        return NotImplemented if ours is None else ours(*arguments, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_code(self.device)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The limbs, as uint32 with one more dimension. They are ready for any stream, since operations finish here."""
        versioned = max_version is not None and max_version[0] >= 1
        return _dlpack.give(self._array, self.device, dl_device, copy=copy, versioned=versioned)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.ring.from_bytes, (self.tobytes(), self.shape)

    def __repr__(self) -> str:
        return abbreviated(self.shape, lambda index: self[index].__array__(object), repr(self.ring))
