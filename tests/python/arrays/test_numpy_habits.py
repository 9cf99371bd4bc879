"""Arrays behave as a NumPy array of Python integers does."""

import copy
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

import hashweave as hw
from support import assert_same, objects

ORDER = 2**89 - 1
SHAPE = (3, 4, 4)
MASK = np.arange(48).reshape(SHAPE) % 5 == 0
FANCY = [
    [2, 0, 2, -1],
    [],
    ([0, 1, 0], [3, 3, 3]),
    np.s_[:, [[0], [3]], [1, 2]],
    np.s_[[0, 2], :, [1, 1]],
    np.s_[1, ::-1, [0, 2]],
    np.s_[..., None, [True, False, True, False]],
    MASK,
    MASK[..., 0],
    True,
    np.False_,
    np.array(1),
    (np.int8(-1), np.uint64(2)),
]


@pytest.fixture(scope="session")
def pair(device):
    """Makes an array of distinct elements, and its model."""

    def make(shape=SHAPE, start=1):
        model = objects([pow(n, 77, ORDER) for n in range(start, start + int(np.prod(shape)))]).reshape(shape)
        return hw.GF(ORDER, device=device)(model), model

    return make


def check_index(pair, shape, index):
    array, model = pair(shape)
    assert_same(array[index], model[index])
    values, their_model = pair(np.shape(model[index]), 1000)
    array[index], model[index] = values, their_model[()]
    assert_same(array, model)
    array[index] = model[index] = 5
    assert_same(array, model)


@settings(max_examples=100)
@given(st.data(), array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
def test_basic_index(pair, data, shape):
    check_index(pair, shape, data.draw(basic_indices(shape, allow_newaxis=True)))


@pytest.mark.parametrize("index", FANCY, ids=range(len(FANCY)))
def test_fancy_index(pair, index):
    check_index(pair, SHAPE, index)


def test_array_serves_as_an_index(pair):
    array, model = pair()
    assert_same(array[array.ring(2)], model[2])


@pytest.mark.parametrize("index", [3, -4, (0, 0, 0, 0), (..., ...), [3], 1.0, "a", [True], 2**70], ids=str)
def test_bad_index(pair, index):
    with pytest.raises(IndexError):
        pair()[0][index]


STATEMENTS = [
    "view = a[1:, ::-2].T; view[0] = 7",
    "view = a.reshape(6, 8); view[2, 3:] = 7",
    "view = a.ravel(); view[::5] = 7",
    "view = a[1]; view[[0, 3], [1, 2]] = [7, 8]",
    "view = a.T[:, None]; view[1] = 7",
    "view = a[0, 0, 0, ...]; view[...] = 7",
    "other = a.T.reshape(-1); other[:] = 7",
    "other = a[[0, 1]]; other[:] = 7",
    "other = a.copy(); other[:] = 7",
    "other = copy.copy(a); other[:] = 7",
    "other = +a; other[:] = 7",
    "a[1:] = a[:-1]",
    "a[..., :-1] = a[..., 1:]",
    "a[...] = a[::-1, ::-1]",
    "a[0] = a[0].T",
    "a[:] = a[1, :, 2]",
    "a[[1, 2, 0]] = a",
    "a[0, 0] = a[1:2, 1:2, 1]",
    "a[0, 0, [1, 1, 2, 1]] = [5, 6, 7, 8]",
    "a[0, 0, 0], a[1, 1, 1] = a[1, 1, 1], a[0, 0, 0]",
    "view = a[1]; view += a[2]",
    "a[1:] -= a[:-1]",
    "a *= a[0].T",
    "a[[0, 0, 2]] += 1",
    "view = a[:, 1]; view **= 3",
    "view = a[1]; view @= view",
    "for row in a: row[0] = 7",
]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_views_copies_and_overlaps(pair, statement):
    array, model = pair()
    for subject in array, model:
        exec(statement, {"a": subject, "copy": copy})
    assert_same(array, model % ORDER)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("a[0, 0] = [1, 2, 3, ORDER]", "out of range"),
        ("a[0] = -1", "negative"),
        ("a[0] = [1, 2]", "broadcast"),
        ("a[[0, 1]] = [1, 2]", "broadcast"),
        ("a[0] += a", "does not fit"),
        ("a /= [1, 2, 3, 0]", "no inverse"),
        ("a.broadcast_to((2, 3, 4, 4))[0] = 1", "read-only"),
        ("a.broadcast_to((2, 3, 4, 4))[[0]] = 1", "read-only"),
    ],
)
def test_refused_assignment_changes_nothing(pair, statement, cause):
    array, model = pair()
    with pytest.raises(hw.InputError, match=cause):
        exec(statement, {"a": array, "ORDER": ORDER})
    assert_same(array, model)


EXPRESSIONS = [
    *("a.reshape(-1, 6)", "a.reshape((2, 24))", "a.T.reshape(8, 6)", "a[:0].reshape(4, 0)", "a[0, 0, :1].reshape(())"),
    *("a.T", "a.transpose(1, -1, 0)", "a.transpose((2, 0, 1))", "a.swapaxes(0, -1)", "a[:, ::-1].ravel()"),
    *("np.reshape(a, (6, 8))", "np.ravel(a.T)", "np.transpose(a)", "np.transpose(a, (0, 2, 1))", "np.copy(a)"),
    *("np.swapaxes(a, 0, 1)", "np.broadcast_to(a[0, 0], (2, 4))", "np.zeros_like(a)", "np.ones_like(a)"),
    *("np.stack([a, a[::-1]])", "np.stack([a[0], a[1].T], axis=-1)", "np.stack([a[0, 0], [1, 2, 3, 4]], 1)"),
    *("np.concatenate([a, a[:0], a[:1]])", "np.concatenate((a, a[..., ::2]), axis=-1)", "np.concatenate(a)"),
    *("np.vstack([a[0, 0], a[1]])", "np.hstack([a[0, 0], a[1, 1]])", "np.hstack([a[0], a[1]])"),
    *("np.add(a, a[0])", "np.subtract(3, a)", "np.multiply(a, [1, 2, 3, 4])", "np.matmul(a, a[0])", "np.square(a)"),
    *("np.power(a, [0, 1, 2, 3])", "np.negative(a)", "np.positive(a)"),
    *("np.arange(4) - a", "np.arange(4) @ a", "[[1, 2, 3, 4]] @ a", "np.int64(-3) * a", "a ** np.arange(4)", "sum(a)"),
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(pair, expression):
    ours, theirs = (eval(expression, {"a": subject, "np": np}) for subject in pair())
    assert_same(ours, theirs % ORDER)


@pytest.mark.parametrize(
    "expression",
    [
        *(
            "a == a[1]",
            "a != a[:, :1]",
            "a == int(a[1, 2, 3])",
            "a[0] == a[0].T.tolist()",
            "a == None",
            "a[:0] == a[0]",
        ),
        *("a == int(a[0, 0, 0]) + ORDER", "np.equal(1, a)", "np.not_equal(a, a[2])", "np.arange(4) == a"),
        *("np.array_equal(a, a.copy())", "np.array_equal(a, a[::-1])", "np.array_equal(a[:1], a[0])"),
        *("np.shape(a)", "np.ndim(a)", "np.size(a)", "len(a)", "bool(a[0, 0, 0])", "bool(a[0, 0, 0] - 1)"),
        *("1 in a[0, 0]", "0 in a[0, 0]", "1 in a"),
    ],
)
def test_question(pair, expression):
    ours, theirs = (np.asarray(eval(expression, {"a": a, "np": np, "ORDER": ORDER})) for a in pair())
    assert (ours.dtype, ours.shape, ours.tolist()) == (theirs.dtype, theirs.shape, theirs.tolist())


def test_numpy_computes_in_the_field(device):
    array = hw.GF(7, device=device)([[1, 2], [3, 4]])
    assert_same(np.linalg.inv(array), [[5, 1], [5, 3]])
    assert_same(np.linalg.solve(array, np.array([1, 0])), [5, 5])
    assert_same(np.linalg.det(array), 5)
    assert_same(np.reciprocal(array), [[1, 4], [5, 2]])
    assert_same(np.divide(2, array), [[2, 1], [3, 4]])
    assert_same(array[None].mT, [[[1, 3], [2, 4]]])
    assert np.linalg.matrix_rank(array.ring([[1, 2], [4, 1]])) == 1


@pytest.mark.parametrize(
    "function",
    [np.sum, np.sqrt, np.add.reduce, np.linalg.pinv, lambda a: np.dot(a, a), lambda a: a < a, hash, operator.index],
)
def test_what_would_ignore_the_modulus_is_refused(function):
    with pytest.raises(TypeError):
        function(hw.GF(7)([[1, 2], [3, 4]]))


def test_repr_shows_values_ring_and_device(device):
    field = hw.GF(7, device=device)
    assert repr(field([[1, 2], [3, 4]])) == f"Array([[1, 2],\n       [3, 4]], GF(7, device='{device}'))"
    assert repr(field(3)) == f"Array(3, {field!r})"
    assert "shape=(0, 2)" in repr(field.zeros((0, 2)))


def test_repr_abbreviates(device):
    ring = hw.Zmod(10**1000, device=device)
    assert repr(ring(range(1000))).startswith("Array([0, 1, 2, ..., 997, 998, 999], shape=(1000,), Zmod(10000000...")
    assert len(repr(ring(10**1000 - 1).broadcast_to((10**4, 10**4)))) < 1500


def test_picking_a_few_elements_costs_nothing_for_the_others():
    assert_same(hw.GF(7)(3).broadcast_to(2**40)[[0, -1]], [3, 3])


def test_residues_are_no_index():
    field = hw.GF(7)
    with pytest.raises(IndexError, match="tolist"):
        field([3, 4])[field([1, 0])]
