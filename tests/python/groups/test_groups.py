"""Where groups and generators come from, and which are refused."""

import pytest

import hashweave as hw
from derive_group import Derivation
from support import Swarm, content_of, custom_generators, public_vectors, small_group


@pytest.mark.parametrize("bits", [1024, 2048, 3072])
def test_named_group_follows_from_its_seed(bits):
    group, derivation = hw.Group(f"modp{bits}", allow_weak=True), Derivation(bits)
    assert group.order == derivation.order()
    assert group.modulus == derivation.modulus(group.order)
    generators = hw.HomomorphicHash(group, 514).generators
    assert len(set(generators)) == 514
    for number in 0, 1, 255, 511, 512, 513:
        assert generators[number] == derivation.generator(group.modulus, group.order, number)


@pytest.mark.parametrize(
    ("bits", "low_bits"),
    [
        (1024, [0x63451B8DA3A780E1, 0x48B960DF38B32E85, 0xAD078C48C2C4FE15]),
        (2048, [0xB1F73440C13F8931, 0x7A7557D87E5E7F61, 0x0615212FD7A16D0F]),
        (3072, [0x42EFB926BE14991B, 0x1F1D3ECA55EE7241, 0x8BAF907530E82472]),
    ],
)
def test_derivation_gives_the_known_answers(bits, low_bits):
    derivation = Derivation(bits, seed=b"example", prefix=b"")
    order = derivation.order()
    modulus = derivation.modulus(order)
    assert [number % 2**64 for number in (order, modulus, derivation.generator(modulus, order, 0))] == low_bits


def test_generators_past_those_shipped(device):
    group = hw.Group("modp1024", allow_weak=True)
    last = hw.HomomorphicHash(group, 513, device=device).generators[-1]
    assert last == Derivation(1024).generator(group.modulus, group.order, 512)


def test_generators_of_a_custom_group(device):
    group = small_group(160, 203)
    assert hw.HomomorphicHash(group, 6, device=device).generators == custom_generators(group, 6)


def test_derivation_draws_again_after_0_or_1(device):
    """With an order of 2, half of all draws fail, and the only generator is -1."""
    for modulus in 3, 5, 7, 11, 13, 17, 19, 23:
        group = hw.Group.modp(modulus, 2, allow_weak=True)
        assert hw.HomomorphicHash(group, 1, device=device).generators == [modulus - 1]


def test_numbers_of_a_named_group_give_that_group():
    named = hw.Group("modp3072")
    assert hw.Group.modp(named.modulus, named.order).name == named.name == "modp3072"


def test_weak_groups_need_consent():
    weak = hw.Group("modp1024", allow_weak=True)
    with pytest.raises(hw.WeakGroupError, match="allow_weak"):
        hw.publish(b"x", group="modp1024")
    for group in weak, small_group():
        with pytest.raises(hw.WeakGroupError):
            hw.Group.modp(group.modulus, group.order)


@pytest.mark.parametrize(
    ("modulus", "order", "cause"),
    [(45, 11, "modulus is not prime"), (19, 9, "order is not prime"), (23, 7, "divides"), (23, 1, "prime")],
)
def test_k2_bad_group_is_refused(modulus, order, cause):
    with pytest.raises(hw.InputError, match=cause):
        hw.Group.modp(modulus, order, allow_weak=True)


@pytest.mark.parametrize("second", [1, 0, 23 - 9, 23, 23 + 9, 2**70 + 9])
def test_k2_generator_that_is_1_or_outside_the_group_is_refused(device, second):
    with pytest.raises(hw.InputError, match="generator 1 "):
        hw.HomomorphicHash(hw.Group.modp(23, 11, allow_weak=True), generators=[4, second], device=device)


def test_k2_duplicate_generators_are_refused():
    first, second = custom_generators(small_group(), 2)
    with pytest.raises(hw.InputError, match="generator"):
        hw.HomomorphicHash(small_group(), generators=[first, second, first])
    with pytest.raises(hw.InputError, match="equal"):
        hw.HomomorphicHash(hw.Group.modp(23, 11, allow_weak=True), 11)  # it has only 10 to derive


@pytest.mark.parametrize("name", ["1024_160", "2048_224", "2048_256"])
def test_groups_of_rfc_5114(name):
    vectors = public_vectors("rfc5114.json")
    modulus, order, generator = (int(vectors[name][key], 16) for key in "pqg")
    group = hw.Group.modp(modulus, order, allow_weak=name == "1024_160")
    hasher = hw.HomomorphicHash(group, generators=[generator])
    assert hasher([order - 1]).tolist() == pow(generator, -1, modulus)
    swarm = Swarm(content_of(700), group)
    assert swarm.decode(swarm.encoder().packets()) == swarm.content
