"""The homomorphic hash in ristretto255, against libsodium and the vectors of RFC 9496."""

from dataclasses import replace

import pytest

import hashweave as hw
import sodium
import wire
from specification import Ristretto
from support import Swarm, assert_refused, carry_heavy, content_of, load, public_vectors

GROUP = hw.Group("ristretto255")
ORDER = sodium.ORDER
GENERATORS = wire.pieces(wire.pack(Ristretto().generators(600), 32), 32)
NOT_ENCODINGS = {
    "top-bit": wire.number(GENERATORS[0]) | 1 << 255,
    "identity-with-top-bit": 1 << 255,
    "negative": GROUP.modulus - wire.number(GENERATORS[0]),
    "not-reduced": GROUP.modulus + 1,
    "modulus": GROUP.modulus,
    "y-is-0": GROUP.modulus - 1,
    "not-a-square": 8,
}


def assert_matches_libsodium(hasher, blocks, device):
    hashes = hasher(GROUP.field(blocks, device=device))
    assert hashes.device == device
    assert hashes.tolist() == [sodium.combination(block, GENERATORS[: len(block)]) for block in blocks]


def assert_is_no_element(encoding):
    assert not sodium.is_element(encoding)
    with pytest.raises(hw.InputError, match="generator 1 "):
        hw.HomomorphicHash(GROUP, generators=[GENERATORS[1], encoding])
    record = Swarm(content_of(62), GROUP, symbols=1).record
    record = replace(record, public_values=record.public_values[:32] + encoding)
    assert_refused(record, "block 1 of generation 0")


def test_it_is_the_default_group():
    group = hw.Group()
    assert (group, group.name, group.modulus, group.order) == (GROUP, "ristretto255", 2**255 - 19, ORDER)


def test_generators_follow_from_the_seed():
    assert hw.HomomorphicHash(GROUP, len(GENERATORS)).generators == GENERATORS


@pytest.mark.parametrize(
    "options",
    [{}, {"table_bytes": 0}, {"expected_blocks": 200}, {"expected_blocks": 10**6, "table_bytes": 100_000}],
    ids=["default", "no-table", "large-table", "capped-table"],
)
def test_extreme_scalars_with_any_table(device, options):
    extremes = [0, 1, 2**252 - 1, 2**252, ORDER // 2, ORDER - 1, int("8" * 63, 16), int("7" * 63, 16)]
    blocks = [[e, 0, 0] for e in extremes] + [[e] * 3 for e in extremes] + carry_heavy(ORDER, (3, 3))
    assert_matches_libsodium(hw.HomomorphicHash(GROUP, 3, device=device, **options), blocks, device)


@pytest.mark.parametrize(("count", "symbols"), [(1, 1), (1, 37), (35, 2), (1, 512)])
def test_ragged_shapes(device, count, symbols):
    hasher = hw.HomomorphicHash(GROUP, symbols, device=device)
    assert_matches_libsodium(hasher, carry_heavy(ORDER, (count, symbols)), device)


@pytest.mark.parametrize("expected_blocks", [0, 30, 1000, 100_000])
def test_many_random_blocks(expected_blocks):
    blocks = GROUP.field.random((101, 9), seed=1).tolist() + carry_heavy(ORDER, (50, 9))
    assert_matches_libsodium(hw.HomomorphicHash(GROUP, 9, expected_blocks=expected_blocks), blocks, "cpu")


def test_results_stay_right_while_the_table_grows(device):
    hasher = hw.HomomorphicHash(GROUP, 2)
    for count in 1, 8, 70, 1:
        assert_matches_libsodium(hasher, GROUP.field.random((count, 2), seed=count).tolist(), device)


def test_sums_that_double_or_cancel(device):
    first, second = GENERATORS[0], sodium.multiply(-1, GENERATORS[0])
    hasher = hw.HomomorphicHash(GROUP, generators=[first, second], device=device)
    assert hasher.generators == [first, second]
    expected = [sodium.IDENTITY, sodium.IDENTITY, sodium.add(first, first)]
    assert hasher([[1, 1], [ORDER - 1, ORDER - 1], [1, ORDER - 1]]).tolist() == expected


def test_only_the_last_dimension_is_hashed():
    hasher = hw.HomomorphicHash(GROUP, 2)
    assert hasher([0, 1]).tolist() == GENERATORS[1]
    assert hasher([[[1, 0]], [[0, 1]]]).tolist() == [[GENERATORS[0]], [GENERATORS[1]]]
    assert hasher(GROUP.field.random((0, 2))).tolist() == []


def test_c1_order_added_to_a_symbol():
    with pytest.raises(hw.InputError, match="out of range"):
        hw.HomomorphicHash(GROUP, 2)([1 + ORDER, 2])


@pytest.mark.parametrize("name", NOT_ENCODINGS)
def test_k1_encoding_that_is_not_canonical(name):
    assert_is_no_element(wire.pack([NOT_ENCODINGS[name]], 32))


@pytest.mark.parametrize(
    "second",
    [sodium.IDENTITY, GENERATORS[0], GENERATORS[1][:31], GENERATORS[1] + b"\0"],
    ids=["identity", "equal", "short", "long"],
)
def test_k2_unfit_generator(second):
    with pytest.raises(hw.InputError, match="generator"):
        hw.HomomorphicHash(GROUP, generators=[GENERATORS[0], second])


def test_decoding_agrees_with_libsodium():
    record = Swarm(content_of(31), GROUP, symbols=1).record
    for even in (value & ~1 for value in carry_heavy(GROUP.modulus, [200])):
        changed = replace(record, public_values=wire.pack([even], 32))
        if sodium.is_element(changed.public_values):
            load(changed).validate()
        else:
            assert_refused(changed)


def test_multiples_of_rfc_9496(device):
    multiples = [bytes.fromhex(text) for text in public_vectors("ristretto255.json")["multiples"]]
    hasher = hw.HomomorphicHash(GROUP, generators=[multiples[1]], device=device)
    assert hasher([[n] for n in range(len(multiples))]).tolist() == multiples


def test_invalid_encodings_of_rfc_9496():
    vectors = public_vectors("ristretto255.json")
    for text in vectors["invalid"]:
        assert_is_no_element(bytes.fromhex(text))
    for valid in map(bytes.fromhex, vectors["multiples"]):
        assert_is_no_element(valid[:31] + bytes([valid[31] | 0x80]))


def test_oracle_derives_elements_as_rfc_9496_does():
    for pair in public_vectors("ristretto255.json")["from_uniform_bytes"]:
        assert sodium.from_hash(bytes.fromhex(pair["in"])).hex() == pair["out"]
