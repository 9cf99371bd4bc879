"""Files sent through encoders, relays and decoders."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hashweave as hw
import wire
from support import Swarm, cases, content_of, in_both_groups, small_group


def send_under_attack(swarm, devices):
    """From an encoder through two relays to a decoder, each on its device. Returns what crossed each link."""
    source, *relays, sink = devices
    links = [swarm.encoder(seed=1, device=source).packets()]

    def attack(receiver):
        forgeries = [swarm.forge(links[-1][0]), swarm.forge(links[-1][-1], symbol=-1)]
        assert receiver.add(forgeries + links[-1]) == [hw.Verdict.POLLUTED] * 2 + [hw.Verdict.ACCEPTED] * len(links[-1])
        return receiver

    for seed, name in enumerate(relays, start=2):
        links.append(attack(hw.Recoder(swarm.manifest, seed=seed, device=name)).packets())
    assert attack(hw.Decoder(swarm.manifest, device=sink)).read() == swarm.content
    assert all(swarm.is_honest(packet) for link in links for packet in link)
    return links


def test_two_relays_under_attack_send_the_same_bytes_on_any_devices(case, device):
    swarm = Swarm.of(case, content_of(500), blocks=3, device=device)
    assert send_under_attack(swarm, [device] * 4) == send_under_attack(swarm, ["reference", "cpu"] * 2)


@pytest.mark.parametrize("order_bits", [129, 160, 256, 300])
def test_symbols_of_other_sizes(device, order_bits):
    swarm = Swarm(b"\xff" * 200 + content_of(77), small_group(order_bits, 384), blocks=3, symbols=2, device=device)
    assert swarm.manifest.symbol_bytes == (order_bits - 1) // 8
    send_under_attack(swarm, [device] * 4)


def test_largest_named_group(device):
    swarm = Swarm(content_of(100), "modp3072", blocks=2, symbols=2, device=device)
    assert swarm.decode(swarm.encoder(device=device).packets(), device) == swarm.content


def test_default_shape_costs_at_most_4_percent():
    content = content_of(128 * 512 * 31)
    manifest = hw.publish(content)
    assert (manifest.scheme, manifest.group.name, manifest.symbol_bytes) == ("kfm", "ristretto255", 31)
    assert (manifest.blocks, manifest.symbols, manifest.generations) == (128, 512, 1)
    for systematic in False, True:
        packets = hw.Encoder(manifest, content, systematic=systematic).packets()
        assert len(bytes(packets)) <= 1.04 * len(content)
        decoder = hw.Decoder(manifest)
        decoder.add(packets)
        assert decoder.read() == content


awkward_files = pytest.mark.parametrize(
    "make",
    [lambda _: b"", lambda _: bytes(700), lambda _: b"\xff" * 700, lambda block: content_of(block + 1)],
    ids=["empty", "zeros", "ones", "block-and-a-byte"],
)


def assert_round_trip(case, content, device=None):
    swarm = Swarm.of(case, content, device=device)
    assert swarm.decode(swarm.encoder(seed=1, device=device).packets(), device) == content


@awkward_files
def test_c6_awkward_files_round_trip(case, each, make):
    assert_round_trip(case, make(each.record.symbols * each.record.symbol_bytes))


@awkward_files
@cases(in_both_groups("kfm"))
def test_c6_awkward_files_on_each_device(case, each, make, device):
    assert_round_trip(case, make(each.record.symbols * each.record.symbol_bytes), device)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 20), st.integers(-1, 1), st.booleans())
def test_any_length_takes_only_the_blocks_that_it_needs(blocks, symbols, whole_symbols, stray, systematic):
    content = content_of(abs(32 * whole_symbols + stray))
    swarm = Swarm(content, small_group(), blocks=blocks, symbols=symbols)
    packets = swarm.encoder(systematic=systematic, seed=1).packets()
    assert len(packets) == -(-len(content) // (32 * symbols))
    assert swarm.decode(packets) == content


def assert_sends_each_block_once_and_then_mixes(swarm, device=None):
    encoder = swarm.encoder(systematic=True, seed=1, device=device)
    packets = encoder.packets(0, 3) + encoder.packets(0, 3)
    assert [wire.form_of(packet)[0] for packet in packets] == [wire.INDEX] * 4 + [wire.SEED] * 2
    assert [swarm.codec.parse(packet).payload for packet in packets[:4]] == swarm.blocks(0)
    assert swarm.decode(packets[2:] + encoder.packets(range(1, 3)), device) == swarm.content


def test_systematic_encoder(swarm, device):
    assert_sends_each_block_once_and_then_mixes(swarm, device)


def test_systematic_encoder_in_each_scheme(each):
    assert_sends_each_block_once_and_then_mixes(each)


def test_relay_mixes_blocks_that_came_one_at_a_time(each):
    relay = hw.Recoder(each.manifest, seed=1)
    assert all(relay.add(packet) == [hw.Verdict.ACCEPTED] for packet in each.encoder(systematic=True).packets()[::-1])
    packets = relay.packets()
    assert all(each.is_honest(packet) and wire.form_of(packet)[0] != wire.INDEX for packet in packets)
    assert each.decode(packets) == each.content


def test_ten_recodings_reach_full_width_and_still_decode(device):
    swarm = Swarm(content_of(190), small_group(), blocks=3, symbols=2)
    packets, widths = swarm.encoder(seed=0).packets(), []
    for seed in range(1, 11):
        relay = hw.Recoder(swarm.manifest, seed=seed, device=device)
        assert all(relay.add(packets))
        packets = relay.packets()
        widths.append(wire.form_of(packets[0])[1])
        assert widths[-1] == wire.width_of(max(swarm.codec.parse(packets[0]).coefficients))
    assert widths[0] <= 9 < 32 <= widths[-1]
    assert swarm.decode(packets, device) == swarm.content


def test_one_packet_at_a_time(swarm, device):
    encoder = swarm.encoder(device=device)
    relay, decoder = hw.Recoder(swarm.manifest, device=device), hw.Decoder(swarm.manifest, device=device)
    for generation in 2, 0, 1:
        for rank in range(1, swarm.manifest.blocks_in(generation) + 1):
            assert (decoder.complete, decoder.take_filled()) == (False, [])
            assert relay.add(encoder.packets(generation, 1)[0]) == [hw.Verdict.ACCEPTED]
            assert decoder.add(relay.packets(generation, 2)) == [hw.Verdict.ACCEPTED, hw.Verdict.REDUNDANT]
            assert decoder.rank(generation) == rank
        assert decoder.take_filled() == [generation]
    assert decoder.read() == swarm.content


def test_relays_without_a_seed_never_repeat_each_other(swarm):
    packets, relays = swarm.encoder().packets(), [hw.Recoder(swarm.manifest) for _ in range(2)]
    for relay in relays:
        relay.add(packets)
    assert swarm.decode(relays[0].packets(count=2) + relays[1].packets(count=2)) == swarm.content


def test_relay_sends_only_what_it_holds_until_released(swarm):
    relay, encoder = hw.Recoder(swarm.manifest), swarm.encoder()
    relay.add([*encoder.packets(1, 3), swarm.forge(encoder.packets(0, 1)[0])])
    assert [swarm.codec.parse(packet).generation for packet in relay.packets()] == [1, 1, 1]
    relay.release(1)
    assert relay.add(encoder.packets(1, 1)) == [hw.Verdict.REDUNDANT]
    assert len(relay.packets(count=5)) == 0


@pytest.mark.parametrize("generations", [range(0), range(1, 3), range(0, 3, 2), range(2, -1, -1)], ids=str)
def test_generation_takes_any_range(swarm, generations):
    assert [swarm.codec.parse(packet).generation for packet in swarm.encoder().packets(generations, 1)] == list(
        generations
    )


def test_packets_may_come_in_one_reused_buffer(swarm):
    def refill(buffer):
        for packet in swarm.encoder().packets():
            buffer[:] = packet
            yield buffer

    assert swarm.decode(refill(bytearray())) == swarm.content


def test_encoder_refuses_a_source_that_has_changed(swarm, tmp_path):
    with pytest.raises(hw.InputError, match="not the file"):
        hw.Encoder(swarm.manifest, swarm.content + b"x")
    path = tmp_path / "file"
    path.write_bytes(swarm.content)
    encoder = hw.Encoder(swarm.manifest, path)
    for content, cause in (swarm.content[::-1], "changed"), (b"", "shorter"), (swarm.content + b"x", "longer"):
        path.write_bytes(content)
        with pytest.raises(hw.InputError, match=cause):
            encoder.packets()


def test_output_appears_only_when_complete(swarm, device, tmp_path):
    path, packets = tmp_path / "out", swarm.encoder().packets()[::-1]
    path.write_bytes(b"old")
    decoder = hw.Decoder(swarm.manifest, output=path, device=device)
    decoder.add(packets[:-1])
    assert (decoder.complete, path.read_bytes()) == (False, b"old")
    decoder.add(packets[-1])
    assert (decoder.complete, path.read_bytes(), list(tmp_path.iterdir())) == (True, swarm.content, [path])
    with pytest.raises(hw.InputError, match="output"):
        decoder.read()


def test_abandoned_output_leaves_nothing(swarm, tmp_path):
    assert all(hw.Decoder(swarm.manifest, output=tmp_path / "out").add(swarm.encoder().packets(0)))
    assert list(tmp_path.iterdir()) == []


def test_validate_reads_the_source_again(swarm):
    content = bytearray(swarm.content)
    encoder = hw.Encoder(swarm.manifest, content)
    encoder.packets(count=1)
    content[0] ^= 1
    with pytest.raises(hw.InputError, match="generation 0 has changed"):
        encoder.validate()
