"""Each function takes a matrix, or a stack of them in an array's last two dimensions."""

from typing import Any

from hashweave import _arguments, _native
from hashweave._arrays import Array

__all__ = ["independent_rows", "inv", "rank"]


def inv(a: Array) -> Array:
    """The inverse. A singular matrix raises SingularMatrixError, with its index in the stack."""
    return Array(_native.inv(_arguments.instance("the matrix", a, Array)._array))


def independent_rows(a: Array) -> Any:
    """A NumPy array of bools, one for each row: whether it is independent of all rows before it in its matrix."""
    import numpy as np

    found = _native.independent_rows(_arguments.instance("the matrix", a, Array)._array)
    mask = np.zeros((len(found), a.shape[-2]), dtype=bool)
    for matrix, rows in enumerate(found):
        mask[matrix, rows] = True
    return mask.reshape(a.shape[:-1])


def rank(a: Array) -> Any:
    """An int, or for a stack a NumPy array of them."""
    ranks = independent_rows(a).sum(axis=-1)
    return ranks if a.ndim > 2 else int(ranks)
