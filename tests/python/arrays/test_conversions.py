"""Integers of every kind, into arrays and out again."""

import array as standard_array

import flint
import gmpy2
import numpy as np
import pytest

import hashweave as hw
from support import assert_same, carry_heavy

MODULUS = 2**200 + 1
DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i2", ">u8"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_round_trip(device, dtype):
    largest = int(np.iinfo(np.dtype(dtype).name).max)
    values, ring = np.array([[0, 1, largest], [largest - 1, 2, 3]], dtype).T[::-1], hw.Zmod(MODULUS, device=device)
    assert_same(ring(values), values.tolist())
    assert_same(ring(values[0, 0]), largest)
    returned = np.asarray(ring(values), dtype=dtype)
    assert (returned.dtype, returned.tolist()) == (values.dtype, values.tolist())
    with pytest.raises(hw.InputError, match="do not fit"):
        np.asarray(ring(largest + 1), dtype=dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_values_out_of_range_are_refused_or_reduced(dtype):
    limits, ring = np.iinfo(np.dtype(dtype).name), hw.Zmod(101)
    values = np.array([limits.min, limits.max], dtype)
    assert_same(ring.reduce(values), [limits.min % 101, limits.max % 101])
    with pytest.raises(hw.InputError):
        ring(values)
    if limits.min:
        with pytest.raises(hw.InputError, match="negative"):
            hw.Zmod(MODULUS)(values)


def test_bools_are_integers_and_floats_are_not():
    assert_same(hw.GF(2)(np.array([True, False])), [1, 0])
    for values in np.ones(2), [1, 2.0], gmpy2.mpq(1, 2), flint.fmpq(1, 2), [None]:
        with pytest.raises(hw.InputError):
            hw.GF(7).reduce(values)


@pytest.mark.parametrize("kind", [int, gmpy2.mpz, flint.fmpz])
def test_big_integers_round_trip(device, kind):
    values = carry_heavy(MODULUS, (2, 3))
    ring, given = hw.Zmod(kind(MODULUS), device=device), [list(map(kind, row)) for row in values]
    assert_same(ring(given), values)
    assert_same(ring(np.array(given, dtype=object)), values)
    assert_same(ring(2) ** kind(200) + kind(-1), 2**200 - 1)
    returned = ring(given).tolist(kind)
    assert (returned, {type(x) for row in returned for x in row}) == (given, {kind})
    assert np.asarray(ring(given), dtype=object).tolist() == values


@pytest.mark.parametrize(
    "buffer",
    [
        b"\1\2\3\4",
        bytearray(b"\1\2\3\4"),
        memoryview(b"\1.\2.\3.\4.")[::2],
        memoryview(b".\1\2\3\4")[1:],
        standard_array.array("B", [1, 2, 3, 4]),
        np.array([0x201, 0x403], "<u2"),
        np.array([[1, 3], [2, 4]], np.uint8).T,
    ],
    ids=range(7),
)
def test_any_buffer_round_trips(device, buffer):
    array = hw.Zmod(65521, device=device).from_bytes(buffer, 2)
    assert_same(array, [0x201, 0x403])
    assert (bytes(array), array[::-1].tobytes()) == (b"\1\2\3\4", b"\3\4\1\2")


def test_constructors_copy(device):
    ring, buffer, numbers = hw.Zmod(2**32 - 1, device=device), bytearray(4), np.zeros(1, np.uint32)
    original = ring([0])
    made = [ring.from_bytes(buffer, 1), ring(numbers), ring(original)]
    buffer[0] = numbers[0] = original[0] = 1
    assert [array.tolist() for array in made] == [[0]] * 3


def test_values_move_between_rings(device):
    small, large = hw.Zmod(10, device=device), hw.Zmod(MODULUS, device=device)
    assert_same(large(small([3, 9])) * 2, [6, 18])
    assert_same(small.reduce(large([3, 2**100])), [3, 6])
    with pytest.raises(hw.InputError, match="out of range"):
        small(large([10]))


def test_lists_of_arrays_and_of_elements(device):
    ring = hw.Zmod(MODULUS, device=device)
    array = ring([[1, 2], [3, 2**200]])
    assert_same(ring([array[1], array[0]]), [[3, 2**200], [1, 2]])
    assert_same(ring([array[1, 1], 5]), [2**200, 5])
