"""Batches of non-negative integers of any mix of lengths. Either side may be a single number.

>>> mul([2**64, 3], [2**64, 5]) == [2**128, 15]
True
>>> divmod([7, 100], 3)
([2, 33], [1, 1])
"""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from hashweave import _arguments, _native
from hashweave._errors import InputError

__all__ = ["divmod", "mul"]

Integers = Iterable[SupportsIndex] | SupportsIndex


def _listed(numbers: Any) -> list[Any]:
    if isinstance(numbers, str | bytes | bytearray):
        raise InputError(f"expected integers, not {type(numbers).__name__}")
    listed = numbers.tolist() if hasattr(numbers, "tolist") else numbers
    return list(listed) if isinstance(listed, Iterable) else [listed]


def mul(xs: Integers, ys: Integers, *, device: str | None = None) -> list[int]:
    """The products."""
    return _native.mul(_listed(xs), _listed(ys), _arguments.device(device))


def divmod(xs: Integers, ys: Integers, *, device: str | None = None) -> tuple[list[int], list[int]]:
    """The quotients, and the remainders."""
    return _native.divmod(_listed(xs), _listed(ys), _arguments.device(device))
