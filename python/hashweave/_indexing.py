"""NumPy's indexing. Integers, slices, None and ... give a view; any other index gives a list of positions."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

from hashweave import _native
from hashweave._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray


def axis_number(axis: Any, dimensions: int) -> int:
    number = operator.index(axis) if hasattr(axis, "__index__") else dimensions
    if not -dimensions <= number < dimensions:
        raise InputError(f"there is no axis {axis!r} among {dimensions} dimensions")
    return number % dimensions


def _is_basic(part: Any) -> bool:
    if part is None or part is Ellipsis or isinstance(part, slice):
        return True
    return (
        hasattr(part, "__index__")
        and not isinstance(part, bool)
        and (not hasattr(part, "__len__") or (hasattr(part, "ring") and not part.shape))
        and getattr(part, "dtype", None) != "bool"
    )


def view(array: _native.Array, index: Any) -> _native.Array | None:
    """None unless the index is a basic one."""
    parts = index if isinstance(index, tuple) else (index,)
    if not all(map(_is_basic, parts)):
        return None
    unindexed = len(array.shape) - sum(part is not None and part is not Ellipsis for part in parts)
    if unindexed < 0:
        raise IndexError(f"too many indices for shape {tuple(array.shape)}")
    if parts.count(Ellipsis) > 1:
        raise IndexError("an index can have only one ...")
    axis = 0
    for part in parts:
        shape = array.shape
        if part is Ellipsis:
            axis += unindexed
        elif part is None:
            array = array.reshape([*shape[:axis], 1, *shape[axis:]])
            axis += 1
        elif isinstance(part, slice):
            chosen = range(shape[axis])[part]
            array = array.slice(axis, max(chosen.start, 0), len(chosen), chosen.step if len(chosen) > 1 else 1)
            axis += 1
        elif -shape[axis] <= operator.index(part) < shape[axis]:
            array = array.select(axis, operator.index(part) % shape[axis])
        else:
            raise IndexError(f"index {part} is outside an axis of length {shape[axis]}")
    return array


def positions(shape: tuple[int, ...], index: Any) -> NDArray[Any]:
    """The row-major position of each element that the index picks, at a cost that does not grow with the array."""
    import numpy as np

    if any(hasattr(part, "ring") and part.shape for part in (index if isinstance(index, tuple) else (index,))):
        raise IndexError("an array of residues cannot be an index: convert it with .tolist()")
    # NumPy checks the index and gives the result's shape, on an array that takes no memory.
    total = np.array(np.broadcast_to(np.int64(0), shape)[index], order="C")
    if not total.size:
        return total
    parts: list[Any] = []
    for part in index if isinstance(index, tuple) else (index,):
        if part is None or part is Ellipsis or isinstance(part, slice):
            parts.append(part)
        else:
            array = np.asarray(part)
            parts.extend(array.nonzero() if array.dtype == bool and array.ndim else [array])

    def takes_axis(part: Any) -> bool:
        return isinstance(part, slice) or (isinstance(part, np.ndarray) and part.dtype != bool)

    # Each axis is cut down to the coordinates that are asked for, and the index is made to match.
    if not any(part is Ellipsis for part in parts):
        parts.append(Ellipsis)
    whole_axes = [slice(None)] * (len(shape) - sum(map(takes_axis, parts)))
    coordinates: list[NDArray[Any]] = []
    narrowed = []
    for part in parts:
        for taken in whole_axes if part is Ellipsis else [part] * takes_axis(part):
            length = shape[len(coordinates)]
            if isinstance(taken, slice):
                coordinates.append(np.arange(*taken.indices(length)))
            elif length <= 8 * taken.size:
                coordinates.append(np.arange(length))
                part = taken.astype(np.int64)
            else:
                distinct, numbers = np.unique(taken.astype(np.int64) % length, return_inverse=True)
                coordinates.append(distinct)
                part = numbers.reshape(taken.shape)
        narrowed.append(slice(None) if isinstance(part, slice) else part)
    for axis, values in enumerate(coordinates):
        steps = (values * math.prod(shape[axis + 1 :])).reshape(-1, *[1] * (len(shape) - axis - 1))
        total += np.broadcast_to(steps, [len(other) for other in coordinates])[tuple(narrowed)]
    return total
