"""Tables of powers, against Python integers."""

import pytest

import hashweave as hw
from support import assert_same, carry_heavy, hash_of

MODULUS = 2**127 - 1


@pytest.mark.parametrize("bits", [2, 32, 33, 320, 321, 1024, 2049, 4096])
@pytest.mark.parametrize("gap", [1, 2], ids=["odd", "even"])
def test_one_base(device, bits, gap):
    modulus = 2**bits - gap
    base, exponents = modulus * 2 // 3, [0, 1, *carry_heavy(2 ** (70 if bits < 1024 else 9), (5,))]
    table = hw.FixedBase(hw.Zmod(modulus, device=device)(base))
    assert_same(table(exponents), [pow(base, exponent, modulus) for exponent in exponents])


@pytest.mark.parametrize("modulus", [MODULUS, 10**30], ids=["odd", "even"])
@pytest.mark.parametrize("options", [{}, {"table_bytes": 0}, {"table_bytes": 5000}, {"expected": 500}], ids=str)
def test_several_bases(device, modulus, options):
    bases, rows = [0, 1, modulus - 1, 3, modulus // 7], [[0] * 5, *([0, *row] for row in carry_heavy(2**40, (3, 4)))]
    table = hw.FixedBase(hw.Zmod(modulus, device=device)(bases), **options)
    for exponents in rows, hw.Zmod(2**40, device=device)(rows):
        assert_same(table(exponents), [list(map(pow, bases, row, [modulus] * 5)) for row in rows])
        assert_same(table.product(exponents), [hash_of(row, bases, modulus) for row in rows])
    assert_same(table.product([1] * 5), 0)


def test_table_follows_longer_exponents_and_larger_batches(device):
    table = hw.FixedBase(hw.Zmod(MODULUS, device=device)(3))
    for bits, count in (0, 1), (1, 2), (32, 3), (33, 300), (300, 2), (8, 5), (4200, 1):
        exponents = [2**bits - 1, *carry_heavy(2**bits, (count,))]
        assert_same(table(exponents), [pow(3, exponent, MODULUS) for exponent in exponents])


def test_shape_follows_the_exponents(device):
    ring = hw.Zmod(1000, device=device)
    table = hw.FixedBase(ring(2))
    assert_same(table(10), 24)
    assert_same(table(ring([[1, 2], [3, 4]]).T), [[2, 8], [4, 16]])
    assert_same(table([]), [])


def test_a_table_needs_a_base(device):
    with pytest.raises(hw.InputError, match="at least one"):
        hw.FixedBase(hw.Zmod(1000, device=device)([]))


def test_table_keeps_its_own_copy_of_the_bases(device):
    bases = hw.Zmod(1000, device=device)([2, 3])
    table = hw.FixedBase(bases)
    bases[0] = table.bases[1] = 7
    assert_same(table([2, 2]), [4, 9])


@pytest.mark.parametrize(
    ("cause", "bases", "method", "exponents"),
    [
        ("must not be negative", 2, "__call__", [-1]),
        ("up to 65536 bits", 2, "__call__", [2**65536]),
        ("each of the 2 bases", [2, 3], "product", [1, 2, 3]),
        ("needs a list of bases", 2, "product", [1]),
        ("one base or a list", [[2]], "__call__", [1]),
    ],
)
def test_bad_input(device, cause, bases, method, exponents):
    with pytest.raises(hw.InputError, match=cause):
        getattr(hw.FixedBase(hw.Zmod(1000, device=device)(bases)), method)(exponents)
