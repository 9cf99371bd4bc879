"""Matrix products and elimination, against Python integers."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import hashweave as hw
from support import assert_same, carry_heavy, identity, objects, prime_below, product

ORDER = prime_below(2**257)


def invertible(order, size, seed=0):
    """Lower times upper triangular, with the rows reversed so that elimination must search for its pivots."""
    values = carry_heavy(order, (size, size), seed)
    lower = [[values[i][j] if j < i else int(i == j) for j in range(size)] for i in range(size)]
    upper = [[values[i][j] if j > i else (order - 1) * (i == j) for j in range(size)] for i in range(size)]
    return product(lower, upper, order)[::-1]


def independent_rows(matrix, order):
    basis, answers = [], []
    for row in matrix:
        for pivot, kept in basis:
            row = [(a * kept[pivot] - b * row[pivot]) % order for a, b in zip(row, kept, strict=True)]
        answers.append(any(row))
        if any(row):
            basis.append((next(column for column, entry in enumerate(row) if entry), row))
    return answers


def rref(matrix, order):
    rows, done = [list(row) for row in matrix], 0
    for column in range(len(rows[0])):
        found = next((i for i in range(done, len(rows)) if rows[i][column]), None)
        if found is not None:
            scale = pow(rows[found][column], -1, order)
            pivot = [entry * scale % order for entry in rows.pop(found)]
            rows = [[(a - row[column] * b) % order for a, b in zip(row, pivot, strict=True)] for row in rows]
            rows.insert(done, pivot)
            done += 1
    return rows


def det(matrix, order):
    """Leibniz's formula, which shares nothing with elimination."""
    return (
        sum(
            (-1) ** sum(a > b for a, b in itertools.combinations(columns, 2))
            * math.prod(row[column] for row, column in zip(matrix, columns, strict=True))
            for columns in itertools.permutations(range(len(matrix)))
        )
        % order
    )


def sample(modulus, shape, seed=0):
    return objects(carry_heavy(modulus, shape, seed)).reshape(shape)


@pytest.mark.parametrize(
    ("bits", "size"), [(2, 9), (32, 6), (64, 6), (160, 5), (256, 5), (257, 1), (257, 35), (521, 4), (1100, 3)]
)
def test_inverse(device, bits, size):
    order = prime_below(2**bits)
    matrix = invertible(order, size)
    assert product(matrix, hw.linalg.inv(hw.GF(order, device=device)(matrix)).tolist(), order) == identity(size)


def test_inverse_of_a_stack_with_zeros_on_the_diagonal(device):
    stack = [invertible(ORDER, 4), identity(4)[::-1], identity(4)[1:] + identity(4)[:1]]
    inverses = hw.linalg.inv(hw.GF(ORDER, device=device)(stack)).tolist()
    assert [product(a, b, ORDER) for a, b in zip(stack, inverses, strict=True)] == [identity(4)] * 3


def test_errata_of_algorithms_5_and_7(device):
    field = hw.GF(7, device=device)
    assert hw.linalg.inv(field([[2]])).tolist() == [[4]]
    assert hw.linalg.inv(field([[1, 2], [3, 4]])).tolist() == [[5, 1], [5, 3]]
    for singular in [[0]], [[1, 2], [1, 2]]:
        with pytest.raises(hw.SingularMatrixError):
            hw.linalg.inv(field(singular))


def test_inverses_of_single_elements_are_fully_reduced(device):
    values = [value or 1 for value in carry_heavy(ORDER, (12,))]
    inverses = hw.linalg.inv(hw.GF(ORDER, device=device)([[[value]] for value in values]))
    assert inverses.tolist() == [[[pow(value, -1, ORDER)]] for value in values]


def test_singular_error_gives_the_index(device):
    good, bad = identity(2), [[1, 2], [2, 4]]
    with pytest.raises(hw.SingularMatrixError, match=r"index \(1, 0\) is singular: row 1"):
        hw.linalg.inv(hw.GF(ORDER, device=device)([[good, good], [bad, good]]))


@pytest.mark.parametrize("order", [2, 3, ORDER], ids=["2", "3", "257bits"])
@pytest.mark.parametrize(("rows", "inner", "columns"), [(9, 3, 5), (4, 4, 11), (7, 7, 7), (36, 5, 6)])
def test_rank_and_independent_rows(device, order, rows, inner, columns):
    stack = [
        product(carry_heavy(order, (rows, inner), seed), carry_heavy(order, (inner, columns), seed + 9), order)
        for seed in range(3)
    ]
    stack[1][0], stack[2][2] = [0] * columns, stack[2][1]
    expected = [independent_rows(matrix, order) for matrix in stack]
    array = hw.GF(order, device=device)(stack)
    assert hw.linalg.independent_rows(array).tolist() == expected
    assert hw.linalg.rank(array).tolist() == [sum(answers) for answers in expected]


def test_empty_matrices(device):
    field = hw.GF(ORDER, device=device)
    assert [hw.linalg.rank(field.random(shape)) for shape in [(0, 0), (0, 3), (3, 0)]] == [0, 0, 0]
    assert hw.linalg.inv(field.random((0, 2, 2))).shape == (0, 2, 2)
    assert hw.linalg.inv(field.random((0, 0))).shape == (0, 0)
    assert_same(hw.linalg.det(field.zeros((0, 0))), 1)
    assert_same(hw.linalg.det(field.zeros((2, 0, 0))), [1, 1])
    assert hw.linalg.det(field.zeros((0, 3, 3))).shape == hw.linalg.rank(field.zeros((0, 3, 3))).shape == (0,)
    for shape in (0, 0), (0, 3), (3, 0), (0, 2, 3):
        assert hw.linalg.rref(field.zeros(shape)).shape == shape
    assert hw.linalg.solve(field.zeros((0, 0)), field.zeros((0, 2))).shape == (0, 2)
    assert hw.linalg.solve(field.zeros((0, 2, 2)), field.zeros(2)).shape == (0, 2)
    assert hw.linalg.solve(field.identity(2), field.zeros((2, 0))).shape == (2, 0)


@pytest.mark.parametrize(("order", "size"), [(2, 2), (3, 2), (5, 2), (2, 3)])
def test_every_matrix_of_a_tiny_field(device, order, size):
    matrices = np.array(list(itertools.product(range(order), repeat=size * size))).reshape(-1, size, size)
    array, listed = hw.GF(order, device=device)(matrices), matrices.tolist()
    determinants = [det(matrix, order) for matrix in listed]
    assert hw.linalg.det(array).tolist() == determinants
    assert hw.linalg.rref(array).tolist() == [rref(matrix, order) for matrix in listed]
    assert hw.linalg.rank(array).tolist() == [sum(independent_rows(matrix, order)) for matrix in listed]
    assert_same(array @ array[::-1], matrices @ matrices[::-1] % order)
    regular = np.flatnonzero(determinants)
    inverses = np.array(hw.linalg.inv(array[regular]), dtype=int)
    assert (matrices[regular] @ inverses % order == identity(size)).all()
    assert_same(hw.linalg.solve(array[regular], [1] * size), inverses.sum(axis=-1) % order)


@given(
    mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_side=3, max_dims=2),
    st.sampled_from([ORDER, 6, 2**64, 10**100]),
)
def test_product_broadcasts_with_any_modulus(device, shapes, modulus):
    left, right = (sample(modulus, shape, seed) for seed, shape in enumerate(shapes.input_shapes))
    ring = hw.Zmod(modulus, device=device)
    assert_same(ring(left) @ ring(right), left @ right % modulus)


@pytest.mark.parametrize("modulus", [2**2048 + 1, 2**4095, 2**4096 - 2, 2**4096 - 1], ids=range(4))
def test_product_with_the_widest_moduli(device, modulus):
    left, right, ring = sample(modulus, (2, 3)), sample(modulus, (3, 2), 1), hw.Zmod(modulus, device=device)
    assert_same(ring(left) @ ring(right), left @ right % modulus)


@pytest.mark.parametrize("order", [2, 7, 2**61 - 1, ORDER, 2**1279 - 1], ids=lambda q: f"{q.bit_length()}bits")
def test_determinant_has_the_sign_of_the_row_swaps(device, order):
    stack = [carry_heavy(order, (4, 4)), invertible(order, 4), *itertools.permutations(identity(4))]
    assert hw.linalg.det(hw.GF(order, device=device)(stack)).tolist() == [det(matrix, order) for matrix in stack]


@pytest.mark.parametrize("order", [3, ORDER], ids=["3", "257bits"])
@pytest.mark.parametrize(("rows", "inner", "columns"), [(1, 1, 4), (9, 3, 5), (4, 4, 11), (35, 33, 37)])
def test_rref(device, order, rows, inner, columns):
    matrix = sample(order, (rows, inner)) @ sample(order, (inner, columns), 1) % order
    matrix[:, 0], matrix[:, 2] = 0, matrix[:, 1]
    stack = [matrix.tolist(), matrix[::-1, ::-1].tolist()]
    array = hw.GF(order, device=device)(stack)
    assert hw.linalg.rref(array).tolist() == [rref(each, order) for each in stack]
    assert array.tolist() == stack


@pytest.mark.parametrize(
    ("stack", "unknowns"), [((), (4,)), ((), (4, 3)), ((2,), (4, 1)), ((), (2, 4, 3)), ((2, 1), (3, 4, 2))], ids=str
)
@pytest.mark.parametrize("extra", [0, 3])
def test_solve_broadcasts_and_takes_extra_rows(device, stack, unknowns, extra):
    field, x = hw.GF(ORDER, device=device), sample(ORDER, unknowns)
    # The extra rows come first and repeat each other, so the first four rows do not suffice.
    matrices = [carry_heavy(ORDER, (1, 4), n) * extra + invertible(ORDER, 4, n) for n in range(math.prod(stack))]
    a = objects(matrices).reshape(*stack, 4 + extra, 4)
    expected = np.broadcast_to(x, np.broadcast_shapes(stack, x.shape[:-2]) + x.shape[-2:])
    assert_same(hw.linalg.solve(field(a), field(a @ x % ORDER)), expected)


def test_solve_names_the_system_that_fails(device):
    field, good = hw.GF(ORDER, device=device), [[1, 0], [0, 1], [1, 1]]
    with pytest.raises(hw.InputError, match=r"row 2 of .*index 1 contradicts") as caught:
        hw.linalg.solve(field(good), [[[1], [2], [3]], [[1], [2], [4]]])
    assert not isinstance(caught.value, hw.SingularMatrixError)
    with pytest.raises(hw.SingularMatrixError, match="index 2 is singular: column 1"):
        hw.linalg.solve(field([good, good, [[1, 2], [2, 4], [3, 6]]]), [1, 2, 3])
    with pytest.raises(hw.InputError):
        hw.linalg.solve(field([[1, 2]]), [3])


@pytest.mark.parametrize("name", ["inv", "det", "rank", "rref", "solve"])
def test_elimination_needs_a_prime_modulus(device, name):
    def call(modulus):
        return getattr(hw.linalg, name)(*[hw.Zmod(modulus, device=device)([[1]])] * (1 + (name == "solve")))

    assert np.all(call(563) == 1)
    with pytest.raises(hw.InputError, match="prime modulus, and 561"):
        call(561)


def test_large_matrix_of_known_determinant():
    field, size = hw.GF(ORDER, device="cpu"), 301
    values, probe = objects(field.random((size, size), seed=1)), sample(ORDER, (size,))
    lower, upper = np.tril(values, -1) + objects(identity(size)), np.triu(values)
    matrix, image = field(lower) @ field(upper), lower @ (upper @ probe) % ORDER
    assert_same(matrix @ field(probe), image)
    assert (objects(hw.linalg.inv(matrix)) @ image % ORDER).tolist() == probe.tolist()
    assert_same(hw.linalg.solve(matrix, image), probe)
    assert_same(hw.linalg.det(matrix), math.prod(values.diagonal()) % ORDER)
    matrix[200] = matrix[7] + matrix[150]
    assert hw.linalg.rank(matrix) == size - 1
    with pytest.raises(hw.SingularMatrixError, match="row 200"):
        hw.linalg.inv(matrix)


@pytest.mark.parametrize("left_on_device", [False, True])
@pytest.mark.parametrize(
    "shapes", [((3, 17, 20), (3, 20, 9)), ((2, 1, 4, 5), (3, 5, 2)), ((5,), (5, 3)), ((2, 0), (0, 3))]
)
def test_matmul_streams_host_arrays_through_a_device(device, left_on_device, shapes):
    a, b = (hw.GF(ORDER, device="cpu").random(shape, seed=seed) for seed, shape in enumerate(shapes))
    result = hw.linalg.matmul(a.to(device) if left_on_device else a, b, device=device)
    assert result.device == "cpu"
    assert result.tolist() == (np.asarray(a, object) @ np.asarray(b, object) % ORDER).tolist()


def test_matmul_on_a_device_refuses_what_it_cannot_use(device):
    a = hw.GF(7, device=device).ones((2, 2))
    with pytest.raises(hw.InputError, match="different moduli"):
        hw.linalg.matmul(a, hw.GF(5).ones((2, 2)), device=device)
    if device.startswith("cuda"):
        with pytest.raises(hw.InputError, match="must be on cpu or in host memory"):
            hw.linalg.matmul(a, a, device="cpu")


def test_rank_of_a_tall_matrix_with_far_pivots_needs_little_memory():
    script = """
import resource, hashweave as hw
a = hw.GF(2**255 - 19).zeros((2**16, 2))
a[0, 0] = a[2**15 - 1, 1] = a[-1, 0] = 1
status = open("/proc/self/statm").read()
resource.setrlimit(resource.RLIMIT_AS, [int(status.split()[0]) * resource.getpagesize() + 2**30] * 2)
hw.set_num_threads(1)
assert hw.linalg.rank(a) == 2
"""
    subprocess.run([sys.executable, "-c", script], check=True)
