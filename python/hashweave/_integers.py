"""Flattens what users pass as integers. NumPy is imported only where it is used, so that the commands start fast."""

from __future__ import annotations

import operator
from typing import Any

from hashweave import _native
from hashweave._errors import InputError


def flatten(values: Any) -> tuple[list[Any], tuple[int, ...]]:
    """The items of nested lists or of an array, in row-major order, and their shape."""
    if isinstance(values, int):
        return [values], ()
    if isinstance(values, bytes | bytearray | str):
        raise InputError(f"expected integers, not {type(values).__name__}; from_bytes() reads bytes")
    import numpy as np

    try:
        nested = np.array(values, dtype=object)
    except InputError:
        raise
    except ValueError:
        raise InputError("the rows have different lengths") from None
    items: list[Any] = nested.ravel().tolist()
    # NumPy stops at the first depth where lengths differ.
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, items))):
        raise InputError("the rows have different lengths")
    return items, nested.shape


def as_ints(items: list[Any]) -> list[int]:
    try:
        return list(map(operator.index, items))
    except TypeError as error:
        raise InputError(f"values must be integers: {error}") from None


def to_array(ring: _native.Zmod, values: Any, *, reduce: bool) -> _native.Array:
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if kind in ("b", "i", "u") and type(values).__module__ == "numpy" and values.size:
        words = values.astype("<u8", order="C")
        if values.min() >= 0 and int(words.max()) < ring.modulus:
            return ring.from_bytes(words.reshape(-1), values.shape)
        values = values.astype(object)
    items, shape = flatten(values)
    if reduce:
        modulus = ring.modulus
        items = [item % modulus for item in as_ints(items)]
    return ring.from_ints(items, shape)
