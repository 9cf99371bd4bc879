import functools
from typing import Any

from hashweave import _arguments, _integers, _native
from hashweave._array import Array


class FixedBase:
    """A reusable table for many powers of one base, or of a list of several, built at first use on their device.

    It is sized for `expected` results, and grows by itself as more are asked for, up to `table_bytes`.

    >>> from hashweave import Zmod
    >>> R = Zmod(1000)
    >>> FixedBase(R(2))([3, 10]).tolist()
    [8, 24]
    >>> table = FixedBase(R([2, 3]))
    >>> table([3, 2]).tolist(), table.product([[3, 2], [0, 1]]).tolist()
    ([8, 9], [72, 3])
    """

    def __init__(self, bases: Array, *, expected: int = 0, table_bytes: int | None = None) -> None:
        self._ring = _arguments.instance("the bases", bases, Array).ring
        self._expected = _arguments.natural("expected", expected)
        self._table_bytes = _arguments.optional_natural("table_bytes", table_bytes)
        self._table = _native.FixedBase(bases._array, self._expected, self._table_bytes)

    @property
    def bases(self) -> Array:
        return Array(self._table.bases(), self._ring)

    def __call__(self, exponents: Any) -> Array:
        """bases ** exponents, for non-negative ones. With several bases, the last dimension has one for each."""
        if isinstance(exponents, Array):
            return Array(self._table.powers(exponents._array), self._ring)
        return Array(self._table.powers_of_ints(*_integers.flatten(exponents)), self._ring)

    def product(self, exponents: Any) -> Array:
        """The product of those powers along the last dimension, for several bases."""
        if isinstance(exponents, Array):
            return Array(self._table.product(exponents._array), self._ring)
        return Array(self._table.product_of_ints(*_integers.flatten(exponents)), self._ring)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(FixedBase, expected=self._expected, table_bytes=self._table_bytes), (self.bases,)

    def __repr__(self) -> str:
        return f"FixedBase({self.bases!r})"
