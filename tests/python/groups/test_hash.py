"""The homomorphic hash, against pow()."""

import pytest

import hashweave as hw
from support import carry_heavy, content_of, hash_of, small_group


def assert_matches_pow(hasher, blocks, device):
    hashes = hasher(hasher.group.field(blocks, device=device))
    assert hashes.device == device
    assert hashes.tolist() == [hash_of(block, hasher.generators, hasher.group.modulus) for block in blocks]


@pytest.mark.parametrize(
    "options",
    [{}, {"table_bytes": 0}, {"expected_blocks": 200}, {"expected_blocks": 10**6, "table_bytes": 100_000}],
    ids=["default", "no-table", "large-table", "capped-table"],
)
def test_extreme_exponents_with_any_table(device, options):
    group = small_group()
    extremes = [0, 1, 2**256, group.order - 1]
    blocks = [[e, 0, 0] for e in extremes] + [[e] * 3 for e in extremes] + carry_heavy(group.order, (3, 3))
    assert_matches_pow(hw.HomomorphicHash(group, 3, device=device, **options), blocks, device)


@pytest.mark.parametrize(("count", "symbols"), [(1, 1), (1, 37), (35, 2)])
def test_ragged_shapes(device, count, symbols):
    group = small_group()
    blocks = carry_heavy(group.order, (count, symbols))
    assert_matches_pow(hw.HomomorphicHash(group, symbols, device=device), blocks, device)


@pytest.mark.parametrize("name", ["modp1024", "modp2048", "modp3072"])
def test_named_groups(device, name):
    group = hw.Group(name, allow_weak=True, device=device)
    assert_matches_pow(hw.HomomorphicHash(group, 2), [[2**256, group.order - 1], [0, 1]], device)


def test_results_stay_right_while_the_table_grows(device):
    hasher = hw.HomomorphicHash(small_group(), 2)
    for count in 1, 8, 70, 1:
        assert_matches_pow(hasher, carry_heavy(hasher.group.order, (count, 2), seed=count), device)


def test_hash_of_a_combination_is_the_combination_of_hashes(device):
    group = small_group()
    hasher = hw.HomomorphicHash(group, 5)
    blocks, mix = (group.field.random(shape, seed=1, device=device) for shape in [(3, 5), (1, 3)])
    assert hasher(mix @ blocks).tolist() == [hash_of(mix.tolist()[0], hasher(blocks).tolist(), group.modulus)]


def test_only_the_last_dimension_is_hashed(device):
    group = hw.Group.modp(23, 11, allow_weak=True, device=device)
    hasher = hw.HomomorphicHash(group, generators=[4, 9])
    assert hasher([1, 2]).tolist() == 2
    assert hasher([[[1, 0]], [[0, 1]]]).tolist() == [[4], [9]]
    assert hasher(group.field.random((0, 2))).shape == (0,)


def test_c1_toy_collision_is_out_of_range():
    hasher = hw.HomomorphicHash(hw.Group.modp(23, 11, allow_weak=True), generators=[4, 9])
    with pytest.raises(hw.InputError, match="out of range"):
        hasher([12, 2])


@pytest.mark.parametrize("symbols", [1, 3])
def test_few_generators_whose_table_goes_by_words(device, symbols):
    group = small_group()
    hasher = hw.HomomorphicHash(group, symbols, device=device)
    for count in 1, 4 * symbols, 2:
        assert_matches_pow(
            hasher, [[group.order - 1] * symbols, *carry_heavy(group.order, (count, symbols), count)], device
        )


def test_a_small_generation_verifies_wide_and_narrow_coefficients_in_turn():
    content = bytes(range(200))
    manifest = hw.publish(content, group=small_group(), blocks=2, symbols=4, allow_weak=True)
    narrow = wide = hw.Encoder(manifest, content, seed=1).packets(count=2)
    for seed in range(9):
        relay = hw.Recoder(manifest, seed=seed)
        relay.add(wide)
        wide = relay.packets()
    manifest = hw.Manifest.load(bytes(manifest), allow_weak=True)
    for packet in [wide[0]] * 12 + [narrow[0]] * 30 + [wide[1]]:
        forged = packet[:-33] + bytes([packet[-33] ^ 1]) + packet[-32:]
        assert hw.verify(manifest, packet) + hw.verify(manifest, forged) == [hw.Verdict.ACCEPTED, hw.Verdict.POLLUTED]


def test_prepared_tables_serve_shorter_and_longer_blocks(device):
    group = small_group()
    hw.prepare(group, 70, device=device)
    for symbols in 1, 48, 49, 70, 85:
        content = content_of(2 * symbols * 32)
        manifest = hw.publish(content, group=group, blocks=2, symbols=symbols, allow_weak=True, device=device)
        expected = hw.publish(content, group=group, blocks=2, symbols=symbols, allow_weak=True, device="reference")
        assert manifest.id == expected.id


def test_prepare_refuses_a_wrong_length_or_a_weak_group():
    with pytest.raises(hw.InputError, match="from 1 to 131072 symbols, not 0"):
        hw.prepare(symbols=0)
    with pytest.raises(hw.WeakGroupError):
        hw.prepare("modp1024")
