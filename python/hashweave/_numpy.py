"""What NumPy's functions do with arrays. Those not listed raise TypeError rather than compute without the modulus."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from hashweave import linalg
from hashweave._array import Array
from hashweave._joining import concatenate, in_one_ring, stack


def _arithmetic(operation: Callable[[Array, Array], Array]) -> Callable[[Any, Any], Array]:
    return lambda a, b: operation(*in_one_ring((a, b), reduce=True))


def _comparison(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: operation(a, b) if isinstance(a, Array) else operation(b, a)


def _array_equal(a: Any, b: Any) -> bool:
    import numpy as np

    if isinstance(a, Array) and isinstance(b, Array) and a.ring != b.ring:
        return False
    a, b = (side if isinstance(side, Array) else np.array(side, dtype=object) for side in (a, b))
    return a.shape == b.shape and bool(np.all(_comparison(operator.eq)(a, b)))


def _at_least(dimensions: int, arrays: Iterable[Any]) -> list[Array]:
    return [a.reshape([1] * (dimensions - a.ndim) + list(a.shape)) for a in in_one_ring(arrays)]


def _hstack(arrays: Iterable[Any]) -> Array:
    parts = _at_least(1, arrays)
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1)


Array._numpy_functions.update(
    add=_arithmetic(operator.add),
    subtract=_arithmetic(operator.sub),
    multiply=_arithmetic(operator.mul),
    divide=_arithmetic(operator.truediv),
    matmul=_arithmetic(operator.matmul),
    power=lambda bases, exponents: bases**exponents if isinstance(bases, Array) else NotImplemented,
    square=lambda a: a * a,
    negative=operator.neg,
    positive=operator.pos,
    reciprocal=Array.inverse,
    equal=_comparison(operator.eq),
    not_equal=_comparison(operator.ne),
    array_equal=_array_equal,
    inv=linalg.inv,
    solve=linalg.solve,
    det=linalg.det,
    matrix_rank=linalg.rank,
    stack=stack,
    concatenate=concatenate,
    vstack=lambda arrays: concatenate(_at_least(2, arrays)),
    hstack=_hstack,
    reshape=lambda a, shape: a.reshape(shape),
    ravel=Array.ravel,
    transpose=lambda a, axes=None: a.transpose(axes),
    swapaxes=Array.swapaxes,
    broadcast_to=Array.broadcast_to,
    copy=Array.copy,
    zeros_like=lambda a: a.ring.zeros(a.shape),
    ones_like=lambda a: a.ring.ones(a.shape),
    shape=operator.attrgetter("shape"),
    ndim=operator.attrgetter("ndim"),
    size=operator.attrgetter("size"),
)
