"""Element-wise arithmetic, against Python integers."""

import itertools
import math
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import hashweave as hw
from support import assert_same, carry_heavy, objects

WIDTHS = [32, 320, 512, 1024, 2048, 3072, 4096]
LIMBS = [26, 28, 32, 52, 60, 64]
# One and two limbs of each size, and the whole number of them nearest to the coding field's width.
BOUNDARIES = {*WIDTHS, *(limb * count for limb in LIMBS for count in (1, 2, round(260 / limb)))}
# Where a count of 52-bit limbs, the CPU's fastest, last fits each wide width.
BOUNDARIES |= {width // 52 * 52 for width in WIDTHS[1:]}
BITS = sorted({boundary + step for boundary in BOUNDARIES for step in (-1, 0, 1)} - {4097})
RING_OPERATIONS = [operator.add, operator.sub, operator.mul]

each_length = pytest.mark.parametrize("bits", BITS)
lengths = st.sampled_from(BITS) | st.integers(2, 600)
moduli = lengths.flatmap(lambda bits: st.integers(2 ** (bits - 1), 2**bits - 1))
narrow_moduli = st.integers(2, 330).flatmap(lambda bits: st.integers(2 ** (bits - 1), 2**bits - 1))
seeds = st.integers(0, 2**32)


def extreme_moduli(bits):
    """Odd and even, just under a power of two and just over the one before, and that power itself."""
    return [2**bits - 1, 2**bits - 2, 2 ** (bits - 1) + 1, 2 ** (bits - 1) + 2, 2 ** (bits - 1)]


def elements(modulus, count, seed=0):
    return [0, 1, modulus - 1, modulus // 2, *carry_heavy(modulus, (count - 4,), seed)]


def units(modulus, count, seed=0):
    starts = elements(modulus, count, seed)
    return [next(x for x in itertools.count(start) if math.gcd(x, modulus) == 1) for start in starts]


def powers(bases, exponents, modulus):
    return [pow(base, exponent, modulus) for base, exponent in zip(bases, exponents, strict=True)]


def check_ring_operations(device, modulus, seed=0):
    ring, xs, ys = hw.Zmod(modulus, device=device), elements(modulus, 7, seed), elements(modulus, 7, seed + 1)
    a, b = ring(xs), ring(ys)
    for operation in RING_OPERATIONS:
        assert_same(operation(a[:, None], b), [[operation(x, y) % modulus for y in ys] for x in xs])
    assert_same(a * a, [x * x % modulus for x in xs])
    assert_same(-a, [-x % modulus for x in xs])


def check_division(device, modulus, count, seed=0):
    ring, xs, ys = hw.Zmod(modulus, device=device), elements(modulus, count, seed + 1), units(modulus, count, seed)
    inverses = [pow(y, -1, modulus) for y in ys]
    assert_same(ring(ys).inverse(), inverses)
    assert_same(ring(xs) / ring(ys), [x * y % modulus for x, y in zip(xs, inverses, strict=True)])


@each_length
def test_ring_operations_at_each_boundary(device, bits):
    for modulus in extreme_moduli(bits):
        check_ring_operations(device, modulus)


@each_length
def test_division_at_each_boundary(device, bits):
    for modulus in extreme_moduli(bits):
        check_division(device, modulus, 19)  # a handful would be inverted one by one, without the device


@each_length
def test_powers_at_each_boundary(device, bits):
    longest = 5 if device.startswith("cuda") and bits > 600 else 35
    exponents = [0, 1, 2**longest - 1, 2, 2 ** (longest - 1), 3, 2**longest - 3]
    for modulus in extreme_moduli(bits):
        bases = elements(modulus, 7)
        array = hw.Zmod(modulus, device=device)(bases)
        assert_same(array**exponents, powers(bases, exponents, modulus))
        assert_same(array**11, powers(bases, [11] * 7, modulus))


@given(moduli, seeds)
def test_operations_with_any_modulus(device, modulus, seed):
    check_ring_operations(device, modulus, seed)
    check_division(device, modulus, 11, seed)


@pytest.mark.parametrize("modulus", [2**31 - 1, 2**64, 2**255 - 19, 10**100], ids=range(4))
@pytest.mark.parametrize("count", [33, 257, 4099])
def test_batches_that_fill_no_whole_number_of_lanes(device, modulus, count):
    check_division(device, modulus, count)
    bases, exponents = elements(modulus, count), [i % 7 for i in range(count)]
    assert_same(hw.Zmod(modulus, device=device)(bases) ** exponents, powers(bases, exponents, modulus))


@given(narrow_moduli, st.lists(st.integers(-(2**130), 2**130) | st.integers(-3, 3), min_size=5, max_size=5), seeds)
def test_exponents_of_mixed_length_and_sign(device, modulus, exponents, seed):
    bases = units(modulus, 5, seed)
    array = hw.Zmod(modulus, device=device)(bases)
    assert_same(array**exponents, powers(bases, exponents, modulus))
    assert_same(array ** exponents[0], powers(bases, exponents[:1] * 5, modulus))


@pytest.mark.parametrize("modulus", [2**32 - 5, 2**32 - 6, 2**257 - 93], ids=range(3))
def test_exponents_longer_than_any_modulus(device, modulus):
    exponents = [3**3200, 0, 2**4096, 2**4097 - 1, 1, 2**5000 + 1]
    bases = units(modulus, 10)[4:]
    array = hw.Zmod(modulus, device=device)(bases)
    assert_same(array**exponents, powers(bases, exponents, modulus))
    assert_same(array ** exponents[0], powers(bases, exponents[:1] * 6, modulus))


@pytest.mark.parametrize("bits", WIDTHS)
def test_windows_of_long_exponents_at_each_width(device, bits):
    modulus, length = 2**bits - 3, 150 if device.startswith("cuda") else bits
    bases, exponents = [modulus // 3, modulus - 2], [2**length // 11, 2**length - 1]
    array, expected = hw.Zmod(modulus, device=device)(bases), powers(bases, exponents, modulus)
    assert_same(array**exponents, expected)
    assert_same(array[0] ** exponents[0], expected[0])


@pytest.mark.parametrize("limit", [2, 2**32, 2**70 + 1, 2**400], ids=range(4))
def test_exponents_from_an_array_of_another_modulus(device, limit):
    modulus, exponents = 2**89 - 1, elements(limit, 6)
    bases = carry_heavy(modulus, (2, 1))
    result = hw.Zmod(modulus, device=device)(bases) ** hw.Zmod(limit, device=device)(exponents)[::-1]
    assert_same(result, [powers(row * 6, exponents[::-1], modulus) for row in bases])


@pytest.mark.parametrize("modulus", [2, 3, 4, 6, 7, 8, 9, 15, 16, 31])
def test_every_pair_in_a_tiny_ring(device, modulus):
    every = range(modulus)
    array = hw.Zmod(modulus, device=device)(every)
    for operation in [*RING_OPERATIONS, operator.pow]:
        assert_same(operation(array[:, None], array), [[operation(x, y) % modulus for y in every] for x in every])
    for x in every:
        if math.gcd(x, modulus) == 1:
            assert_same(array / array[x], [y * pow(x, -1, modulus) % modulus for y in every])
        else:
            with pytest.raises(hw.NotInvertibleError):
                array[x].inverse()


@given(mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3, max_dims=4))
def test_operators_broadcast(device, shapes):
    ring = hw.Zmod(2**70, device=device)
    xs, ys = (objects(carry_heavy(99, shape, n)).reshape(shape) for n, shape in enumerate(shapes.input_shapes))
    for operation in [*RING_OPERATIONS, operator.pow]:
        assert_same(operation(ring(xs), ring(ys)), operation(xs, ys) % 2**70)
    assert_same(ring(xs) ** ys, xs**ys % 2**70)


@given(st.integers(-(2**200), 2**200))
def test_plain_integers_are_reduced_on_either_side(device, number):
    values = objects([1, 50, 100])
    array = hw.GF(101, device=device)(values)
    for operation in RING_OPERATIONS:
        assert_same(operation(array, number), operation(values, number) % 101)
        assert_same(operation(number, array), operation(number, values) % 101)
    assert_same(number / array, number * values**99 % 101)


@pytest.mark.parametrize(("modulus", "bad"), [(7, 0), (2**64, 6), (3 * (2**521 - 1), 2**521 - 1)], ids=range(3))
@pytest.mark.parametrize("invert", [hw.Array.inverse, lambda a: 1 / a, lambda a: a**-2], ids=["inverse", "/", "**"])
def test_error_gives_the_first_element_with_no_inverse(device, modulus, bad, invert):
    array = hw.Zmod(modulus, device=device).ones((3, 100))
    array[1, 77] = array[2, 5] = bad
    with pytest.raises(hw.NotInvertibleError, match=r"index \(1, 77\) has no inverse"):
        invert(array)
    with pytest.raises(hw.NotInvertibleError, match=r"index \(5, 2\) has no inverse"):
        invert(array.T)


def test_only_elements_with_a_negative_exponent_need_an_inverse(device):
    assert_same(hw.Zmod(10, device=device)([0, 2, 3, 0]) ** [0, 3, -1, 2], [1, 8, 7, 0])
