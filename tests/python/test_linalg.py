"""Inverse and rank, against Python integers."""

import pytest

import hashweave as hw
from support import carry_heavy, identity, prime_below, product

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
