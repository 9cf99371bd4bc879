from collections.abc import Iterable
from typing import Any

from hashweave import _indexing, _native
from hashweave._array import Array
from hashweave._errors import InputError


def in_one_ring(operands: Iterable[Any], *, reduce: bool = False) -> list[Array]:
    """Operands that are not arrays yet are made in the ring of the first that is."""
    listed = list(operands)
    first = next((operand for operand in listed if isinstance(operand, Array)), None)
    if first is None:
        raise InputError("at least one operand must be an array made by a Zmod or a GF")
    return [x if isinstance(x, Array) else first._like(first._operand(x, reduce=reduce)) for x in listed]


def concatenate(arrays: Iterable[Any], axis: int = 0) -> Array:
    """Joins arrays along one of their axes."""
    parts = in_one_ring(arrays)
    number = _indexing.axis_number(axis, parts[0].ndim)
    return parts[0]._like(_native.concatenate([part._array for part in parts], number))


def stack(arrays: Iterable[Any], axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis."""
    parts = in_one_ring(arrays)
    number = _indexing.axis_number(axis, parts[0].ndim + 1)
    if (other := next((part.shape for part in parts if part.shape != parts[0].shape), None)) is not None:
        raise InputError(f"cannot stack shapes {parts[0].shape} and {other}")
    return concatenate([part.reshape(*part.shape[:number], 1, *part.shape[number:]) for part in parts], number)
