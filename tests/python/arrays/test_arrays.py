"""Making, reading and multiplying arrays, against Python integers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hashweave as hw
import wire
from support import carry_heavy, prime_below, product

ORDER = prime_below(2**257)
BITS = [2, 8, 31, 32, 33, 52, 64, 65, 160, 255, 256, 257, 258, 521, 1024, 1100]
primes = pytest.mark.parametrize(
    "order", [2, *(prime_below(2**bits) for bits in BITS), 2**256 + 297], ids=lambda q: f"{q.bit_length()}bits"
)


@primes
@pytest.mark.parametrize("left_limit", [2**32, 2**4096], ids=["small", "full"])
def test_product_of_carry_heavy_values(device, order, left_limit):
    field = hw.GF(order, device=device)
    left, right = carry_heavy(min(order, left_limit), (5, 7)), carry_heavy(order, (7, 9), seed=1)
    assert (field(left) @ field(right)).tolist() == product(left, right, order)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 130, 3), (17, 33, 35), (65, 3, 67), (33, 129, 9)], ids=str)
@pytest.mark.parametrize("left_limit", [2**32, ORDER], ids=["small", "full"])
def test_product_of_ragged_shapes(device, shape, left_limit):
    field = hw.GF(ORDER, device=device)
    left, right = carry_heavy(left_limit, shape[:2]), carry_heavy(ORDER, shape[1:], seed=1)
    assert (field(left) @ field(right)).tolist() == product(left, right, ORDER)


@pytest.mark.parametrize("entry", [2**32 - 1, 2**32, ORDER - 1], ids=["32bits", "33bits", "full"])
def test_long_sum_of_the_largest_products(device, entry):
    field = hw.GF(ORDER, device=device)
    result = field([[entry] * 1100] * 2) @ field([[ORDER - 1] * 3] * 1100)
    assert result.tolist() == [[-1100 * entry % ORDER] * 3] * 2


def test_product_with_the_modulus_that_overflows_montgomery_as_printed(device):
    order = 2**1024 - 105
    field = hw.GF(order, device=device)
    left, right = field.random((8, 1), seed=1), field.random((1, 8), seed=2)
    assert (left @ right).tolist() == product(left.tolist(), right.tolist(), order)


@given(st.tuples(*[st.integers(1, 12)] * 3), st.sampled_from([1, 8, 32, 33, 200, None]), st.integers(0, 2**64 - 1))
def test_product_of_random_arrays(device, shape, bits, seed):
    field = hw.GF(ORDER, device=device)
    left, right = field.random(shape[:2], seed=seed, bits=bits), field.random(shape[1:], seed=seed ^ 1)
    assert (left @ right).tolist() == product(left.tolist(), right.tolist(), ORDER)


def test_product_of_stacks(device):
    field = hw.GF(ORDER, device=device)
    lefts, rights = carry_heavy(ORDER, (3, 2, 5)), carry_heavy(ORDER, (3, 5, 4), seed=1)
    assert (field(lefts) @ field(rights)).tolist() == [product(a, b, ORDER) for a, b in zip(lefts, rights, strict=True)]
    assert (field(lefts[0]) @ field(rights)).tolist() == [product(lefts[0], b, ORDER) for b in rights]
    assert (field(lefts) @ field(rights[0])).tolist() == [product(a, rights[0], ORDER) for a in lefts]


@pytest.mark.parametrize(
    ("left", "right"), [((0, 3), (3, 2)), ((2, 3), (3, 0)), ((2, 0), (0, 3)), ((0, 2, 3), (3, 4))], ids=str
)
def test_product_of_empty_shapes(device, left, right):
    field = hw.GF(ORDER, device=device)
    result, expected = field.random(left) @ field.random(right), np.zeros(left, int) @ np.zeros(right, int)
    assert (result.shape, result.tolist()) == (expected.shape, expected.tolist())


@primes
def test_values_and_bytes_round_trip(device, order):
    field, values = hw.GF(order, device=device), carry_heavy(order, (6,))
    array = field(values)
    assert (array.tolist(), array.device, array.ring) == (values, device, field)
    assert array.tobytes() == wire.pack(values, wire.width_of(order))
    assert array.to("reference").to(device).tolist() == values


@pytest.mark.parametrize("width", [1, 3, 32, 33, 36, 50])
def test_from_bytes_takes_the_width_from_the_buffer(device, width):
    values = carry_heavy(min(ORDER, 256**width), (6,))
    assert hw.GF(ORDER, device=device).from_bytes(wire.pack(values, width), (2, 3)).tolist() == wire.pieces(values, 3)


def test_reduce_takes_any_integers(device):
    values = [-1, 0, ORDER, ORDER + 1, -(2**900), 2**900]
    assert hw.GF(ORDER, device=device).reduce(values).tolist() == [value % ORDER for value in values]


def test_philox_oracle_has_the_published_answer():
    assert wire.philox(0, 4) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_random_is_the_same_on_every_device(device):
    field, seed = hw.GF(ORDER, device=device), 2**63 + 5
    assert field.random(11, seed=seed, bits=32).tolist() == wire.philox(seed, 11)
    assert field.random((3, 5), seed=seed).tolist() == field.random((3, 5), seed=seed, device="reference").tolist()
    assert field.random(4).tolist() != field.random(4).tolist()


def test_random_covers_exactly_its_range():
    assert set(hw.GF(5).random(200, seed=1).tolist()) == set(range(5))
    assert set(hw.GF(ORDER).random(200, seed=1, bits=3).tolist()) == set(range(8))


def test_transpose_and_dimensions(device):
    array = hw.GF(7, device=device)([[1, 2, 3], [4, 5, 6]])
    assert array.T.tolist() == [[1, 4], [2, 5], [3, 6]]
    assert (array.shape, array.ndim, array.size, len(array)) == ((2, 3), 2, 6, 2)
    with pytest.raises(IndexError):
        array[2]
