"""Products and quotients of plain integers."""

import gmpy2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hashweave as hw
from support import carry_heavy

LONGEST = 2**17
numbers = st.builds(lambda bits, seed: carry_heavy(2**bits, (), seed), st.integers(0, 2500), st.integers(0, 999))


def check(xs, ys, device):
    pairs = list(zip(xs, ys, strict=True))
    assert hw.mp.mul(xs, ys, device=device) == [x * y for x, y in pairs]
    divisors = [y or 1 for y in ys]
    assert list(zip(*hw.mp.divmod(xs, divisors, device=device), strict=True)) == list(map(divmod, xs, divisors))


@given(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=8))
def test_mixed_lengths(device, pairs):
    check(*zip(*pairs, strict=True), device)


@pytest.mark.parametrize("width", [32, 52, 64, 128, 320, 512, 1024, 2048, 3072, 4096, 8192])
@pytest.mark.parametrize("step", [-1, 0, 1])
def test_carries_and_corrected_quotient_digits(device, width, step):
    top = 2 ** (width + step)
    ys = [top - 1, top // 2, top // 2 + 1, top // 2 + top // 2**30 - 1, *carry_heavy(top, (4,))]
    check([top - 1] * len(ys), ys, device)
    # Just either side of a multiple, where an estimate of the quotient is most often wrong.
    check(
        [max(y * (top - 1) + offset, 0) for y in ys for offset in (-1, 0, y - 1)],
        [y for y in ys for _ in "123"],
        device,
    )


def test_longest_numbers():
    for device in "cpu", "reference":
        check([2**LONGEST - 1, 2**LONGEST - 1, 5], [2**LONGEST - 1, 3**30000, 2**LONGEST - 1], device)


def test_one_long_number_among_many_short_ones(device):
    check([*range(300), 3**12000], [*range(300, 0, -1), 7**3000], device)


def test_single_numbers_and_empty_lists(device):
    assert hw.mp.mul(2**70, [0, 3], device=device) == hw.mp.mul([0, 3], [2**70], device=device) == [0, 3 * 2**70]
    assert hw.mp.divmod(100, [7, 101], device=device) == ([14, 0], [2, 100])
    assert (hw.mp.mul([], 5, device=device), hw.mp.divmod([], [], device=device)) == ([], ([], []))


def test_any_kind_of_integers():
    for xs in np.array([2, 3], np.uint8), map(gmpy2.mpz, [2, 3]), range(2, 4), hw.GF(5)([2, 3]):
        assert [(type(x), x) for x in hw.mp.mul(xs, np.int8(100))] == [(int, 200), (int, 300)]


@pytest.mark.parametrize("function", [hw.mp.mul, hw.mp.divmod])
@pytest.mark.parametrize(
    ("cause", "xs", "ys"),
    [
        ("different lengths: 2 and 3", [1, 2], [1, 2, 3]),
        ("1 must not be negative", [1, -2], [1, 2]),
        ("1 must be an integer, not float", [1, 2], [1, 2.0]),
        ("not bytes", b"12", [1]),
        ("index 1 has over", [1, 2**LONGEST], [1]),
    ],
)
def test_bad_input(device, function, cause, xs, ys):
    with pytest.raises(hw.InputError, match=cause):
        function(xs, ys, device=device)


def test_zero_divisor_is_named(device):
    with pytest.raises(hw.InputError, match="divisor at index 2 is zero"):
        hw.mp.divmod(5, [1, 2, 0, 0], device=device)
